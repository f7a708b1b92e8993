"""Draws the rows of a conversation, with what is queued for them and the gaps between them."""

from collections.abc import Callable
from typing import NamedTuple

from textual.dom import DOMNode

from keine_tui.history.content import blocks
from keine_tui.history.frozen import Message
from keine_tui.history.nodes import TYPED, Kind
from keine_tui.history.outline import AT_THE_TOP, Gap
from keine_tui.locale import _
from keine_tui.locale.units import elapsed
from keine_tui.ui.draw.lines import Block
from keine_tui.ui.draw.message import RowState, message_row
from keine_tui.ui.draw.turns import gap_block, gap_text
from keine_tui.ui.open_session import OpenSession
from keine_tui.ui.scales import Scales
from keine_tui.ui.screens.agent import open_step
lazy from keine_tui.edits.kinds.registry import title_of


class ChatRowState(NamedTuple):
    row: RowState
    gap_above: str = ""
    gap_below: str = ""


def name_of(message: Message) -> int:
    """A message keeps it when an undo writes it again."""
    return message.first_seq


def with_unlogged(session: OpenSession) -> tuple[Message, ...]:
    """The chat, the reply that is being written, and the prompts that wait."""
    chat = session.snapshot.chat
    unlogged = session.snapshot.waiting()
    if session.streamed_reply:
        unlogged.insert(0, session.streamed_reply)
    return (*chat, *unlogged) if unlogged else chat


def _state_of_unlogged(message: Message, state: RowState) -> RowState:
    if message.kind is Kind.REPLY:
        # Its reasoning folds as the answer begins, so that nothing moves when the logged reply takes its place.
        only_reasons = len(blocks(message.message)) == len(blocks(message.message, "reasoning"))
        return state._replace(flipped=state.flipped != only_reasons)
    if message.kind is Kind.STEERING:
        return state._replace(tint="faded", tag=_("waits for the next step"))
    return state._replace(tint="faded", tag=_("waits for its turn"))


class ChatPainter:
    def __init__(self, owner: DOMNode, session: OpenSession, is_flipped: Callable[[Message], bool]) -> None:
        self._session = session
        self._is_flipped = is_flipped
        self._scales = Scales(owner)
        self.shows_models_view = False
        """That has a row for each message and each marker."""

    def gap_above(self, message: Message) -> Gap | None:
        """Only the first row has one. Any other gap belongs to the row before it."""
        snapshot = self._session.snapshot
        if self.shows_models_view or not snapshot.chat or snapshot.chat[0].seq != message.seq:
            return None
        return snapshot.outline.gaps.get(AT_THE_TOP)

    def gap_below(self, message: Message) -> Gap | None:
        return None if self.shows_models_view else self._session.snapshot.outline.gaps.get(message.seq)

    def gap_text(self, gap: Gap | None) -> str:
        if gap is None:
            return ""
        if not self._session.snapshot.whole:  # It may reach back beyond what has been read.
            return _("hidden")
        return gap_text(gap, self._scales.tokens(gap, lambda: gap.bodies))

    def state_of(self, message: Message) -> ChatRowState:
        above = self.gap_text(self.gap_above(message))
        below = self.gap_text(self.gap_below(message))
        return ChatRowState(self._row_state(message), above, below)

    def _row_state(self, message: Message) -> RowState:
        snapshot = self._session.snapshot
        state = RowState(self._is_flipped(message), always_named=self.shows_models_view)
        version = snapshot.outline.versions.get(message.seq)
        if version:
            state = state._replace(version=version.text)
        queued = snapshot.queued.get(message.seq)
        if queued:
            tag = _("queued: {title}").format(title=title_of(queued.op).lower())
            return state._replace(tint="queued", tag=tag, always_named=state.always_named or not queued.removes)
        if message.event is None:
            return _state_of_unlogged(message, state)
        if snapshot.is_working and message.results < len(message.facts.calls) and message == open_step(self._session):
            return state._replace(running_for=_("running · {time}").format(time=elapsed(message.time)))
        if message.hidden_by:
            return state._replace(tint="faded", tag=_("compacted") if message.kind in TYPED else "")
        return state

    def draw(self, message: Message, width: int) -> list[Block]:
        state = self.state_of(message)
        row = message_row(message, width, state.row)
        if state.gap_above:
            row.insert(0, gap_block(state.gap_above, 2, width))
        if state.gap_below:
            row.append(gap_block(state.gap_below, 2, width))
        return row
