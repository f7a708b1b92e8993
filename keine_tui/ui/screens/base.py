"""What every screen has: a header, a line for notices, hints, and the general keys."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any, Self

from textual.app import ComposeResult
from textual.geometry import Region
from textual.screen import Screen
from textual.widget import Widget

from keine_tui.history.frozen import Message
from keine_tui.locale import _
from keine_tui.ui.actions import Action, action
from keine_tui.ui.base_app import BaseApp, Notice, TakesText, app_of
from keine_tui.ui.draw.hints import Hint
from keine_tui.ui.draw.lines import Block, Line, paragraph, rule
from keine_tui.ui.draw.viewport import Viewport
from keine_tui.ui.widgets.footer import Footer
from keine_tui.ui.widgets.line_input import LineInput
from keine_tui.ui.widgets.lines import Lines
from keine_tui.ui.widgets.panes import redraw_inside
from keine_tui.ui.widgets.rows import Rows
lazy from keine_tui.ui.canvas import Placed

_NOTICE_LINES = 4
_WIDE_TERMINAL = 140


class BaseScreen(Screen[None]):
    AUTO_FOCUS = ""
    HAS_SECOND_PANE = False
    """Whether it makes use of a wide terminal."""

    def __init__(self) -> None:
        super().__init__()
        self.closed = False
        self.is_wide = self._has_room_for_second_pane()
        self.set_class(self.is_wide, "wide", update=False)

    @property
    def keine(self) -> BaseApp:
        return app_of(self)

    # ---- What a screen says of itself

    def header(self, width: int) -> list[Line]:
        return []

    def body(self) -> Iterable[Widget]:
        return ()

    def status(self) -> Notice | None:
        """What to say when no action has spoken."""
        return None

    def actions(self) -> list[Action]:
        return [
            action("help", lambda: self.open_help(palette=False)),
            action("palette", lambda: self.open_help(palette=True)),
            action("theme", self._switch_theme),
            action("back", self.back, label=self.back_label()),
            action("quit", self.keine.request_quit),
        ]

    def hinted(self) -> list[str]:
        """The actions worth a hint, the best first. Those that cannot run are left out for it."""
        return []

    async def back(self) -> None:
        self.close()

    def back_label(self) -> str:
        return _("back")

    def key_handled(self) -> None:
        """Called after each key."""

    def session_changed(self) -> None:
        """Called when the open session's snapshot or drafts may have changed."""

    def pictures(self) -> list[Placed]:
        """The real ones that it shows just now."""
        return []

    def arrange_panes(self) -> None:
        """Called when the second pane gains or loses its room."""

    # ---- Keys

    @property
    def typing(self) -> bool:
        return isinstance(self.focused, TakesText)

    def is_text(self, character: str) -> bool:
        """Whether the character is typed, even if it is the key of an action."""
        return self.typing

    def take_text(self, text: str, *, pasted: bool) -> None:
        if isinstance(self.focused, TakesText):
            self.focused.take_text(text, pasted=pasted)

    def usable_keys(self, action_name: str) -> list[str]:
        """Without those that would only type a character here."""
        keys = self.keine.keys_of(action_name)
        return [key for key in keys if len(key) > 1 or not self.is_text(key)]

    def open_help(self, *, palette: bool) -> object:
        return self.keine.open_help(palette=palette)

    def _switch_theme(self) -> None:
        self.app.theme = "light" if self.app.current_theme.dark else "dark"

    def close(self) -> None:
        self.closed = True
        self.keine.pop_closed_screens()

    def perform_soon(self, action_name: str) -> None:
        """For a click, which takes its turn among the keys."""

        async def perform() -> None:
            if self.app.screen is not self:
                return
            for each in self.actions():
                if each.name == action_name:
                    await self.keine.as_one_step(partial(self.keine.perform, each))

        self.app.call_later(perform)

    def close_between_keys(self) -> None:
        """For a worker, which could else take the screen away in the middle of a key."""
        self.app.call_later(self.close)

    # ---- Drawing

    def compose(self) -> ComposeResult:
        yield Lines(self.header)
        yield from self.body()
        yield Footer(self._above_hints, self.footer_hints)

    def _has_room_for_second_pane(self) -> bool:
        return self.HAS_SECOND_PANE and self.app.size.width >= _WIDE_TERMINAL

    def on_resize(self) -> None:
        if self.is_wide != self._has_room_for_second_pane():
            self.is_wide = not self.is_wide
            self.set_class(self.is_wide, "wide")
            self.arrange_panes()

    def hints(self, names: list[str]) -> list[Hint]:
        actions = {each.name: each for each in self.actions()}
        hints = []
        for name in dict.fromkeys(names):
            keys = self.usable_keys(name)
            if keys and actions[name].why_not() is None:
                hints.append(Hint(keys[0], actions[name].label))
        return hints

    def footer_hints(self) -> list[Hint]:
        return self.hints([*self.hinted(), "help"])

    def _above_hints(self, width: int) -> list[Line]:
        lines = [rule(width)]
        notice = self.keine.notice or self.status()
        if notice and notice.text:
            lines += paragraph(notice.text, width, notice.ink)[:_NOTICE_LINES]
        return lines

    def refresh(self, *_regions: Region, repaint: bool = True, layout: bool = False, recompose: bool = False) -> Self:
        """Always all of it. When a screen underneath changes, Textual asks for that part of this one, and in
        painting it forgets what this screen's own widgets were waiting to have painted."""
        return super().refresh(repaint=repaint, layout=layout, recompose=recompose)

    def on_screen_resume(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        redraw_inside(self)


class ListScreen[T: Hashable](BaseScreen):
    """A list, and a line of input that shows when it is needed."""

    CLICK_ACTION = ""
    """What a click on the selected row does."""

    def __init__(self, placeholder: str = "") -> None:
        super().__init__()
        self.rows: Rows[T] = Rows(self.draw_row, self.row_state, id="rows")
        self.rows.activated = lambda: self.perform_soon(self.CLICK_ACTION)
        self.input = LineInput(placeholder)
        self.input.display = False
        self._last_input = ""

    def body(self) -> Iterable[Widget]:
        return self.rows, self.input

    def draw_row(self, item: T, width: int) -> list[Block]:
        raise NotImplementedError

    def row_state(self, item: T) -> Hashable:
        """Whatever else `draw_row` depends on."""
        return None

    def input_changed(self, text: str) -> None:
        """Called after a key that has changed the line of input."""

    def view_to_move_in(self) -> Viewport[Any]:
        return self.rows.view

    def view_to_scroll(self) -> Viewport[Any]:
        """By lines and half pages."""
        return self.view_to_move_in()

    def actions(self) -> list[Action]:
        view = self.view_to_move_in()
        page = max(1, view.height - 2)
        scrolled = self.view_to_scroll()
        half_page = max(1, scrolled.height // 2)
        return [
            action("down", lambda: view.select(view.cursor + 1)),
            action("up", lambda: view.select(view.cursor - 1)),
            action("page_down", lambda: view.scroll(page)),
            action("page_up", lambda: view.scroll(-page)),
            action("line_down", lambda: scrolled.scroll(1)),
            action("line_up", lambda: scrolled.scroll(-1)),
            action("half_page_down", lambda: scrolled.scroll(half_page)),
            action("half_page_up", lambda: scrolled.scroll(-half_page)),
            action("first", lambda: view.select(0)),
            action("last", view.to_end),
            *super().actions(),
        ]

    def select_message(self, seq: int) -> bool:
        """False if it is not in the list."""
        items = self.rows.items
        for row in reversed(range(len(items))):
            item = items[row]
            if isinstance(item, Message) and item.seq == seq:
                self.rows.view.select(row, centre=True)
                return True
        return False

    def go_to_next(self, is_wanted: Callable[[T], bool], step: int) -> None:
        """With none left, to that end of the list."""
        items = self.rows.items
        row = self.rows.view.cursor + step
        while 0 <= row < len(items) and not is_wanted(items[row]):
            row += step
        self.rows.view.select(row, centre=True)

    def open_input(self) -> None:
        self.input.display = True
        self.set_focus(self.input, scroll_visible=False)

    def close_input(self, *, keep: bool = False) -> None:
        self.set_focus(None)
        self.input.display = keep
        if not keep:
            self.input.put("")

    def set_input_quietly(self, text: str) -> None:
        """Without a call of `input_changed`."""
        self.input.put(text)
        self._last_input = text

    def key_handled(self) -> None:
        if self.input.value != self._last_input:
            self._last_input = self.input.value
            self.input_changed(self._last_input)

    async def back(self) -> None:
        if self.input.display:
            self.close_input()
        else:
            self.close()
