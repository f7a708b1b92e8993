"""A progress bar for long work. It shows on a terminal only, and only once a command has run for a while."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from operator import length_hint
from typing import TextIO

_CELLS = 24
_FIRST_AFTER_SECONDS = 0.3
_AGAIN_AFTER_SECONDS = 0.1


class _Bar:
    def __init__(self, terminal: TextIO) -> None:
        self._terminal = terminal
        self._due = time.monotonic() + _FIRST_AFTER_SECONDS
        self._width_on_screen = 0

    def show(self, part: float) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + _AGAIN_AFTER_SECONDS
        part = min(part, 1)
        filled = "#" * int(part * _CELLS)
        text = f"[{filled:.<{_CELLS}}] {part:4.0%}"
        self._width_on_screen = len(text)
        self._draw(text)

    def erase(self) -> None:
        if self._width_on_screen:
            self._draw(" " * self._width_on_screen)  # An old Windows console knows no escape sequence for this.
            self._width_on_screen = 0

    def _draw(self, text: str) -> None:
        with suppress(OSError):  # The terminal has gone, and the work goes on.
            self._terminal.write(f"{text}\r")
            self._terminal.flush()


_bar: _Bar | None = None


@contextmanager
def drawn_on(stream: TextIO | None) -> Iterator[None]:
    global _bar
    if stream and stream.isatty():
        _bar = _Bar(stream)
    try:
        yield
    finally:
        erase()
        _bar = None


def show(part: float) -> None:
    """`part` is from 0 to 1."""
    if _bar:
        _bar.show(part)


def erase() -> None:
    if _bar:
        _bar.erase()


def with_progress[T](items: Iterable[T], count: int = 0) -> Iterator[T]:
    """`count` is for items that cannot tell their number."""
    count = count or length_hint(items)
    for done, item in enumerate(items):
        show(done / count)
        yield item
    erase()
