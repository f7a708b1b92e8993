"""A crash after any event of any edit: the edit finishes by itself, before the next request, with keine closed."""

import shutil

import pytest

from keine_tui.editor.queueing import enqueue
from keine_tui.edits.kinds.typed import SendNew
from keine_tui.edits.prompts import Prompt
from keine_tui.edits.queue import Queue
from keine_tui.history.content import text_block
from keine_tui.history.nodes import Kind
from tests.support.rig import Reply
from tests.support.talks import foreign_write, make_twin, next_request, output, plan
from tests.support.wire import words

WHOLE = ["Q1", "A1", "OUT1", "OUT2", "A2", "Q2", "A3"]
RESENT = [*WHOLE[:-2], "Q2b"]
TODOS = [{"content": "write the test", "status": "pending"}]
CASES = {
    # The commands that come first, the one that is cut off, and what the model gets afterwards.
    "recall": ([], "recall Q2", [*WHOLE[:-2], "A3"]),
    "delete": ([], "delete Q1 A2 A3", ["A1", "OUT1", "OUT2", "Q2"]),
    "delete turn": ([], "delete Q1 --turn", ["Q2", "A3"]),
    "delete from": ([], "delete-from A2", WHOLE[:4]),
    "rewrite": ([], "rewrite Q1 --text Q1b", ["Q1b", *WHOLE[1:]]),
    "trim": ([], "trim OUT1 OUT2", ["Q1", "A1", "A2", "Q2", "A3"]),
    "rewrite of a reply": ([], "rewrite A2 --text A2b", ["Q1", "A1", "OUT1", "OUT2", "A2b", "Q2", "A3"]),
    "redact": ([], "redact --text=Q", ["A1", "OUT1", "OUT2", "A2", "A3"]),
    "summarize": ([], "summarize Q1 --text Q1b", ["Q1b", "Q2", "A3"]),
    "redo of a rewritten reply": (["rewrite A3 --text A3b", "undo"], "redo", [*WHOLE[:-1], "A3b"]),
    "resend": ([], "resend Q2 --text Q2b", RESENT),
    "send": ([], "send", [*WHOLE, "Q3"]),
    "restore": (["delete A1", "delete Q2"], "restore", [*WHOLE[:-2], "A3"]),
    "undo in place": (["trim OUT1 OUT2"], "undo", WHOLE),
    "undo of a resend": (["resend Q2 --text Q2b"], "undo", WHOLE),
    "undo of a restore": (["delete A2", "delete Q1 --turn", "restore"], "undo", ["Q2", "A3"]),
    "redo of a resend": (["resend Q2 --text Q2b", "undo"], "redo", RESENT),
    "mend": (["break"], "doctor --fix", ["Q1", "A2", "Q2", "A3"]),
}


def short_talk(rig, adapter):
    sid = rig.create(adapter)
    rig.ask(sid, "Q1", Reply("A1", [output(1, 30), output(2, 30)], thinking="hmm"), Reply("A2"))
    rig.ask(sid, "Q2", Reply("A3"))
    return sid


def run(rig, keine, sid, command):
    name, *rest = command.split()
    if name == "break":
        foreign_write(rig, sid, [keine.seq(sid, "OUT2")], [text_block("x")], {"kind": "plugin:other"})
    elif name == "send":
        session = rig.session(sid)
        enqueue(session, plan(session, SendNew, prompt=Prompt("Q3")))
    else:
        if name == "restore":
            rest = [keine.json("hidden", sid)["spans"][0]["seq"]]
        arguments = [keine.seq(sid, word) if word in WHOLE else word for word in rest]
        assert keine.run(name, sid, *arguments, "--yes").status == 0


def queue_without_delivery(monkeypatch, rig, keine, sid, command):
    with monkeypatch.context() as patch:
        patch.setattr("keine_tui.editor.delivery.deliver", lambda session, hosts: None)
        run(rig, keine, sid, command)


def cut_twins(rig, keine, sid, tmp_path):
    """Apply the queued edit. Then make a session for each of its events, as a crash after that event leaves it."""
    session = rig.session(sid)
    (entry,) = session.queue.entries()
    queued = shutil.copy(entry.path, tmp_path)
    first = session.history.events
    assert keine.json("queue", "flush") == {"edits": []}
    rig.idle(sid)
    last = session.refresh().events
    if entry.edit.sends:  # What follows its prompt is the agent's own work.
        last = max(node.seq for node in session.history.prompts.values()) + 1

    twins = [make_twin(rig, sid, events) for events in range(first, last + 1)]
    for twin in twins:
        folder = Queue(rig.home, twin).folder
        folder.mkdir()
        shutil.copy(queued, folder / f"{entry.stem}.host-{rig.process.pid}.json")
    return twins


def test_an_edit_that_is_cut_off_after_any_event_finishes_before_the_next_request(rig, keine, tmp_path, monkeypatch):
    twins = {}
    for number, (case, (first, command, _expected)) in enumerate(CASES.items()):
        sid = short_talk(rig, ("deepseek", "pi-ai")[number % 2])
        for earlier in first:
            run(rig, keine, sid, earlier)
            rig.idle(sid)
        queue_without_delivery(monkeypatch, rig, keine, sid, command)
        twins[case] = cut_twins(rig, keine, sid, tmp_path)
        for twin in twins[case]:  # The queue is not flushed while they are made.
            Queue(rig.home, twin).folder.rename(tmp_path / twin)

    rig.stop(kill=True)
    for twin in (twin for made in twins.values() for twin in made):
        (tmp_path / twin).rename(Queue(rig.home, twin).folder)
    rig.start()
    for case, made in twins.items():
        assert len(made) >= 3
        for events, twin in enumerate(made):
            assert words(next_request(rig, twin)) == CASES[case][2], (case, events)
            session = rig.session(twin)
            assert session.faults() == [] and session.queue.entries() == [], (case, events)
        hidden = {str([span.kind for span in rig.session(twin).history.listed_spans()]) for twin in made}
        assert len(hidden) == 1, case

    rig.restart()
    for twin in (twin for made in twins.values() for twin in made):
        rig.wake(twin)  # It raises if the host cannot load the log.
    print({case: len(made) for case, made in twins.items()})


@pytest.fixture
def cut_replays(rig, keine, tmp_path, monkeypatch):
    """An undo that replays, cut off after each of its events, in a session that has a todo list."""
    sid = short_talk(rig, "deepseek")
    rig.ask(sid, "plan", Reply(tools=[("todo_write", {"todos": TODOS})]), Reply("planned"))
    keine.edit("delete", sid, keine.seq(sid, "A1"))
    queue_without_delivery(monkeypatch, rig, keine, sid, "undo")
    return cut_twins(rig, keine, sid, tmp_path)


def test_a_finished_replay_keeps_the_todo_list_and_can_be_redone_and_undone(rig, keine, cut_replays):
    rig.restart(kill=True)
    for events, twin in enumerate(cut_replays):
        rig.wake(twin)
        assert rig.get_projections(twin)["todos"] == TODOS, events
    for twin in cut_replays[::6]:
        rows = [node.kind for node in rig.session(twin).history.chat() if node.kind is not Kind.NOTICE]
        keine.edit("redo", twin)
        assert "A1" not in keine.texts(twin)
        keine.edit("undo", twin)
        assert [node.kind for node in rig.session(twin).history.chat() if node.kind is not Kind.NOTICE] == rows
        assert words(next_request(rig, twin)) == WHOLE
