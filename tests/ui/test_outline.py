"""The outline of turns, the gaps where messages were hidden, and what a screen says of an edit."""

import re

import pytest

from keine_tui.demo.writer import SessionWriter, Tool
from tests.support.app import NARROW, WIDE, running
from tests.support.paper_host import PaperHost
from tests.support.tools import picture


@pytest.fixture
def host(home):
    """Twelve turns. The third has an image, and a tool that fails."""
    log = SessionWriter(home, "s")
    for n in range(1, 13):
        log.prompt(f"Q{n}", [log.image("a.png", picture())] if n == 3 else [])
        log.reply("", Tool("bash", {"command": f"run {n}"}, f"OUT{n} " + "word " * 800, failed=n == 3))
        log.reply(f"A{n}")
    log.save()
    return PaperHost(log)


def line_with(app, text):
    return next(line for line in app.text.split("\n") if text in line)


async def test_the_outline_has_its_own_pane_only_where_there_is_room(home, host):
    async with running(home, "s", size=WIDE) as app:
        assert "▣ 1 ✗ 1   ~1.1k" in line_with(app, " 3 Q3")
        tool_row = line_with(app, "run 12").rpartition("│")[2]
        assert len(tool_row) < 120
        await app.resize(*NARROW)
        assert "3 Q3" not in app.text and "A12" in app.cursor
        await app.press("tab")
        assert "3 Q3" in app.text and "12 Q12" in app.cursor and "A12" not in app.text
        await app.resize(*WIDE)
        assert "12 Q12" in app.cursor and "A12" in app.text


async def test_the_outline_and_the_transcript_have_one_place(home, host):
    async with running(home, "s", size=(150, 24)) as app:
        for keys, turn in ((["tab", "k", "k"], 10), (["g"], 1), (["1", "1"], 11), (["k", "5"], 5), (["9", "2"], 2)):
            await app.press(*keys)
            assert f"{turn} Q{turn} " in app.cursor and f"run {turn} " in app.text
        await app.press("enter", "j", "j", "j", "j", "tab")
        assert "3 Q3" in app.cursor
        await app.click("7 Q7")
        assert "run 7 " in app.text
        await app.press("0")
        assert "no turn with that number" in app.words


async def test_in_the_outline_keys_act_on_whole_turns(home, host):
    async with running(home, "s") as app:
        await app.press("tab", "2", "space", "space", "k", "space", "5", "space")
        assert "2 turns marked" in app.words
        await app.press("d")
        assert "Delete 2 turns" in app.words
        await app.press("enter", "7", "t", "enter")
    host.drain()
    assert host.words()[:12] == ["Q1", "OUT1", "A1", "Q3", "OUT3", "A3", "Q4", "OUT4", "A4", "Q6", "OUT6", "A6"]
    assert host.words()[12:15] == ["Q7", "[output trimmed", "A7"]


async def test_the_models_view_has_an_outline_too(home, host):
    host.edit("delete", "Q2", "--turn")
    async with running(home, "s") as app:
        await app.press("m", "tab", "2", "x", "enter")
    host.drain()
    assert host.words()[:4] == ["Q1", "OUT1", "A1", "Q4"]


async def test_a_gap_stands_where_turns_went_and_leads_to_their_edit(home, host):
    host.edit("delete", "Q2", "Q3", "Q4", "--turn")
    host.edit("delete", "Q5", "--turn")
    host.edit("delete", "A7")
    host.edit("delete", "Q11", "--turn")
    async with running(home, "s") as app:
        assert "4 edits" in app.text
        await app.press("g", "j", "j")
        assert "A1" in app.cursor and "hidden" not in app.cursor
        assert "⋯ 4 turns hidden · 4.2k" in app.text and "⋯ 1 message hidden · 9 tokens" in app.text
        assert not any(hidden in app.text for hidden in ("Q2", "Q5", "A7"))
        await app.press("j")
        assert "Q6" in app.cursor
        await app.press("h")
        assert "Delete 1 turn" in app.cursor and "Q5" in app.text
        await app.press("escape")
        await app.click("1 message hidden")
        assert "Delete 1 message" in app.cursor
        await app.press("escape", "tab")
        assert "4 turns hidden" in app.text


async def test_a_gap_at_the_top_or_alone_is_shown_and_an_undo_leaves_none(home, host):
    host.edit("delete", "Q1", "--turn")
    async with running(home, "s") as app:
        await app.press("g")
        assert app.text.index("1 turn hidden") < app.text.index("Q2")
        host.edit("delete-from", "Q2")
        await app.until("12 turns hidden")
        host.edit("undo")
        host.edit("undo")
        await app.until_true(lambda: "edit" not in app.text.split("\n")[0])
        await app.press("g")
        assert "hidden ·" not in app.text and "Q1" in app.cursor


async def test_the_header_projects_while_an_edit_waits_and_applied_says_what_it_did(home, host):
    async with running(home, "s", size=(120, 30)) as app:
        assert "▮▮▯▯▯▯▯▯▯▯ 12% 14.8k / 128k tokens" in app.text
        await app.press("tab", "2", "v", "7", "d")
        assert "14.8k → 8.5k tokens" in app.words
        await app.press("enter")
        assert "12% 14.8k → 8.5k / 128k" in app.text
        host.drain()
        await app.until("✓ Applied: Delete 6 turns · 14.8k → 8.5k tokens · u undoes it")
        assert "7% ~8.5k / 128k" in app.text


async def test_a_long_preview_is_by_turn_and_every_message_can_be_scrolled_to(home, host):
    async with running(home, "s", size=NARROW) as app:
        await app.press("g", "D")
        assert "Delete 12 turns from the end" in app.words and "5 − Q5 4 messages" in app.words
        await app.press("tab")
        assert "− bash run 1 " in app.words and "A12" not in app.text and "of 48" in app.words
        await app.press(*["down"] * 8)
        assert "− Assistant A12" in app.words and "48 messages go" in app.words


async def test_undo_on_a_queued_row_takes_back_that_rows_edit(home, host, keine):
    async with running(home, "s") as app:
        await app.press("2", "x", "enter", "5", "x", "enter", "2", "u", "enter")
        assert [message["text"] for message in keine.messages("s") if message["queued"]][::3] == ["Q5", "A5"]
        await app.press("U", "enter")
        assert len(keine.queue()) == 2


async def test_a_step_that_only_calls_tools_has_no_row_but_in_the_models_view(home, host):
    async with running(home, "s") as app:
        for key, text in (("k", "run 12"), ("k", "Q12"), ("j", "run 12"), ("j", "A12")):
            await app.press(key)
            assert text in app.cursor
        assert app.text.count("Assistant") == len(re.findall(r"A\d", app.text))
        await app.press("m", "k", "k")
        assert app.cursor.split()[1] == "Assistant" and "A1" not in app.cursor


async def test_a_hint_can_be_clicked_on_a_screen_and_in_a_dialog(home, host, keine):
    async with running(home, "s") as app:
        await app.click("d delete")
        await app.click("esc back")
        assert keine.queue() == []
        await app.click("D delete from here")
        await app.click("queue it")
        assert [edit["op"] for edit in keine.queue()] == ["delete-from"]


@pytest.mark.parametrize("size", [NARROW, WIDE])
async def test_the_composer_leaves_the_conversation_in_view(home, host, size):
    async with running(home, "s", size=size) as app:
        await app.press("i")
        assert "A12" in app.text
        await app.press("escape", "1", "E")
        assert "run 1 " in app.text and "ctrl+s apply" in app.text
        await app.press("f1")
        assert "Apply the change" in app.words and "Send, as" not in app.words
