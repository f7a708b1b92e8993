"""Keeps each session's drafts for as long as the app runs, and writes them behind the keys."""

from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from keine_tui.debug import log_error
from keine_tui.editor.draft_files import Draft
from keine_tui.editor.drafts import Drafts
from keine_tui.editor.lanes import Lane
from keine_tui.errors import Refusal
from keine_tui.locale import _
from keine_tui.ui.background import result_of
from keine_tui.ui.base_app import BaseApp

UNSAVED = "unsaved"
"""The code of the warning that a second press overrules."""


class DraftWriter:
    def __init__(self, app: BaseApp) -> None:
        self._app = app
        self._by_session: dict[str, Drafts] = {}
        self._lane = Lane("drafts")
        self.failing = False
        """The last write failed."""

    def drafts_of(self, home: Path, session_id: str) -> Drafts:
        if session_id not in self._by_session:
            self._by_session[session_id] = Drafts(home, session_id)
        return self._by_session[session_id]

    def replace(self, drafts: Drafts, old: Draft | None, new: Draft | None, *, then_say: str = "") -> None:
        """It counts at once. `then_say` is said once it is on disk."""
        drafts.replace(old, new)
        self._app.tell_screens_of_change()
        self._await(self._lane.submit(drafts.write), then_say)

    def _await(self, writing: Future[None], then_say: str) -> None:
        async def await_write() -> None:
            try:
                await result_of(writing)
            except Refusal, OSError:
                self.failing = True
                raise
            self.failing = False
            if then_say:
                self._app.say(then_say)

        self._app.start(self._app, await_write)

    async def catch_up(self, drafts: Drafts) -> None:
        """Take in other processes' drafts, and try again with any of ours that could not be saved."""
        before = drafts.known()
        await result_of(self._lane.submit(drafts.read))
        if drafts.known() != before:
            self._app.tell_screens_of_change()
        if self.failing:
            self.failing = not await result_of(self._lane.submit(self._write_all))

    def _write_all(self) -> bool:
        """Whether every draft is on disk."""
        for drafts in list(self._by_session.values()):
            _logging_failure(drafts.write)
        return not any(drafts.has_unsaved for drafts in self._by_session.values())

    def require_saved(self) -> None:
        """Waits for the disk, so it is only for leaving the app."""
        if not self._write_all() and self._app.refused_before != UNSAVED:
            message = _("A draft is not saved. Copy its text, or press the key again to quit without it.")
            raise Refusal(UNSAVED, message)

    def finish(self) -> None:
        self._lane.close()
        self._write_all()


def _logging_failure(write: Callable[[], None]) -> None:
    try:
        write()
    except (Refusal, OSError) as error:
        log_error("saving drafts", error)
