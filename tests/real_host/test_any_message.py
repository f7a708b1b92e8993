"""Rewrite, trim, redact, summarize and shrink, judged by what the model receives."""

import hashlib
import io
import json
import re
import sys

import pytest

from keine_tui.log.events import cited_seqs
from tests.support.rig import ADAPTERS, Reply, ask_bridge_code, bash, connected_rig
from tests.support.talks import branch, delegate, host_loads, make_twin, next_request, output
from tests.support.tools import Keine, append_events, files_under, picture
from tests.support.wire import RUNTIME_CONTEXT, items, words

SECRET = 'sk-"7f/3é9b'
SPELLINGS = re.compile(r"sk-\\*\"7f|7f\\*/3")
THOUGHT = "First I should look at what the command prints."
BODY = "".join(f"line {n} of the file\n" for n in range(100))


def work(rig, adapter):
    """Three turns, with reasoning, a long output, a write and an image."""
    sid = rig.create(adapter)
    rig.ask(sid, "Q1", Reply("A1"), images=[picture(size=(400, 400))])
    write = ("write", {"file_path": f"{sid}.txt", "content": BODY})
    rig.ask(sid, "Q2", Reply("A2", [bash("seq 1001 1600"), write], thinking=THOUGHT, signature="signed"), Reply("A3"))
    rig.ask(sid, "Q3", Reply("A4", [output(1, 30)], thinking=THOUGHT, signature="later"), Reply("A5"))
    return sid


def sent(request, kind):
    return [value for its_kind, value in items(request) if its_kind == kind]


def whole(request, sid):
    return re.sub(r"Time sampled[^\"]*", "", json.dumps(request["messages"]).replace(sid, "SESSION"))


def trimmed_write(request):
    _command, write, _later = sent(request, "call")
    assert write["file_path"].endswith(".txt")
    return write["content"] == "line 0 of the file\n[argument trimmed: 1972 more characters]"


CASES = {
    "reply": (
        "rewrite A2 --text A2b",
        lambda request: words(request)[3] == "A2b" and sent(request, "thinking") == [THOUGHT] * 2,
    ),
    "output": ("rewrite 1001 --text OUT9", lambda request: sent(request, "result")[0] == "OUT9"),
    "lines": (
        "trim 1001 --lines 3-4",
        lambda request: (
            sent(request, "result")[0] == "[output trimmed: 2 lines]\n1003\n1004\n[output trimmed: 596 lines]"
        ),
    ),
    "reasoning": (
        "trim A2 --reasoning",
        lambda request: (
            sent(request, "thinking") == ["[reasoning trimmed]", THOUGHT] and "signed" not in sent(request, "signature")
        ),
    ),
    "arguments": ("trim A2 --arguments", trimmed_write),
    "summary": ("summarize A1 A3 --text Q9", lambda request: words(request) == ["Q9", "Q3", "A4", "OUT1", "A5"]),
    "shrink": (
        "shrink --to 0",
        lambda request: trimmed_write(request) and sent(request, "image") == [] and "1300" not in str(items(request)),
    ),
    "redact": ("redact --text=line", lambda request: "[redacted] 7 of the file" in sent(request, "call")[1]["content"]),
}


def make(keine, sid, case, state="applied"):
    name, *rest = CASES[case][0].split()
    arguments = [keine.seq(sid, word) if re.fullmatch(r"A\d|1001", word) else word for word in rest]
    return keine.edit(name, sid, *arguments, state=state)


def test_each_edit_live_or_queued_holds_across_a_restart_and_in_a_fork_and_its_undo_is_exact(rig, keine):
    originals = [work(rig, adapter) for adapter in ADAPTERS]
    runs = [(case, original) for case in CASES for original in originals]
    live = {run: make_twin(rig, run[1]) for run in runs}
    cold = {run: make_twin(rig, run[1]) for run in runs}
    for (case, _original), sid in live.items():
        make(keine, sid, case)
    rig.stop()
    for (case, _original), sid in cold.items():
        make(keine, sid, case, state="queued")

    rig.start()
    unedited = {}
    for original in originals:
        twin = make_twin(rig, original)
        unedited[original] = whole(next_request(rig, twin), twin)
    for (case, original), sid in live.items():
        holds = CASES[case][1]
        assert holds(next_request(rig, branch(rig, sid, "Q3"))), case
        assert holds(next_request(rig, cold[case, original])), case
        for move in ("undo", "redo"):
            keine.edit(move, sid)
        assert holds(next_request(rig, make_twin(rig, sid))), case
        keine.edit("undo", sid)
        assert whole(next_request(rig, sid), sid) == unedited[original], case

    rig.restart()
    for sid in [*live.values(), *cold.values()]:
        rig.wake(sid)
    assert keine.queue() == []


def test_a_summary_of_dshs_and_injected_context_are_rewritten(rig, keine, adapter):
    sid = work(rig, adapter)
    rig.model.script(Reply("A7 is wrong"))
    rig.command(sid, "/compact")
    rig.ask(sid, "Q4", Reply("A6"))
    rows = keine.messages(sid, "model")
    summary = next(row for row in rows if row["kind"] == "summary")
    context = next(row for row in rows if row["kind"] == "context" and row["role"] == "user")
    preview = keine.edit("rewrite", sid, summary["seq"], "--text", "A8 is right")["preview"]
    assert preview[2] == "       − A7 is wrong" and "compacted-summary" not in "".join(preview)
    keine.edit("rewrite", sid, context["seq"], "--text", "Q7")
    rig.restart()
    request = next_request(rig, make_twin(rig, sid))
    assert "A7" not in words(request) and "Q7" in words(request)
    assert re.search(r"<compacted-summary>.{0,40}A8 is right.{0,40}</compacted-summary>", json.dumps(request))

    keine.edit("undo", sid)
    keine.edit("undo", sid)
    request = next_request(rig, make_twin(rig, sid))
    assert words(request)[0] == "A7" and "Q7" not in words(request)


def find_seq(keine, sid, pattern):
    return next(row["seq"] for row in keine.messages(sid) if re.search(pattern, row["text"]))


def test_rewritten_project_instructions_stay_so_and_the_runtime_context_comes_again_as_its_preview_says(tmp_path):
    with connected_rig(tmp_path) as rig:
        (rig.cwd / "AGENTS.md").write_text("Say A7.")
        keine = Keine(rig.home)
        sid = rig.start().create()
        rig.ask(sid, "Q1")
        instructions = keine.edit("rewrite", sid, find_seq(keine, sid, "Say A7"), "--text", "Say A8.")
        runtime = keine.edit("rewrite", sid, find_seq(keine, sid, RUNTIME_CONTEXT), "--text", "Q7")
        assert ["inject its own" in " ".join(edit["preview"]) for edit in (instructions, runtime)] == [False, True]
        rig.restart()
        request = json.dumps(next_request(rig, sid))
        assert "Say A8" in request and "Say A7" not in request and RUNTIME_CONTEXT.search(request)


def leak(rig, adapter):
    """The secret in a prompt, reasoning, a reply, arguments, an output, display data and a chosen title."""
    sid = rig.create(adapter)
    name = f"{sid}.env"
    rig.ask(sid, f"Q1 use {SECRET}", Reply(f"A1 I use {SECRET}"))
    write = ("write", {"file_path": name, "content": f"KEY={SECRET}\nMODE=one\n"})
    change = ("edit", {"file_path": name, "old_string": "MODE=one", "new_string": "MODE=two"})
    steps = [Reply("A2", [write], thinking=f"It is {SECRET}.", signature="signed")]
    steps += [Reply(tools=[("read", {"file_path": name})]), Reply(tools=[change]), Reply("A3")]
    rig.rpc("session/rename", request={"sessionId": sid, "title": f"About {SECRET} again"})
    rig.ask(sid, "Q2", *steps)
    return sid


def test_a_redacted_string_is_in_no_request_no_fork_and_no_export(rig, keine, adapter, monkeypatch, tmp_path):
    sid = leak(rig, adapter)
    assert SPELLINGS.search(json.dumps(rig.model.requests[-1]))
    monkeypatch.setenv("KEINE_LOG", str(tmp_path / "debug.log"))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(f"{SECRET}\r\n".encode())))
    result = keine.edit("redact", sid)
    assert result["left"] == 0 and str(rig.session(sid).ref.path) in result["still_in"]
    assert not SPELLINGS.search(json.dumps(result) + (tmp_path / "debug.log").read_text())

    rig.restart()
    asked = len(rig.model.requests)
    early_fork = branch(rig, sid, "Q2")
    assert words(next_request(rig, early_fork)) == words(next_request(rig, sid)) == ["Q1", "A1", "Q2", "A2", "A3"]
    delegate(rig, sid)
    assert "KEY=[redacted]" in json.dumps(rig.model.requests[-1])
    assert not SPELLINGS.search(json.dumps(rig.model.requests[asked:]))
    for each in (sid, early_fork):
        history = rig.session(each).history
        assert history.title == "About [redacted] again"
        assert not SPELLINGS.search(json.dumps([node.data() for node in history.surface.nodes()]))
        assert not SPELLINGS.search(keine.run("export", each).out)
    assert not SPELLINGS.search(keine.run("export", sid, "--hidden").out + keine.run("history", sid).out)
    copy = keine.edit("copy", sid)["copy"]
    assert not SPELLINGS.search(keine.run("show", copy, "--view", "events").out)

    keine.edit("undo", sid)
    assert rig.session(sid).title == f"About {SECRET} again"
    assert f"It is {SECRET}." in sent(next_request(rig, sid), "thinking")
    host_loads(rig, sid)


def test_a_fork_from_before_a_compaction_leaves_out_the_compacted_messages_that_hold_it(rig, keine):
    sid = leak(rig, "deepseek")
    rig.ask(sid, "Q3 " + "filler " * 500, Reply("A4"))
    rig.model.script(Reply(f"A7 the key is {SECRET}"))
    rig.command(sid, "/compact")
    rig.idle(sid)
    keine.edit("redact", sid, "--text", SECRET)
    request = next_request(rig, branch(rig, sid, "Q2"))
    assert words(request) == ["Q2", "A3"] and not SPELLINGS.search(json.dumps(request))
    exported = keine.run("export", sid).out
    assert "A3" in exported and "left out" in exported and not SPELLINGS.search(exported)

    keine.edit("undo", sid)
    assert words(next_request(rig, branch(rig, sid, "Q2"))) == ["Q1", "A1", "Q2", "A2", "A3"]


def test_a_queued_redaction_stores_the_string_nowhere_and_leaves_a_title_that_was_changed_since(rig, keine):
    sid = leak(rig, "pi-ai")
    rig.stop()
    assert keine.edit("redact", sid, "--text", SECRET, state="queued")["left"] > 5
    stored = files_under(rig.session(sid).queue.folder)
    assert stored and not any(SPELLINGS.search(data.decode()) for data in stored.values())

    renamed = {"title": "Mine", "messageSeqs": [], "source": {"kind": "user"}}
    append_events(rig.session(sid), {"type": "session/title", "data": renamed})
    assert not SPELLINGS.search(json.dumps(next_request(rig.start(), sid)))
    assert rig.session(sid).title == "Mine" and keine.queue(sid) == []


def test_redacting_everywhere_reaches_a_live_and_a_cold_session_and_holds_across_a_restart(tmp_path):
    with connected_rig(tmp_path) as rig:
        cold = leak(rig.start(), "pi-ai")
        rig.restart()
        live = leak(rig, "deepseek")
        result = Keine(rig.home).json("redact", "--all", "--text", SECRET, "--yes")
        assert {edit["session"] for edit in result["edits"]} == {cold, live}

        rig.restart()
        for sid in (cold, live):
            request = json.dumps(next_request(rig, sid))
            assert "KEY=[redacted]" in request and not SPELLINGS.search(request)


def test_calls_made_inside_run_code_no_longer_show_it(tmp_path):
    with connected_rig(tmp_path) as rig:
        keine = Keine(rig.home)
        sid = rig.start().create_ptc_session()
        code = f"await tools.bash({json.dumps(output(77)[1])})"
        rig.ask(sid, "Q1", Reply(tools=[("run_code", {"code": code, "description": "x"})]), Reply("A1"))
        assert keine.edit("redact", sid, "--text", "OUT77")["left"] == 0
        assert [node.subcall_events for node in rig.session(sid).history.chat() if node.role == "tool"] == [()]
        events = [event.row() | {"sourceEventSeqs": cited_seqs(event.row())} for event in rig.session(sid).events()]
        drawn = "(showing => given.filter(event => !showing.hidden.has(event)))(new Showing(given))"
        (tmp_path / "bare").mkdir()
        assert "OUT77" not in json.dumps(
            ask_bridge_code(tmp_path / "bare", {"window/showing.mjs": "Showing"}, drawn, events)
        )
        keine.edit("undo", sid)
        assert all(node.subcall_events for node in rig.session(sid).history.chat() if node.role == "tool")
        host_loads(rig, sid)


def test_the_model_drafts_a_summary_from_the_marked_turns_as_edited_and_nothing_is_logged(rig, keine, adapter):
    sid = work(rig, adapter)
    keine.edit("rewrite", sid, keine.seq(sid, "A3"), "--text", "A3b")
    events = rig.session(sid).history.events
    rig.model.script(Reply("Q8 is the lesson", thinking="hmm"))
    planned = keine.json("summarize", sid, keine.seq(sid, "Q2"), "--ask-model", "--dry-run")
    request = rig.model.requests[-1]
    assert words(request) == ["Q2", "A2", "A3b"] and request["model"] == ADAPTERS[adapter][1]
    assert "dsh_session_log" not in request and not request.get("tools")
    assert "       + Q8 is the lesson" in planned["preview"] and rig.session(sid).history.events == events

    rig.model.script(Reply(status=400))
    failure = keine.refusal("summarize", sid, keine.seq(sid, "Q2"), "--ask-model")
    assert failure["code"] == "model-failed" and "the provider refuses this" in failure["message"]


class StrictClaude:
    """Signs each thought with all that came before it, and refuses a request in which that has changed."""

    def __init__(self, rig):
        self.rig = rig
        self.prefix_by_signature = {}
        rig.model.rejects = self.rejects

    @staticmethod
    def digest(messages):
        parts = [part for message in messages for part in items({"messages": [message]})]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    def rejects(self, request):
        messages = request["messages"]
        for at, message in enumerate(messages):
            for signature in sent({"messages": [message]}, "signature"):
                if self.prefix_by_signature[signature] != self.digest(messages[:at]):
                    return True
        return False

    def ask(self, sid, prompt, answer):
        """Returns the signatures that the request had."""
        request = self.rig.ask(sid, prompt, Reply(answer, thinking=THOUGHT, signature=f"for-{answer}"))
        assert not self.rejects(request) and not self.rig.session(sid).history.state.failures
        self.prefix_by_signature[f"for-{answer}"] = self.digest(request["messages"])
        return [signature.removeprefix("for-") for signature in sent(request, "signature")]


@pytest.mark.parametrize(
    ("command", "still_signed"),
    [
        ("rewrite Q2 --text Q2b", ["A1"]),
        ("rewrite A2 --text A2b", ["A1", "A2"]),
        ("trim A2 --reasoning", ["A1"]),
        ("delete Q2 --turn", ["A1"]),
        ("summarize Q2 --text Q9", ["A1"]),
        ("redact --text A2", ["A1"]),
    ],
)
def test_on_a_route_that_does_not_drop_them_no_stale_signature_is_sent(rig, keine, command, still_signed):
    claude = StrictClaude(rig)
    sid = rig.create("gateway")
    for n in (1, 2, 3):
        claude.ask(sid, f"Q{n}", f"A{n}")
    name, *rest = command.split()
    if name != "redact":
        rest[0] = keine.seq(sid, rest[0])
    assert "signed reasoning of" in " ".join(keine.edit(name, sid, *rest)["preview"])

    assert claude.ask(branch(rig, sid, "Q3"), "Q4", "A6") == still_signed
    assert claude.ask(sid, "Q4", "A4") == still_signed
    keine.edit("undo", sid)
    assert claude.ask(make_twin(rig, sid), "Q5", "A7") == ["A1", "A2", "A3"]
    keine.edit("redo", sid)
    assert claude.ask(make_twin(rig, sid), "Q5", "A8") == [*still_signed, "A4"]
