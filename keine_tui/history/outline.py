"""The shape of a chat: where its turns begin, and where messages have been hidden. No message is parsed for it."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from keine_tui.history.amounts import Amount, amount_of, op_that_wrote, sum_of
from keine_tui.history.body import Body
from keine_tui.history.conversation import open_holders
from keine_tui.history.nodes import BEGINS_A_TURN, TYPED, Kind, Node, SpanKind
from keine_tui.history.readable import Readable
from keine_tui.history.versions import VersionNumber, version_number

AT_THE_TOP = -1
"""Stands for the row before a gap that has none."""


@dataclass(frozen=True, slots=True, eq=False)
class Gap:
    """All that is hidden between two rows."""

    seq: int
    """Of the newest replacement there."""
    amount: Amount
    bodies: tuple[Body, ...]
    """To weigh them by, which takes reading them all."""


class Turn(NamedTuple):
    """A prompt or a summary, and the rows up to the next one."""

    number: int
    """Turns count from the first prompt in the context. 0 for a summary, and for the history that it stands for."""
    start: int
    stop: int
    gaps: tuple[Gap, ...] = ()
    """Those after its rows, in order."""


@dataclass(frozen=True, slots=True)
class Outline:
    turns: tuple[Turn, ...] = ()
    gaps: Mapping[int, Gap] = field(default_factory=dict)
    """By the seq of the row before each."""
    versions: Mapping[int, VersionNumber] = field(default_factory=dict)
    """By seq, for each prompt in the context that has several."""

    def index_at(self, row: int) -> int:
        """Of the turn that has this row of the chat."""
        return _index_at(self.turns, row)


def _index_at(turns: Sequence[Turn], row: int) -> int:
    return max(0, bisect_right(turns, row, key=lambda turn: turn.start) - 1)


def plain_outline(messages: Sequence[Readable]) -> Outline:
    """For the model's view, which has no history of summaries, and has the markers as rows."""
    starts = [row for row, message in enumerate(messages) if row == 0 or message.kind in BEGINS_A_TURN]
    turns = []
    prompts = 0
    for start, stop in pairwise([*starts, len(messages)]):
        number = 0
        if messages[start].kind is Kind.PROMPT:
            prompts += 1
            number = prompts
        turns.append(Turn(number, start, stop))
    return Outline(tuple(turns))


class Outliner:
    """Follows one history's chat, and looks only at what has been added to it."""

    def __init__(self) -> None:
        self._gaps_by_holders: dict[tuple[tuple[Node, int], ...], Gap | None] = {}
        self.start_over()

    def start_over(self) -> None:
        """For when more has happened than additions."""
        self.rows: list[Node] = []
        """The chat without its markers."""
        self._nodes_seen = 0
        self._prompts_in_context = 0
        self._turns: list[Turn] = []
        self._holders_by_row: dict[int, list[Node]] = {}
        self._gaps: dict[int, Gap] = {}
        self._versions: dict[int, VersionNumber] = {}

    def follow(self, chat_with_markers: Sequence[Node]) -> Outline:
        rows_before_new_gaps: dict[int, None] = {}
        for position, node in enumerate(chat_with_markers[self._nodes_seen :], self._nodes_seen):
            if node.kind in TYPED and node.hidden_by is None:
                number = version_number(chat_with_markers, position)
                if number:
                    self._versions[node.seq] = number
            holder = _holder_of_hidden(node)
            if holder:
                row = len(self.rows) - 1
                self._holders_by_row.setdefault(row, []).append(holder)
                rows_before_new_gaps[row] = None
            if node.kind is not Kind.MARKER:
                self._add_row(node)
        self._nodes_seen = len(chat_with_markers)

        self._end_last_turn()
        for row in rows_before_new_gaps:
            self._place_gap(row)
        return Outline(tuple(self._turns), self._gaps.copy(), self._versions.copy())

    def _add_row(self, node: Node) -> None:
        if node.kind in BEGINS_A_TURN or not self._turns:
            self._begin_turn(node)
        self.rows.append(node)

    def _begin_turn(self, node: Node) -> None:
        self._end_last_turn()
        number = 0
        if node.kind is Kind.PROMPT and node.hidden_by is None:
            self._prompts_in_context += 1
            number = self._prompts_in_context
        self._turns.append(Turn(number, len(self.rows), len(self.rows)))

    def _end_last_turn(self) -> None:
        if self._turns:
            self._turns[-1] = self._turns[-1]._replace(stop=len(self.rows))

    def _place_gap(self, row_before: int) -> None:
        gap = self._gap_for(self._holders_by_row[row_before])
        if gap is None:
            return
        if row_before < 0:
            self._gaps[AT_THE_TOP] = gap
            return
        seq = self.rows[row_before].seq
        index = _index_at(self._turns, row_before)
        turn = self._turns[index]
        others = tuple(other for other in turn.gaps if other is not self._gaps.get(seq))
        self._turns[index] = turn._replace(gaps=(*others, gap))
        self._gaps[seq] = gap

    def _gap_for(self, holders: list[Node]) -> Gap | None:
        """The same holders give the very same value, so that it is weighed only once."""
        key = tuple((holder, holder.span.copied) for holder in holders if holder.span)
        if key not in self._gaps_by_holders:
            self._gaps_by_holders[key] = _gap_of(holders)
        return self._gaps_by_holders[key]


def _holder_of_hidden(node: Node) -> Node | None:
    """A marker, or a user's own summary as it was first written."""
    if node.kind is Kind.MARKER:
        return node if node.span else None
    if node.kind is Kind.SUMMARY:
        first = node.first_wording
        if first.span and first.span.kind is SpanKind.SUMMARIZED:
            return first
    return None


def _gap_of(holders: list[Node]) -> Gap | None:
    """None if they hide nothing, like the marker that begins a replay."""
    amounts = []
    bodies: list[Body] = []
    newest_seq = 0
    for holder in holders:
        hidden = _all_hidden_by(holder)
        if hidden and holder.span:
            amounts.append(amount_of(hidden, op_that_wrote(holder)))
            bodies += [node.body for node in hidden]
            newest_seq = max(newest_seq, holder.span.seq)
    return Gap(newest_seq, sum_of(amounts), tuple(bodies)) if bodies else None


def _all_hidden_by(holder: Node) -> list[Node]:
    """With what earlier markers among them hide."""
    opened = open_holders([holder], lambda node: node is holder or node.kind is Kind.MARKER)
    return [node for node in opened.contents if node.kind is not Kind.MARKER]
