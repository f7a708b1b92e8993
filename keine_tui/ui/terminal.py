"""Textual's driver for POSIX terminals, made to outlive a stray byte and a terminal that has gone."""

import codecs
import errno
import os
import select
from contextlib import suppress
from typing import Any, TextIO, cast

from textual.drivers.linux_driver import LinuxDriver
lazy from textual.app import App

from keine_tui.debug import log
from keine_tui.files import discard_output
from keine_tui.ui.replies import ReplyParser

HUNG_UP = 129
"""The exit status, as a shell gives it for SIGHUP."""
_TICK_SECONDS = 0.1


class _Forgiving:
    """If Textual's writing thread died of a closed terminal, the app would block on it for good."""

    def __init__(self, file: TextIO) -> None:
        self._file = file

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._file.write(text)

    def flush(self) -> None:
        try:
            self._file.flush()
        except OSError as error:
            if error.errno == errno.EIO:  # The terminal has gone.
                discard_output(self.fileno())

    def fileno(self) -> int:
        return self._file.fileno()


class Terminal(LinuxDriver):
    def __init__(self, app: App[Any], **options: Any) -> None:
        super().__init__(app, **options)
        self._file = cast(Any, _Forgiving(cast(TextIO, self._file)))

    def run_input_thread(self) -> None:
        """Textual's own ends the app at a byte that is not UTF-8, and spins at the end of its input."""
        parser = ReplyParser(self._debug)
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        while not self.exit_event.is_set():
            if select.select([self.fileno], [], [], _TICK_SECONDS)[0]:
                data = self._read()
                if not data:
                    log("the terminal has gone")
                    self._app.call_later(self._app.exit, HUNG_UP)
                    return
                text = decoder.decode(data)
                if text:  # To the parser, no text means the end of its input.
                    for message in parser.feed(text):
                        self.process_message(message)
            for message in parser.tick():
                self.process_message(message)

    def _read(self) -> bytes:
        try:
            return os.read(self.fileno, 4096)
        except OSError:
            return b""
