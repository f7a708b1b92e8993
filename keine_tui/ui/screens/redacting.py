"""Redacting: the string, which is never shown; the preview; and the count that is read back."""

from collections.abc import Iterator
from enum import Enum, auto

from textual.app import ComposeResult

from keine_tui.editor import redacting
from keine_tui.editor.preview import Preview
from keine_tui.editor.redacting import Found, Result
from keine_tui.edits.secret import Secret
from keine_tui.errors import Refusal
from keine_tui.locale import _
from keine_tui.locale.units import short_path
from keine_tui.log.home import SessionRef
from keine_tui.ui.actions import Action, action
from keine_tui.ui.background import checkpoint, in_thread
from keine_tui.ui.draw.lines import Line, indented, paragraph, piece
from keine_tui.ui.open_session import OpenSession
from keine_tui.ui.screens.dialog import Dialog
from keine_tui.ui.screens.preview_list import PreviewList
from keine_tui.ui.widgets.secret_input import SecretInput


class _Stage(Enum):
    TYPING = auto()
    SEARCHING = auto()
    PREVIEW = auto()
    APPLYING = auto()
    DONE = auto()


class RedactDialog(Dialog):
    def __init__(self, session: OpenSession) -> None:
        super().__init__()
        self._session = session
        self._stage = _Stage.TYPING
        self._everywhere = False
        self._input = SecretInput(_("The string to redact"))
        self._list = PreviewList(self.scrolling, by_turn=False)
        self._found: list[Found] = []
        self._report: list[str] = []

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield self._input

    def on_mount(self) -> None:
        self.set_focus(self._input)

    @property
    def _secret(self) -> Secret:
        return Secret(self._input.value)

    # ---- Drawing

    def content(self, width: int) -> list[Line]:
        return [[piece(self._title(), "brand")], *self._lines_of_stage(width)]

    def _only_preview(self) -> Preview | None:
        """While a redaction of this session alone awaits its key."""
        shown = self._found[0].preview if self._found else None
        is_shown = self._stage is _Stage.PREVIEW and not self._everywhere
        return shown if is_shown and isinstance(shown, Preview) else None

    def _title(self) -> str:
        shown = self._only_preview()
        if shown:
            return shown.title
        return _("Redact in all sessions") if self._everywhere else _("Redact")

    def _lines_of_stage(self, width: int) -> list[Line]:
        if self._stage is _Stage.TYPING:
            return paragraph(_("Type or paste the string. It is not shown, and not stored."), width)
        if self._stage is _Stage.SEARCHING:
            return [[(_("Working out the preview…"), "muted")]]
        if self._stage is _Stage.APPLYING:
            return [[(_("Applying…"), "muted")]]
        shown = self._only_preview()
        if shown:
            return self._list.lines(shown, width, self.room)
        report = [line for text in self._report for line in _indented_paragraph(text, width)]
        return self.scrolling.lines(report, list, self.room)

    # ---- Actions

    def actions(self) -> list[Action]:
        if self._stage is _Stage.TYPING:
            enter = action("confirm", self._search, label=_("preview"))
        elif self._stage is _Stage.DONE:
            enter = action("confirm", self.close, label=_("done"))
        else:
            enter = action("confirm", self._confirm, self._why_not_ready)
        scope_label = _("this session only") if self._everywhere else ""
        return [
            enter,
            action("redact_scope", self._switch, self._why_not_switch, label=scope_label),
            *super().actions(),
        ]

    def hinted(self) -> list[str]:
        return ["confirm", "redact_scope", "back"]

    def _why_not_ready(self) -> str | None:
        return None if self._stage is _Stage.PREVIEW else _("One moment: the preview is not there yet.")

    def _why_not_switch(self) -> str | None:
        return _("The redaction has been confirmed.") if self._stage is _Stage.APPLYING else None

    def _switch(self) -> None:
        self._everywhere = not self._everywhere
        if self._stage is not _Stage.TYPING:
            self._search()

    def _search(self) -> None:
        secret = self._secret
        everywhere = self._everywhere
        self._stage = _Stage.SEARCHING
        self._input.display = False
        self.set_focus(None)

        async def search() -> None:
            await self._session.loaded()
            try:
                self._found = await in_thread(lambda: self._find(secret, everywhere=everywhere))
                if any(isinstance(each.preview, Preview) for each in self._found):
                    self._report = redacting.sweep_lines(self._found, secret)[1:]
                    self._stage = _Stage.PREVIEW
                else:
                    found = self._found
                    self._show_results(await in_thread(lambda: self._read_back(found, secret, everywhere=everywhere)))
            except Refusal, OSError:
                self.close_between_keys()
                raise
            self.keine.notice = None  # It may be about a key that came too early.

        self.keine.start(self, search, group="preview")

    def _confirm(self) -> None:
        session = self._session
        secret = self._secret
        found = self._found
        everywhere = self._everywhere
        self._stage = _Stage.APPLYING
        queued = session.change_queue(lambda _session: redacting.queue_all(session.home, found))
        reading = session.with_hosts(lambda: self._read_back(queued.result(), secret, everywhere=everywhere))

        async def tell() -> None:
            try:
                self._show_results(await session.outcome_of(reading))
            except Refusal, OSError:
                self.close_between_keys()
                raise
            if self.closed:
                self.keine.say(" ".join(self._report))

        self.keine.start(self.app, tell)

    def _show_results(self, results: list[Result]) -> None:
        self._report = redacting.report_lines(results, everywhere=self._everywhere, path_text=short_path)
        self._stage = _Stage.DONE
        self.scrolling.start_over()

    # ---- Off the screen's thread

    def _find(self, secret: Secret, *, everywhere: bool) -> list[Found]:
        session = self._session
        if not everywhere:
            return [redacting.find_in(session.owner, secret, session.probe_hosts())]

        def until_cancelled() -> Iterator[SessionRef]:
            for ref in session.home.sessions():
                checkpoint()
                yield ref

        return redacting.find_everywhere(session.home, until_cancelled(), session.urls, secret)

    def _read_back(self, found: list[Found], secret: Secret, *, everywhere: bool) -> list[Result]:
        session = self._session
        if everywhere:
            return redacting.read_back_everywhere(session.home, found, session.urls, secret)
        return [redacting.read_back(session.owner, found[0], secret, session.probe_hosts())]


def _indented_paragraph(text: str, width: int) -> list[Line]:
    """All its lines stand as far in as its first."""
    words = text.lstrip(" ")
    indent = len(text) - len(words)
    return indented(paragraph(words, width - indent), [(" " * indent, "")])
