"""Undo, redo and restore where the random stories do not go: among compactions, mends and DSH's own pruning."""

import pytest

from keine_tui.editor.drafts import Drafts
from keine_tui.editor.queueing import enqueue
from keine_tui.edits.kinds.deletions import Delete
from keine_tui.edits.kinds.typed import SendNew
from keine_tui.edits.kinds.undo import Redo, Undo
from keine_tui.edits.notes import Note, Reason
from keine_tui.edits.prompts import Prompt
from keine_tui.edits.queue import Queue
from keine_tui.errors import Refusal
from keine_tui.history.content import text_block
from keine_tui.log.reader import VERIFY_ALL
from tests.support.paper_host import message_of
from tests.support.stories import words_of
from tests.support.tools import picture

ALL = ["Q1", "A1", "Q2", "A2", "OUT1", "OUT2", "A3", "Q3", "A4"]


def without(*gone):
    return [word for word in ALL if word not in gone]


def prune_as_dsh(host, word):
    log = host.log
    seq = host.seq(word)
    log.prompt("next")
    old = log.events[seq]["data"]
    data = old | {"message": old["message"] | {"content": [text_block(f"{word}p")]}}
    operation = {"op": "replace", "startSeq": seq, "endSeq": seq}
    log.surface[log.surface.index(seq)] = log.emit("tool/result", data, sourceEventSeqs=[seq], surfaceOp=operation)
    log.reply("done")
    log.save()


def hold_newest(host):
    entry = host.queue.entries()[-1]
    host.queue.hold(entry, Note(Reason.MOVED))
    return entry.key


def listed(host):
    return [(edit["op"], edit["state"]) for edit in host.keine.json("history", "s")["edits"]]


def test_undo_after_a_restore_takes_back_the_edit_before_it(host):
    host.edit("delete", "A4")
    host.edit("delete-from", "Q3")
    assert "A later edit covers this one" in " ".join(host.edit("restore", host.span("A4"))["preview"])
    assert host.words() == ALL
    for expected in (ALL[:-2], ALL[:-1], ALL):
        host.edit("undo")
        assert host.words() == expected
    assert host.refusal("undo") == "nothing-to-undo"


def test_undo_of_a_resend_takes_its_turn_and_no_later_one(host):
    host.edit("resend", "Q3", "--text", "Q3b")
    host.talk("Q4", ["A5"])
    assert "new turn that the prompt started" in " ".join(host.edit("undo")["preview"])
    assert host.words() == [*ALL, "Q4", "A5"]
    host.edit("redo")
    assert host.words() == [*ALL[:-2], "Q3b", "A9", "Q4", "A5"]


def test_where_no_silent_marker_can_be_written_an_ordinary_one_stands_in(host):
    host.queue.put(host.plan(SendNew, prompt=Prompt("Q4")).edit)
    host.drain()
    assert host.plan(Undo).edit.policy.turn == "own" and host.plan(Undo, own_turns=False).edit.policy.turn == "none"
    host.edit("undo")
    host.edit("redo")
    plain = host.plan(Undo, own_turns=False).edit
    assert plain.policy.turn == "none" and plain.steps[0].writes[0].message["content"]


def test_a_new_edit_ends_redo_and_a_mend_or_a_new_turn_does_not(host):
    host.edit("delete", "A1")
    host.edit("undo")
    host.talk("Q4 \ud83d", ["A5"])
    host.keine.json("doctor", "s", "--fix", "--yes")
    host.drain()
    assert host.plan(Redo).reverses.op == "delete"
    host.edit("delete", "A3")
    assert host.refusal("redo") == "nothing-to-redo"
    assert listed(host) == [("delete", "applied"), ("mend", "applied"), ("undo", "applied"), ("delete", "undone")]


def test_what_a_summary_covers_stays_as_it_is(host):
    host.edit("delete", "A1")
    span = host.span("A1")
    summary = host.log.compact(host.seq("A3"), "short")
    host.log.save()
    assert host.refusal("undo") == host.refusal("restore", span) == "compacted"
    assert host.refusal("restore", summary) == "not-restorable"


@pytest.mark.parametrize("edit", ["restore", "send"])
def test_what_an_edit_brought_cannot_be_taken_out_of_a_summary(host, edit):
    if edit == "restore":
        host.edit("delete", "A1")
        host.edit("restore", host.span("A1"))
    else:
        host.queue.put(host.plan(SendNew, prompt=Prompt("Q4")).edit)
        host.drain()
    host.log.compact(host.log.surface[-1], "short")
    host.log.save()
    assert host.refusal("undo") == "compacted"


def test_a_span_is_restored_once(host):
    host.edit("delete", "A1")
    span = host.span("A1")
    host.queue_edit("restore", span)
    assert host.refusal("restore", span) == "not-restorable"
    host.drain()
    assert host.refusal("restore", span) == "not-restorable"
    assert host.refusal("restore", host.seq("Q1")) == host.refusal("restore", "x") == "unknown-span"


def test_dshs_own_pruning_is_no_edit_and_does_not_stand_in_the_way(host):
    host.edit("trim", "OUT1", "--edges")
    prune_as_dsh(host, "OUT1")
    host.edit("undo")
    assert host.words() == ALL and host.refusal("undo") == "nothing-to-undo"

    host.edit("delete", "A2")
    host.edit("undo")
    prune_as_dsh(host, "OUT2")
    host.edit("redo")
    assert host.words() == without("A2", "OUT1", "OUT2")
    host.edit("undo")
    assert host.words() == [word.replace("OUT2", "OUT2p") for word in ALL]
    host.edit("restore", host.span("OUT2"))
    assert host.words() == ALL and host.session(verify=VERIFY_ALL).faults() == []


def test_another_plugins_rewording_of_a_whole_turn_is_undone_and_redone(host):
    host.hide_as_plugin("Q2", "A3", text="Q2b", kind="user", editedBy="edit-turn")
    host.edit("undo")
    assert host.words() == ALL
    host.edit("redo")
    assert host.keine.texts("s") == ["Q1", "A1", "Q2b", "Q3", "A4"]


def test_a_marker_over_a_lone_marker_is_no_edit_of_its_own(host):
    inner = host.hide_as_plugin("A1", text="")
    outer = host.log.replace(inner, inner, [text_block("[已撤回]")], {"kind": "user", "producer": "message-recall"})
    host.log.save()
    assert listed(host) == [(None, "applied")]
    assert "later edit" not in " ".join(host.keine.json("restore", "s", inner, "--dry-run")["preview"])
    host.edit("restore", outer)
    assert host.words() == ALL
    host.edit("undo")
    host.edit("restore", host.log.surface[2 + (host.messages()[2]["role"] == "developer")])
    assert host.words() == ALL


def test_undo_passes_over_an_edit_that_a_mend_has_made_impossible_and_no_other(host):
    host.edit("delete", "A1")
    host.hide_as_plugin("OUT2")
    host.keine.json("doctor", "s", "--fix", "--yes")
    host.drain()
    host.edit("undo")
    assert host.words() == without("A2", "OUT1", "OUT2")
    assert "are apart" in host.queue_edit("undo")["error"]["message"]

    host.edit("delete", "Q1")
    host.talk("Q4 \ud83d", ["A5"])
    host.edit("delete", "Q4")
    assert host.refusal("undo") == "unsafe"


def test_an_edit_inside_a_step_that_a_mend_removed_is_left_to_the_review(host):
    host.edit("trim", "OUT1")
    message_of(host.log.events[host.seq("A2")])["content"][0]["text"] += " \ud83d"
    host.log.save()
    host.keine.json("doctor", "s", "--fix", "--yes")
    host.drain()
    assert "A later edit" in host.queue_edit("undo")["error"]["message"]


def test_a_held_undo_or_redo_is_retried_only_on_its_own_edit(host):
    host.edit("delete", "A1")
    host.edit("delete", "A3")
    host.queue_edit("undo")
    key = hold_newest(host)
    assert host.keine.json("queue", "retry", key, "--dry-run")["state"] == "planned"
    for _edit in range(2):
        host.edit("undo")
        assert "no longer the newest" in host.keine.refusal("queue", "retry", key)["message"]


def test_undo_takes_a_held_edit_only_while_it_is_the_newest(host):
    host.queue_edit("delete", "A1")
    hold_newest(host)
    host.queue_edit("delete", "A3")
    host.log.time = 2 * 10**12
    host.drain()
    assert "dropped" not in host.edit("undo") and host.words() == ALL
    assert host.edit("undo")["dropped"] and host.queue.entries() == []


def test_redo_queues_a_withdrawn_resend_again_with_its_text_and_image(host, tmp_path):
    image = tmp_path / "a.png"
    image.write_bytes(picture())
    host.queue_edit("resend", "Q3", "--text", "Q3b", "--image", image)
    image.unlink()
    assert host.queue_edit("undo")["dropped"] and listed(host) == [("resend", "undone")]
    assert "Q3b" not in (host.log.home / "keine-tui/undone/s-s/edits.json").read_text()
    host.queue_edit("redo")
    (entry,) = host.queue.entries()
    assert entry.edit.prompt.text == "Q3b" and list(host.queue.uploads(entry).values()) == [picture()]
    assert Drafts(host.log.home, "s").all() == [] and listed(host) == [("resend", "queued")]

    host.queue_edit("undo")
    drafts = Drafts(host.log.home, "s")
    drafts.discard(drafts.all()[0])
    assert host.refusal("redo") == "nothing-to-redo"


def test_a_queued_undo_and_a_queued_redo_cancel_out(host):
    host.edit("delete", "A1")
    host.queue_edit("undo")
    assert host.queue_edit("redo")["dropped"] and host.queue.entries() == []
    host.edit("undo")
    host.queue_edit("redo")
    assert host.queue_edit("undo")["dropped"] and host.queue.entries() == []


def test_another_plugins_edit_ends_the_redo_of_a_withdrawn_one(host):
    host.queue_edit("delete", "A1")
    host.queue_edit("undo")
    host.hide_as_plugin("Q3")
    host.edit("undo")
    host.edit("redo")
    assert host.words() == without("Q3")


def test_history_says_what_each_edit_did(host):
    host.edit("delete", "A2")
    host.edit("rewrite", "Q1", "--text", "Q1b")
    host.edit("undo")
    host.hide_as_plugin("Q3")
    host.queue_edit("delete", "A4")
    queued, foreign, undo, rewrite, delete = host.keine.json("history", "s")["edits"]
    assert (queued["state"], queued["seq"], queued["subject"]) == ("queued", None, "A4")
    assert (foreign["by"], foreign["title"], foreign["removed"]) == ("other", "Delete 1 message", 1)
    assert (undo["title"], undo["reverses"], undo["restored"]) == ("Undo: Rewrite a prompt", rewrite["key"], 1)
    assert (rewrite["state"], rewrite["changed"], rewrite["subject"]) == ("undone", 1, "You: Q1")
    assert (delete["state"], delete["removed"], delete["by"]) == ("applied", 3, "keine")
    assert [edit["next_for"] for edit in (queued, foreign, undo, rewrite, delete)] == ["undo", None, None, None, None]
    assert "undone  Rewrite a prompt\n    You: Q1" in host.keine.run("history", "s").out
    host.queue_edit("undo")
    withdrawn, foreign, *_rest = host.keine.json("history", "s")["edits"]
    assert (withdrawn["subject"], withdrawn["next_for"], foreign["next_for"]) == ("Assistant: A4", "redo", "undo")


@pytest.mark.parametrize("applied", [True, False], ids=["applied", "only queued"])
def test_redo_goes_forward_through_every_undone_edit_until_a_new_one(host, applied):
    def make(*command):
        result = host.edit(*command) if applied else host.queue_edit(*command)
        assert "error" not in result
        return words_of(host.session().with_queued_edits().nodes())

    states = [ALL, *(make("delete", word) for word in ("A1", "A3", "A4"))]
    assert [make("undo") for _edit in range(3)] == states[2::-1]
    assert [make("redo") for _edit in range(3)] == states[1:]
    assert host.refusal("redo") == "nothing-to-redo"
    make("undo")
    make("delete", "Q1")
    make("undo")
    assert "Q1" not in make("redo") and host.refusal("redo") == "nothing-to-redo"


def test_a_withdrawn_edit_outlasts_the_undo_and_redo_of_the_one_before_it(host):
    host.edit("delete", "A1")
    host.queue_edit("delete", "A3")
    for move in ("undo", "undo", "redo", "redo"):
        host.edit(move)
    assert host.words() == without("A1", "A3")


def test_a_withdrawn_edit_is_redone_after_a_withdrawn_prompt(host):
    host.queue.put(host.plan(SendNew, prompt=Prompt("Q4")).edit)
    host.queue_edit("delete", "A1")
    for move in ("undo", "undo"):
        host.queue_edit(move)
    host.edit("redo")
    host.edit("redo")
    assert host.words() == [*without("A1"), "Q4", "A9"]


def test_undo_leaves_a_queued_mend_and_an_unreadable_entry_alone(host):
    host.talk("Q4 \ud83d", ["A5"])
    host.queue_edit("delete", "A1")
    host.keine.json("doctor", "s", "--fix", "--yes")
    (host.queue.folder / "junk.json").write_text("{")
    assert host.queue_edit("undo")["dropped"]
    assert [edit["op"] for edit in host.keine.json("queue", "flush")["edits"]] == ["mend", None]


def test_a_mend_does_not_excuse_an_edit_that_only_has_to_wait(host):
    host.edit("recall", "Q1")
    host.edit("delete", "A1")
    host.talk("Q4 \ud83d", ["A5"])
    host.keine.json("doctor", "s", "--fix", "--yes")
    host.drain()
    host.queue.put(host.plan(SendNew, prompt=Prompt("Q5")).edit)
    with pytest.raises(Refusal, match="queued prompt is waiting"):
        host.plan(Undo)


def test_an_edit_of_which_nothing_is_left_is_passed_over(host):
    host.edit("delete", "A1")
    host.queue.put(host.plan(SendNew, prompt=Prompt("Q4")).edit)
    host.drain()
    message_of(host.log.events[host.seq("Q4")])["content"] = []
    host.log.save()
    host.keine.json("doctor", "s", "--fix", "--yes")
    host.drain()
    assert "dropped" not in host.edit("undo") and host.words() == [*ALL, "A9"]


def test_a_replaced_system_prompt_is_not_restored(host):
    log = host.log
    old = log.surface[0]
    log.prompt("Q4")
    data = {"turn": 4, "step": 1, "message": log.message("system", [text_block("new")], {"kind": "system-prompt"})}
    operation = {"op": "replace", "startSeq": old, "endSeq": old}
    log.surface[0] = log.emit("system/message", data, sourceEventSeqs=[old], surfaceOp=operation)
    log.reply("A5")
    log.save()
    assert host.refusal("restore", log.surface[0]) == "not-restorable" and host.refusal("undo") == "nothing-to-undo"


def test_undo_takes_off_one_trim_at_a_time_and_keeps_times_and_kinds(host):
    def rows():
        return [(message["kind"], message["time"], message["text"]) for message in host.keine.messages("s")]

    states = []
    for command in (["trim", "OUT1", "--edges"], ["trim", "OUT1"], ["delete-from", "A1"]):
        states.append(rows())
        host.edit(*command)
    for expected in reversed(states):
        host.edit("undo")
        assert rows() == expected


def test_the_turn_of_an_undone_prompt_is_silent_again_after_a_redo_and_an_undo(host):
    before = host.request()
    host.edit("resend", "Q3", "--text", "Q3b")
    for move in ("undo", "redo", "undo"):
        host.edit(move)
    assert host.request() == before


def test_a_cut_that_starts_at_a_marker_leaves_that_one_closed(host):
    marker = host.hide_as_plugin("Q3")
    outer = host.log.replace(marker, host.seq("A4"), [text_block("x")], {"kind": "plugin:other"})
    host.log.save()
    host.edit("restore", outer)
    assert host.words() == without("Q3")


def test_a_new_edit_ends_the_redo_of_a_withdrawn_one(host):
    host.queue_edit("delete", "A1")
    host.queue_edit("undo")
    for command in (["delete", "A3"], ["undo"], ["redo"]):
        host.edit(*command)
    assert host.words() == without("A3")


def test_a_new_edit_ends_that_redo_though_keine_dies_as_it_is_queued(host, monkeypatch):
    host.queue_edit("delete", "A1")
    host.queue_edit("undo")
    put = Queue.put

    def put_and_die(queue, edit):
        put(queue, edit)
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Queue, "put", put_and_die)
        enqueue(host.session(), host.plan(Delete, "A3"))
    host.drain()
    host.edit("undo")
    host.edit("redo")
    assert host.words() == without("A3")


def test_the_wordings_of_one_result_are_opened_one_at_a_time_though_they_share_an_id(host):
    host.edit("delete", "A1")
    host.edit("undo")
    requests = []
    for options in (["--edges"], []):
        requests.append(host.request())
        host.edit("trim", "OUT1", *options)
    for expected in reversed(requests):
        host.edit("undo")
        assert host.request() == expected
        assert host.messages()[6]["id"] in host.log.events[-3]["data"]["keine"]["copies"]


def test_a_span_is_restored_from_under_a_queued_edit(host):
    host.edit("delete", "A3")
    host.queue_edit("delete-from", "Q2")
    host.edit("restore", host.span("A3"))
    assert host.words() == ALL


def test_a_restore_that_brought_nothing_back_is_passed_over_by_undo(host):
    log = host.log
    host.edit("delete", "A1")
    log.prompt("Q4")
    update = log.message("developer", [text_block("A8")], {"kind": "tools"})
    log.surface.append(log.emit("developer/message", {"turn": 4, "step": 1, "message": update}, surfaceOp="append"))
    log.reply("A5")
    log.save()
    host.edit("delete", "A8")
    host.edit("restore", host.span("A8"))
    host.edit("undo")
    assert host.words() == [*ALL, "Q4", "A5"]


def test_the_redo_of_a_withdrawn_delete_from_leaves_what_was_said_since(host):
    host.queue_edit("delete-from", "Q2")
    host.queue_edit("undo")
    host.talk("Q4", ["A5"])
    host.edit("redo")
    assert host.words() == ["Q1", "A1", "Q4", "A5"]
