"""Questions that take one key."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.screen import ModalScreen

from keine_tui.locale import _
from keine_tui.ui.actions import Action, action
from keine_tui.ui.draw.hints import Hint
from keine_tui.ui.draw.lines import Line, paragraph, piece, rule
from keine_tui.ui.screens.base import BaseScreen
from keine_tui.ui.screens.scrolling import Scrolling
from keine_tui.ui.widgets.footer import Footer
from keine_tui.ui.widgets.rows import WHEEL_LINES

_READABLE_WIDTH = 116
_LINES_OF_THE_FRAME = 6
"""Its border, the title, the hints with their rule, and a line of input."""


class Dialog(BaseScreen, ModalScreen[None]):
    HAS_SECOND_PANE = True
    """It has none, but it must cover the footer of a screen that has."""

    def __init__(self) -> None:
        super().__init__()
        self.scrolling = Scrolling()

    def actions(self) -> list[Action]:
        return [*self.scrolling.actions(), *super().actions()]

    def footer_hints(self) -> list[Hint]:
        first, *rest = self.hinted()
        return self.hints([first, "scroll_down", *rest])

    def on_mouse_scroll_down(self) -> None:
        self.scrolling.scroll(WHEEL_LINES)
        self.redraw()

    def on_mouse_scroll_up(self) -> None:
        self.scrolling.scroll(-WHEEL_LINES)
        self.redraw()

    def compose(self) -> ComposeResult:
        yield Footer(self._lines, self.footer_hints)

    @property
    def room(self) -> int:
        """The lines that there are for its content, under a title."""
        return max(1, self.app.size.height - _LINES_OF_THE_FRAME)

    def content(self, width: int) -> list[Line]:
        raise NotImplementedError

    def _lines(self, width: int) -> list[Line]:
        lines = [*self.content(min(width, _READABLE_WIDTH)), rule(width)]
        notice = self.keine.notice
        if notice and notice.ink == "bad":  # The dialog covers the line where it would stand.
            lines += paragraph(notice.text, width, notice.ink)[:2]
        return lines


class Confirm(Dialog):
    def __init__(self, title: str, text: str, confirmed: Callable[[], object]) -> None:
        super().__init__()
        self._title = title
        self._text = text
        self._confirmed = confirmed

    def content(self, width: int) -> list[Line]:
        return [[piece(self._title, "brand")], *self.scrolling.lines(paragraph(self._text, width), list, self.room)]

    def actions(self) -> list[Action]:
        return [action("confirm", self._confirm), *super().actions()]

    def hinted(self) -> list[str]:
        return ["confirm", "back"]

    def _confirm(self) -> None:
        self.close()
        self._confirmed()


def discard_dialog(discard: Callable[[], object]) -> Confirm:
    return Confirm(_("Discard"), _("This draft and its new images are deleted."), discard)
