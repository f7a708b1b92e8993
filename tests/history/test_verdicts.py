"""With no host to ask, doctor says only what it knows, and blames only what fits the error."""

import shutil

import pytest

from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.editor.verdict import verdict_of
from keine_tui.edits.notes import Note, Reason
from keine_tui.history.content import BLANK, text_block
from keine_tui.hosts.finder import Hosts
from tests.support.damage import REFUSED, refused_session, write_old
from tests.support.tools import SHARED, Keine, needs_corpus, opened, picture, posix_only, seq_of, three_turns


@pytest.mark.parametrize("name", REFUSED)
def test_a_refused_log_is_never_called_sound(home, keine, tmp_path, name):
    refused_session(home, name, tmp_path)
    code = REFUSED[name][1]
    report = keine.json("doctor")
    (listed,) = keine.json("list", "--counts")["sessions"]
    assert "No problems found" not in keine.run("doctor").out
    if code is None:
        assert report["sessions"][0]["opens"] is listed["opens"] is None
        assert "Not confirmed" in keine.run("doctor", name).out
        return
    assert report["sessions"][0]["opens"] is listed["opens"] is False
    assert report["findings"][0]["code"] == code and listed["problem"]
    assert "keine copy" in keine.refusal("delete", name, keine.seq(name, "A4"))["message"]


@posix_only
def test_a_folder_of_another_system_is_a_refusal(home, keine):
    three_turns(home, cwd="D:\\work\\shop")
    assert [finding["code"] for finding in keine.json("doctor")["findings"]] == ["foreign-folder"]


def test_an_old_turn_that_migration_closes_is_no_fault(home, keine):
    log = three_turns(home)
    queued = {"target": "next-turn", "start": 0, "inserted": [log.message("user", [], {"kind": "user"})]}
    next(event for event in log.events if event["type"] == "turn/end").update(type="agent/inbox/spliced", data=queued)
    write_old(log, 3)
    assert keine.json("doctor")["findings"] == []


def test_a_refusal_in_the_queue_counts(home, keine):
    write_old(three_turns(home), 3)
    keine.edit("delete", "s", keine.seq("s", "A4"), state="queued")
    queue = opened(home).queue
    queue.annotate(queue.entries()[0], Note(Reason.CANNOT_OPEN, "cannot migrate"))
    report = keine.json("doctor")
    assert report["sessions"][0]["opens"] is False and "cannot migrate" in report["findings"][0]["message"]
    assert keine.json("list", "--counts")["sessions"][0]["opens"] is False
    assert "keine copy" in keine.refusal("delete", "s", keine.seq("s", "A1"))["message"]


def failing(home, message, **error):
    log = SessionWriter(home, "s")
    log.prompt("IMAGE", [log.image("a.png", picture())])
    log.reply("HEAVY " + "words " * 500)
    log.prompt("Q2")
    log.reply("UNREASONED", Tool("bash", {}, "QUOTED {{.Server.Version}}"))
    signed = log.reply("SIGNED", Tool("bash", {}, "out"), reasoning="hmm")
    log.events[signed]["data"]["message"]["source"]["replayState"] = {"blocks": [{"thinkingSignature": "x"}]}
    log.reply("A2")
    log.prompt("NEWEST prompt")
    log.end({"message": message, "code": "INVALID_REQUEST"} | error)
    log.save()
    return log


def wrapped(status, message):
    return f'{status}: {{"type":"invalid_request_error","message":"{message}"}}'


def suspects(keine):
    (finding,) = keine.json("doctor")["findings"]
    return finding["code"], [keine_text(keine, each["seq"]) for each in finding["messages"]]


def keine_text(keine, seq):
    return next(message["text"].split()[0] for message in keine.messages("s") if message["seq"] == seq)


@pytest.mark.parametrize(
    ("message", "error", "code", "first"),
    [
        (
            wrapped(400, "This model's maximum context length is 10000 tokens."),
            {},
            "provider-error",
            ["HEAVY", "IMAGE"],
        ),
        ("too much", {"code": "CONTEXT_WINDOW_EXCEEDED"}, "provider-error", ["HEAVY", "IMAGE"]),
        ("prompt is too long: 210000 tokens", {"status": 500}, "provider-error", ["HEAVY", "IMAGE"]),
        (wrapped(400, "unknown variant `image_url`, expected `text`"), {}, "provider-error", ["IMAGE"]),
        ("No endpoints found that support image input", {"status": 404}, "provider-error", ["IMAGE"]),
        ("The `reasoning_content` in the thinking mode must be passed back", {}, "provider-error", ["UNREASONED"]),
        ("messages.3.content.0: Invalid `signature` in `thinking` block", {}, "provider-error", ["SIGNED"]),
        (
            'malformed reference "{{.Server.Version}}" in context "memory"',
            {"code": "UNKNOWN"},
            "host-error",
            ["QUOTED"],
        ),
        ("Content Exists Risk", {"status": 400}, "provider-error", ["NEWEST", "A2"]),
    ],
)
def test_the_suspects_fit_the_error(home, keine, message, error, code, first):
    failing(home, message, **error)
    found_code, found = suspects(keine)
    assert (found_code, found[:2]) == (code, first)


@pytest.mark.parametrize(
    "message",
    [
        wrapped(404, "no such route"),
        wrapped(401, "this key may not send an image"),
        "502 Bad Gateway",
        "503: the vision service is overloaded",
        "Connection error.",
        "terminated",
        "fetch failed: ECONNRESET",
        "Request timed out.",
        wrapped(400, "Insufficient Balance"),
        wrapped(400, "The model `gpt-x` does not exist"),
        "当前分组上游负载已饱和，额度不足",
    ],
)
def test_an_outage_is_blamed_on_no_message(home, keine, message):
    failing(home, message)
    assert suspects(keine) == ("provider-unavailable", [])


@needs_corpus
@pytest.mark.parametrize(
    ("report", "code", "first_suspect"),
    [
        ("context-overflow", "provider-error", "SAY"),
        ("old-image-text-model", "provider-error", "ASK1"),
        ("pi-ai-404", "provider-unavailable", None),
        ("plugin-error-from-text", "host-error", "run docker"),
        ("folder-gone", "folder-gone", None),
    ],
)
def test_each_recorded_failure_gets_its_diagnosis(report, code, first_suspect):
    (finding,) = Keine(SHARED / "reports" / report).json("doctor")["findings"]
    assert finding["code"] == code
    if first_suspect:
        assert finding["messages"][0]["text"].startswith(first_suspect)
    else:
        assert finding["messages"] == []


def test_a_missing_folder_is_named_until_it_is_back(home, keine, tmp_path):
    failing(home, f'working-directory: directory does not exist: "{tmp_path / "gone"}"', code="UNKNOWN")
    assert suspects(keine) == ("folder-gone", [])
    assert "keine copy --cwd" in keine.run("doctor").out
    (tmp_path / "gone").mkdir()
    assert "untested" in keine.run("doctor").out


def test_after_an_edit_the_cure_is_untested_until_a_turn_succeeds(home, keine):
    def hide(text):
        log.replace(seq_of(log, text), seq_of(log, text), [text_block(BLANK)], {"kind": "plugin:x"})
        log.save()

    log = failing(home, "this model takes no image")
    hide("NEWEST prompt")
    assert suspects(keine) == ("provider-error", ["IMAGE"])
    hide("IMAGE")
    ran = keine.run("doctor")
    assert "untested until a turn succeeds" in ran.out and "No problems" not in ran.out
    assert keine.json("doctor")["sessions"] == [{"id": "s", "opens": True, "untested": True}]
    log.prompt("again")
    log.reply("fine")
    log.save()
    assert keine.run("doctor").out == "No problems found.\n"


@pytest.mark.parametrize("evidence", ["no store", "patch"])
def test_an_image_is_not_called_missing_where_the_store_may_be_elsewhere(home, keine, evidence):
    log = three_turns(home)
    log.prompt("Q4", [log.image("a.png", picture())])
    log.save()
    shutil.rmtree(home / "attachments")
    if evidence == "patch":
        (home / "attachments").mkdir()
        (home / "cordis.patch.yml").write_text("- {id: attachment-local, config: {dshHome: /elsewhere}}\n")
    assert keine.json("doctor", "--fix", "--yes")["findings"] == [] and keine.queue() == []


def write_session_with_unknown_events(home, event_count=1):
    log = three_turns(home)
    for _index in range(event_count):
        log.emit("future/event", {})
    log.save()
    return log


def test_unknown_event_type_is_not_confirmed_and_can_be_edited(home, keine):
    write_session_with_unknown_events(home)
    ran = keine.run("doctor", "--json")
    (session,) = ran.json["sessions"]
    assert (ran.status, ran.json["findings"], session["opens"]) == (0, [], None)
    assert "future/event" in session["reason"]
    keine.edit("delete", "s", keine.seq("s", "A4"), state="queued")


@pytest.mark.parametrize(("host_error", "expected_opens"), [(None, True), ("unknown event type", False)])
def test_unknown_event_type_is_judged_by_the_host(home, host_error, expected_opens):
    write_session_with_unknown_events(home)
    session = opened(home)
    session.take_host_reading(1, host_error)
    assert verdict_of(session).opens is expected_opens
    assert (session.read_only(Hosts()) is None) is expected_opens


def test_unknown_event_types_do_not_hide_later_damage(home, keine):
    log = write_session_with_unknown_events(home, event_count=50)
    log.emit("turn/start", {"turn": 4})
    log.events[-1]["seq"] += 5
    log.save()
    assert [finding["code"] for finding in keine.json("doctor")["findings"]] == ["seq-gap"]


def test_receipt_that_a_fork_inherits_is_no_fault(home, keine):
    log = three_turns(home)
    log.header["isSeeded"] = True
    receipt = {"sessionId": "parent", "sessionFormatVersion": 4, "throughSeq": 1}
    log.emit("session-log-deepseek/delivery-accepted", receipt)
    log.emit("session/end-seed", {"inherited": True})
    log.save()
    assert keine.json("doctor")["sessions"] == [{"id": "s", "opens": True}]
