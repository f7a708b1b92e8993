"""Finds and counts the hits of a search as the rows show them. It runs off the screen's thread."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from keine_tui.history.frozen import Message
from keine_tui.history.search import Query
from keine_tui.ui.background import checkpoint
from keine_tui.ui.draw.hits import count_hits
from keine_tui.ui.draw.message import unfolded_row

FORWARD = 1
BACKWARD = -1

_ROWS_BETWEEN_CHECKPOINTS = 64
_ANY_WIDTH = 80


class Hit(NamedTuple):
    message: Message
    number: int


class Tally(NamedTuple):
    hits_before: dict[int, int]
    """By the seq of each message that has any."""
    hits: int


class Search:
    def __init__(self, text: str) -> None:
        self.query = Query(text)
        self._counts: dict[Message, int] = {}

    def hits_in(self, message: Message) -> int:
        if not self.query.may_match(message):
            return 0
        if message not in self._counts:
            count = 0
            if self.query.matches(message):
                count = max(1, count_hits(unfolded_row(message, _ANY_WIDTH), self.query.pattern))
            self._counts[message] = count
        return self._counts[message]

    def first_hit(self, messages: Sequence[Message], start: int, step: int) -> Hit | None:
        """It goes on from the other end."""
        if step == FORWARD:
            rows = chain(range(start, len(messages)), range(min(start, len(messages))))
        else:
            rows = chain(range(start, -1, -1), range(len(messages) - 1, start, -1))
        for count, row in enumerate(rows):
            if count and count % _ROWS_BETWEEN_CHECKPOINTS == 0:
                checkpoint()
            hits = self.hits_in(messages[row])
            if hits:
                return Hit(messages[row], 0 if step == FORWARD else hits - 1)
        return None

    def hit_after(self, messages: Sequence[Message], hit: Hit, step: int) -> Hit | None:
        if 0 <= hit.number + step < self.hits_in(hit.message):
            return Hit(hit.message, hit.number + step)
        return self.first_hit(messages, index_of(hit.message, messages) + step, step)

    def tally(self, messages: Sequence[Message]) -> Tally:
        hits_before = {}
        hits = 0
        for count, message in enumerate(messages):
            if count % _ROWS_BETWEEN_CHECKPOINTS == 0:
                checkpoint()
            hits_here = self.hits_in(message)
            if hits_here:
                hits_before[message.seq] = hits
                hits += hits_here
        return Tally(hits_before, hits)


def index_of(message: Message | None, messages: Sequence[Message]) -> int:
    for index in reversed(range(len(messages))):
        if message and messages[index].seq == message.seq:
            return index
    return 0
