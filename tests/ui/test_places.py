"""Finding a session, and keeping one's place in it."""

import random

import pytest

from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.ui.keys import GROUPS, JOBS
from tests.support.app import NARROW, WIDE, running
from tests.support.tools import three_turns
from tests.ui.scenes import NOW, stage

TITLES = {
    "login": "Fix the login",
    "sales": "排查四月",
    "checkout": "Speed up",
    "typing": "Type the whole",
    "broken": "Every request",
    "rescue": "Will not open",
}


def listed(app):
    shown = [name for name, title in TITLES.items() if title in app.text]
    return sorted(shown, key=lambda name: app.text.index(TITLES[name]))


def long_session(home, name="s"):
    log = SessionWriter(home, name)
    for n in range(1, 41):
        log.prompt(f"Q{n}")
        log.reply(f"A{n}", Tool("bash", {"command": f"run {n}"}, f"OUT{n} " + "word " * 10 * n))
        log.reply("done")
    log.save()
    return log


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("spchk", ["checkout"]),
        ("四异", ["sales"]),
        ("is:hidden", ["login", "sales", "broken"]),
        ("is：hid login", ["login"]),
        ("is:broken", ["broken", "rescue"]),
        ("is:yesterday", ["checkout"]),
        ("<3h", ["login", "sales"]),
        (">2d <4d", ["typing", "broken"]),
    ],
)
async def test_the_picker_filters_fuzzily_and_by_state_and_age(monkeypatch, tmp_path, typed, found):
    async with running(stage(monkeypatch, tmp_path)) as app:
        await app.type(typed)
        assert listed(app) == found


async def test_the_closest_match_comes_first(home):
    titles = ["quiz", "quick fizz", "quite a long way to the end of this quartz"]
    for number, title in enumerate(titles):
        log = SessionWriter(home, f"s{number}", time=NOW + 60_000 * number)
        log.prompt("Q1", title=title)
        log.save()
    async with running(home) as app:
        await app.type("quiz")
        assert sorted(titles, key=lambda title: app.text.index(f" {title} ")) == titles


async def test_a_filter_by_state_reads_the_sessions_that_are_out_of_view_and_names_a_wrong_state(monkeypatch, tmp_path):
    async with running(stage(monkeypatch, tmp_path), size=(100, 7)) as app:
        await app.type("is:broken")
        assert "2 / 6 sessions" in app.text
        await app.resize(100, 30)
        await app.type("x")
        assert "“is:brokenx” is no state" in app.words and "hidden, broken" in app.words


async def test_the_sessions_of_the_project_around_the_current_folder_come_first(monkeypatch, tmp_path):
    home = stage(monkeypatch, tmp_path)
    three_turns(home, "newest", cwd=str(tmp_path), time=NOW)
    (tmp_path / "shop" / "src").mkdir()
    monkeypatch.chdir(tmp_path / "shop" / "src")
    async with running(home) as app:
        order = [app.text.index(text) for text in ("This folder", "Will not open", "Other folders", "Session newest")]
        assert order == sorted(order) and "Fix the login" in app.cursor


async def test_every_badge_that_fits_is_shown_and_the_pane_has_the_prompts_that_are_not_hidden(monkeypatch, tmp_path):
    home = stage(monkeypatch, tmp_path)
    fork = three_turns(home, "fork", cwd=str(tmp_path / "shop"), time=NOW)
    fork.header["parentSession"] = "gone"
    fork.replace(fork.surface[1], fork.surface[2], [{"type": "text", "text": "-"}], {"kind": "plugin:x"})
    fork.prompt("Q4")
    fork.end({"message": "no"})
    fork.save()
    async with running(home, size=WIDE) as app:
        assert "1 failed  2 hidden  fork  shop" in app.cursor
        assert "3 Q4" in app.text and "1 Q2" in app.text and "Q1" not in app.text
        await app.press("enter")
        assert "[fork] Session fork" in app.text


async def test_the_picker_comes_back_to_the_session_and_the_session_to_its_place(home):
    long_session(home)
    three_turns(home, "newer", time=1_795_000_000_000)
    async with running(home, "s", size=NARROW) as app:
        await app.press("7", "j", "j", "enter", "J", "J")
        before = app.text
        await app.press("escape")
        assert "Q1" in app.cursor
        await app.press("enter")
        assert app.text == before


async def test_a_place_far_from_the_end_of_a_long_log_is_found_once_the_log_is_read(home):
    log = SessionWriter(home, "s")
    noise = random.Random(1)
    for n in range(1, 201):
        log.prompt(f"Q{n}")
        log.reply(f"A{n}", Tool("bash", {}, noise.randbytes(3000).hex()))
        log.reply("done")
    log.save()
    async with running(home, "s") as app:
        await app.press("1", "2", "escape", "enter")
        assert "Q12" in app.cursor


@pytest.mark.parametrize("size", [NARROW, WIDE])
async def test_the_weight_view_is_as_it_was_after_a_look_at_the_transcript(home, size):
    long_session(home)
    async with running(home, "s", size=size) as app:
        await app.press("w", "tab", "space", "space", *"j" * 20)
        before = app.text
        assert "2 messages marked" in before and ("OUT18" in before) == (size == WIDE)
        await app.press("enter")
        assert "Weight" not in app.text and "run 18" in app.cursor
        await app.press("escape")
        assert app.text == before
        await app.press("escape", "escape", "escape", "escape")
        assert "Sessions" in app.text


async def test_help_has_every_key_under_a_job(home):
    assert sorted(group for groups in JOBS.values() for group in groups) == sorted(GROUPS)
    three_turns(home)
    async with running(home, "s", size=(100, 90)) as app:
        await app.press("?")
        order = [app.text.index(text) for text in ("Delete and trim", "Delete this prompt", "Take back\n", "Move\n")]
        assert order == sorted(order)
