"""The part of a dialog that scrolls when it is too long."""

from collections.abc import Callable, Sequence

from keine_tui.locale import _
from keine_tui.ui.actions import Action, action
from keine_tui.ui.draw.lines import Line

_LEAST_ROOM = 3


class Scrolling:
    def __init__(self) -> None:
        self._first = 0
        self._last_first = 0
        self._half_page = 1

    def lines[T](self, items: Sequence[T], draw: Callable[[T], Line], room: int) -> list[Line]:
        """Only the items in view are drawn. If they do not all fit, the last line tells which those are."""
        room = max(_LEAST_ROOM, room)
        in_view = len(items) if len(items) <= room else room - 1
        self._last_first = len(items) - in_view
        self._first = min(self._first, self._last_first)
        self._half_page = room // 2

        stop = self._first + in_view
        lines = [draw(item) for item in items[self._first : stop]]
        if self._last_first:
            where = _("lines {first} to {last} of {n}").format(first=self._first + 1, last=stop, n=len(items))
            lines.append([(f"    … {where}", "muted")])
        return lines

    def start_over(self) -> None:
        self._first = 0
        self._last_first = 0

    def scroll(self, lines: int) -> None:
        self._first = max(0, min(self._first + lines, self._last_first))

    def actions(self) -> list[Action]:
        def why_not() -> str | None:
            return None if self._last_first else _("All of the preview is in view.")

        return [
            action("scroll_down", lambda: self.scroll(self._half_page), why_not),
            action("scroll_up", lambda: self.scroll(-self._half_page), why_not),
        ]
