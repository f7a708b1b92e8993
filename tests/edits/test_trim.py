"""What is left after a trim of lines or of arguments."""

import json

import pytest

from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.edits.notes import Note, Reason
from keine_tui.edits.trimming import shorter_call
from tests.support.paper_host import PaperHost

BODY = "first line\n" + "body\n" * 200


@pytest.fixture
def host(home):
    log = SessionWriter(home, "s")
    log.prompt("Q1")
    failing = "OUT1\n" + "".join(f"line {n}\n" for n in range(2, 10)) + "[exit code: 3]"
    writes = [Tool("write", {"file_path": f"{n}.py", "content": BODY}, f"OUT{n}") for n in (2, 3)]
    log.reply("A1", Tool("bash", {"command": "make"}, failing), *writes, reasoning="Let me think about all of this.")
    log.reply("A2")
    log.save()
    return PaperHost(log)


def contents(host):
    return [call["arguments"].get("content") for call in host.keine.messages("s")[1]["calls"]]


@pytest.mark.parametrize(
    ("lines", "left"),
    [
        ("3-4", ["[output trimmed: 2 lines]", "line 3", "line 4", "[output trimmed: 6 lines]", "[exit code: 3]"]),
        ("1", ["OUT1", "[output trimmed: 9 lines]", "[exit code: 3]"]),
        ("9-", ["[output trimmed: 8 lines]", "line 9", "[exit code: 3]"]),
        ("９–99", ["[output trimmed: 8 lines]", "line 9", "[exit code: 3]"]),
    ],
)
def test_the_chosen_lines_and_a_failures_exit_code_are_kept_as_the_preview_shows(host, lines, left):
    preview = host.edit("trim", "OUT1", "--lines", lines)["preview"]
    assert host.keine.texts("s")[2].split("\n") == left
    assert preview[3 : 3 + len(left)] == [f"       = {line}" for line in left]


def test_lines_that_cannot_be_kept_say_why(host):
    assert host.refusal("trim", "OUT1", "--lines", "11-12") == "no-such-line"
    assert host.refusal("trim", "OUT1", "--lines", "1-10") == "nothing-to-trim"
    assert host.refusal("trim", "OUT1", "OUT2", "--lines", "1") == "not-an-output"
    assert {host.keine.run("trim", "s", "last", "--lines", lines).status for lines in ("0-3", "5-2", "x")} == {2}


def test_a_result_stands_for_its_own_call_and_a_reply_for_all(host):
    trimmed = "first line\n[argument trimmed: 1001 more characters]"
    host.edit("trim", "OUT3", "--arguments")
    assert contents(host) == [None, BODY, trimmed]
    host.edit("trim", "A1", "--arguments")
    assert contents(host) == [None, trimmed, trimmed] and host.words() == ["Q1", "A1", "OUT1", "OUT2", "OUT3", "A2"]
    assert host.refusal("trim", "A1", "--arguments") == "nothing-to-trim"


def test_without_a_target_all_reasoning_goes_and_a_held_trim_is_previewed_again_as_it_was(host):
    key = host.queue_edit("trim", "--reasoning")["key"]
    host.queue.hold(host.queue.entries()[0], Note(Reason.MOVED))
    host.keine.edit("queue", "retry", key, state="queued")
    host.drain()
    reply = host.keine.messages("s")[1]
    assert reply["reasoning"] == "[reasoning trimmed]" and contents(host) == [None, BODY, BODY]


@pytest.mark.parametrize(
    "raw",
    [
        json.dumps({"edits": [{"old": "a" * 900, "n": 1.5, "ok": True}]}),
        json.dumps({"text": "x" * 79 + "😀" * 300}),
        '{"content": "cut off in the mid' + "d" * 900,
        '{"n": 1e999, "text": "' + "x" * 900 + '"}',
        '{"text": "\\ud83d' + "x" * 900 + '"}',
        "[" * 5000,
    ],
)
def test_trimmed_arguments_are_a_json_object_that_can_be_sent(raw):
    arguments = shorter_call({"type": "tool-call", "arguments": raw})["arguments"]
    assert isinstance(json.loads(arguments.encode(), parse_constant=pytest.fail), dict) and len(arguments) < 200
