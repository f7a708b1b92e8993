"""The app on a running host."""

import asyncio
import signal
import threading

from keine_tui.editor.draft_files import Draft
from keine_tui.editor.drafts import Drafts
from keine_tui.edits.images import admit, open_image
from keine_tui.edits.prompts import Prompt
from keine_tui.history.marks import Op
from keine_tui.log.stores import ImageLimits
from tests.support.app import running
from tests.support.damage import refused_session
from tests.support.rig import Reply
from tests.support.talks import ALL, next_request, talk, without
from tests.support.tools import append_events, picture, posix_only
from tests.support.wire import words


async def test_delete_undo_and_resend_from_the_keyboard(rig):
    sid = talk(rig)
    release = threading.Event()
    async with running(rig.home, sid, size=(100, 50)) as app:
        assert "● DSH 0." in app.text
        await app.press("[", "k", "d")
        assert "enter apply" in app.text and "queued" not in app.text
        await app.press("enter")
        assert "✓ Applied" in app.text and "A3" not in app.text
        assert words(next_request(rig, sid)) == without("A3")
        await app.press("u", "enter")
        assert app.text.count("A3") == app.text.count("A4") == 1
        await app.press("U", "enter")
        assert "A3" not in app.text
        await app.press("u", "enter")
        rig.model.script(Reply("A5", hold=release))
        await app.press("/", "Q", "3", "enter", "e", "b", "ctrl+s")
        await app.until("The agent is working")
        release.set()
        await app.until("A5")
        assert words(rig.model.requests[-1]) == [*ALL[:-2], "Q3b"] and "A5" in app.cursor


async def test_after_a_send_that_the_host_refuses_the_prompt_is_a_draft_and_nothing_is_queued(rig, keine):
    sid = talk(rig)
    image = admit("a.png", lambda: open_image(picture()), ImageLimits(), picture())
    image.block["attachment"]["mediaType"] = "image/gif"
    prompt_id = rig.session(sid).history.nodes[keine.seq(sid, "Q3")].id
    Drafts(rig.home, sid).save(Draft(Op.RESEND, prompt_id, Prompt("Q3b").with_image(image, ImageLimits())))
    async with running(rig.home, sid, size=(120, 50)) as app:
        await app.press("e", "ctrl+s")
        assert keine.queue(sid) == []
        assert "1 draft" in app.text and "1 queued" not in app.text
    assert words(next_request(rig, sid)) == ALL


@posix_only
async def test_a_draft_that_is_reopened_while_the_host_hangs_keeps_its_newest_text(rig):
    def drafts():
        return [draft.prompt.text for draft in Drafts(rig.home, sid).all()]

    sid = talk(rig)
    async with running(rig.home, sid) as app:
        await app.press("i", *"one", "escape")
        rig.process.send_signal(signal.SIGSTOP)
        try:
            await app.tap("i", *"TWO", "escape")
            await app.until_true(lambda: drafts() == ["oneTWO"])
            await app.tap("i", "escape")
        finally:
            rig.process.send_signal(signal.SIGCONT)
        await app.settle()
    assert drafts() == ["oneTWO"]


async def test_once_a_host_has_applied_a_queued_edit_nothing_says_that_no_host_runs(rig):
    sid = talk(rig)
    rig.stop()
    async with running(rig.home, sid, size=(120, 50)) as app:
        await app.press("d", "enter")
        assert "DSH is not connected" in app.words
        await asyncio.to_thread(rig.start)
        await app.until("● DSH 0.")
        await app.until_true(lambda: "1 queued" not in app.text)
        assert "DSH is not connected" not in app.words
    assert words(next_request(rig, sid)) == without("A4")


async def test_a_refused_session_is_copied_and_the_copy_goes_on(rig):
    refused_session(rig.home, "preset-gone", rig.cwd)
    async with running(rig.home, "preset-gone", size=(120, 50)) as app:
        await app.until("Unknown agent preset")
        await app.press("C", "enter")
        assert "✓ Copied" in app.words and "no longer has the preset" in app.words
        await app.press("enter")
        assert "read-only" not in app.text
        rig.model.script(Reply("A5"))
        await app.press("i", *"Q4", "ctrl+s")
        await app.until("A5")
    assert words(rig.model.requests[-1]) == [*ALL, "Q4"]


async def test_an_approval_is_pointed_to(rig):
    sid = talk(rig)
    rig.stop()
    asked = {"type": "approval/asked", "data": {"id": "a", "toolName": "bash"}}
    append_events(rig.session(sid), {"type": "turn/start", "data": {"turn": 4}}, asked)
    async with running(rig.home, sid) as app:
        assert "approval. Give it in DSH" in app.text


async def test_turns_are_deleted_from_the_outline_and_the_edit_is_restored_from_the_history(rig, adapter):
    sid = talk(rig, adapter)
    async with running(rig.home, sid, size=(150, 40)) as app:
        await app.press("tab", "1", "space", "j", "space", "d", "enter")
        assert "✓ Applied: Delete 2 turns · " in app.words and app.text.count("1 turn hidden") == 4
        rig.restart()
        assert words(next_request(rig, sid)) == without("Q1", "A1", "Q3", "A4")
        await app.until_true(lambda: not app.app.sessions[-1].snapshot.turn_open and "next" in app.text)
        await app.press("H", "u", "enter")
        assert "✓ Applied: Restore 2 turns" in app.words
    rig.restart()
    assert words(next_request(rig, sid)) == ALL
