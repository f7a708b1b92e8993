"""The edits and rerolls of dsh-message-recall 0.3: shown as rewrites and versions, and undone exactly."""

import pytest

from keine_tui.demo.writer import SessionWriter
from keine_tui.history.content import text_block
from tests.support.app import running
from tests.support.paper_host import PaperHost
from tests.support.recall_plugin import SOURCE, edit_as_plugin, reroll_as_plugin

ORIGINAL = ["Q1", "A1", "OUT1", "A2", "Q2", "A3"]


@pytest.fixture
def host(home):
    host = PaperHost(SessionWriter(home, "s"))
    host.talk("Q1", ["A1", "OUT1"], ["A2"])
    host.talk("Q2", ["A3"])
    return host


def list_chat(host):
    return [(message["kind"], message["text"].split()[0]) for message in host.keine.messages("s")]


def list_roles(host):
    return [role for role, _content, _call_id in host.request()]


@pytest.mark.parametrize(("word", "kind"), [("Q1", "prompt"), ("A1", "reply"), ("A3", "reply")])
def test_edit_is_shown_as_a_rewrite_in_place(host, word, kind):
    expected = [(kind, f"{word}b") if text == word else (other, text) for other, text in list_chat(host)]
    edit_as_plugin(host, word, f"{word}b")
    assert list_chat(host) == expected
    assert [edit["title"] for edit in host.keine.json("history", "s")["edits"]] == [f"Rewrite a {kind}"]
    assert host.keine.json("doctor")["findings"] == []


@pytest.mark.parametrize("word", ["Q1", "A1", "A3"])
def test_edit_is_undone_and_redone_exactly(host, word):
    original_request = host.request()
    edit_as_plugin(host, word, f"{word}b")
    edited_chat = list_chat(host)
    for _round in range(2):
        host.edit("undo")
        assert host.request() == original_request
        host.edit("redo")
        assert list_chat(host) == edited_chat
        assert list_roles(host) == [role for role, _content, _call_id in original_request]


def test_delete_of_an_edited_reply_takes_its_results(host):
    edit_as_plugin(host, "A1", "A1b")
    host.edit("delete", "A1b")
    assert host.words() == ["Q1", "A2", "Q2", "A3"]


def test_replay_writes_an_edited_reply_as_an_assistant_message_with_its_calls(host):
    edit_as_plugin(host, "A1", "A1b")
    host.edit("delete-from", "Q1")
    host.edit("undo")
    role, content, _call_id = host.request()[2]
    assert (role, [block["type"] for block in content]) == ("assistant", ["text", "tool-call"])
    assert host.words() == ["Q1", "A1b", *ORIGINAL[2:]]


def test_reroll_keeps_the_prompt_in_the_transcript(host):
    reroll_as_plugin(host, "Q2", "A4")
    assert list_chat(host)[-2:] == [("prompt", "Q2"), ("reply", "A4")]
    assert [edit["title"] for edit in host.keine.json("history", "s")["edits"]] == ["Reroll an answer"]


def test_reroll_wake_message_is_no_waiting_prompt(host):
    message = host.log.message("user", [text_block("wake")], SOURCE | {"action": "reroll-wake"})
    host.log.emit("agent/inbox/spliced", {"target": "next-turn", "start": 0, "inserted": [message]})
    host.log.save()
    assert host.session().history.inbox.waiting() == []


def test_rerolls_are_undone_and_redone_one_at_a_time(host):
    reroll_as_plugin(host, "Q1", "A4")
    reroll_as_plugin(host, "Q1", "A5")
    for command, expected_words in [
        ("undo", ["Q1", "A4"]),
        ("undo", ORIGINAL),
        ("redo", ["Q1", "A4"]),
        ("redo", ["Q1", "A5"]),
        ("undo", ["Q1", "A4"]),
    ]:
        host.edit(command)
        assert host.words() == expected_words


def test_restore_of_a_rerolled_answer_hides_the_newer_ones_and_keeps_later_turns(host):
    reroll_as_plugin(host, "Q2", "A4")
    reroll_as_plugin(host, "Q2", "A5")
    host.talk("Q3", ["A6"])
    host.edit("restore", host.span("A3"))
    assert host.words() == [*ORIGINAL, "Q3", "A6"]
    host.edit("undo")
    assert host.words() == [*ORIGINAL[:-1], "A5", "Q3", "A6"]


async def test_versions_screen_compares_rerolls_and_keeps_an_earlier_one(host):
    reroll_as_plugin(host, "Q2", "A4")
    reroll_as_plugin(host, "Q2", "A5")
    async with running(host.log.home, "s", size=(80, 30)) as app:
        assert "‹ 3/3 ›" in app.words
        await app.press("k", "<")
        assert "‹ 2/3 ›" in app.words and "A4" in app.words and "A5" not in app.words
        await app.press("<", "u", "enter")
    host.drain()
    assert host.words() == ORIGINAL
    host.edit("undo")
    assert host.words() == [*ORIGINAL[:-1], "A5"]
