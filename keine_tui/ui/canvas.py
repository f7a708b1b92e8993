"""Real pictures, drawn over blank cells after each of Textual's frames, and erased as soon as they are not wanted."""

import asyncio
import os
import re
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from keine_tui.ui.draw.lines import width_of
from keine_tui.ui.draw.pictures import Graphics, Picture, Protocol
from keine_tui.ui.replies import QUESTIONS

_PATIENCE_SECONDS = 1.0
_SIXEL = "4"
"""Among a terminal's attributes."""
_SPEAKS_KITTY = re.compile(r"\x1bP>\|(?:kitty|ghostty)")
_ATTRIBUTES = re.compile(r"\x1b\[\?([\d;]*)c")
_CELL = re.compile(r"\x1b\[6;(?P<height>\d+);(?P<width>\d+)t")
_COLOURS = re.compile(r"\x1b\[\?1;0;(\d+)S")
_LARGEST = re.compile(r"\x1b\[\?2;0;(?P<width>\d+);(?P<height>\d+)S")
_SAVE_CURSOR = "\x1b7"
_RESTORE_CURSOR = "\x1b8"


class Placed(NamedTuple):
    picture: Picture
    x: int
    y: int


def graphics_from(replies: str, cell_of_window: tuple[int, int] | None) -> Graphics:
    """Without the size of a cell, a picture could spill over the text around it."""
    told = _CELL.search(replies)
    cell = (int(told["width"]), int(told["height"])) if told else cell_of_window
    attributes = _ATTRIBUTES.search(replies)
    if cell is None or min(cell) < 1:
        return Graphics()
    if _SPEAKS_KITTY.search(replies):
        return Graphics(Protocol.KITTY, *cell)
    if attributes is None or _SIXEL not in attributes[1].split(";")[1:]:
        return Graphics()

    graphics = Graphics(Protocol.SIXEL, *cell)
    colours = _COLOURS.search(replies)
    if colours and int(colours[1]) > 1:
        graphics = graphics._replace(colours=int(colours[1]))
    largest = _LARGEST.search(replies)
    if largest and int(largest["width"]) and int(largest["height"]):
        graphics = graphics._replace(widest=int(largest["width"]), tallest=int(largest["height"]))
    return graphics


def _cell_of_window() -> tuple[int, int] | None:
    if sys.platform == "win32":
        return None
    else:  # noqa: RET505 - mypy reads the platform from this shape
        import fcntl
        import termios

        with suppress(OSError, ZeroDivisionError):
            rows, columns, width, height = struct.unpack("4H", fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8)))
            return width // columns, height // rows
        return None


class Canvas:
    def __init__(self, write: Callable[[str], object], repaint: Callable[[], object]) -> None:
        self._write = write
        self._repaint = repaint
        self._replies = ""
        self._answered: asyncio.Event | None = None
        self._drawn: list[Placed] = []

    async def graphics(self) -> Graphics:
        """The terminal is asked when a picture is first needed, and again after a resize: its font may have changed."""
        if "TMUX" in os.environ:  # It claims sixel whatever the terminal around it can do.
            return Graphics()
        if self._answered is None:
            self._answered = asyncio.Event()
            self._replies = ""
            self._write(QUESTIONS)
        answered = self._answered
        with suppress(TimeoutError):
            await asyncio.wait_for(answered.wait(), _PATIENCE_SECONDS)
        answered.set()  # A terminal that is silent is waited for only once.
        return graphics_from(self._replies, _cell_of_window())

    def take_reply(self, reply: str) -> None:
        self._replies += reply
        if self._answered and _ATTRIBUTES.match(reply):
            self._answered.set()

    def start_over(self) -> None:
        """After a resize, or after another program has had the terminal."""
        self.show([])
        if self._answered and self._answered.is_set():
            self._answered = None

    def show(self, wanted: list[Placed]) -> None:
        """Call it after each frame."""
        gone = [placed for placed in self._drawn if placed not in wanted]
        # Text that is written over a sixel erases it, and a frame may have done that.
        to_draw = [placed for placed in wanted if placed not in self._drawn or not placed.picture.erasing]
        self._drawn = wanted
        commands = [*map(_erasing, gone), *(_at(each.x, each.y) + each.picture.drawing for each in to_draw)]
        if commands:
            self._write("".join([_SAVE_CURSOR, *commands, _RESTORE_CURSOR]))
        if any(not placed.picture.erasing for placed in gone):  # The text that is there by now went with it.
            self._repaint()


def _at(x: int, y: int) -> str:
    return f"\x1b[{y + 1};{x + 1}H"


def _erasing(placed: Placed) -> str:
    picture, x, y = placed
    if picture.erasing:
        return picture.erasing
    return "".join(f"{_at(x, y + row)}\x1b[{width_of(line)}X" for row, line in enumerate(picture.lines))
