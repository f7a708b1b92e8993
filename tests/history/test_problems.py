"""Each way in which a session breaks, as the smallest log that shows it."""

import json
import random
import shutil

import pytest

from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.history.content import BLANK, text_block
from keine_tui.history.problems import message_findings
from tests.support.tools import files_under, frame, opened, picture, seq_of, three_turns

STONE = [text_block(BLANK)]
OTHER = {"kind": "plugin:culprit"}


def hide(log, text, content=STONE, cites=()):
    return log.replace(seq_of(log, text), seq_of(log, text), list(content), OTHER, cites)


def fail(log, **error):
    log.end({"message": "refused", "code": "INVALID_REQUEST", "status": 400} | error)


def filtered(log, **error):
    log.prompt("Q4")
    log.reply("A5", Tool("bash", {}, "forbidden " * 50))
    seq = log.surface[-1]
    fail(log, **error)
    log.prompt("again")
    fail(log, **error)
    return seq


def rate_limited(log):
    filtered(log, status=429, code="RATE_LIMIT")
    return len(log.events) - 1


def half_emoji(log):
    log.prompt("Q4")
    seq = log.inject([text_block("cut \udd16")], "plugin:culprit")
    log.reply("A5")
    return seq


def lost_image(log):
    seq = log.prompt("Q4", [log.image("gone.png", picture())])
    log.reply("A5")
    shutil.rmtree(log.home / "attachments/v1/objects")
    return seq


def outside_a_step(log):
    message = log.message("developer", [], OTHER)
    return log.emit("developer/message", {"turn": 3, "step": 1, "message": message}, surfaceOp="append")


def two_writers(log):
    log.events += log.events[-2:]
    return len(log.events) - 2


def gap(log):
    del log.events[-2]
    return len(log.events) - 1


def repeated_turn(log):
    return log.emit("turn/start", {"turn": 3})


def half_emoji_in_a_call(log):
    log.prompt("Q4")
    seq = log.reply("", Tool("bash", {}, "out"))
    raw = json.dumps({"command": "\\ud83d 😀 \ud83d"})
    log.events[seq]["data"]["message"]["content"][0]["arguments"] = log.events[seq + 1]["data"]["arguments"] = raw
    return seq


def reply_without_stream(log):
    seq = seq_of(log, "A4")
    del log.events[seq]["data"]["stream"]
    return seq


def retry_from_nowhere(log):
    return log.emit("llm/retry-started", {"retryId": "r", "turn": 3, "step": 1, "retry": 1})


CASES = {
    "lone-surrogate call": (half_emoji_in_a_call, "Remove that step", True),
    "broken-rule stream": (reply_without_stream, "missing fields", False),
    "broken-rule retry": (retry_from_nowhere, "does not pair", False),
    "broken-rule fork": (lambda log: log.header.update(isSeeded=True), "never ends", False),
    "provider-error": (filtered, "last 2 turns failed: refused", False),
    "provider-unavailable": (rate_limited, "Editing cannot help", False),
    "lone-surrogate": (half_emoji, "culprit", True),
    "empty-message": (lambda log: hide(log, "A1", []), "culprit", True),
    "orphan-call": (lambda log: hide(log, "OUT2") and seq_of(log, "A2"), "lost its result", True),
    "missing-image": (lost_image, "gone.png", True),
    "false-tombstone": (lambda log: hide(log, "A1", cites=[seq_of(log, "Q3")]), "still gets", True),
    "broken-rule": (outside_a_step, "outside its turn and step. It was written by culprit", False),
    "broken-rule turn": (repeated_turn, "does not open the next turn", False),
    "seq-repeat": (two_writers, "two writers", False),
    "seq-gap": (gap, "missing", False),
}


@pytest.mark.parametrize("case", CASES)
def test_the_finding_says_what_where_and_whether_it_can_be_fixed(home, keine, case):
    harm, words, fixable = CASES[case]
    log = three_turns(home)
    seq = harm(log)
    log.save()
    before = files_under(home / "sessions")
    ran = keine.run("doctor", "s", "--json")
    (finding,) = ran.json["findings"]
    assert (ran.status, finding["code"], finding["seq"], finding["fixable"]) == (1, case.split()[0], seq, fixable)
    assert words in f"{finding['message']} {finding['advice']}"
    assert keine.run("doctor", "--fix", "--yes").status == (0 if fixable else 1)
    assert len(keine.queue()) == fixable and files_under(home / "sessions") == before
    assert "Q1" in keine.run("export", "s").out


def test_a_log_that_the_host_refuses_cannot_be_edited(home, keine):
    log = three_turns(home)
    outside_a_step(log)
    log.save()
    assert keine.refusal("delete", "s", seq_of(log, "A1"))["code"] == "read-only"
    assert keine.json("doctor", "s")["sessions"] == [{"id": "s", "opens": False}]


def test_a_413_names_the_log_upload_as_a_cause(home, keine):
    log = three_turns(home)
    filtered(log, status=413)
    log.save()
    assert "the log that DSH uploads" in keine.json("doctor")["findings"][0]["advice"]


def test_a_suspect_image_is_listed_with_its_dimensions(home, keine):
    log = three_turns(home)
    log.prompt("Q4")
    log.reply("", Tool("read_image", {}, [log.image("wide.png", picture(size=(8000, 10)))]))
    fail(log)
    log.save()
    assert "8000×10" in keine.run("doctor").out


def test_a_bad_frame_is_named_and_its_messages_are_shown(home, keine):
    log = three_turns(home)
    data = log.path.read_bytes()
    log.path.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    (finding,) = keine.json("doctor")["findings"]
    assert finding["code"] == "bad-frame" and str(len(data) - len(frame(log.lines()[-1]))) in finding["message"]
    assert keine.texts("s")[-1] == "A4"


def test_files_that_make_the_hosts_whole_list_fail_are_named(home, keine):
    three_turns(home, "sound")
    beside = three_turns(home, "beside")
    beside.path.with_suffix("").write_bytes(b"".join(beside.lines()))
    plain = three_turns(home, "plain")
    plain.path.with_suffix("").write_bytes(b"".join(plain.lines()))
    plain.path.unlink()
    three_turns(home, "twice")
    three_turns(home, "twice", cwd="/elsewhere")
    found = keine.json("doctor")["findings"]
    assert sorted(each["session"] for each in found) == ["beside", "plain", "twice", "twice"]
    assert all(each["code"] == "breaks-list" and each["session"] in each["path"] for each in found)


def test_sound_compacted_recovered_and_running_sessions_have_no_findings(home, keine):
    log = three_turns(home)
    log.compact(seq_of(log, "A3"), "short")
    filtered(log)
    log.prompt("Q5")
    reply = log.reply("A6", Tool("bash", {}, "out"))
    del log.events[reply + 2 :]  # the tool is still running
    log.save()
    assert keine.run("doctor") == (0, "No problems found.\n", "")


@pytest.mark.parametrize("seed", range(5))
def test_a_followed_log_has_the_findings_of_a_whole_reading(home, seed):
    rng = random.Random(seed)
    log = SessionWriter(home, "s")
    log.prompt("Q")
    log.save()
    session = opened(home)
    most = 0
    for _step in range(60):
        move = rng.choice(["call", "call", "turn", "half an emoji", "lost image", "hide"])
        if move == "call":
            log.reply("A", Tool("bash", {}, "OUT"))
        elif move == "hide":
            log.replace(*[rng.choice(log.surface[1:])] * 2, rng.choice([[], [text_block("x")]]), {"kind": "plugin:x"})
        else:
            log.reply("A")
            image = {"type": "image", "attachment": {"attachmentId": "gone"}}
            log.prompt("\ud83d" if move == "half an emoji" else "Q", [image] if move == "lost image" else [])
        log.save()
        surface = session.refresh().surface.nodes()
        found = list(message_findings(session.suspects.nodes(), bool))
        assert found == list(message_findings(surface, bool))
        most = max(most, len(found))
    assert most > 5
    assert len(session.suspects.nodes()) < len(surface)
