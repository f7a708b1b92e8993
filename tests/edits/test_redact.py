"""Redaction, without a host."""

import io
import json
import sys
from urllib.parse import quote

import pytest

from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.edits.notes import Note, Reason
from keine_tui.history.content import text_block
from tests.support.paper_host import PaperHost
from tests.support.tools import files_under, picture, three_turns

SECRET = "hunter2-Zq81"


def host_with(home, *tools, name="s", prompt="Q1", title=""):
    log = SessionWriter(home, name)
    log.prompt(prompt, title=title)
    log.reply("A1", *tools)
    if tools:
        log.reply("A2")
    log.save()
    return PaperHost(log)


def redact(host, secret=SECRET):
    result = host.keine.edit("redact", host.log.id, f"--text={secret}", state="queued")
    host.drain()
    return result


def type_in(monkeypatch, data):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))


@pytest.mark.parametrize(
    ("secret", "raw", "left"),
    [
        ("key", '{"a": "\\u006b\\u0065y!"}', {"a": "[redacted]!"}),
        ('p"w\\d', json.dumps({"a": json.dumps({"b": 'p"w\\d'})}), {"a": '{"b": "[redacted]"}'}),
        ("密码/1", '{"a": "\\u5BC6\\u7801\\/1"}', {"a": "[redacted]"}),
        ("123456", '{"pin": 123456, "123456": [7]}', {"pin": "[redacted]", "[redacted]": [7]}),
        ("pa$s", json.dumps({"command": 'echo "pa\\$s"'}), {"command": 'echo "[redacted]"'}),
        ("key", '{"a": "key", "a": "other"}', {"a": "other"}),
        ('"pw": "x1"', '{"pw": "x1"}', {"arguments": "{[redacted]}"}),
        ("nabc", '{"a": "x\\nabc", "b": "nabc"}', {"a": "x\nabc", "b": "[redacted]"}),
        ("nabc", '{"a": "x\\nabc"}', {"a": "x\nabc"}),
    ],
)
def test_arguments_lose_it_in_any_spelling_and_stay_valid(home, secret, raw, left):
    host = host_with(home, Tool("bash", {}, "OUT1"), prompt=f"Q1 {secret}")
    for event in host.log.events:
        if event["type"] == "tool/call":
            event["data"]["arguments"] = raw
            host.log.events[host.seq("A1")]["data"]["message"]["content"][-1]["arguments"] = raw
    host.log.save()
    redact(host, secret)
    (call,) = [block for message in host.messages() for block in message["content"] if block["type"] == "tool-call"]
    assert json.loads(call["arguments"]) == left


def test_an_output_loses_its_escaped_forms_and_the_lines_of_a_key_that_was_read(home):
    key = "MIIEvQIBADANBgkqhkiG9w0B\nAQEFAASCBKcwggSjAgEAAoIB"
    numbered = "\n".join(f"{n}: {line}" for n, line in enumerate(key.split("\n"), 1))
    output = "\n".join([numbered, json.dumps(key), quote(key), key.replace("\n", "\r\n")])
    host = host_with(home, Tool("read", {}, output))
    redact(host, key)
    assert host.keine.texts("s")[2] == '1: [redacted]\n2: [redacted]\n"[redacted]"\n[redacted]\n[redacted]'


def test_it_goes_from_all_that_is_written_with_a_message_and_undo_brings_that_back(home):
    log = SessionWriter(home, "s")
    file = {"type": "file", "attachment": {"attachmentId": "sha256:" + "0" * 64, "name": f"{SECRET}.txt", "bytes": 1}}
    log.prompt("Q1", [log.image(f"{SECRET}.png", picture()), file], title=f"On {SECRET}")
    log.events[log.inject([text_block("rules")], "runtime-context")]["data"]["source"]["sections"] = [SECRET]
    reply = log.reply("A1", Tool("edit", {}, "OUT1"))
    state = {"response": {}, "blocks": [{"type": "text", "textSignature": f"[{SECRET}]"}, {"type": "tool-call"}]}
    log.events[reply]["data"]["message"]["source"]["replayState"] = state
    log.events[log.surface[-1]]["data"] |= {
        "meta": {"diffs": [{"old": SECRET, "line": 3}]},
        "error": {"reason": SECRET},
    }
    last = log.reply("A2")
    log.replace(last, last, [text_block(f"[deleted: {SECRET}]")], {"kind": "plugin:other"})
    log.save()
    host = PaperHost(log)
    first_new = len(log.events)

    preview = host.keine.edit("redact", "s", "--text", SECRET, state="queued")["preview"]
    assert not any(SECRET.encode() in data for data in files_under(home / "keine-tui").values())
    host.drain()
    assert SECRET not in json.dumps([preview, log.events[first_new:], host.messages()])
    assert log.events[log.surface[-2]]["data"]["meta"] == {"diffs": [{"old": "[redacted]", "line": 3}]}
    assert host.session().title == "On [redacted]"

    assert "brings back a string that you have redacted" in " ".join(host.edit("undo")["preview"])
    assert log.events[log.surface[-2]]["data"]["meta"]["diffs"][0]["old"] == SECRET
    assert host.session().title == f"On {SECRET}"
    host.edit("redo")
    assert SECRET not in json.dumps([log.events[seq] for seq in log.surface]) + host.session().title


def test_display_data_alone_is_redacted_and_undone(home):
    host = host_with(home, Tool("edit", {}, "OUT1"))
    host.log.events[host.seq("OUT1")]["data"]["meta"] = {"old": SECRET}
    host.log.save()
    redact(host)
    assert host.log.events[host.seq("OUT1")]["data"]["meta"] == {"old": "[redacted]"}
    host.edit("undo")
    assert host.log.events[host.seq("OUT1")]["data"]["meta"] == {"old": SECRET}


def test_a_title_alone_is_redacted_and_undone(home):
    host = host_with(home, title=f"On {SECRET}")
    redact(host)
    assert host.session().title == "On [redacted]"
    host.edit("undo")
    assert host.session().title == f"On {SECRET}"


def test_a_fault_that_the_message_had_does_not_keep_the_secret_in_it(home):
    host = host_with(home, prompt=f"{SECRET} \ud83d")
    redact(host)
    assert SECRET not in json.dumps(host.messages())


def test_the_report_says_where_it_still_is(home):
    host = host_with(home, prompt=f"Q1 {SECRET}")
    host.log.events[host.log.surface[0]]["data"]["message"]["content"] = [text_block(f"Use {SECRET}")]
    host.log.save()
    said = host.keine.run("redact", "s", "--text", SECRET, "--yes").out
    assert "The context has it 1 time until the edit is applied." in said and SECRET not in said
    assert "system prompt holds it" in said and "change the secret" in said and "keine copy" in said
    assert said.endswith(f"It is still in these files:\n  {host.log.path}\n")

    host.drain()
    refusal = host.keine.refusal("redact", "s", "--text", SECRET)
    assert refusal["code"] == "not-found" and str(host.log.path) in refusal["message"]
    assert "files" not in host.keine.refusal("redact", "s", "--text", "absent")["message"]


def test_hidden_messages_that_hold_it_stay_out_of_an_export_and_warn_as_they_return(home):
    host = host_with(home, Tool("bash", {"command": f"use {SECRET}"}, "OUT1"), prompt=f"Q1 {SECRET}")
    host.log.prompt("Q2")
    host.log.end({"message": f"bad key {SECRET}"})
    host.log.save()
    host.edit("delete", "A1")
    redact(host)
    exported = host.keine.run("export", "s", "--hidden").out
    assert SECRET not in exported and "OUT1" in exported
    restore = host.keine.json("restore", "s", host.span("OUT1"), "--dry-run")
    assert "It brings back a string that you have redacted." in restore["preview"]
    host.edit("undo")
    assert SECRET in host.keine.run("export", "s").out


def test_it_cannot_be_planned_again_since_its_string_is_not_kept(home):
    host = host_with(home, prompt=f"Q1 {SECRET}")
    key = host.keine.edit("redact", "s", "--text", SECRET, state="queued")["key"]
    host.queue.hold(host.queue.entries()[0], Note(Reason.MOVED))
    assert host.keine.refusal("queue", "retry", key)["code"] == "no-secret"
    assert "redo cannot" in host.keine.run("undo", "s", "--yes").out
    assert host.refusal("redo") == "nothing-to-redo"


@pytest.mark.parametrize("data", [b"hunter2-Zq81", b"\xef\xbb\xbfhunter2-Zq81\r\n", b" hunter2-Zq81 \n\n"])
def test_standard_input_gives_the_same_as_a_clean_string(home, monkeypatch, data):
    host = host_with(home, prompt=f"Q1={SECRET}")
    type_in(monkeypatch, data)
    host.edit("redact")
    assert host.keine.texts("s")[0] == "Q1=[redacted]"


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (SECRET.encode("utf-16"), "bad-text"),
        (SECRET.encode("utf-16-le"), "bad-text"),
        (b" \n", "no-secret"),
        (b"act", "no-secret"),
        (b"x" * 20_001, "too-long"),
    ],
)
def test_a_string_that_cannot_be_redacted_says_why(home, monkeypatch, data, code):
    host = host_with(home, prompt=f"Q1={SECRET}")
    type_in(monkeypatch, data)
    assert host.refusal("redact") == code


def test_all_sessions_get_one_preview_and_one_that_cannot_be_edited_is_named(home, keine):
    three_turns(home, "clean")
    hosts = [
        host_with(home, name=name, prompt=f"Q1 {SECRET}", title=f"{SECRET} is it") for name in ("a", "b", "broken")
    ]
    hosts[2].log.emit("turn/end", {"turn": 99})
    hosts[2].log.save()
    planned = keine.run("redact", "--all", "--text", SECRET, "--dry-run").out
    assert "Redact in 2 sessions" in planned and "✗ broken" in planned and keine.queue() == []
    assert SECRET not in planned and "clean" not in planned

    ran = keine.run("redact", "--all", "--text", SECRET, "--yes", "--json")
    states = {edit["session"]: edit.get("state") or edit["error"]["code"] for edit in ran.json["edits"]}
    assert states == {"a": "queued", "b": "queued", "broken": "read-only"} and ran.status == 1
    assert sorted(ran.json["still_in"]) == sorted(str(host.log.path) for host in hosts)
    assert keine.run("redact", "--all", "--text", "absent").out == "The string is in no session.\n"
