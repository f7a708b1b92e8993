"""The session's queued edits, each with why it waits, and its drafts."""

from collections.abc import Awaitable
from typing import NamedTuple

from keine_tui.editor import queueing
from keine_tui.editor.copying import drop_copy, retry_copy
from keine_tui.editor.delivery import State
from keine_tui.editor.draft_files import Draft
from keine_tui.editor.intents import intent_of_entry
from keine_tui.editor.labels import entry_title
from keine_tui.editor.session import Session
from keine_tui.editor.snapshot import QueuedEdit, WaitingCopy
from keine_tui.edits.copying.store import QueuedCopy
from keine_tui.edits.entries import Entry
from keine_tui.edits.kinds.intent import Intent
from keine_tui.edits.kinds.registry import title_of
from keine_tui.locale import _, sentences
from keine_tui.locale.units import stamp
from keine_tui.log.home import Home
from keine_tui.ui.actions import Action, action, first_reason
from keine_tui.ui.draw.lines import INDENT, Block, Line, clip, indented, paragraph, piece, ready, spread
from keine_tui.ui.open_session import OpenSession
from keine_tui.ui.screens import composing
from keine_tui.ui.screens.base import ListScreen
from keine_tui.ui.screens.dialog import Confirm, discard_dialog
from keine_tui.ui.screens.proposing import propose
from keine_tui.ui.screens.session_parts import ask_to_drop, connect_action, lacks_bridge, session_header

_LONGEST_SUBJECT = 300
_LONGEST_REASON = 600


class _Row(NamedTuple):
    name: str
    state: str
    ink: str
    title: str
    subject: str
    when: str = ""
    reason: str = ""


def _state_and_ink(*, held: bool) -> tuple[str, str]:
    if held:
        return f"✗ {_('held')}", "bad"
    return f"◌ {_('waiting')}", "warning"


def _row_for_copy(waiting: WaitingCopy) -> _Row:
    copy = waiting.queued.copy
    state, ink = _state_and_ink(held=waiting.queued.held)
    when = stamp(copy.created) if copy else ""
    return _Row(waiting.queued.key, state, ink, _("Copy"), copy.id if copy else "", when, waiting.reason)


def _row_for_edit(queued: QueuedEdit) -> _Row:
    entry = queued.entry
    state, ink = _state_and_ink(held=entry.held)
    when = stamp(entry.edit.created) if entry.edit else ""
    return _Row(entry.key, state, ink, entry_title(entry), queued.subject, when, queued.reason)


def _row_for_draft(draft: Draft) -> _Row:
    subject = "▣ " * len(draft.prompt.attachments) + draft.prompt.text[:_LONGEST_SUBJECT]
    return _Row(draft.name, f"✎ {_('draft')}", "you", title_of(draft.op), subject)


def _drop(session: Session, entry: Entry) -> str:
    return queueing.drop(session, entry).text


def _retry_copy(home: Home, queued: QueuedCopy) -> str:
    outcome = retry_copy(home, queued)
    return sentences(_("Applied.") if outcome.state is State.APPLIED else "", outcome.reason)


class QueueScreen(ListScreen[_Row]):
    def __init__(self, session: OpenSession) -> None:
        super().__init__()
        self._session = session
        self._by_row: dict[_Row, Entry | QueuedCopy | Draft] = {}
        self.rows.when_empty = _("The queue is empty.")
        self.session_changed()

    def session_changed(self) -> None:
        self._by_row = {_row_for_edit(queued): queued.entry for queued in self._session.snapshot.queue}
        for waiting in self._session.snapshot.copies:
            self._by_row[_row_for_copy(waiting)] = waiting.queued
        for draft in self._session.drafts.known():
            self._by_row[_row_for_draft(draft)] = draft
        self.rows.show(list(self._by_row))

    def draw_row(self, item: _Row, width: int) -> list[Block]:
        head = spread([piece(item.state, item.ink), piece(f"  {item.title}", "bold")], [(item.when, "muted")], width)
        details = []
        if item.subject:
            details.append(clip([piece(item.subject)], width - 2))
        if item.reason:
            details += paragraph(item.reason[:_LONGEST_REASON], width - 2, "muted")
        return [ready([], head, *indented(details, INDENT))]

    def header(self, width: int) -> list[Line]:
        return session_header(self._session, _("Queue"), width)

    @property
    def _selected(self) -> Entry | QueuedCopy | Draft | None:
        return self._by_row[self.rows.current] if self.rows.current else None

    def actions(self) -> list[Action]:
        why_not_retry = first_reason(self._why_empty, self._why_not_editable)
        return [
            action("retry", self._retry, why_not_retry, label=self._retry_label()),
            action("drop", self._drop_selected, self._why_empty),
            connect_action(self._session),
            *super().actions(),
        ]

    def hinted(self) -> list[str]:
        if lacks_bridge(self._session):
            return ["retry", "drop", "connect", "back"]
        return ["retry", "drop", "back"]

    def _why_empty(self) -> str | None:
        return None if self._selected else _("The queue is empty.")

    def _why_not_editable(self) -> str | None:
        """A copy does not touch the session, and a waiting edit may find that DSH opens it after all."""
        selected = self._selected
        if isinstance(selected, QueuedCopy):
            return None
        if isinstance(selected, Entry) and not selected.held:
            return self._session.snapshot.failure or self._session.snapshot.read_only
        return self._session.why_not_editable()

    def _retry_label(self) -> str:
        selected = self._selected
        if isinstance(selected, Draft):
            return _("open")
        return _("preview again") if isinstance(selected, Entry) and selected.held else ""

    async def _retry(self) -> None:
        selected = self._selected
        if isinstance(selected, Draft):
            await composing.go_on_with(self._session, selected)
        elif isinstance(selected, QueuedCopy):
            self._session.say_result(self._session.with_hosts(lambda: _retry_copy(self._session.home, selected)))
        elif selected and selected.edit and not selected.held:
            self._session.retry(selected.edit)
        elif selected:
            self.keine.start(self, lambda: self._preview_again(selected), group="retry")

    async def _preview_again(self, entry: Entry) -> None:
        async def show(intent: Intent) -> None:
            if self.app.screen is self:
                await propose(self._session, intent, origin=entry)

        self.app.call_later(show, await self._session.ask(lambda session: intent_of_entry(session, entry)))

    def _ask_to_drop_copy(self, queued: QueuedCopy) -> Awaitable[object]:
        def confirmed() -> None:
            self._session.say_result(self._session.change_queue(lambda session: drop_copy(session.home, queued)))

        return self.app.push_screen(Confirm(_("Drop"), _("This copy will not be made."), confirmed))

    def _drop_selected(self) -> Awaitable[object] | None:
        selected = self._selected
        if isinstance(selected, Entry):
            return ask_to_drop(self._session, selected, _("Drop"), _drop)

        if isinstance(selected, QueuedCopy):
            return self._ask_to_drop_copy(selected)

        def discard() -> None:
            said = _("The draft was discarded.")
            self._session.draft_writer.replace(self._session.drafts, selected, None, then_say=said)
            self._session.drafts_changed()

        return self.app.push_screen(discard_dialog(discard))
