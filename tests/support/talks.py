"""Conversations held with the real host."""

import dataclasses
import json
import re
import threading
import uuid

import zstandard

from keine_tui.editor.preview import plan_for
from keine_tui.edits.edit import Edit
from keine_tui.edits.policy import Policy, Turn
from keine_tui.edits.steps import Place, Replacing, Way, Write
from keine_tui.edits.targets import targets_of
from keine_tui.history.marks import Op
from keine_tui.log.home import Home
from tests.support.rig import Reply, bash, wait_for
from tests.support.tools import frame
from tests.support.wire import assert_sound, without_quotes, words

ALL = ["Q1", "A1", "Q2", "A2", "OUT1", "OUT2", "A3", "Q3", "A4"]
_CHILD_GUIDANCE = re.compile("Your parent agent|Your final answer is delivered")


def output(n, lines=1):
    """A call whose output holds OUTn, and whose command does not."""
    return bash(f"for i in $(seq {lines}); do echo OU''T{n}; done | sed '2,$s/.*/filler filler filler/'")


def talk(rig, adapter="deepseek", *, images=(), lines=1):
    """A session that holds ALL. The second prompt has the images."""
    sid = rig.create(adapter)
    rig.ask(sid, "Q1", Reply("A1"))
    step = Reply("A2", (output(1, lines), output(2)), thinking="hmm", signature="signed")
    rig.ask(sid, "Q2", step, Reply("A3"), images=images)
    rig.ask(sid, "Q3", Reply("A4"))
    return sid


def without(*gone):
    return [word for word in ALL if word not in gone]


def next_request(rig, sid):
    request = rig.ask(sid, "next")
    assert_sound(request)
    return request


def assert_edit_during_compaction_settled(rig, keine, sid, word):
    """Check the deletion of `word`, which was queued while the model wrote the summary A9, by the last two requests.

    DSH 0.2.1 leaves the last reply out of a summary, so the deletion applies. Otherwise the edit is held.
    """
    summary_request, request = rig.model.requests[-2:]
    assert words(without_quotes(request)) == ["A9", "Q4"]
    is_summarized = word in words(summary_request)
    assert [edit["state"] for edit in keine.queue(sid)] == (["conflict"] if is_summarized else [])


def foreign_write(rig, sid, seqs, content, source):
    """A replacement as another plugin would write it. The bridge, which has no policy, does the appending."""
    session = rig.session(sid)
    message = {"id": str(uuid.uuid4()), "role": "user", "content": content, "source": source}
    place = Place(tuple(session.history.nodes[seq].id for seq in seqs))
    step = Replacing("foreign", Way.HIDE, place, (Write("user/message", message),))
    policy = Policy.decide(Turn.NONE, 0, sends=False, to_end=False)
    session.queue.put(Edit(uuid.uuid4().hex[:12], sid, Op.DELETE, 0, 0, (step,), policy, {"targets": []}))
    session.probe_hosts().bridges[0].drain(sid, wake=True)
    assert message["id"] in [node.id for node in session.refresh().surface.nodes()]


def plan(session, kind, text=None, **options):
    """The plan of an edit on the first message that holds the text."""
    nodes = [node for node in session.history.surface.nodes() if text and text in str(node.message["content"])]
    return plan_for(session, kind(targets_of(nodes[:1]), **options), session.probe_hosts())


def held_turn(rig, sid, *replies):
    """Start a turn whose first answer waits for the returned event."""
    release = threading.Event()
    asked = len(rig.model.requests)
    rig.model.script(dataclasses.replace(replies[0], hold=release), *replies[1:])
    rig.send(sid, "Q4")
    wait_for(lambda: len(rig.model.requests) > asked, "the request")
    return release


def make_twin(rig, sid, events=None):
    """A cold session with the same log under another id, or with only its first events. Returns that id."""
    path = rig.session(sid).ref.path
    twin = f"session-{uuid.uuid4()}"
    text = zstandard.ZstdDecompressor().stream_reader(path.read_bytes(), read_across_frames=True).read()
    header, *rows = text.replace(sid.encode(), twin.encode()).splitlines(keepends=True)
    folder = path.parent.with_name(twin)
    folder.mkdir()
    (folder / path.name).write_bytes(frame(header) + frame(b"".join(rows[:events])))
    return twin


def host_loads(rig, sid):
    """Have the running host load the log from disk, under another id."""
    rig.wake(make_twin(rig, sid))


def branch(rig, sid, after=None):
    """Fork as DSH's Branch button does, under the turn that first held the word. With no word, under the last turn."""
    events = [event.row() for event in rig.session(sid).events()]
    start = next(row["seq"] for row in events if "surfaceOp" in row and f'"{after}"' in json.dumps(row)) if after else 0
    ends = [row["seq"] for row in events[start:] if row["type"] == "turn/end"]
    return rig.rpc("session/fork", request={"sessionId": sid, "atSeq": ends[0 if after else -1]})["sessionId"]


def anywhere_in(requests):
    """The tagged words in the whole bodies of the requests, not only in their messages."""
    return set(re.findall(r"(?<![\w+/-])(?:Q|A|OUT)\d[a-z]?(?![\w+/-])", json.dumps(requests).replace("\\n", " ")))


def delegate(rig, sid, tool="subagent_fork", meanwhile=None):
    """A turn in which the model starts a subagent. Returns the child's id, and its first request.

    `meanwhile` is called while the model is thinking of it, so an edit made there is still queued at the fork.
    """
    asked = len(rig.model.requests)
    known = {ref.id for ref in Home(rig.home).sessions()}
    release = held_turn(rig, sid, Reply("on it", [(tool, {"description": "look", "prompt": "the task"})]))
    if meanwhile:
        meanwhile()
    release.set()
    wait_for(lambda: "Its closing message" in json.dumps(rig.model.requests[asked:][-1]["messages"][-3:]), "the child")
    rig.idle(sid)
    (child,) = {ref.id for ref in Home(rig.home).sessions()} - known
    requests = rig.model.requests[asked:]
    return child, next(request for request in requests if _CHILD_GUIDANCE.search(str(request["messages"])))
