"""A key, its hint, its line of help and its refusal all come from one action."""

import pytest

from keine_tui.demo.writer import SessionWriter
from keine_tui.ui.keys import KEYS, SCREENS, names_on
from tests.support.app import running
from tests.support.paper_host import PaperHost
from tests.support.tools import picture, three_turns

WAYS_IN = {
    "picker": [],
    "transcript": ["enter"],
    "hidden": ["enter", "h"],
    "weight": ["enter", "w"],
    "problems": ["enter", "!"],
    "queue": ["enter", "Q"],
    "versions": ["enter", "<"],
    "list": ["f1"],
    "composer": ["enter", "e"],
    "chips": ["enter", "e", "tab"],
    "gallery": ["enter", "k", "p"],
    "dialog": ["enter", "c"],
    "copy": ["enter", "C"],
    "preview": ["enter", "d"],
    "lines": ["enter", "g", "j", "j", "j", "j", "t", "l"],
    "shrink": ["enter", "z"],
    "redact": ["enter", "R"],
}


@pytest.fixture
def log(home):
    log = three_turns(home)
    log.prompt("Q4", [log.image("red.png", picture())])
    log.reply("A5")
    log.save()
    PaperHost(log).edit("resend", "Q4")
    return log


def test_every_key_is_on_a_screen_and_every_screen_is_checked():
    assert {name for screen in SCREENS for name in names_on(screen)} == KEYS.keys()
    assert WAYS_IN.keys() == SCREENS.keys()


@pytest.mark.parametrize("screen", WAYS_IN)
async def test_a_screen_has_an_action_for_each_of_its_keys_and_no_other(home, log, screen):
    expected = names_on(screen)
    if screen == "chips":
        expected += names_on("composer")
    async with running(home) as app:
        await app.press(*WAYS_IN[screen])
        assert sorted(action.name for action in app.app.screen.actions()) == sorted(expected)


async def test_the_footer_help_the_palette_and_the_key_agree_on_what_cannot_run(home, log):
    reason = "There is nothing of that kind to trim there"
    async with running(home, "s", size=(160, 30)) as app:
        assert "t trim" not in app.text
        await app.press("t")
        assert reason in app.words
        await app.press("ctrl+p", *"trim")
        assert f"⊘ {reason}" in app.words and "enter run" not in app.text
        await app.press("enter")
        assert f"✗ {reason}" in app.words

        await app.press("escape", "k")
        assert "t trim" in app.text
        await app.press("ctrl+p", *"trim")
        assert reason not in app.words
        await app.press("enter")
        assert "1 message changes" in app.words


@pytest.mark.parametrize("word", ["json", "query", "git", "keys"])
async def test_every_letter_filters_the_picker(home, word):
    for title in (word, word[1:]):
        log = SessionWriter(home, f"id-{len(title)}")
        log.prompt("Q1", title=f"{title}!")
        log.save()
    async with running(home) as app:
        await app.press(word[0])
        assert app.app.screen.input.value == word[0]
        await app.press(*word[1:])
        assert f" {word}!" in app.text and f" {word[1:]}!" not in app.text


async def test_a_letter_that_the_config_gives_to_the_picker_is_still_a_key(home, log):
    async with running(home, keys={"open": "l"}) as app:
        assert "l open" in app.text
        await app.press("l")
        assert "d delete" in app.text


async def test_ctrl_c_quits_from_the_composer_unless_it_copies_a_selection(home, log):
    async with running(home, "s") as app:
        await app.press("i", *"kept", "shift+home", "ctrl+c")
        assert app.app.clipboard == "kept" and app.app.return_code is None
        await app.press("end")
        await app.tap("ctrl+c")
        assert app.app.return_code == 0
    async with running(home, "s") as app:
        assert "1 draft" in app.text
