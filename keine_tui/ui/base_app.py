"""What screens and widgets need of the app: inks, keys, a line for notices, and workers."""

import asyncio
import inspect
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple, Protocol, cast, runtime_checkable

from textual import events
from textual.app import App, SuspendNotSupported
from textual.dom import DOMNode
from textual.driver import Driver
from textual.screen import Screen
from textual.worker import WorkType

from keine_tui.config import Config
from keine_tui.debug import log, log_error
from keine_tui.editor.lanes import Cancelled
from keine_tui.errors import Refusal
from keine_tui.locale import _
from keine_tui.ui.actions import Action
from keine_tui.ui.background import in_thread, note_key
from keine_tui.ui.keys import AHEAD_OF_TEXT, keymap
from keine_tui.ui.replies import ReplyParser, TerminalReplied
from keine_tui.ui.themes import THEMES, Inks
lazy from keine_tui.ui.canvas import Canvas, Placed
lazy from keine_tui.ui.draw.pictures import Graphics, Picture, picture_of

_LONGEST_NOTICE = 600
_LONGEST_WRITE = 8192
"""Python on Windows can lose the rest of a longer one."""


class Notice(NamedTuple):
    text: str
    ink: str = ""


@runtime_checkable
class TakesText(Protocol):
    def take_text(self, text: str, *, pasted: bool) -> None: ...


class KeineScreen(Protocol):
    """What the app needs of `BaseScreen`."""

    closed: bool

    def actions(self) -> list[Action]: ...
    def is_text(self, character: str) -> bool: ...
    def take_text(self, text: str, *, pasted: bool) -> None: ...
    def key_handled(self) -> None: ...
    def session_changed(self) -> None: ...
    def redraw(self) -> None: ...
    def pictures(self) -> list[Placed]: ...


class BaseApp(App[int]):
    CSS_PATH = Path(__file__).with_name("keine.tcss")
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False

    def __init__(self, config: Config) -> None:
        super().__init__()
        self._keys_by_action = keymap(config)
        self._configured_actions = set(config.keys)
        for theme in THEMES:
            self.register_theme(theme)
        if config.theme and config.theme not in self.available_themes:
            names = ", ".join(sorted(self.available_themes))
            raise config.error("theme", _("There is no such theme. Use one of: {names}.").format(names=names))
        self.theme = config.theme or "dark"
        self._inks: Inks | None = None
        self.notice: Notice | None = None
        """What the last action had to say. It stays until the next key."""
        self._canvas: Canvas | None = None
        """Made when a picture is first needed."""
        self._refused_with = ""
        self.refused_before = ""
        """The code of the refusal that the key before this one met, for a warning that a second press overrules."""

    def get_driver_class(self) -> type[Driver]:
        if sys.platform == "win32":
            from textual.drivers import win32

            vars(win32)["XTermParser"] = ReplyParser  # Its thread for input takes no other.
            return super().get_driver_class()
        else:  # noqa: RET505 - mypy reads the platform from this shape
            from keine_tui.ui.terminal import Terminal

            return Terminal

    def on_load(self) -> None:
        # A plain handler would not wake the event loop, and the app would go on until the next key.
        if sys.platform != "win32" and not self.is_headless:
            for number in (signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, self.exit, 128 + number)

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, self._theme_changed)

    def open_help(self, *, palette: bool) -> Awaitable[object]:
        raise NotImplementedError

    async def switch_to_session(self, session_id: str) -> None:
        raise NotImplementedError

    def request_quit(self) -> None:
        raise NotImplementedError

    # ---- Drawing

    @property
    def inks(self) -> Inks:
        if self._inks is None:
            self._inks = Inks(self)
        return self._inks

    def _theme_changed(self, _theme: object) -> None:
        self._inks = None
        self.redraw()

    def say(self, text: str, ink: str = "") -> None:
        self.notice = Notice(text[:_LONGEST_NOTICE], ink)
        self.redraw()

    def complain(self, error: Exception) -> None:
        self.say(f"✗ {error}", "bad")

    def redraw(self) -> None:
        """The top screen, and any that shows around a dialog."""
        for screen in reversed(self._own_screens()):
            cast(KeineScreen, screen).redraw()
            if not screen.is_modal:
                break

    # ---- Pictures

    async def picture_of(self, read: Callable[[], bytes | None], columns: int, rows: int) -> Picture | None:
        graphics = Graphics()
        if not self.is_headless:
            self._canvas = self._canvas or Canvas(self._write_to_terminal, lambda: self.screen.refresh())
            graphics = await self._canvas.graphics()
        return await in_thread(lambda: picture_of(read(), columns, rows, graphics))

    def _write_to_terminal(self, text: str) -> None:
        if self._driver:
            for start in range(0, len(text), _LONGEST_WRITE):
                self._driver.write(text[start : start + _LONGEST_WRITE])
            self._driver.flush()

    def on_terminal_replied(self, message: TerminalReplied) -> None:
        if self._canvas:
            self._canvas.take_reply(message.reply)

    def post_display_hook(self) -> None:
        if self._canvas and self._own_screens():
            self._canvas.show(cast(KeineScreen, self.screen).pictures())

    def on_resize(self) -> None:
        if self._canvas:
            self._canvas.start_over()

    # ---- Screens

    def _own_screens(self) -> list[Screen[object]]:
        """The first on the stack is Textual's blank one."""
        return self.screen_stack[1:]

    def tell_screens_of_change(self) -> None:
        for screen in self._own_screens():
            cast(KeineScreen, screen).session_changed()
        self.redraw()

    def pop_closed_screens(self) -> None:
        """One that was closed under another goes as soon as that one does, before any further key."""
        while self._own_screens() and cast(KeineScreen, self.screen).closed:
            self.pop_screen()

    def hand_over_terminal(self, run_program: Callable[[], object]) -> None:
        """To the user's editor or pager, until that ends."""
        failure: Refusal | OSError | None = None
        if self._canvas:
            self._canvas.start_over()
        with ExitStack() as stack:
            with suppress(SuspendNotSupported):
                stack.enter_context(self.suspend())
            try:
                run_program()
            except (Refusal, OSError) as error:
                failure = error  # Raised through suspend(), it would leave the terminal as the program had it.
        if failure:
            raise failure

    # ---- Workers

    def start(self, owner: DOMNode, work: Callable[[], Awaitable[object]], *, group: str = "") -> None:
        """As a worker, which ends with its owner. In a named group, it cancels the one before it."""

        async def reporting_errors() -> None:
            try:
                await work()
            except Exception as error:
                self.report(error)
            self.redraw()

        # A coroutine that is cancelled before it starts would leave a warning, so the worker gets the function.
        owner.run_worker(cast("WorkType[None]", reporting_errors), group=group or "other", exclusive=bool(group))

    def report(self, error: Exception) -> None:
        """A refusal or a failure of the disk becomes a notice. Anything else is keine's own fault, and ends the app."""
        if isinstance(error, Cancelled):
            return
        log_error("in the app", error)
        if not isinstance(error, Refusal | OSError):
            raise error
        self.complain(error)

    # ---- Keys

    def keys_of(self, action_name: str) -> tuple[str, ...]:
        """Without the full-width twins that an input method sends."""
        keys = self._keys_by_action[action_name]
        return tuple(key for key in keys if key.isascii()) or keys

    def is_configured_key(self, key: str, action_names: list[str]) -> bool:
        """Whether the user's own config gives the key to one of these actions."""
        configured = self._configured_actions.intersection(action_names)
        return any(key in self._keys_by_action[name] for name in configured)

    def first_key(self, action_name: str) -> str:
        keys = self.keys_of(action_name) or self.keys_of("palette")
        return keys[0]

    async def on_event(self, event: events.Event) -> None:
        """Keys are handled here, each to its end, before the next. docs/architecture.md says why."""
        is_input = isinstance(event, events.Key | events.Paste) and not event.is_forwarded
        if not is_input:
            await super().on_event(event)
        elif self._own_screens():
            self.app_focus = True
            note_key()
            screen = cast(KeineScreen, self.screen)
            await self.as_one_step(lambda: self._handle_input(screen, event))

    async def as_one_step(self, handle: Callable[[], Awaitable[object]]) -> None:
        """For a key or a click."""
        screen = cast(KeineScreen, self.screen)
        self.notice = None
        self.refused_before = self._refused_with
        self._refused_with = ""
        try:
            await handle()
        except Exception as error:
            if isinstance(error, Refusal):
                self._refused_with = error.code
            self.report(error)
        screen.key_handled()
        self.redraw()

    async def perform(self, action: Action) -> None:
        reason = action.why_not()
        if reason:
            raise Refusal("unavailable", reason)
        log("action", action.name)
        result = action.run()
        if inspect.isawaitable(result):
            await result

    async def _handle_input(self, screen: KeineScreen, event: events.Event) -> None:
        if isinstance(event, events.Paste):
            screen.take_text(event.text.replace("\r\n", "\n").replace("\r", "\n"), pasted=True)
        elif isinstance(event, events.Key):
            await self._handle_key(screen, event)

    async def _handle_key(self, screen: KeineScreen, event: events.Key) -> None:
        character = _character_of(event)
        if character and screen.is_text(character):
            screen.take_text(character, pasted=False)
            return

        action = self._action_for(screen, event.key, character)
        editing_action = self._editing_action_for(event.key)
        if action and (editing_action is None or self._comes_before_editing(action, event.key)):
            await self.perform(action)
        elif editing_action:
            await self.run_action(editing_action, self.focused)
        elif character or event.key == "enter":
            screen.take_text(character or "\n", pasted=False)

    def _action_for(self, screen: KeineScreen, key: str, character: str) -> Action | None:
        for action in screen.actions():
            keys = self._keys_by_action[action.name]
            if key in keys or character in keys:
                return action
        return None

    def _editing_action_for(self, key: str) -> str | None:
        """What the key does in Textual's own text widgets, if one has the focus."""
        if not isinstance(self.focused, TakesText):
            return None
        bound = self.screen.active_bindings.get(key)
        return bound.binding.action if bound and bound.node is self.focused else None

    def _comes_before_editing(self, action: Action, key: str) -> bool:
        copies_selection = key == "ctrl+c" and bool(getattr(self.focused, "selected_text", ""))
        return action.name in AHEAD_OF_TEXT and not copies_selection


def _character_of(event: events.Key) -> str:
    """What the key types, if anything. A joiner and an ideographic space count, though Textual says they do not."""
    character = event.character or ""
    if character < " " or character == "\x7f" or event.key.startswith(("alt+", "ctrl+")):
        return ""
    return character


def app_of(node: DOMNode) -> BaseApp:
    return cast(BaseApp, node.app)
