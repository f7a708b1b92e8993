"""The transcript's keys that edit a message or its turn."""

from collections.abc import Awaitable

from keine_tui.edits.extents import one_of_each_turn, own_prompt
from keine_tui.edits.kinds.rewrite import require_rewritable
from keine_tui.edits.prompts import Prompt
from keine_tui.edits.targets import inside_summary, only_a_marker, require_typed, still_waiting, targets_of
from keine_tui.history.frozen import Message
from keine_tui.history.marks import Op
from keine_tui.history.nodes import TYPED, Kind
from keine_tui.locale import _
from keine_tui.ui.actions import Action, action, first_reason, refusal_of
from keine_tui.ui.open_session import OpenSession
from keine_tui.ui.screens.base import ListScreen
from keine_tui.ui.screens.selection import Selection
from keine_tui.ui.screens.session_parts import ask_to_withdraw, entry_that_sends
lazy from keine_tui.edits.kinds.deletions import DeleteFrom, DeleteTurn, Recall
lazy from keine_tui.ui.screens import composing
lazy from keine_tui.ui.screens.proposing import propose
lazy from keine_tui.ui.screens.redacting import RedactDialog
lazy from keine_tui.ui.screens.versions import Versions


class MessageEdits:
    def __init__(self, screen: ListScreen[Message], session: OpenSession, selection: Selection) -> None:
        self._rows = screen.rows
        self._session = session
        self._selection = selection

    def actions(self) -> list[Action]:
        selection = self._selection
        return [
            action("recall", self._recall, self._why_not_recall),
            action("delete_turn", lambda: selection.propose(DeleteTurn), selection.why_not_edit),
            action("delete_from", lambda: selection.propose(DeleteFrom), selection.why_not_edit),
            action("resend", self._resend, self._why_not_resend),
            action("rewrite", self._rewrite, first_reason(selection.why_not_edit_message, self._why_not_rewritable)),
            action("summarize", self._summarize, selection.why_not_edit),
            action("redact", self._redact, self._session.why_not_editable),
            action("older_version", lambda: self._open_versions(-1), self._why_no_versions, label=_("versions")),
            action("newer_version", lambda: self._open_versions(1), self._why_no_versions),
            action("compose", self._compose_prompt, self._session.why_not_editable),
        ]

    def hinted(self) -> list[str]:
        message = self._rows.current
        if message is None or self._selection.why_not_edit_message():
            return ["recall", "resend"] if message and message.event is None else []
        if message.kind in TYPED:
            return [
                "resend",
                "older_version",
                "recall",
                "delete",
                "delete_turn",
                "rewrite",
                "trim",
                "mark",
                "summarize",
            ]
        return ["older_version", "delete", "trim", "delete_from", "rewrite", "mark"]

    def _why_not_recall(self) -> str | None:
        message = self._rows.current
        if message and message.event is None and message.kind in TYPED:
            return self._session.why_not_editable() or self._selection.why_no_message()
        return self._selection.why_not_edit_message() or refusal_of(lambda: require_typed(self._selection.message))

    def _prompt_with_versions(self) -> Message | None:
        """That of the cursor's turn, if it has several."""
        versions = self._session.snapshot.outline.versions
        if versions:
            for row in range(min(self._rows.view.cursor, len(self._rows.items) - 1), -1, -1):
                message = self._rows.items[row]
                if message.kind in TYPED:
                    return message if message.seq in versions else None
        return None

    def _why_no_versions(self) -> str | None:
        return None if self._prompt_with_versions() else _("This turn's prompt has not been resent.")

    async def _open_versions(self, step: int) -> None:
        prompt = self._prompt_with_versions()
        if prompt:
            await self._session.app.push_screen(Versions(self._session, prompt, step))

    def _recall(self) -> Awaitable[object]:
        entry = entry_that_sends(self._session, self._selection.message)
        if entry:
            return ask_to_withdraw(self._session, entry, _("Recall"))
        return propose(self._session, Recall(targets_of([self._selection.message])))

    def _why_not_rewritable(self) -> str | None:
        return refusal_of(lambda: require_rewritable(self._selection.message))

    def _rewrite(self) -> Awaitable[object]:
        return composing.edit_message(self._session, Op.REWRITE, self._selection.message)

    def _summarize(self) -> Awaitable[object]:
        seqs = {message.seq for message in self._selection.targets()}
        turns = one_of_each_turn(self._session.snapshot.surface, seqs)
        if not turns:
            raise only_a_marker()
        self._selection.marks.clear()
        return composing.summarize(self._session, turns)

    def _redact(self) -> Awaitable[object]:
        return self._session.app.push_screen(RedactDialog(self._session))

    def _why_not_resend(self) -> str | None:
        reason = self._session.why_not_editable() or self._selection.why_no_message()
        if reason:
            return reason
        message = self._selection.message
        if message.event is None and message.kind in TYPED:
            return still_waiting().message
        return inside_summary().message if message.hidden_by else None

    def _resend(self) -> Awaitable[object]:
        row = self._rows.view.cursor
        # A notice, or a reply that is being written, belongs to the message before it.
        while row > 0 and (self._rows.items[row].kind is Kind.NOTICE or self._rows.items[row].event is None):
            row -= 1
        surface = self._session.snapshot.surface
        positions = {message.seq: position for position, message in enumerate(surface)}
        position = positions.get(self._rows.items[row].seq)
        if position is None:
            raise inside_summary()
        return composing.edit_message(self._session, Op.RESEND, surface[own_prompt(surface, position)])

    def _compose_prompt(self) -> Awaitable[object]:
        drafts = self._session.drafts.all()
        if drafts:
            return composing.go_on_with(self._session, drafts[0])
        return composing.write_new(self._session, Prompt())
