"""Copying a session from the keyboard, with no host."""

from keine_tui.edits.copying.store import CopyQueue
from tests.support.app import running
from tests.support.damage import refused_session, write_old
from tests.support.tools import three_turns


async def test_the_picker_flags_a_refused_session_and_an_edit_offers_the_copy(home, keine, tmp_path):
    refused_session(home, "two-writers", tmp_path)
    async with running(home) as app:
        assert "✗ will not open" in app.cursor and "two writers" in app.words
        await app.press("enter", "d")
        assert "✗ C makes a new session" in app.words and "C copy session" in app.text
        assert "The log is damaged here" in app.words
        await app.press("C")
        assert "gets 9 messages" in app.words and "messages of both" in app.words
        await app.press("enter")
        assert "Queued." in app.words and "old text is still in these files" in app.words
        await app.press("escape", "Q")
        assert "1 queued" in app.text and "Copy" in app.cursor
        await app.press("d", "enter")
        assert keine.queue() == [] and "1 queued" not in app.text


async def test_a_copy_can_stop_at_the_cursor_and_archive_the_original(home, tmp_path):
    three_turns(home, cwd=str(tmp_path))
    async with running(home, "s") as app:
        await app.press("g", "j", "C", "u", "a")
        assert "gets 2 messages" in app.words and "7 later messages" in app.words and "is archived" in app.words
        await app.press("enter")
    (queued,) = CopyQueue(home).entries()
    assert queued.copy.archive and "Q2" not in queued.path.read_text(encoding="utf-8")


async def test_it_asks_for_a_folder_where_the_old_one_is_gone(home, tmp_path):
    (tmp_path / "quay").mkdir()
    three_turns(home, cwd="/nowhere")
    async with running(home, "s") as app:
        await app.press("C")
        assert "/nowhere is not on this computer" in app.words
        await app.type(str(tmp_path / "qua"))
        await app.press("tab", "enter", "enter")
    assert CopyQueue(home).entries()[0].copy.cwd == str((tmp_path / "quay").resolve())


async def test_a_long_preview_leaves_its_keys_in_view(home, tmp_path):
    refused_session(home, "v0-empty-call-id", tmp_path)
    async with running(home, "v0-empty-call-id", size=(60, 13)) as app:
        await app.press("C")
        assert "… lines 1 to" in app.words and "│ Copy" in app.text and "enter confirm" in app.text
        await app.press("down")
        assert "… lines 2 to" in app.words


async def test_problems_gives_no_all_clear_for_an_old_log(home):
    write_old(three_turns(home), 3)
    async with running(home, "s") as app:
        await app.press("!")
        assert "Not confirmed" in app.words and "No problems" not in app.words
