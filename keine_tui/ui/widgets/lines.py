"""A few lines that a function lays out: headers, hints, previews."""

from collections.abc import Callable

from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

from keine_tui.ui.base_app import app_of
from keine_tui.ui.draw.lines import Line
from keine_tui.ui.themes import Inks


class Lines(Widget):
    def __init__(self, draw: Callable[[int], list[Line]], id: str | None = None) -> None:
        super().__init__(id=id)
        self._draw = draw
        self._lines: list[Line] = []
        self._width = 0
        self._inks: Inks | None = None

    @property
    def line_count(self) -> int:
        return len(self._lines)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._width = width
        self._show(self._draw(width))
        return len(self._lines)

    def on_resize(self) -> None:
        self._width = self.size.width
        self.redraw()

    def redraw(self) -> None:
        """Costs a repaint only if something changed, and a layout only if the height did."""
        if not self._width:
            return
        height = len(self._lines)
        self._show(self._draw(self._width))
        if len(self._lines) != height:
            self.refresh(layout=True)

    def _show(self, lines: list[Line]) -> None:
        inks = app_of(self).inks
        if lines != self._lines or inks is not self._inks:
            self._lines = lines
            self._inks = inks
            self.refresh()

    def render_line(self, y: int) -> Strip:
        line = self._lines[y] if y < len(self._lines) else []
        return app_of(self).inks.strip(line, self.size.width)
