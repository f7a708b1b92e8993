"""Random keys, resizes, and a host that stalls and vanishes. KEINE_STORIES makes a longer run."""

import asyncio
import json
import os
import random

import pytest

from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.editor.drafts import Drafts
from keine_tui.editor.lanes import Lane
from keine_tui.ui.screens.composer import Composer
from keine_tui.ui.screens.dialog import Confirm
from keine_tui.ui.screens.picker import Picker
from keine_tui.ui.widgets.prompt_area import PromptArea
from tests.support.app import running
from tests.support.plugins import MoodyHost
from tests.support.tools import opened, picture

RUNS = int(os.environ.get("KEINE_STORIES", "4"))
MOVES = 200
SIZES = [(80, 24), (150, 36), (60, 16), (100, 30), (190, 24)]
ANYWHERE = [*["escape"] * 4, *["enter"] * 4, "f1", "ctrl+p", "ctrl+t", "tab", "up", "down"]
IN_LISTS = [*"jkkgG[]ddxrtuUvmhHwQ!/npaTCszRlOZJ}Q13S<>", *"eeEiii", "space", "pageup", "pagedown", "right"]
IN_COMPOSER = ["ctrl+s", "ctrl+s", "escape", "escape", "f1", "tab", "enter", "ctrl+l", "ctrl+n"]
LEAVES_THE_APP = {"quit", "external_editor", "open_image", "open_chip", "paste_image", "connect", "export", "pager"}


@pytest.fixture
def lane_jobs(monkeypatch):
    """Every job that any lane is given, since no worker waits for the delivery of an old edit."""
    jobs = []
    submit = Lane.submit

    def recording(lane, work):
        job = submit(lane, work)
        jobs.append(job)
        return job

    monkeypatch.setattr(Lane, "submit", recording)
    return jobs


class User:
    def __init__(self, app, host, rng, lane_jobs):
        self.app = app
        self.host = host
        self.rng = rng
        self.lane_jobs = lane_jobs
        self.typed = []

    async def move(self):
        roll = self.rng.random()
        if roll < 0.05:
            await self.app.resize(*self.rng.choice(SIZES))
        elif roll < 0.09:
            self.host.stall()
        elif roll < 0.11:
            self.host.gone = True
        elif roll < 0.13:
            self.host.live = not self.host.live
        elif roll < 0.25:
            await self.look()
        else:
            await self.use_the_keyboard()

    async def use_the_keyboard(self):
        screen = self.app.app.screen
        if isinstance(screen, Confirm) and screen._title == "Discard":
            await self.app.tap("escape")
        elif isinstance(screen, Picker):
            await self.app.tap("escape", "enter")
        elif not isinstance(screen, Composer):
            await self.app.tap(self.rng.choice(self.rng.choice([ANYWHERE, IN_LISTS, IN_LISTS])))
        elif isinstance(screen.focused, PromptArea) and self.rng.random() < 0.5:
            await self.type_a_word()
        else:
            await self.app.tap(self.rng.choice(IN_COMPOSER))

    async def type_a_word(self):
        """Each is one character of its own, so that it cannot be half typed as a send closes the composer."""
        word = chr(ord("丁") + len(self.typed))
        composer = self.app.app.screen
        await self.app.tap(word)
        if word in composer._area.text:
            self.typed.append(word)

    async def rest(self):
        self.host.recover()
        await self.app.settle()
        while self.lane_jobs:
            await asyncio.gather(asyncio.wrap_future(self.lane_jobs.pop()), return_exceptions=True)
            if not self.lane_jobs:
                await self.app.settle()

    async def look(self):
        await self.rest()
        await self.app.until_true(self.app.glass.is_painted)
        self.app.glass.assert_true()


def a_session(home):
    log = SessionWriter(home, "s")
    for turn in range(12):
        images = [log.image("red.png", picture())] if turn % 4 == 3 else []
        log.prompt(f"Q{turn} 你好 " + "word " * 3 * turn, images)
        log.reply(f"A{turn}", Tool("bash", {"command": "ls"}, "line\n" * 10 * turn))
        log.reply("done " * 5 * turn + "!")
    log.save()
    return log


def everything_kept(home, log):
    queued = [entry.edit.prompt.text for entry in opened(home).queue.entries() if entry.edit.prompt]
    drafts = [draft.prompt.text for draft in Drafts(home, "s").all()]
    return json.dumps([queued, drafts, log.events], ensure_ascii=False)


@pytest.mark.parametrize("seed", range(RUNS))
async def test_no_text_is_lost_and_no_screen_is_stale(home, monkeypatch, lane_jobs, seed):
    monkeypatch.setattr("keine_tui.editor.host_link.HOST_SECONDS", 3600)
    monkeypatch.setattr("keine_tui.locale.units.now", lambda: 1_800_000_000_000)
    log = a_session(home)
    with MoodyHost(log, "recall", "keine") as host:
        async with running(home, size=SIZES[0], on_glass=True, urls=(host.url,)) as app:
            perform = app.app.perform

            async def perform_inside_the_app(action):
                if action.name not in LEAVES_THE_APP:
                    await perform(action)

            monkeypatch.setattr(app.app, "perform", perform_inside_the_app)
            user = User(app, host, random.Random(seed), lane_jobs)
            await app.press("enter", "i")
            await user.type_a_word()
            for _move in range(MOVES):
                await user.move()
            await user.look()

    assert user.typed
    kept = everything_kept(home, log)
    assert [word for word in user.typed if word not in kept] == []
