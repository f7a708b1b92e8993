"""How much of a conversation some messages are: so many turns if they are whole ones, or else so many messages."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from keine_tui.history.marks import Op
from keine_tui.history.nodes import BEGINS_A_TURN, Kind, Node
from keine_tui.locale import ngettext

_ENDS_WITH_A_TURN = (Op.DELETE_TURN, Op.DELETE_FROM, Op.RESEND, Op.KEEP, Op.SUMMARIZE)


class Amount(NamedTuple):
    messages: int = 0
    turns: int = 0
    """0 unless all the messages make up whole turns."""

    @property
    def text(self) -> str:
        if self.turns:
            return ngettext("{n} turn", "{n} turns", self.turns).format(n=self.turns)
        return ngettext("{n} message", "{n} messages", self.messages).format(n=self.messages)


def amount_of(run: Sequence[Node], hidden_by: Op | None) -> Amount:
    """For messages that stood side by side, without markers. None of them is parsed."""
    if not run:
        return Amount()
    ends_with_answer = run[-1].kind is Kind.REPLY and run[-1].results == 0
    if run[0].kind in BEGINS_A_TURN and (ends_with_answer or hidden_by in _ENDS_WITH_A_TURN):
        return Amount(len(run), sum(node.kind in BEGINS_A_TURN for node in run))
    return Amount(len(run))


def sum_of(amounts: Iterable[Amount]) -> Amount:
    counted = [amount for amount in amounts if amount.messages]
    messages = sum(amount.messages for amount in counted)
    if all(amount.turns for amount in counted):
        return Amount(messages, sum(amount.turns for amount in counted))
    return Amount(messages)


def op_that_wrote(holder: Node) -> Op | None:
    """A redo writes a copy of the holder, and this is the edit that wrote the first."""
    span = holder.base.span
    return span.mark.op if span and span.mark else None
