"""An edit counts as applied only when the log shows all of it."""

import pytest

from keine_tui.editor import delivery
from keine_tui.edits.kinds.deletions import Delete
from keine_tui.edits.kinds.rewrite import Rewrite
from keine_tui.edits.kinds.trim import Trim
from keine_tui.edits.kinds.typed import Resend
from keine_tui.edits.notes import Note, Reason
from keine_tui.edits.planning import PlanBuilder, Situation
from keine_tui.edits.progress import Progress
from keine_tui.edits.prompts import Prompt
from keine_tui.edits.queue import Queue
from keine_tui.edits.restoring import bring_back
from keine_tui.errors import Refusal
from keine_tui.history.content import text_block
from keine_tui.history.marks import Op
from keine_tui.hosts.finder import Hosts
from keine_tui.log.reader import VERIFY_ALL
from tests.support.stories import words_of

ALL = ["Q1", "A1", "Q2", "A2", "OUT1", "OUT2", "A3", "Q3", "A4"]
EVENTS_UP_TO_THE_SILENT_MARKER = 4
EVENTS_UP_TO_THE_LAST_COPY = 20


def stage(host, edit):
    progress = Progress(edit, host.session().history)
    return [name for name in ("begun", "half_written", "done") if getattr(progress, name)()]


@pytest.fixture
def queued_replay(host):
    host.edit("delete", "A1")
    host.queue_edit("undo")
    return host.queue.entries()[0]


@pytest.mark.parametrize("events", range(EVENTS_UP_TO_THE_LAST_COPY + 1))
def test_a_replay_is_done_only_with_its_last_message(host, queued_replay, events):
    host.cut_off(events)
    if events < EVENTS_UP_TO_THE_SILENT_MARKER:
        assert stage(host, queued_replay.edit) == []
    elif events < EVENTS_UP_TO_THE_LAST_COPY:
        assert stage(host, queued_replay.edit) == ["begun", "half_written"]
    else:
        assert stage(host, queued_replay.edit) == ["begun", "done"]
    assert words_of(host.session().with_queued_edits().nodes()) == ALL


@pytest.mark.parametrize("events", range(EVENTS_UP_TO_THE_SILENT_MARKER, EVENTS_UP_TO_THE_LAST_COPY, 2))
@pytest.mark.parametrize("way", ["doctor", "restore", "retry"])
def test_a_replay_that_stayed_cut_off_is_finished_in_the_right_order(host, queued_replay, events, way):
    host.cut_off(events)
    host.reopen()
    host.talk("Q4", ["A5"])
    host.queue.hold(queued_replay, Note(Reason.MOVED))
    assert [finding["code"] for finding in host.keine.json("doctor", "s")["findings"]] == ["cut-off-edit"]
    if way == "doctor":
        host.keine.json("doctor", "s", "--fix", "--yes")
    elif way == "restore":
        host.queue_edit("restore", host.span("A4"))
    else:
        host.keine.edit("queue", "retry", queued_replay.key, state="queued")
    host.drain()
    assert host.words() == [*ALL, "Q4", "A5"] and "interrupted" not in str(host.messages())
    assert host.session(verify=VERIFY_ALL).faults() == [] and host.keine.json("hidden", "s")["spans"] == []
    host.edit("redo")
    assert host.words() == ["Q1", *ALL[2:], "Q4", "A5"]


def test_a_cut_off_replay_is_not_finished_over_later_edits_or_from_inside_one(host, queued_replay):
    host.cut_off(6)
    host.reopen()
    host.queue.remove(queued_replay)
    span = host.span("A4")
    host.edit("delete", "Q2")
    assert "edited since" in host.queue_edit("restore", span)["error"]["message"]
    host.edit("delete-from", "Q1")
    assert "Finish it first" in host.queue_edit("restore", span)["error"]["message"]


def test_a_half_written_edit_cannot_be_dropped_and_undo_takes_all_of_it_back(host):
    key = host.queue_edit("delete", "A1", "A3")["key"]
    host.cut_off(2)
    assert host.keine.refusal("queue", "drop", key)["code"] == "half-written"
    assert not host.queue.entries()[0].claimed
    assert host.queue_edit("undo")["state"] == "queued"
    assert words_of(host.session().with_queued_edits().nodes()) == ALL


def test_dropping_a_held_edit_says_if_part_of_it_stays(host):
    key = host.queue_edit("delete", "A1", "A3")["key"]
    host.cut_off(2)
    host.queue.hold(host.queue.entries()[0], Note(Reason.MOVED))
    assert "Part of it has been applied" in host.keine.queue()[0]["reason"]
    assert len(host.keine.json("queue", "retry", key, "--dry-run")["removes"]) == 1
    assert "Part of it had been applied" in host.keine.run("queue", "drop", key).out


def test_a_resend_is_done_only_with_its_prompt_and_is_retried_as_a_new_one(host):
    key = host.queue_edit("resend", "Q3", "--text", "Q3b")["key"]
    (entry,) = host.queue.entries()
    host.cut_off(2)
    assert stage(host, entry.edit) == ["begun"]
    host.queue.hold(entry, Note(Reason.NOT_TAKEN))
    assert host.keine.json("queue", "retry", key, "--dry-run")["preview"][0] == "Send a new prompt"


def test_a_trim_is_known_by_the_prune_just_before_it(host):
    edit = host.plan(Trim, "OUT1").edit
    host.queue.put(edit)
    host.cut_off(2)
    assert stage(host, edit) == []
    host.reopen()
    host.drain()
    assert stage(host, edit) == ["begun", "done"]


def test_an_edit_does_not_wait_for_what_it_mends_along_the_way(host):
    host.hide_as_plugin("A1", text="")
    edit = host.plan(Delete, "A3").edit
    host.queue.put(edit)
    host.cut_off(2)
    assert stage(host, edit) == ["begun", "done"]


@pytest.mark.parametrize(
    ("tombstones", "done"),
    [
        ([("Q2", "A3")], True),
        ([("Q2", "Q2"), ("A2", "A3")], True),
        ([("Q2", "OUT2")], False),
        ([("A1", "A3")], False),
    ],
)
def test_another_plugins_tombstones_count_if_they_cover_exactly_what_was_planned(host, tombstones, done):
    edit = host.plan(Delete, "Q2", "A2", "A3").edit
    for first, last in tombstones:
        host.hide_as_plugin(first, last)
    assert ("done" in stage(host, edit)) == done


def test_no_other_replacement_counts(host):
    removal = host.plan(Delete, "Q1").edit
    rewrite = host.plan(Rewrite, "Q3", prompt=Prompt("Q3b")).edit
    other = host.plan(Delete, "A1").edit
    host.hide_as_plugin("Q1", text="Q1b", kind="user", editedBy="x")
    host.hide_as_plugin("Q3")
    host.edit("delete", "A1")  # It is keine's own, under another key.
    assert stage(host, removal) == stage(host, rewrite) == stage(host, other) == []


def test_a_tombstone_from_before_the_preview_does_not_count(host):
    first = host.log.events[host.seq("Q1")]["data"]["id"]
    host.hide_as_plugin("Q1")
    host.log.events[host.seq("Q3")]["data"]["id"] = first
    host.log.save()
    assert stage(host, host.plan(Delete, "Q3").edit) == []


@pytest.mark.parametrize(("sent", "done"), [(None, False), ("Q3b ", True), ("something else", False)])
def test_a_resend_through_a_plugin_needs_the_planned_text(host, sent, done):
    edit = host.plan(Resend, "Q3", prompt=Prompt("Q3b")).edit
    host.hide_as_plugin("Q3", "A4")
    if sent:
        host.log.prompt("")
        host.log.events[-1]["data"].update(content=[text_block("context")], source={"kind": "plugin:x"})
        host.log.inject([text_block(sent)], "user")
        host.log.save()
    assert ("done" in stage(host, edit)) == done


def test_the_outcome_is_what_the_log_and_the_queue_show(host):
    def outcome():
        return delivery.settle(host.session(), edit, Hosts())

    edit = host.plan(Delete, "A1").edit
    with pytest.raises(Refusal, match="left the queue"):
        outcome()
    host.queue.put(edit)
    assert outcome().state == "queued"
    host.queue.hold(host.queue.entries()[0], Note(Reason.EXPIRED))
    assert outcome().state == "conflict" and "more than a day" in outcome().reason
    host.apply(edit)
    host.log.save()
    assert outcome().state == "applied" and host.queue.entries() == []


def test_a_queued_edit_that_no_longer_fits_changes_nothing_in_later_previews(host):
    host.queue_edit("delete", "A1", "A3")
    host.queue_edit("delete", "A4")
    host.hide_as_plugin("A3", "Q3")
    future = host.session().with_queued_edits()
    assert words_of(future.nodes()) == ALL[:6] and len(future.edits) == 1
    assert words_of(future.edit_by_message) == ["A4"]


def test_a_queued_edit_goes_on_without_a_mend_that_no_longer_fits(host):
    empty = host.hide_as_plugin("A1", text="")
    host.queue_edit("delete", "A3")
    host.log.replace(empty, empty, [text_block("x")], {"kind": "user", "editedBy": "other"})
    host.log.save()
    future = host.session().with_queued_edits()
    assert "A3" not in words_of(future.nodes()) and len(future.edits) == 1


def test_planning_changes_nothing_that_the_screen_holds(host):
    host.edit("delete", "A1")
    host.queue_edit("undo")
    session = host.session()

    def state():
        nodes = session.history.nodes.values()
        return [(node.latest, node.hidden_by, node.results) for node in nodes], session.history.listed_spans()

    before = state()
    assert words_of(session.with_queued_edits().edit_by_message) == []
    assert state() == before and len(session.history.conversation.deeds) == 1


@pytest.mark.parametrize("second_cut", [None, 6])
def test_a_replay_that_is_written_again_after_a_crash_counts_once(host, queued_replay, second_cut):
    host.cut_off(11)
    assert host.queue_edit("redo")["state"] == "queued"  # The half-written undo is not dropped.
    host.queue.remove(host.queue.entries()[-1])
    host.reopen()
    if second_cut:
        host.cut_off(second_cut)
        host.reopen()
        assert [span["messages"][0]["text"] for span in host.keine.json("hidden", "s")["spans"]] == ["A2"]
    host.drain()
    assert host.words() == words_of(host.session().history.chat()) == ALL
    assert host.keine.json("hidden", "s")["spans"] == [] and host.keine.json("doctor")["findings"] == []
    assert [edit["op"] for edit in host.keine.json("history", "s")["edits"]] == ["undo", "delete"]


def test_an_edit_is_not_put_back_over_messages_that_a_cut_off_undo_left_apart(host):
    host.edit("delete-from", "A1")
    host.queue_edit("undo")
    host.cut_off(6)
    host.reopen()
    host.queue.remove(host.queue.entries()[0])
    assert "no longer side by side" in host.queue_edit("redo")["error"]["message"]


def test_a_half_written_edit_is_not_even_claimed_for_a_drop(host, queued_replay, monkeypatch):
    host.cut_off(6)
    monkeypatch.setattr(Queue, "claim", None)
    assert host.keine.refusal("queue", "drop", queued_replay.key)["code"] == "half-written"


def test_an_edit_that_a_crash_cuts_off_just_before_its_drop_is_given_back(host, queued_replay, monkeypatch):
    claim = Queue.claim
    monkeypatch.setattr(Queue, "claim", lambda queue, entry: host.cut_off(6) or claim(queue, entry))
    assert host.keine.refusal("queue", "drop", queued_replay.key)["code"] == "half-written"
    assert host.queue.entries() == [queued_replay]


def test_a_resend_whose_marker_is_written_is_not_redone_from_the_start(host):
    host.queue_edit("resend", "Q3", "--text", "Q3b")
    host.cut_off(2)
    assert host.queue_edit("undo")["dropped"] and host.refusal("redo") == "nothing-to-redo"


def test_the_last_message_of_a_cut_off_replay_is_not_put_back_out_of_order(host):
    host.log.prompt("Q4")
    host.log.end({"message": "boom"})
    host.log.save()
    host.edit("delete", "A4")
    host.queue_edit("undo")
    host.cut_off(5)
    host.reopen()
    host.queue.remove(host.queue.entries()[0])
    holder = host.session().history.listed_spans()[0].node
    builder = PlanBuilder(Situation(host.session().with_queued_edits(), bool, own_turns=True), Op.RESTORE)
    with pytest.raises(Refusal, match="Finish it first"):
        bring_back(builder, [builder.context.history.nodes[holder.seq]])
