"""What was typed is kept, however slow the host, however full the disk, and whoever else is typing."""

import errno
import os

import pytest

from keine_tui.editor.drafts import Drafts
from tests.support.app import running
from tests.support.plugins import MoodyHost
from tests.support.tools import three_turns


def drafts(home):
    return [draft.prompt.text for draft in Drafts(home, "s").all()]


@pytest.fixture
def fill_the_disk(monkeypatch):
    def full(_file):
        raise OSError(errno.ENOSPC, "No space left on device")

    return lambda: monkeypatch.setattr(os, "fsync", full)


async def test_a_draft_that_is_reopened_behind_a_slow_host_keeps_its_newest_text(home):
    with MoodyHost(three_turns(home), "recall") as host:
        async with running(home, "s", urls=(host.url,)) as app:
            await app.press("i", *"one", "escape")
            host.stall()
            await app.tap("i", *"TWO", "escape")
            await app.until_true(lambda: host.kept_waiting.is_set() and drafts(home) == ["oneTWO"])
            await app.tap("i", "escape")
            host.recover()
            await app.settle()
    assert drafts(home) == ["oneTWO"]


async def test_a_draft_that_is_reopened_in_one_burst_keeps_its_newest_text(home):
    three_turns(home)
    async with running(home, "s") as app:
        await app.press("i", *"one", "escape")
        await app.type(["i", *"TWO", "escape", "i", "escape"])
    assert drafts(home) == ["oneTWO"]


async def test_help_straight_after_sending_leaves_no_composer_behind(home, keine):
    three_turns(home)
    async with running(home, "s") as app:
        await app.press("i", "x")
        await app.type(["ctrl+s", "f1"])
        await app.press("escape")
        assert "A4" in app.text and "ctrl+s" not in app.text
    assert [edit["text"] for edit in keine.queue()] == ["x"]
    assert drafts(home) == []


async def test_what_is_typed_while_a_prompt_is_being_queued_is_a_draft(home, keine):
    three_turns(home)
    async with running(home, "s") as app:
        await app.press("i", *"first")
        async with app.session_held():
            await app.tap("ctrl+s", *"second")
        await app.settle()
    assert [edit["text"] for edit in keine.queue()] == ["first"]
    assert drafts(home) == ["second"]


async def test_what_is_typed_during_a_send_that_is_refused_stays_with_its_prompt(home, keine):
    three_turns(home)
    async with running(home, "s") as app:
        await app.press("e", *" first")
        async with app.session_held():
            keine.edit("send", "s", "--text", "waits", state="queued")
            await app.tap("ctrl+s", *" second")
        await app.settle()
        assert "first second" in app.text
    assert [edit["text"] for edit in keine.queue()] == ["waits"]
    assert drafts(home) == ["Q3 first second"]


@pytest.mark.parametrize("keys", [["ctrl+q"], ["ctrl+c"], ["escape", "escape", "q"]], ids="-".join)
async def test_quitting_with_a_draft_that_is_not_saved_takes_a_second_press(home, fill_the_disk, keys):
    three_turns(home)
    async with running(home, "s") as app:
        fill_the_disk()
        await app.press("i", "!", *keys)
        assert app.app.return_code is None
        assert "not saved" in app.words
        await app.tap(keys[-1])
        assert app.app.return_code == 0


async def test_a_draft_is_saved_once_the_disk_has_room_again(home, fill_the_disk, monkeypatch):
    monkeypatch.setattr("keine_tui.ui.open_session.HOST_SECONDS", 0.02)
    three_turns(home)
    working_fsync = os.fsync
    async with running(home, "s") as app:
        fill_the_disk()
        await app.press("i", *"kept", "escape", "escape")
        assert drafts(home) == []
        monkeypatch.setattr(os, "fsync", working_fsync)
        await app.until_true(lambda: drafts(home) == ["kept"])


async def test_two_apps_that_edit_one_prompt_each_keep_their_draft(home):
    three_turns(home)
    async with running(home, "s") as first, running(home, "s") as second:
        await first.press("e")
        await second.press("e")
        await first.press(*" mine", "escape")
        await second.press(*" yours", "escape")
        assert "The draft is kept" in first.words and "The draft is kept" in second.words
    assert sorted(drafts(home)) == ["Q3 mine", "Q3 yours"]


async def test_two_apps_that_go_on_with_one_draft_each_keep_their_text(home):
    three_turns(home)
    async with running(home, "s") as app:
        await app.press("i", *"start", "escape")
    async with running(home, "s") as first, running(home, "s") as second:
        await first.press("i")
        await second.press("i")
        await first.press(*" mine", "escape")
        await second.press(*" yours", "escape")
    assert sorted(drafts(home)) == ["start mine", "start yours"]


async def test_sending_a_prompt_leaves_another_apps_draft_of_it(home, keine):
    three_turns(home)
    async with running(home, "s") as first, running(home, "s") as second:
        await first.press("e")
        await second.press("e", *" yours", "escape")
        await first.press(*" mine", "ctrl+s")
    assert [edit["text"] for edit in keine.queue()] == ["Q3 mine"]
    assert drafts(home) == ["Q3 yours"]


async def test_redo_sends_the_draft_as_it_is_now(home, keine):
    three_turns(home)
    async with running(home, "s") as app:
        await app.press("e", "b", "ctrl+s", "u", "enter")
        await app.press("i", *" more", "escape", "U", "enter")
    assert [edit["text"] for edit in keine.queue()] == ["Q3b more"]
    assert drafts(home) == []


async def test_a_redo_that_has_older_words_leaves_the_newer_draft(home, keine):
    three_turns(home)
    async with running(home, "s") as app:
        await app.press("e", "b", "ctrl+s", "u", "enter")
        async with app.session_held():
            await app.tap("i", *" more", "escape", "U")
        await app.settle()
        await app.press("enter")
    assert [edit["text"] for edit in keine.queue()] == ["Q3b"]
    assert drafts(home) == ["Q3b more"]
