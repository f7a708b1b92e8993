"""The history of edits: what each hid, and what restoring it brings back."""

import pytest

from keine_tui.history.content import text_block
from tests.support.app import WIDE, running
from tests.support.paper_host import host_with_three_calls


@pytest.fixture
def host(home):
    return host_with_three_calls(home)


def change_system_prompt(log, text):
    log.turn += 1
    log.emit("turn/start", {"turn": log.turn})
    at = {"turn": log.turn, "step": 1}
    log.emit("step/start", at)
    old = log.surface[0]
    message = log.message("system", [text_block(text)], {"kind": "system-prompt"})
    place = {"op": "replace", "startSeq": old, "endSeq": old}
    log.surface[0] = log.emit("system/message", at | {"message": message}, sourceEventSeqs=[old], surfaceOp=place)
    log.emit("step/end", at)
    log.end()
    log.save()


@pytest.mark.parametrize(("keys", "old", "new"), [("", "Q2c", "Q2d"), ("j", "Q2b", "Q2c"), ("jj", "Q2", "Q2b")])
async def test_each_rewrite_of_one_prompt_has_its_own_diff_and_restores_the_words_shown(home, host, keys, old, new):
    for before, after in (("Q2", "Q2b"), ("Q2b", "Q2c"), ("Q2c", "Q2d")):
        host.edit("rewrite", before, "--text", after)
    async with running(home, "s") as app:
        await app.press("H", *keys)
        assert [line.split("│ ")[1].split() for line in app.cursor.split("\n")[1:]] == [["−", old], ["+", new]]
        await app.press("u", "enter")
    host.drain()
    assert host.words()[4] == old


@pytest.mark.parametrize(
    "command", [("delete", "Q1", "A2b", "OUT3"), ("trim", "OUT1", "OUT3"), ("redact", "--text", "filler")], ids=str
)
async def test_an_edit_of_several_places_is_one_entry_and_is_restored_whole(home, host, command):
    unedited = host.request()
    host.edit(*command)
    edited = host.request()
    async with running(home, "s") as app:
        await app.press("H")
        assert app.text.count("▸") == 1
        await app.press("u", "enter")
        host.drain()
        await app.until("[restored]")
        assert host.request() == unedited
        await app.press("g", "u", "enter")
    host.drain()
    assert host.request() == edited


async def test_from_one_of_its_messages_only_that_stretch_is_restored(home, host):
    host.edit("delete", "Q1", "Q3")
    async with running(home, "s") as app:
        await app.press("H", "enter", "j", "j", "u", "enter")
    host.drain()
    assert "Q3" in host.words() and "Q1" not in host.words()


async def test_after_undo_and_redo_the_messages_are_under_the_edit_itself(home, host):
    host.edit("delete", "Q2", "--turn")
    host.edit("undo")
    host.edit("redo")
    async with running(home, "s") as app:
        await app.press("H", "u")
        assert "Redo: Delete 1 turn" in app.cursor and "hides nothing" in app.words
        await app.press("G")
        assert "▸ Delete 1 turn" in app.cursor and "A2b" not in host.words()
        await app.press("u", "enter")
    host.drain()
    assert "A2b" in host.words()


@pytest.mark.parametrize("size", [(100, 30), WIDE])
async def test_a_redacted_string_is_not_shown_until_its_message_is_unfolded(home, host, size):
    host.talk("Q4 hunter2", ("A4",))
    async with running(home, "s", size=size) as app:
        await app.press("R", *"hunter2", "enter", "enter", "enter")
        host.drain()
        await app.until("[redacted]")
        for key in ("H", "enter", "j"):
            await app.press(key)
            assert "Q4 [redacted]" in app.words and "hunter2" not in app.text
        await app.press("enter")
        assert "hunter2" in app.text


async def test_dshs_changes_of_the_system_prompt_are_out_of_the_way_until_asked_for(home, host):
    host.edit("delete", "Q2")
    change_system_prompt(host.log, "You are terse.")
    async with running(home, "s") as app:
        await app.press("H")
        assert "Delete 1 message" in app.cursor and "terse" not in app.text
        await app.press("a", "g", "u")
        assert "Change the system prompt by DSH" in app.cursor and "+ You are terse." in app.cursor
        assert "so it stays" in app.words


async def test_the_detail_pane_has_all_that_an_edit_hid_and_a_search_finds_it_when_folded(home, host):
    host.edit("delete", "Q1", "Q2", "--turn")
    host.edit("delete", "Q3")
    async with running(home, "s", size=WIDE) as app:
        await app.press("H")
        assert "A2b" not in app.text
        await app.press("j")
        assert "A2b" in app.text and "OUT2" not in app.text
        await app.press("g", "/", *"out", "enter", "n")
        assert "OUT2" in app.cursor and "2/2" in app.text
