"""Drives the app through Textual's Pilot."""

import asyncio
import re
import threading
from contextlib import asynccontextmanager

from rich.cells import cell_len
from textual import events
from textual.keys import _character_to_key

from keine_tui.config import Config
from keine_tui.log.home import Home
from keine_tui.log.lookup import find_session
from keine_tui.ui.app import KeineApp
from tests.support.glass import Glass

NARROW = (80, 24)
WIDE = (250, 70)
PATIENCE = 60


def make_app(home, session=None, urls=(), **config):
    home = Home(home)
    return KeineApp([home], urls, Config(**config), find_session(home, session) if session else None)


class Driver:
    def __init__(self, pilot, glass=None):
        self.pilot = pilot
        self.app = pilot.app
        self.glass = glass

    async def settle(self):
        """Wait for the app's own workers and messages. It asks nothing of the app, so a stale screen stays stale."""
        quiet_rounds = 0
        async with asyncio.timeout(PATIENCE):
            while quiet_rounds < 2:
                await self.pilot.pause(0)
                working = [worker._task for worker in self.app.workers if not worker.is_finished]
                if working:
                    await asyncio.wait(working, return_when=asyncio.FIRST_COMPLETED)
                    quiet_rounds = 0
                else:
                    quiet_rounds += 1

    async def tap(self, *keys):
        """Each key is handled, and what it starts in the background is not waited for."""
        for key in keys:
            self.app.post_message(key_event(key))
            await self.pilot.pause(0)

    async def press(self, *keys):
        for key in keys:
            await self.tap(key)
            await self.settle()

    async def type(self, text):
        """All at once, as an input method commits it."""
        for char in text:
            self.app.post_message(key_event(char))
        await self.pilot.pause(0)
        await self.settle()

    async def resize(self, width, height):
        if self.glass:
            self.glass.resize(width, height)
        await self.pilot.resize_terminal(width, height)
        await self.until_true(lambda: self.app.screen.outer_size == (width, height))
        await self.pilot.pause(0)

    @asynccontextmanager
    async def session_held(self):
        """Nothing is read or queued meanwhile, as with a slow disk."""
        release = threading.Event()
        self.app.sessions[-1]._follower.submit(lambda _session: release.wait())
        try:
            yield
        finally:
            release.set()

    async def paste(self, text):
        self.app.post_message(events.Paste(text))
        await self.pilot.pause(0)
        await self.settle()

    async def click(self, text):
        """On the first place that shows it."""
        y, line = next((y, line) for y, line in enumerate(self.text.split("\n")) if text in line)
        await self.pilot.click(offset=(cell_len(line[: line.index(text)]), y))
        await self.settle()

    @property
    def text(self):
        strips = self.app.screen._compositor.render_strips()
        return "\n".join(strip.text.rstrip() for strip in strips)

    @property
    def words(self):
        """The screen's text, whatever the line breaks."""
        return " ".join(self.text.replace("│", " ").split())

    @property
    def cursor(self):
        """The lines that have it, from the cursor's own pane on."""
        return "\n".join(re.findall(r"(?:^ *|│)([▌▶].*)", self.text, re.MULTILINE))

    async def until(self, text):
        await self.until_true(lambda: text in self.words)

    async def until_true(self, condition):
        """For what comes about by itself, such as a change in the log."""
        try:
            async with asyncio.timeout(PATIENCE):
                while not condition():
                    await self.pilot.pause()
        except TimeoutError:
            raise AssertionError(f"It did not come about:\n{self.text}") from None


def key_event(key):
    if len(key) > 1:
        return events.Key(key, " " if key == "space" else None)
    return events.Key(key if key.isalnum() else _character_to_key(key), key)


@asynccontextmanager
async def running(home, session=None, size=(100, 30), *, on_glass=False, **options):
    app = make_app(home, session, **options)
    glass = Glass(app, size) if on_glass else None
    try:
        async with app.run_test(size=size) as pilot:
            driver = Driver(pilot, glass)
            await driver.settle()
            yield driver
    finally:
        app.finish()
