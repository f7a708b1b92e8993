"""The one list widget: the transcript, the picker and every other list. docs/architecture.md says why it is our own."""

import re
from collections.abc import Callable, Hashable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from textual import events
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from keine_tui.ui.base_app import app_of
from keine_tui.ui.draw.hits import Sought
from keine_tui.ui.draw.lines import Block, Line, Piece, highlighted, inked, paragraph
from keine_tui.ui.draw.viewport import TOP, Position, Viewport
from keine_tui.ui.themes import Inks

_GUTTER = 2
_SCROLLBAR = 2
WHEEL_LINES = 3


class Cursor(Enum):
    ACTIVE = auto()
    RESTING = auto()
    """The keys act on another list just now."""


class _Painted(NamedTuple):
    line: Line
    cursor: Cursor | None = None
    marked: bool = False
    on_thumb: bool = False
    """The scrollbar's thumb is beside it."""

    @property
    def gutter(self) -> Piece:
        """The signs differ, so that no colour is needed."""
        if self.cursor is Cursor.ACTIVE:
            return ("▶ " if self.marked else "▌ ", "key")
        if self.marked:
            return ("● ", "you")
        return ("▏ " if self.cursor else "  ", "muted")

    @property
    def background(self) -> str:
        if self.marked:
            return "marked"
        return "cursor" if self.cursor is Cursor.ACTIVE else ""


class Rows[T: Hashable](Widget):
    def __init__(
        self, draw: Callable[[T, int], list[Block]], state_of: Callable[[T], Hashable], id: str | None = None
    ) -> None:
        super().__init__(id=id)
        self.cursor_look: Cursor | None = Cursor.ACTIVE
        """None for a list that is only read."""
        self.clicked: Callable[[], object] = lambda: None
        """Called once a click has put the cursor on a row."""
        self.activated: Callable[[], object] = lambda: None
        """Called for a click on the row that had the cursor, or on a line that folds."""
        self.aside_clicked: Callable[[Position], object] = lambda _position: None
        self.current_hit: Callable[[], Sought | None] = lambda: None
        """Which of the hits in the cursor's row stands out."""
        self.first_painted: Callable[[], object] = lambda: None
        """Called once its rows are on the screen, which is later than the screen's own first refresh."""
        self.view = Viewport(draw, state_of)
        self.is_marked: Callable[[int], bool] = lambda _index: False
        self.pattern: re.Pattern[str] | None = None
        """What to highlight."""
        self.when_empty = ""
        """What to say when there are no rows."""
        self._painted: list[_Painted] = []
        self._inks: Inks | None = None

    @property
    def items(self) -> Sequence[T]:
        return self.view.items

    @property
    def current(self) -> T | None:
        return self.items[self.view.cursor] if self.items else None

    def show(self, items: Sequence[T], cursor: int | None = None) -> None:
        """New rows, with the cursor on one of them, or else where it was."""
        self.view.items = items
        if cursor is None:
            cursor = self.view.cursor
        else:
            self.view.top = TOP
        self.view.select(cursor, centre=True)

    def on_resize(self) -> None:
        if not self.size.width:
            return
        view = self.view
        is_first = view.width == 0
        view.width = self.size.width - _GUTTER - _SCROLLBAR
        view.height = self.size.height
        if not view.following and view.cursor not in view.rows_in_view():
            view.select(view.cursor, centre=True)
        hit = self.current_hit()
        if is_first and hit:
            view.reveal(hit)
        app_of(self).redraw()
        if is_first:
            self.call_after_refresh(self.first_painted)

    def redraw(self) -> None:
        """Repaints only the lines that changed."""
        before = self._painted
        self._painted = self._paint()
        inks = app_of(self).inks
        if len(before) != len(self._painted) or inks is not self._inks:
            self._inks = inks
            self.refresh()
            return
        changed = [y for y, painted in enumerate(self._painted) if painted != before[y]]
        if changed:
            self.refresh(*(Region(0, y, self.size.width, 1) for y in changed))

    def _paint(self) -> list[_Painted]:
        frame = self.view.frame()
        if not frame:
            return [_Painted(line) for line in [[], *paragraph(self.when_empty, self.view.width, "muted")]]
        thumb = self._thumb(frame[0].position.row, frame[-1].position.row + 1)
        hit = self.current_hit()
        spot = self.view.spot_of(hit) if hit else None
        painted = []
        for y, (position, line) in enumerate(frame):
            is_gap_above_row = not line and position.block == 0 and position.line == 0
            if is_gap_above_row or self.view.block_at(position).is_aside:
                painted.append(_Painted(line, on_thumb=y in thumb))
                continue
            if self.pattern:
                line = highlighted(line, self.pattern)
            if spot and position == (self.view.cursor, spot.block, spot.line):
                line = inked(line, spot.start, spot.stop, "current_hit")
            cursor = self.cursor_look if position.row == self.view.cursor else None
            painted.append(_Painted(line, cursor, self.is_marked(position.row), y in thumb))
        return painted

    def _thumb(self, first_row: int, stop_row: int) -> range:
        """The scrollbar counts rows, since the lines of those out of view are not known."""
        count = len(self.items)
        height = self.view.height
        if stop_row - first_row == count:
            return range(0)
        start = min(height - 1, first_row * height // count)
        return range(start, max(start + 1, stop_row * height // count))

    def render_line(self, y: int) -> Strip:
        painted = self._painted[y] if y < len(self._painted) else _Painted([])
        inks = app_of(self).inks
        text = inks.strip([painted.gutter, *painted.line], self.size.width - 1, painted.background)
        scrollbar = inks.strip([("▐" if painted.on_thumb else " ", "rule")], 1)
        return Strip.join([text, scrollbar])

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._scroll(event, WHEEL_LINES)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._scroll(event, -WHEEL_LINES)

    def _scroll(self, event: events.MouseEvent, lines: int) -> None:
        event.stop()
        self.view.scroll(lines)
        app_of(self).redraw()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None:
            return
        view = self.view
        frame = view.frame()
        if offset.x >= self.size.width - _SCROLLBAR:
            fraction = offset.y / max(1, view.height - 1)
            view.select(round(fraction * (len(self.items) - 1)), centre=True)
        elif offset.y < len(frame):
            self._click_line(frame[offset.y].position)
        app = app_of(self)
        app.notice = None
        app.redraw()

    def _click_line(self, position: Position) -> None:
        view = self.view
        block = view.block_at(position)
        if block.is_aside:
            self.aside_clicked(position)
            return
        was_selected = position.row == view.cursor and self.cursor_look is Cursor.ACTIVE
        view.cursor = position.row
        view.following = False
        self.clicked()
        if was_selected or block.folds:
            self.activated()
