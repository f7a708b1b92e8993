"""Copying a session: its preview, the folder if one is needed, and what became of it."""

from collections.abc import Awaitable, Callable
from enum import Enum, auto
from typing import NamedTuple

from textual.app import ComposeResult

from keine_tui.editor.copy_notes import files_with_old_text
from keine_tui.editor.copying import (
    NO_FOLDER,
    CopyOutcome,
    CopyPreview,
    CopyRequest,
    preview_copy,
    queue_copy,
    settle_copy,
)
from keine_tui.editor.delivery import State
from keine_tui.edits.targets import Target
from keine_tui.errors import Refusal
from keine_tui.hosts.finder import probe_hosts
from keine_tui.locale import _, sentences
from keine_tui.locale.units import short_path
from keine_tui.ui.actions import Action, action, first_reason
from keine_tui.ui.background import in_thread
from keine_tui.ui.draw.lines import INDENT, Line, indented, paragraph, piece
from keine_tui.ui.open_session import OpenSession
from keine_tui.ui.paths import to_path
from keine_tui.ui.screens.dialog import Dialog
from keine_tui.ui.widgets.path_input import PathInput

_MOST_FILES = 6
_LONGEST_NOTE = 400


class _Stage(Enum):
    PREVIEW = auto()
    WRITING = auto()
    DONE = auto()


class _Result(NamedTuple):
    outcome: CopyOutcome
    old_text_in: list[str]


class CopyDialog(Dialog):
    def __init__(self, session: OpenSession, cursor: Target | None) -> None:
        """`cursor` is the message at which the copy can be told to stop."""
        super().__init__()
        self._session = session
        self._cursor = cursor
        self._request = CopyRequest()
        self._stage = _Stage.PREVIEW
        self._preview: CopyPreview | None = None
        self._obstacle = ""
        self._result: _Result | None = None
        self._folder = PathInput(_("The copy's project folder; tab completes it"), lambda _typed: None)

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield self._folder

    def on_mount(self) -> None:
        self._change(self._request)

    # ---- The preview

    def _change(self, request: CopyRequest, before: Callable[[], Awaitable[object]] | None = None) -> None:
        self._request = request
        self._preview = None
        self._obstacle = ""

        async def work_it_out() -> None:
            try:
                if before:
                    await before()
                hosts = await in_thread(lambda: probe_hosts(self._session.home.path, ()))
                await self._session.heard_from_hosts()
                self._preview = await self._session.ask(lambda session: preview_copy(session, request, hosts))
            except (Refusal, OSError) as error:
                self._obstacle = str(error)
                if isinstance(error, Refusal) and error.code == NO_FOLDER:
                    self.app.call_later(self._ask_for_folder)
            self.keine.notice = None  # It may be about a key that came too early.

        self.keine.start(self, work_it_out, group="preview")

    def content(self, width: int) -> list[Line]:
        title: Line = [piece(_("Copy"), "brand")]
        if self._result and self._preview:
            return [title, *self._result_lines(self._result, self._preview, width)]
        if self._stage is _Stage.WRITING:
            return [title, [(_("Copying…"), "muted")]]
        if self._obstacle:
            return [title, *paragraph(self._obstacle, width, "warning")]
        if self._preview is None:
            return [title, [(_("Working out the preview…"), "muted")]]
        shown = self._preview
        delivery = [] if shown.now else paragraph(shown.delivery, width, "warning")
        summary = paragraph(shown.summary, width)
        notes = self.scrolling.lines(_bullets(list(shown.notes), width), list, self.room - len(summary) - len(delivery))
        return [title, *summary, *notes, *delivery]

    def _result_lines(self, result: _Result, shown: CopyPreview, width: int) -> list[Line]:
        outcome = result.outcome
        if outcome.state is State.CONFLICT:
            held = _("The copy {key} is held in the queue. {reason}").format(key=shown.copy.key, reason=outcome.reason)
            return paragraph(f"✗ {held}", width, "bad")
        if outcome.state is State.APPLIED:
            said = "✓ " + _("Copied. The new session is {id}.")
        else:
            said = _("Queued. The new session will be {id}.")
        ink = "good" if outcome.state is State.APPLIED else "warning"
        lines = paragraph(sentences(said.format(id=shown.copy.id), outcome.reason), width, ink)
        lines += paragraph(_("A copy erases nothing. The old text is still in these files:"), width)
        files = [short_path(path) for path in result.old_text_in]
        if len(files) > _MOST_FILES:
            files[_MOST_FILES - 1 :] = [_("{n} more").format(n=len(files) - _MOST_FILES + 1)]
        return lines + _bullets(files, width)

    # ---- Actions

    def actions(self) -> list[Action]:
        request = self._request
        previewing = self._why_not_previewing
        return [
            self._enter_action(),
            action(
                "copy_until",
                lambda: self._change(request._replace(until=None if request.until else self._cursor)),
                first_reason(previewing, self._why_no_cursor),
                label=_("all messages") if request.until else "",
            ),
            action(
                "copy_archive",
                lambda: self._change(request._replace(archive=not request.archive)),
                previewing,
                label=_("keep the original listed") if request.archive else "",
            ),
            action("copy_folder", self._folder_key, previewing, label=_("complete") if self.typing else ""),
            action("connect", self._connect, first_reason(previewing, self._why_not_connect), label=_("connect now")),
            *super().actions(),
        ]

    def _enter_action(self) -> Action:
        if self.typing:
            return action("confirm", self._take_folder, label=_("use this folder"))
        if self._stage is _Stage.DONE:
            return action("confirm", self._open_copy, self._why_not_open, label=_("open the copy"))
        return action("confirm", self._confirm, first_reason(self._why_not_previewing, self._why_not_ready))

    def hinted(self) -> list[str]:
        return ["confirm", "connect", "copy_until", "copy_archive", "copy_folder", "back"]

    def _why_not_previewing(self) -> str | None:
        return None if self._stage is _Stage.PREVIEW else _("The copy has been confirmed.")

    def _why_not_ready(self) -> str | None:
        if self._preview:
            return None
        return self._obstacle or _("One moment: the preview is not there yet.")

    def _why_no_cursor(self) -> str | None:
        return None if self._cursor else _("There is no message under the cursor.")

    def _why_not_connect(self) -> str | None:
        return None if self._preview and self._preview.needs_connect else _("This edit needs no connecting.")

    def _connect(self) -> None:
        connecting = self._session.connect()
        self._change(self._request, lambda: self._session.outcome_of(connecting))

    # ---- The folder

    def _folder_key(self) -> None:
        if self.typing:
            self._folder.complete()
        else:
            self._ask_for_folder()

    def _ask_for_folder(self) -> None:
        self._folder.display = True
        self.set_focus(self._folder, scroll_visible=False)
        self.redraw()

    def _close_folder(self) -> None:
        self._folder.display = False
        self.set_focus(None)

    def _take_folder(self) -> None:
        typed = self._folder.value.strip()
        self._close_folder()
        self._change(self._request._replace(cwd=to_path(typed) if typed else None))

    async def back(self) -> None:
        if self.typing and self._preview:
            self._close_folder()
        else:
            self.close()

    # ---- Making it

    def _confirm(self) -> None:
        shown = self._preview
        if shown is None:
            return
        session = self._session
        self._stage = _Stage.WRITING
        queued = session.change_queue(lambda _session: queue_copy(session.home, shown))

        def settle() -> _Result:
            queued.result()
            outcome = settle_copy(session.home, shown.copy, shown.plan.events, open_it=True)
            return _Result(outcome, files_with_old_text(session.home, session.ref))

        settling = session.with_hosts(settle)

        async def tell() -> None:
            try:
                self._result = await session.outcome_of(settling)
            except Refusal, OSError:
                self.close_between_keys()
                raise
            self._stage = _Stage.DONE
            if self.closed:
                self.keine.say(" ".join(text for line in self.content(_LONGEST_NOTE)[1:2] for text, _ink in line))

        self.keine.start(self.app, tell)

    def _why_not_open(self) -> str | None:
        if self._result and self._result.outcome.state is State.APPLIED:
            return None
        return _("DSH has not written the copy yet.")

    async def _open_copy(self) -> None:
        if self._preview:
            await self.keine.switch_to_session(self._preview.copy.id)


def _bullets(texts: list[str], width: int) -> list[Line]:
    lines = []
    for text in texts:
        lines += indented(paragraph(text[:_LONGEST_NOTE], width - 2, "muted"), INDENT, first=[("· ", "muted")])
    return lines
