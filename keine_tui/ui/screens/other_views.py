"""The transcript's ways to other screens: those of its session, and its subagents. Each is imported when shown."""

from collections.abc import Awaitable, Callable

from keine_tui.history.frozen import Message
from keine_tui.history.outline import Gap, Turn
from keine_tui.locale import _
from keine_tui.log.home import SessionRef
from keine_tui.ui.actions import Action, action
from keine_tui.ui.background import in_thread
from keine_tui.ui.draw.viewport import Position
from keine_tui.ui.open_session import OpenSession
from keine_tui.ui.screens.base import ListScreen
from keine_tui.ui.screens.chat import ChatPainter
from keine_tui.ui.widgets.rows import Rows
lazy from keine_tui.editor.subagents import find_subagent
lazy from keine_tui.ui.screens.problems import Problems
lazy from keine_tui.ui.screens.queue import QueueScreen
lazy from keine_tui.ui.screens.review import Opening, Review
lazy from keine_tui.ui.screens.weight import Weight


class OtherViews:
    def __init__(self, transcript: ListScreen[Message], session: OpenSession, painter: ChatPainter) -> None:
        self._transcript = transcript
        self._session = session
        self._painter = painter

    def actions(self, turn: Turn | None) -> list[Action]:
        """`turn` is the outline's, while that has the keys."""
        return [
            action("hidden", lambda: self._open_history(self._replacement_here(turn))),
            action("history", self._open_history),
            action("weight", self._open_weight),
            action("problems", self._open_problems),
            action("queue", self._open_queue),
        ]

    # ---- The history

    def _replacement_here(self, turn: Turn | None) -> int | None:
        """That of the cursor's own row, or else of the nearest gap in view."""
        if turn and turn.gaps:
            return turn.gaps[0].seq
        rows = self._transcript.rows
        if rows.current is None:
            return None
        own = rows.current.hidden_by or rows.current.replaces
        if own:
            return own.seq

        cursor = rows.view.cursor
        near = {cursor - 1, cursor, *rows.view.rows_in_view()} - {-1}
        for row in sorted(near, key=lambda row: abs(row + 0.5 - cursor)):  # A gap lies below its row.
            gap = self._gap_beside(rows.items[row])
            if gap:
                return gap.seq
        return None

    def _gap_beside(self, message: Message) -> Gap | None:
        return self._painter.gap_below(message) or self._painter.gap_above(message)

    def gap_clicked(self, position: Position) -> None:
        message = self._transcript.rows.items[position.row]
        above = self._painter.gap_above(message) if position.block == 0 else None
        self._open_history_soon(above or self._painter.gap_below(message))

    def gap_clicked_in_outline(self, outline: Rows[Turn]) -> Callable[[Position], None]:
        def clicked(position: Position) -> None:
            turn = outline.items[position.row]
            above = self._painter.gap_above(self._transcript.rows.items[turn.start])
            gap_by_block = [above, None, *turn.gaps] if above else [None, *turn.gaps]
            self._open_history_soon(gap_by_block[position.block])

        return clicked

    def _open_history_soon(self, gap: Gap | None) -> None:
        if gap:
            self._session.app.call_later(self._open_history, gap.seq)

    async def open_history_at_hit(self, seq: int, search: str) -> None:
        await self._open_history(message=seq, search=search)

    async def _open_history(self, replacement: int | None = None, message: int | None = None, search: str = "") -> None:
        if self._session.app.screen is self._transcript:
            await self._session.app.push_screen(Review(self._session, Opening(replacement, message, search)))

    # ---- Subagents

    def open_subagent(
        self,
        result: Message,
        open_session: Callable[[SessionRef], Awaitable[object]],
        unfold: Callable[[Message], object],
    ) -> None:
        """Or else unfold the result of its call."""
        app = self._session.app
        called_at = result.reply.time if result.reply else 0

        async def show(ref: SessionRef) -> None:
            if app.screen is self._transcript:
                await open_session(ref)

        async def find() -> None:
            ref = await in_thread(lambda: find_subagent(self._session.ref, result, called_at))
            if ref:
                app.call_later(show, ref)
            else:
                unfold(result)
                app.say(_("This subagent's session is not here, so this is only its call."), "warning")

        app.start(self._transcript, find, group="subagent")

    # ---- The rest

    async def _open_weight(self) -> None:
        await self._session.app.push_screen(Weight(self._session))

    async def _open_problems(self) -> None:
        await self._session.app.push_screen(Problems(self._session))

    async def _open_queue(self) -> None:
        await self._session.app.push_screen(QueueScreen(self._session))
