"""A list with a pane beside it, where there is room, that shows more of the selected row."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from textual.widget import Widget

from keine_tui.ui.draw.lines import Block
from keine_tui.ui.draw.viewport import Viewport
from keine_tui.ui.screens.base import ListScreen
from keine_tui.ui.widgets.panes import Panes
from keine_tui.ui.widgets.rows import Rows


class DetailScreen[T: Hashable, D: Hashable](ListScreen[T]):
    HAS_SECOND_PANE = True

    def __init__(self, placeholder: str = "") -> None:
        super().__init__(placeholder)
        self.detail: Rows[D] = Rows(self.draw_detail, self.detail_state, id="detail")
        self.detail.cursor_look = None
        self._detailed: T | None = None
        self.arrange_panes()

    def details_of(self, item: T) -> Sequence[D]:
        """The pane's rows."""
        raise NotImplementedError

    def draw_detail(self, part: D, width: int) -> list[Block]:
        raise NotImplementedError

    def detail_state(self, part: D) -> Hashable:
        """Whatever else `draw_detail` depends on."""
        return None

    def body(self) -> Iterable[Widget]:
        return Panes(self.rows, self.detail), self.input

    def arrange_panes(self) -> None:
        self.detail.display = self.is_wide

    def view_to_scroll(self) -> Viewport[Any]:
        return self.detail.view if self.is_wide else self.rows.view

    def redraw(self) -> None:
        current = self.rows.current
        if self.is_wide and current != self._detailed:
            self._detailed = current
            self.detail.show(() if current is None else self.details_of(current), 0)
        self.detail.pattern = self.rows.pattern
        super().redraw()
