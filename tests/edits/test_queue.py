"""The queue's files: order, claims, damage, and what a drop or a retry keeps."""

import os
import subprocess
import sys
import threading
import time

import psutil
import pytest

from keine_tui.editor import queueing
from keine_tui.editor.draft_files import Draft
from keine_tui.editor.drafts import Drafts
from keine_tui.editor.intents import intent_of_draft
from keine_tui.edits import queue as queue_module
from keine_tui.edits.entries import checksum_of
from keine_tui.edits.kinds.deletions import Delete
from keine_tui.edits.kinds.rewrite import Rewrite
from keine_tui.edits.kinds.typed import SendNew
from keine_tui.edits.notes import Note, Reason
from keine_tui.edits.prompts import Prompt
from keine_tui.errors import Refusal
from keine_tui.history.content import text_block
from keine_tui.history.marks import Op
from tests.support.rig import wait_for
from tests.support.tools import picture, posix_only


@pytest.fixture
def entry(host):
    host.queue_edit("rewrite", "Q1", "--text", "typed")
    return host.queue.entries()[0]


def claimed_by(host, claim, dated=None):
    (entry,) = host.queue.entries()
    path = entry.path.rename(entry.path.with_name(f"{entry.stem}.{claim}.json"))
    os.utime(path, dated and (dated, dated))
    return host.queue.entries()[0]


def rewritten(entry, old, new):
    """As another version of keine would have written it."""
    data = entry.path.read_bytes().replace(old, new, 1)
    entry.path.unlink()
    entry.path.with_name(f"{entry.stem[:-16]}{checksum_of(data)}.json").write_bytes(data)


def failing(*_args):
    raise OSError("No space left on device")


def drafts(host):
    return sorted(draft.prompt.text for draft in Drafts(host.log.home, "s").all())


def test_edits_keep_their_order_when_the_clock_goes_back(host, entry, monkeypatch):
    monkeypatch.setattr(time, "time_ns", lambda: 10**9)
    keys = [host.queue_edit("delete", word)["key"] for word in ("A1", "A3", "A4", "Q3", "Q2")]
    assert [each.key for each in host.queue.entries()] == [entry.key, *keys]


@pytest.mark.parametrize("claimant", ["host", "keine"])
def test_a_live_claim_is_never_taken(host, entry, claimant):
    taken = claimed_by(host, f"{claimant}-{os.getpid()}")
    assert taken.claimed and host.queue.claim(taken) is None
    assert host.keine.refusal("queue", "drop", entry.key)["code"] == "in-progress"
    assert host.keine.queue()[0]["reason"] == "It is being applied." and drafts(host) == []
    with pytest.raises(Refusal, match="being applied"):
        queueing.drop_orphan(host.log.home, taken)


@pytest.mark.parametrize("claimant", ["host", "keine"])
def test_the_claim_of_a_dead_process_is_void_even_if_its_id_is_reused(host, entry, claimant):
    with subprocess.Popen([sys.executable, "-c", ""]) as dead:
        dead.wait()
    assert not claimed_by(host, f"{claimant}-{dead.pid}").claimed
    assert host.queue.claim(claimed_by(host, f"{claimant}-{os.getpid()}", dated=1e9)).claimed


def test_a_hosts_claim_needs_no_renewing(host, entry, monkeypatch):
    monkeypatch.setattr("keine_tui.edits.claims.LEASE_SECONDS", -1)
    assert claimed_by(host, f"host-{os.getpid()}").claimed


def test_of_two_who_claim_one_wins(host, entry):
    mine = host.queue.claim(entry)
    assert mine and host.queue.claim(entry) is None
    host.queue.release(mine)
    assert mine.claimed and host.queue.entries() == [entry]  # A claim whose file has moved is not taken for dead.


def test_a_claim_is_renewed_during_long_work(host, entry, monkeypatch):
    mine = host.queue.claim(entry)
    renewed = threading.Event()
    monkeypatch.setattr(queue_module, "_RENEW_SECONDS", 0)
    monkeypatch.setattr(os, "utime", lambda path: path == mine.path and renewed.set())
    with host.queue.renewing(mine):
        assert renewed.wait(60)


def test_a_drop_whose_claim_ran_out_does_not_say_dropped(host, entry, monkeypatch):
    keep = Drafts.keep

    def keep_slowly(self, draft):
        claimed_by(host, "host-1")
        return keep(self, draft)

    monkeypatch.setattr(Drafts, "keep", keep_slowly)
    assert host.keine.refusal("queue", "drop", entry.key)["code"] == "in-progress"


def test_a_drop_after_the_edit_was_applied_says_so(host, entry):
    host.apply(entry.edit)
    host.log.save()
    assert host.keine.refusal("queue", "drop", entry.key)["code"] == "already-applied"
    assert host.queue.entries() == [] and drafts(host) == []


def test_a_drop_keeps_the_text_beside_any_other_draft_or_does_not_happen(host, entry, monkeypatch):
    Drafts(host.log.home, "s").save(Draft(Op.RESEND, entry.edit.arguments["targets"][0]["id"], Prompt("other")))
    host.queue.hold(entry, Note(Reason.MOVED))
    with monkeypatch.context() as full:
        full.setattr(os, "fsync", failing)
        assert host.keine.refusal("queue", "drop", entry.key)["code"] == "cannot-write"
    (kept,) = host.queue.entries()
    assert kept.held and not kept.claimed
    host.keine.json("queue", "drop", entry.key)
    assert drafts(host) == ["other", "typed"] and host.queue.names() == []


def test_a_dropped_rewrite_comes_back_as_a_rewrite_of_its_prompt(host, entry):
    host.keine.json("queue", "drop", entry.key)
    (draft,) = Drafts(host.log.home, "s").all()
    assert (draft.op, draft.target) == (Op.REWRITE, host.messages()[1]["id"])


def test_a_retry_replaces_the_held_edit_only_once_the_new_one_is_queued(host, entry, monkeypatch):
    host.queue.hold(entry, Note(Reason.MOVED))
    with monkeypatch.context() as full:
        full.setattr(os, "fsync", failing)
        assert host.keine.refusal("queue", "retry", entry.key)["code"] == "cannot-write"
    assert [(each.key, each.held, each.claimed) for each in host.queue.entries()] == [(entry.key, True, False)]
    key = host.keine.edit("queue", "retry", entry.key, state="queued")["key"]
    assert [(each.key, each.held) for each in host.queue.entries()] == [(key, False)]


def test_a_draft_goes_only_once_its_edit_is_queued(host, monkeypatch):
    session = host.session()
    draft = Draft(Op.REWRITE, "x", Prompt("typed"))
    session.drafts.save(draft)
    plan = host.plan(Rewrite, "Q1", prompt=draft.prompt)
    with monkeypatch.context() as full, pytest.raises(Refusal):
        full.setattr(os, "fsync", failing)
        queueing.enqueue(session, plan, draft)
    assert drafts(host) == ["typed"]
    queueing.enqueue(session, plan, draft)
    assert drafts(host) == []


def test_a_recall_keeps_the_prompt_as_a_draft_and_overwrites_none(host):
    Drafts(host.log.home, "s").save(Draft(Op.RESEND, host.messages()[1]["id"], Prompt("typed")))
    host.edit("recall", "Q1")
    host.edit("recall", "Q2")
    assert drafts(host) == ["Q2", "typed"]


def test_a_new_image_is_queued_with_its_edit_and_leaves_with_it(host, tmp_path):
    image = tmp_path / "a.png"
    image.write_bytes(picture())
    other = host.queue_edit("rewrite", "Q1", "--image", image)["key"]
    key = host.queue_edit("rewrite", "Q2", "--image", image)["key"]
    host.keine.json("queue", "drop", other)
    (entry,) = host.queue.entries()
    assert len(host.queue.names()) == 2 and list(host.queue.uploads(entry).values()) == [picture()]

    next(host.queue.folder.glob("*.image")).unlink()
    host.queue.hold(entry, Note(Reason.IMAGE_REFUSED))
    assert host.keine.refusal("queue", "retry", key)["code"] == "bad-image"


def test_a_file_that_has_changed_is_damaged_and_is_not_counted_on(host, entry):
    entry.path.write_bytes(entry.path.read_bytes().replace(b"typed", b"tyqed"))
    (host.queue.folder / "junk.json").write_bytes(b"\xff{")
    assert [(each.held, each.note.reason) for each in host.queue.entries()] == [(True, Reason.DAMAGED)] * 2
    assert host.session().with_queued_edits().edits == []
    assert host.keine.refusal("queue", "retry", entry.key)["code"] == "damaged"


def test_a_held_edit_is_not_counted_on(host, entry):
    host.queue.hold(entry, Note(Reason.MOVED))
    assert host.session().with_queued_edits().edits == []


def test_a_kind_of_edit_from_a_newer_keine_still_applies_and_can_be_dropped(host, entry):
    rewritten(entry, b'"op":"rewrite"', b'"op":"translate"')
    (listed,) = host.keine.queue()
    assert listed["state"] == "waiting" and "newer keine" in listed["reason"]
    assert len(host.session().with_queued_edits().edits) == 1
    assert "Edit by a newer keine" in host.keine.run("queue").out
    host.queue.hold(host.queue.entries()[0], Note(Reason.MOVED))
    assert host.keine.refusal("queue", "retry", entry.key)["code"] == "newer-format"
    host.keine.json("queue", "drop", entry.key)
    assert drafts(host) == ["typed"]


@pytest.mark.parametrize(("old", "new"), [(b'"kind":"reword"', b'"kind":"copy"'), (b'"format":2', b'"format":3')])
def test_an_entry_that_only_a_newer_keine_can_read_is_not_called_damaged(host, entry, old, new):
    rewritten(entry, old, new)
    assert [(each["state"], "newer keine" in each["reason"]) for each in host.keine.queue()] == [("conflict", True)]


def test_a_reason_that_only_a_newer_bridge_has_is_shown(host, entry):
    host.queue.hold(entry, Note(Reason.MOVED))
    (host.queue.folder / f"{entry.stem}.note").write_text('{"code": "novel"}')
    assert "novel" in host.keine.queue()[0]["reason"]


def test_a_held_mend_is_previewed_again_for_its_own_fault_only(host):
    host.hide_as_plugin("Q2", text="Q2 \ud83d", kind="user", editedBy="x")
    host.keine.json("doctor", "s", "--fix", "--yes")
    (entry,) = host.queue.entries()
    host.queue.hold(entry, Note(Reason.MOVED))
    host.log.prompt("Q4 \ud83d")
    host.log.reply("A5")
    host.log.save()
    host.keine.edit("queue", "retry", entry.key, state="queued")
    host.drain()
    assert [text_block("Q2 \ufffd")] in [content for _role, content, _call in host.request()]
    assert [finding["seq"] for finding in host.keine.json("doctor", "s")["findings"]] == [host.seq("Q4")]


def test_a_listing_outlasts_an_entry_that_moves_meanwhile(host, entry, monkeypatch):
    names = iter([[entry.path.name.replace(".json", ".host-1.json")], [entry.path.name]])
    monkeypatch.setattr(host.queue, "names", lambda: next(names))
    assert host.queue.entries() == [entry]


def test_an_entry_that_is_done_is_cleared_away_and_one_that_is_not_stays(host, entry):
    waits = host.plan(Delete, "A1").edit
    host.queue.put(waits)
    host.apply(entry.edit)
    host.log.save()
    assert [each["key"] for each in host.keine.queue()] == [waits.key]
    host.keine.json("queue", "flush")
    assert [each.key for each in host.queue.entries()] == [waits.key]


@pytest.mark.parametrize("op", [Op.RESEND, Op.REWRITE, Op.SEND])
@pytest.mark.parametrize("removal", [None, "queue_edit", "edit"])
def test_a_draft_whose_prompt_has_gone_is_only_sent_as_a_new_one(host, op, removal):
    draft = Draft(op, host.messages()[1]["id"], Prompt("typed"))
    if removal:
        getattr(host, removal)("delete", "Q1")
    intent = intent_of_draft(host.session(), draft)
    assert (intent.op, intent.prompt) == (Op.SEND if removal else op, draft.prompt)
    assert intent_of_draft(host.session(), Draft.new(draft.prompt)).op is Op.SEND


@posix_only
def test_the_claim_of_a_process_that_has_ended_and_is_not_yet_reaped_is_void(host, entry):
    with subprocess.Popen([sys.executable, "-c", ""]) as zombie:
        wait_for(lambda: psutil.Process(zombie.pid).status() == psutil.STATUS_ZOMBIE, "it to end")
        assert not claimed_by(host, f"host-{zombie.pid}").claimed


def test_the_claim_of_another_users_process_holds(host, entry, monkeypatch):
    def denied(pid):
        raise psutil.AccessDenied(pid)

    monkeypatch.setattr(psutil, "Process", denied)
    assert claimed_by(host, "host-1").claimed


@pytest.mark.parametrize(
    ("reason", "said"),
    [(Reason.MOVED, ""), (Reason.OTHER_RESULT, " DSH may still hold it, unsaved.")],
)
def test_a_drop_says_no_more_and_no_less_than_is_known(host, reason, said):
    key = host.queue_edit("delete", "A1")["key"]
    host.queue.hold(host.queue.entries()[0], Note(reason))
    assert host.keine.run("queue", "drop", key).out == f"The queued edit was dropped.{said}\n"


def test_an_unreadable_entry_is_dropped_by_setting_it_aside(host, entry):
    entry.path.write_text("typed, and damaged")
    assert host.keine.json("queue", "drop", entry.key)["state"] == "dropped"
    assert host.queue.names() == [f"{entry.stem}.unreadable"]


def test_a_dropped_new_prompt_becomes_a_draft_of_its_own(host):
    edit = host.plan(SendNew, prompt=Prompt("typed")).edit
    host.queue.put(edit)
    host.keine.json("queue", "drop", edit.key)
    assert drafts(host) == ["typed"]
