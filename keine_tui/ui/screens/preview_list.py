"""The body of a preview: its messages, one by one or turn by turn, and what it has to say."""

from keine_tui.editor.diffs import SignedLine
from keine_tui.editor.preview import Preview
from keine_tui.editor.preview_rows import Row
from keine_tui.locale import _
from keine_tui.ui.actions import Action, action
from keine_tui.ui.draw.lines import Line
from keine_tui.ui.draw.previews import listed_line, verdict_lines
from keine_tui.ui.screens.scrolling import Scrolling


class PreviewList:
    def __init__(self, scrolling: Scrolling, *, by_turn: bool | None = None) -> None:
        """With `by_turn` None, it lists every message if there is room."""
        self._scrolling = scrolling
        self._wants_by_turn = by_turn
        self._is_by_turn = False

    def lines(self, shown: Preview, width: int, room: int) -> list[Line]:
        verdict = [[], *verdict_lines(shown, width)]
        room -= len(verdict)
        rows = shown.rows
        if self._wants_by_turn is None:
            self._is_by_turn = _has_two_ways(shown) and len(rows.by_message) + len(shown.excerpt) > room
        else:
            self._is_by_turn = self._wants_by_turn
        listed: tuple[Row | SignedLine, ...] = (
            *(rows.by_turn if self._is_by_turn else rows.by_message),
            *shown.excerpt,
        )
        return self._scrolling.lines(listed, lambda each: listed_line(each, width), room) + verdict

    def action(self, shown: Preview | None) -> Action:
        def why_not() -> str | None:
            return None if shown and _has_two_ways(shown) else _("That is only for an edit of several turns.")

        def switch() -> None:
            self._wants_by_turn = not self._is_by_turn
            self._scrolling.start_over()

        return action("list_messages", switch, why_not, label="" if self._is_by_turn else _("by turn"))


def _has_two_ways(shown: Preview) -> bool:
    return 1 < len(shown.rows.by_turn) < len(shown.rows.by_message)
