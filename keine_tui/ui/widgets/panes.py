"""Two widgets side by side, or one above the other."""

from textual.widget import Widget

from keine_tui.ui.widgets.lines import Lines
from keine_tui.ui.widgets.rows import Rows


class Panes(Widget):
    """keine.tcss lays them out."""


def redraw_inside(parent: Widget) -> None:
    for child in parent.children:
        if isinstance(child, Panes):
            redraw_inside(child)
        elif isinstance(child, Lines | Rows) and child.display:
            child.redraw()
