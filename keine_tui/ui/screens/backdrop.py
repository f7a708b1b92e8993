"""The conversation, in view while a message is written."""

from textual.dom import DOMNode

from keine_tui.editor.draft_files import Draft, turns_of
from keine_tui.history.frozen import Message
from keine_tui.history.marks import Op
from keine_tui.ui.actions import Action, action
from keine_tui.ui.open_session import OpenSession
from keine_tui.ui.screens.chat import ChatPainter, name_of, with_unlogged
from keine_tui.ui.widgets.rows import WHEEL_LINES, Cursor, Rows

_LEAST_FOR_WRITING = 5


class Backdrop:
    """It starts at the message that the draft is about, or at the end for a new prompt."""

    def __init__(self, owner: DOMNode, session: OpenSession, draft: Draft) -> None:
        self._session = session
        painter = ChatPainter(owner, session, is_flipped=lambda _message: False)
        self.rows: Rows[Message] = Rows(painter.draw, painter.state_of, id="backdrop")
        self.rows.cursor_look = None
        self.rows.view.following = True
        self._followed: tuple[object, object] = (None, None)
        self.follow_session()

        row = self._row_for(draft)
        if row is not None:
            self.rows.cursor_look = Cursor.RESTING
            self.rows.view.select(row)
            self.rows.view.lift()

    def _row_for(self, draft: Draft) -> int | None:
        if draft.op is Op.SEND:
            return None
        wanted = turns_of(draft)[0].id if draft.op is Op.SUMMARIZE else draft.target
        chat = self.rows.items
        for row in reversed(range(len(chat))):
            if chat[row].hidden_by:  # All before it is inside a summary, too.
                break
            if chat[row].id == wanted:
                return row
        return None

    def fit(self, lines_to_share: int | None) -> None:
        """With the text that is being written, under it. None if that is beside it."""
        if lines_to_share is None:
            self.rows.styles.height = None
        else:
            self.rows.styles.height = max(0, min(lines_to_share // 2, lines_to_share - _LEAST_FOR_WRITING))

    def follow_session(self) -> None:
        state = (self._session.snapshot, self._session.streamed_reply)
        if any(now is not before for now, before in zip(state, self._followed, strict=True)):
            self._followed = state
            self.rows.view.follow(with_unlogged(self._session), name_of)

    def actions(self) -> list[Action]:
        view = self.rows.view
        return [
            action("chat_down", lambda: view.scroll(WHEEL_LINES)),
            action("chat_up", lambda: view.scroll(-WHEEL_LINES)),
        ]
