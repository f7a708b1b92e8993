"""Standard output and error while a command runs: either may be closed, and a progress bar may be in the way."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TextIO

from keine_tui.cli import progress
from keine_tui.files import discard_output


class ReaderGone(BaseException):
    """Nobody reads the output any more, as after `keine show ... | head`."""


def _is_closed(error: OSError) -> bool:
    if error.errno == errno.EINVAL:
        return os.name == "nt"  # So Windows reports a pipe that has closed.
    return error.errno in (errno.EPIPE, errno.EBADF)


class Stream(io.StringIO):
    """Passes text on until the stream closes, and then drops it."""

    def __init__(self, stream: TextIO | None) -> None:
        """None is what Python has for a stream that was closed before it started."""
        super().__init__()
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
        self._stream = stream
        self._is_terminal = stream is not None and stream.isatty()
        self.is_the_point = False
        """If so, it is buffered, and the command ends when it closes. Otherwise the command runs to its end."""

    def isatty(self) -> bool:
        return self._is_terminal

    def write(self, text: str) -> int:
        if self._is_terminal:
            progress.erase()
        if self._stream:
            try:
                self._stream.write(text)
            except OSError as error:
                self._give_up(self._stream, error)
        if not self.is_the_point:
            self.flush()
        return len(text)

    def flush(self) -> None:
        if self._stream:
            try:
                self._stream.flush()
            except OSError as error:
                self._give_up(self._stream, error)

    def _give_up(self, stream: TextIO, error: OSError) -> None:
        self._stream = None
        discard_output(stream.fileno())
        if not _is_closed(error):
            raise error
        if self.is_the_point:
            raise ReaderGone from error


@contextmanager
def guarded_streams() -> Iterator[Stream]:
    """It yields standard output."""
    output = Stream(sys.stdout)
    with progress.drawn_on(sys.stderr), redirect_stdout(output), redirect_stderr(Stream(sys.stderr)):
        yield output
