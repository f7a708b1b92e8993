"""Asks the terminal which pictures it can draw, and keeps its replies apart from the user's keys."""

import re
from collections.abc import Iterable

from textual._xterm_parser import XTermParser
from textual.message import Message

QUESTIONS = "\x1b[>q\x1b[16t\x1b[?1;1;0S\x1b[?2;1;0S\x1b[c"
"""Its name, the size of a cell, sixel's colours and largest size, and its attributes. Every terminal gives the last."""

_REPLY = re.compile(r"\x1bP>\|[^\x1b]*\x1b\\|\x1b\[6;\d+;\d+t|\x1b\[\?[\d;]*[Sc]")
_START_OF_A_REPLY = re.compile(r"(?:\x1bP>\|[^\x1b]{0,200}\x1b?|\x1b\[6;\d+;\d*|\x1b\[\?[\d;]{0,200})\Z")


class TerminalReplied(Message):
    def __init__(self, reply: str) -> None:
        super().__init__()
        self.reply = reply


class ReplyParser(XTermParser):
    """Textual's own would take such a reply for keys, and `c` is a command."""

    _held = ""
    """The start of a reply whose rest has not been read yet."""

    def feed(self, data: str) -> Iterable[Message]:
        text = self._held + data
        for reply in _REPLY.findall(text):
            yield TerminalReplied(reply)
        text = _REPLY.sub("", text)

        start = _START_OF_A_REPLY.search(text)
        self._held = start[0] if start else ""
        keys = text.removesuffix(self._held)
        if keys:  # To the parser, no text means the end of its input.
            yield from super().feed(keys)
