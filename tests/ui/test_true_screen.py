"""The screen says what is so, without being asked."""

import errno

import pytest

from tests.support.app import running
from tests.support.plugins import MoodyHost
from tests.support.tools import three_turns


@pytest.fixture
def quick_polls(monkeypatch):
    monkeypatch.setattr("keine_tui.editor.host_link.HOST_SECONDS", 0.02)


async def test_a_repaint_of_a_covered_screen_does_not_cost_the_top_one_its_own(home):
    three_turns(home)
    async with running(home, size=(80, 24), on_glass=True) as app:
        picker = app.app.screen
        await app.press("enter")
        app.app.screen.rows.view.select(0)
        app.app.redraw()
        app.app.screen.refresh(picker.children[0].region)  # As Textual does for whatever changes underneath.
        await app.settle()
        app.glass.assert_true()


async def test_the_composer_wraps_its_text_to_a_narrower_terminal(home):
    three_turns(home)
    async with running(home, "s", size=(120, 30), on_glass=True) as app:
        await app.press("i")
        await app.paste(" ".join(f"w{n:03}" for n in range(30)))
        await app.resize(100, 30)
        await app.settle()
        assert all(f"w{n:03}" in app.glass.text for n in range(30))


async def test_once_a_queued_edit_has_landed_nothing_says_that_it_waits(home, quick_polls):
    with MoodyHost(three_turns(home), "recall") as host:
        host.gone = True
        async with running(home, "s", urls=(host.url,)) as app:
            await app.press("d", "enter")
            assert "Queued." in app.words and "1 queued" in app.text
            host.recover()
            await app.until("✓ Applied")
            assert "● DSH connected" in app.text and "queued" not in app.text.lower()


async def test_a_send_that_the_host_refuses_is_a_draft_and_not_queued(home, keine):
    with MoodyHost(three_turns(home), "keine") as host:
        host.error = (400, "bad-request")
        async with running(home, "s", urls=(host.url,)) as app:
            await app.press("e", "b", "ctrl+s")
            assert keine.queue() == []
            assert "said bad-request" in app.words
            assert "1 draft" in app.text and "1 queued" not in app.text


async def test_new_messages_and_previews_do_not_wait_behind_a_slow_host(home, keine):
    log = three_turns(home)
    with MoodyHost(log, "recall") as host:
        async with running(home, "s", urls=(host.url,)) as app:
            await app.press("d")
            host.stall()
            await app.tap("enter")
            await app.until_true(host.kept_waiting.is_set)
            log.prompt("Q4")
            log.reply("A5")
            log.save()
            await app.until("A5")
            await app.tap("d")
            await app.until("1 message goes")
            assert host.edits == []


async def test_a_job_that_is_refused_still_shows_what_it_read(home, monkeypatch):
    monkeypatch.setattr("keine_tui.editor.follower.POLL_SECONDS", 3600)
    log = three_turns(home)
    async with running(home, "s") as app:
        log.prompt("Q4")
        log.reply("A5")
        log.save()
        await app.press("space", "t")
        assert "nothing of that kind to trim" in app.words
        assert "Q4" in app.text


async def test_a_failure_of_the_disk_in_a_key_is_a_notice(home, monkeypatch):
    def denied(*_arguments):
        raise OSError(errno.EACCES, "Permission denied")

    three_turns(home)
    async with running(home, "s") as app:
        monkeypatch.setattr("keine_tui.editor.drafts.Drafts.get", denied)
        await app.press("k", "e")
        assert "✗ [Errno 13] Permission denied" in app.text
        await app.press("g")
        assert "Q1" in app.cursor


async def test_a_click_on_text_that_starts_with_an_arrow_only_selects(home):
    log = three_turns(home)
    log.prompt("▸ first\nsecond")
    log.reply("A5")
    log.save()
    async with running(home, "s", size=(80, 40)) as app:
        line = next(y for y, text in enumerate(app.text.split("\n")) if "▸ first" in text)
        await app.pilot.click(offset=(8, line))
        await app.settle()
        assert "▸ first" in app.cursor and "\n▌   second" in app.cursor


async def test_a_click_on_a_folded_row_unfolds_it(home):
    three_turns(home)
    async with running(home, "s", size=(80, 40)) as app:
        assert "OUT1" not in app.text
        line = next(y for y, text in enumerate(app.text.split("\n")) if "▸ bash" in text)
        await app.pilot.click(offset=(8, line))
        await app.settle()
        assert "OUT1" in app.cursor
