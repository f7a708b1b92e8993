"""The everyday jobs, from the keyboard, on a small and a large terminal and in both languages."""

import pytest

from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.locale import _, use_language
from tests.support.app import NARROW, WIDE, running
from tests.support.tools import Keine, three_turns
from tests.ui.scenes import NOW, a_weeks_edits, stage

DETOUR = ["Let's try", "Run the tests", "Invalidate", "And now", "Put the currency", "Is it faster"]


@pytest.fixture(params=[(NARROW, "en"), (NARROW, "zh"), (WIDE, "en"), (WIDE, "zh")], ids=str)
def size(request):
    size, language = request.param
    use_language(language)
    return size


def prompts(keine, session, *, queued):
    messages = keine.messages(session)
    return [message["text"] for message in messages if message["kind"] == "prompt" and message["queued"] == queued]


async def test_six_turns_of_yesterdays_session_of_this_folder_are_pruned_in_nine_keys(monkeypatch, tmp_path, size):
    home = stage(monkeypatch, tmp_path)
    for number in range(30):
        three_turns(home, f"newer-{number}", time=NOW - 60_000 * number)
    async with running(home, size=size) as app:
        await app.press("down", "down")
        assert _("yesterday") in app.cursor
        await app.press("enter", "tab", "4", "v", "9", "d")
        assert all(prompt in app.text for prompt in DETOUR)
        await app.press("enter")
    queued = prompts(Keine(home), "demo-checkout", queued=True)
    assert len(queued) == len(DETOUR) and all(map(str.startswith, queued, DETOUR, strict=True))


async def test_the_one_failing_line_of_2000_is_found_as_it_is_typed(home, size):
    log = SessionWriter(home, "s")
    log.prompt("Q1")
    lines = ["test_ok passed"] * 2000
    lines[1333] = "test_total FAILED"
    log.reply("", Tool("bash", {}, "\n".join(lines)))
    log.reply("A1")
    log.save()
    async with running(home, "s", size=size) as app:
        await app.press("/", *"fai")
        assert "test_total FAILED" in app.cursor and "1/1" in app.text


async def test_a_weeks_edits_are_reviewed_and_one_is_restored(monkeypatch, tmp_path, size):
    home = stage(monkeypatch, tmp_path)
    host = a_weeks_edits(home)
    async with running(home, "week", size=size) as app:
        await app.press("H", "j", "j", "j")
        assert "12-29" in app.cursor and "Let's try" in app.cursor
        await app.press("u", "enter")
    host.drain()
    now_in_context = prompts(host.keine, "week", queued=False)
    assert all(map(str.startswith, now_in_context[3:9], DETOUR, strict=True))
    assert now_in_context[1].endswith("Profile a full cart.")
