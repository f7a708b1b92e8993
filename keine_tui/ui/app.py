"""The app only wires its screens together. Each is imported when first shown, for the sake of the first paint."""

from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from pathlib import Path
from typing import cast

from keine_tui.config import Config
from keine_tui.editor.loading import start_reading_tail
from keine_tui.editor.session import Session
from keine_tui.errors import Refusal
from keine_tui.history.fold import History
from keine_tui.locale import _
from keine_tui.log.home import Home, SessionRef
from keine_tui.log.lookup import find_session
from keine_tui.ui.base_app import BaseApp, KeineScreen
from keine_tui.ui.draft_writer import DraftWriter
lazy from keine_tui.editor.searching import Hit
lazy from keine_tui.ui.open_session import OpenSession
lazy from keine_tui.ui.screens.help import Help
lazy from keine_tui.ui.screens.homes import HomeChooser
lazy from keine_tui.ui.screens.picker import Picker
lazy from keine_tui.ui.screens.transcript import Place, Transcript


class KeineApp(BaseApp):
    TITLE = "keine"

    def __init__(
        self,
        homes: list[Home],
        urls: tuple[str, ...],
        config: Config,
        ref: SessionRef | None = None,
        guide: Callable[[], str] | None = None,
        tail: Future[History | None] | None = None,
    ) -> None:
        """With several `homes`, the user chooses. `guide` gives a text that stands under the list of sessions.

        `tail` is the end of the log of `ref`, if that is being read already.
        """
        super().__init__(config)
        self._homes = homes
        self._home = homes[0]
        self._urls = urls
        self._first_session = ref
        self._first_tail = tail
        self._guide = guide
        self._has_picker = False
        self.draft_writer = DraftWriter(self)
        self.places: dict[Path, Place] = {}
        self.sessions: list[OpenSession] = []
        """The open one comes last. The others are its parents, or may still have an edit to deliver."""

    def on_mount(self) -> None:
        if self._first_session:
            self.open_session(self._first_session, tail=self._first_tail)
        elif len(self._homes) > 1:
            self.push_screen(HomeChooser(self._homes, self._use_home))
        else:
            self._use_home(self._home)

    def _use_home(self, home: Home) -> Awaitable[object]:
        self._home = home
        return self._push_picker(home.sessions())

    def _push_picker(self, refs: list[SessionRef] | None, left: SessionRef | None = None) -> Awaitable[object]:
        self._has_picker = True
        return self.push_screen(Picker(self._home, self.open_session, self._guide, refs, left))

    def open_session(
        self, ref: SessionRef, hit: Hit | None = None, search: str = "", *, tail: Future[History | None] | None = None
    ) -> Awaitable[object]:
        """With a hit of a search across sessions, at that message."""
        tail = tail or start_reading_tail(ref.file())
        session = Session(self._home, ref, self._urls, drafts=self.draft_writer.drafts_of(self._home.path, ref.id))
        opened = OpenSession(self, session, self.draft_writer, tail)
        self.sessions = [*(earlier for earlier in self.sessions if earlier.running), opened]
        return self.push_screen(Transcript(opened, self, hit, search))

    async def switch_to_session(self, session_id: str) -> None:
        """In place of the open one."""
        ref = find_session(self._home, session_id)
        staying = 2 if self._has_picker else 1
        for screen in self.screen_stack[staying:]:
            cast(KeineScreen, screen).closed = True
        self.pop_closed_screens()
        await self.open_session(ref)

    async def leave_session(self, ref: SessionRef, close: Callable[[], None]) -> None:
        has_screen_under_it = len(self._own_screens()) > 1
        if has_screen_under_it:
            close()
            return
        if not self._home.path.is_dir():
            raise Refusal("no-home", _("There is no DSH home at {path} to go back to.").format(path=self._home.path))
        close()
        await self._push_picker(None, left=ref)

    def open_help(self, *, palette: bool) -> Awaitable[object]:
        return self.push_screen(Help(self.screen, palette=palette))

    def request_quit(self) -> None:
        self.draft_writer.require_saved()
        self.exit(0)

    def finish(self) -> None:
        """Call it after the app has ended, however it did."""
        self.draft_writer.finish()
        for session in self.sessions:
            session.finish()
