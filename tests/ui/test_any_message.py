"""Rewriting, trimming, redacting, summarizing and shrinking from the keyboard."""

import threading

import pytest

from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.editor.drafts import Drafts
from keine_tui.history.content import text_of
from tests.support.app import running
from tests.support.paper_host import PaperHost
from tests.support.tools import files_under

OUTPUT = "".join("the one that FAILED\n" if n == 1200 else f"line {n}\n" for n in range(1, 2001))


@pytest.fixture
def host(home):
    log = SessionWriter(home, "s")
    log.prompt("Q1 with hunter2")
    log.reply("A1", Tool("read", {"file_path": "a.py"}, "OUT1 " + "old " * 400), Tool("bash", {}, "tiny"))
    log.reply("A2")
    log.prompt("Q2")
    write = Tool("write", {"file_path": "a.py", "content": "new\n" * 300}, "OUT2")
    log.reply("A3", write, Tool("bash", {"command": "test"}, OUTPUT), reasoning="Let me think about it first.")
    log.reply("A4 is wrong")
    log.save()
    return PaperHost(log)


def texts(host):
    host.drain()
    return [text_of(message) for message in host.messages()]


async def test_a_reply_is_rewritten_under_a_diff_that_follows_the_keys_and_is_then_tagged(home, host):
    async with running(home, "s") as app:
        await app.press("E")
        assert "1 message changes" in app.words and "│ −" not in app.text
        await app.tap(*["backspace"] * 5)
        await app.type("right")
        assert "− A4 is wrong" in app.words and "+ A4 is right" in app.words
        await app.press("ctrl+s")
        assert texts(host)[-1] == "A4 is right"
        await app.until("Assistant [rewritten]")
        await app.press("u", "enter")
        assert texts(host)[-1] == "A4 is wrong"


async def test_the_draft_of_a_reply_that_is_gone_is_never_sent_as_a_prompt(home, host):
    async with running(home, "s") as app:
        await app.press("E", "!", "escape", "d", "enter", "i", "ctrl+s")
        assert [edit["op"] for edit in host.keine.queue()] == ["delete"] and "A4 is wrong!" in app.text


async def test_the_lines_to_keep_are_found_and_chosen_and_the_preview_shows_what_remains(home, host):
    async with running(home, "s", size=(80, 24)) as app:
        await app.press("k", "t", "l", "/", *"failed", "enter", "k", "v", "j", "j")
        assert "Keeps lines 1199 to 1201 of 2000" in app.words
        await app.press("enter")
        assert "= the one that FAILED" in app.words
        await app.press("enter")
    assert texts(host)[-2].split("\n")[1:4] == ["line 1199", "the one that FAILED", "line 1201"]


async def test_a_trims_preview_switches_its_parts_and_never_to_none(home, host):
    async with running(home, "s", size=(140, 30)) as app:
        await app.press("k", "k", "t", "o")
        assert "would take nothing" in app.words
        await app.press("a", "r", "o")
        assert "= [reasoning trimmed]" in app.words and "argument trimmed" in app.words
        await app.press("enter")
    assert "OUT2" in texts(host) and host.keine.messages("s")[-4]["reasoning"] == "[reasoning trimmed]"


async def test_a_redaction_never_shows_or_stores_its_string_and_ends_with_a_count(home, host):
    async with running(home, "s", size=(80, 24)) as app:
        await app.press("R", *"hunter2")
        assert "•••••••" in app.text
        await app.press("enter")
        dialog = app.words.partition("Redact")[2]
        assert "Q1 with [redacted]" in dialog and "hunter2" not in dialog
        await app.press("enter")
        assert "1 time until the edit is applied" in app.words and "still in these files" in app.words
    assert not any(b"hunter2" in data for data in files_under(home / "keine-tui").values())
    assert "Q1 with [redacted]" in texts(host)


async def test_a_pasted_key_of_several_lines_is_redacted_in_all_sessions(home, host):
    other = PaperHost(SessionWriter(home, "other"))
    other.talk("key: one\ntwo", ["A1"])
    async with running(home, "s") as app:
        await app.press("R")
        await app.paste("one\r\ntwo")
        await app.press("enter")
        assert "nowhere in" in app.words
        await app.press("tab")
        assert "~ other" in app.words
        await app.press("enter")
    assert "key: [redacted]" in texts(other)


async def test_marked_turns_are_summarized_and_the_draft_keeps_them(home, host):
    async with running(home, "s") as app:
        await app.press("g", "v", "G", "s", *"Q9", "escape")
        assert host.keine.queue() == [] and len(Drafts(home, "s").all()) == 1
        await app.press("i")
        assert "10 messages go" in app.words
        await app.press("ctrl+s")
        host.drain()
        await app.until("Your summary")
        assert "Q9" in app.text and "The user has" not in app.text and "A4" not in app.text
        await app.press("h")
        assert "Summarize 2 turns" in app.words
        await app.press("u", "enter")
    assert texts(host)[-1] == "A4 is wrong"


async def test_the_models_draft_comes_after_what_was_typed_meanwhile_and_hides_nothing(home, host, monkeypatch):
    answered = threading.Event()

    def slow_model(owner, targets, hosts):
        answered.wait(60)
        return "the lesson"

    monkeypatch.setattr("keine_tui.ui.screens.composer.draft_summary", slow_model)
    async with running(home, "s") as app:
        await app.press("s")
        assert "call the model for a draft" in app.words
        await app.tap("ctrl+l", *"mine")
        await app.until("The model is writing")
        answered.set()
        await app.settle()
    assert [draft.prompt.text for draft in Drafts(home, "s").all()] == ["mine\n\nthe lesson"]
    assert host.keine.queue() == []


async def test_a_shrink_has_a_running_total_and_leaves_what_is_unticked(home, host):
    async with running(home, "s", size=(110, 24)) as app:
        await app.press("z", "tab", *"0%", "enter")
        assert app.text.count("[x]") == 3 and "Trimming cannot reach 0" in app.words
        assert "read or written again later" in app.cursor
        total = app.text.split("\n")[1]
        await app.press("space")
        assert app.text.count("[x]") == 2 and app.text.split("\n")[1] != total
        await app.press("enter", "enter")
        assert "Shrink" not in app.text.split("\n")[0]
    assert host.keine.queue()[0]["op"] == "shrink" and OUTPUT not in texts(host) and "OUT1" in host.words()


async def test_an_overflow_offers_the_shrink(home, host):
    host.log.prompt("Q3")
    host.log.end({"message": "prompt is too long", "status": 400})
    host.log.save()
    assert "keine shrink" in host.keine.json("doctor", "s")["findings"][0]["advice"]
    async with running(home, "s") as app:
        await app.press("!")
        assert "f shrink" in app.text
        await app.press("f")
        assert "[x]" in app.text


async def test_the_weight_view_has_turns_the_superseded_mark_and_no_tiny_result_among_the_heaviest(home, host):
    async with running(home, "s") as app:
        await app.press("w")
        assert "turn 2 bash test" in app.words and "turn 1 [superseded] read" in app.words
        await app.press("/", *"older:1 kind:result", "enter")
        assert "2 messages" in app.words and "turn 2" not in app.words
        await app.press("T")
        assert "2 messages marked" in app.words


async def test_a_config_that_uses_a_new_actions_key_keeps_it(home, host):
    async with running(home, "s", keys={"delete": "s", "confirm": "enter,space"}) as app:
        await app.press("s")
        assert "Delete" in app.words
        await app.press("escape", "ctrl+p", *"summarize", "enter")
        assert "Summarize" in app.text.split("\n")[0]
