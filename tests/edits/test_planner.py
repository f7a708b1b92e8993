"""What an edit takes, where earlier edits have been at work."""

import pytest

from keine_tui.edits.notes import Note, Reason
from keine_tui.history.content import BLANK, text_block
from keine_tui.log.values import loads
from tests.support.tools import opened, seq_of, three_turns


@pytest.fixture
def log(home):
    return three_turns(home)


def goes(keine, *command):
    texts = {message["id"]: message["text"] for message in keine.messages("s", "all")}
    return [texts.get(name, "marker") for name in keine.json(*command, "--dry-run")["removes"]]


@pytest.mark.parametrize("queued", [False, True])
def test_a_reply_whose_prompt_was_recalled_does_not_reach_into_the_turn_before(keine, log, queued):
    if queued:
        keine.edit("recall", "s", seq_of(log, "Q2"), state="queued")
    else:
        log.replace(seq_of(log, "Q2"), seq_of(log, "Q2"), [text_block(BLANK)], {"kind": "plugin:x"})
        log.save()
    assert goes(keine, "delete", "s", seq_of(log, "A3"), "--turn") == ["A2", "OUT1", "OUT2", "A3"]
    assert keine.refusal("resend", "s", seq_of(log, "A3"))["code"] == "no-prompt"


def test_a_marker_is_no_target(keine, log):
    marker = log.replace(seq_of(log, "Q2"), seq_of(log, "Q2"), [text_block(BLANK)], {"kind": "plugin:x"})
    log.save()
    assert keine.refusal("delete", "s", marker)["code"] == "marker"


def test_dropping_an_edit_holds_those_that_built_on_it_and_no_others(keine, log):
    first = keine.edit("delete", "s", seq_of(log, "A4"), state="queued")["key"]
    second = keine.edit("delete-from", "s", seq_of(log, "Q3"), state="queued")["key"]
    keine.edit("delete", "s", seq_of(log, "A1"), state="queued")
    assert "held for a new preview" in keine.run("queue", "drop", first).out
    assert [edit["state"] for edit in keine.queue()] == ["conflict", "waiting"]
    assert goes(keine, "queue", "retry", second) == ["Q3", "A4"]


def test_a_held_rewrite_never_turns_into_a_new_prompt(home, keine, log):
    key = keine.edit("rewrite", "s", seq_of(log, "Q1"), "--text", "typed", state="queued")["key"]
    queue = opened(home).queue
    queue.hold(queue.entries()[0], Note(Reason.MOVED))
    log.compact(seq_of(log, "A1"), "short")
    log.save()
    assert keine.refusal("queue", "retry", key)["code"] == "compacted" and keine.queue()[0]["text"] == "typed"


def test_a_large_number_is_the_same_beside_a_lone_surrogate():
    assert loads(b'[18446744073709552000, "\\ud83d"]')[0] == loads(b"[18446744073709552000]")[0]
