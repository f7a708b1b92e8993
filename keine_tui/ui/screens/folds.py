"""Which messages are unfolded."""

from collections.abc import Callable
from typing import Any

from keine_tui.history.frozen import Message
from keine_tui.locale import _
from keine_tui.ui.actions import Action, action
from keine_tui.ui.draw.message import starts_folded
from keine_tui.ui.widgets.rows import Rows


class Folds:
    """It outlives a screen, as a part of the user's place in a session."""

    def __init__(self, is_folded_at_first: Callable[[Message], bool] = starts_folded) -> None:
        self._is_folded_at_first = is_folded_at_first
        self._all_unfolded = False
        self._exceptions: set[int] = set()
        self._unfolded_by_search: int | None = None

    def is_flipped(self, message: Message) -> bool:
        """Whether it is folded the other way than it starts."""
        is_exception = message.first_seq in self._exceptions
        return is_exception != (self._all_unfolded and self._is_folded_at_first(message))

    def _is_folded(self, message: Message) -> bool:
        return self._is_folded_at_first(message) != self.is_flipped(message)

    def unfold_for_search(self, message: Message | None) -> None:
        """What the search unfolded before is folded again."""
        if self._unfolded_by_search is not None:
            self._exceptions ^= {self._unfolded_by_search}
            self._unfolded_by_search = None
        if message and self._is_folded(message):
            self._exceptions ^= {message.first_seq}
            self._unfolded_by_search = message.first_seq

    def flip(self, message: Message) -> None:
        self._exceptions ^= {message.first_seq}
        if self._unfolded_by_search == message.first_seq:
            self._unfolded_by_search = None

    def hand_on(self, streamed: Message, logged: Message) -> None:
        """A reply stays as the user has folded it while it was being written."""
        if streamed.first_seq in self._exceptions:
            self._exceptions ^= {streamed.first_seq, logged.first_seq}

    @property
    def _is_as_at_first(self) -> bool:
        return not (self._all_unfolded or self._exceptions)

    def _flip_all(self) -> None:
        self._all_unfolded = self._is_as_at_first
        self._exceptions = set()
        self._unfolded_by_search = None

    def actions(self, rows: Rows[Any]) -> list[Action]:
        message = rows.current if isinstance(rows.current, Message) else None

        def why_no_message() -> str | None:
            return None if message else _("There is no message under the cursor.")

        def flip_if(*, folded: bool | None) -> None:
            if message and folded in (None, self._is_folded(message)):
                self.flip(message)
                rows.view.select(rows.view.cursor)

        def flip_all() -> None:
            self._flip_all()
            rows.view.select(rows.view.cursor, centre=True)

        is_folded = message is not None and self._is_folded(message)
        return [
            action("fold", lambda: flip_if(folded=None), why_no_message, label=_("unfold") if is_folded else ""),
            action("unfold", lambda: flip_if(folded=True), why_no_message),
            action("fold_up", lambda: flip_if(folded=False), why_no_message),
            action("fold_all", flip_all, label=_("unfold all") if self._is_as_at_first else ""),
        ]
