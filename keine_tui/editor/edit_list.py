"""A session's edits as `keine history` and the app list them."""

from enum import StrEnum
from typing import NamedTuple, assert_never

from keine_tui.editor.labels import entry_subject, entry_title
from keine_tui.editor.session import Session
from keine_tui.editor.titles import past_edit_title
from keine_tui.editor.undoing import NextMove, Withdraw, next_redo, next_undo
from keine_tui.editor.withdrawn import Withdrawn
from keine_tui.edits.entries import waiting_edits
from keine_tui.edits.future import FutureContext
from keine_tui.edits.kinds.registry import kind_of, title_of
from keine_tui.errors import Refusal
from keine_tui.history.authors import KEINE
from keine_tui.history.fold import History
from keine_tui.history.frozen import Freezer
from keine_tui.history.labels import author_name, gist, speaker
from keine_tui.history.marks import Op
from keine_tui.history.nodes import Node
from keine_tui.history.past_edits import Act, PastEdit, PastEdits, Reversible
from keine_tui.history.readable import Readable
from keine_tui.history.rows import without_markers
from keine_tui.locale import _


class EditState(StrEnum):
    APPLIED = "applied"
    UNDONE = "undone"
    QUEUED = "queued"
    CONFLICT = "conflict"


class ListedEdit(NamedTuple):
    key: str
    op: Op | None
    title: str
    state: EditState
    by: str
    time: int
    seq: int | None = None
    """Of its first message in the log."""
    reverses: str | None = None
    """For an undo or a redo, the key of the edit that it is about."""
    removed: int = 0
    changed: int = 0
    restored: int = 0
    next_for: Op | None = None
    """UNDO or REDO, if that acts on this edit next."""
    subject: Readable | str = ""
    """The first message that it acts on. It is not read until it is shown."""

    def subject_text(self) -> str:
        if isinstance(self.subject, str):
            return self.subject
        return f"{speaker(self.subject)}: {gist(self.subject)}"

    def frozen(self, freezer: Freezer) -> ListedEdit:
        if isinstance(self.subject, Node):
            return self._replace(subject=freezer.message(self.subject))
        return self

    def next_text(self) -> str:
        if self.next_for is Op.UNDO:
            return _("next to undo")
        if self.next_for is Op.REDO:
            return _("next to redo")
        return ""

    def author_text(self) -> str:
        """Empty for keine's own."""
        return "" if self.by == KEINE else _("by {author}").format(author=author_name(self.by))


def state_text(state: EditState) -> str:
    match state:
        case EditState.APPLIED:
            return _("applied")
        case EditState.UNDONE:
            return _("undone")
        case EditState.QUEUED:
            return _("queued")
        case EditState.CONFLICT:
            return _("held")
        case _:
            assert_never(state)


def list_edits(session: Session) -> list[ListedEdit]:
    """Newest first. Those that are not in the log yet come before all that are."""
    entries = session.entries()
    surface = session.history.surface.nodes()
    future = FutureContext(session.history, waiting_edits(entries)).past_edits()
    not_logged = []
    for entry in entries:
        if entry.edit:
            state = EditState.CONFLICT if entry.held else EditState.QUEUED
            planned = future.by_key.get(entry.key)
            title = _title(planned, future) if planned else entry_title(entry)
            listed = ListedEdit(entry.key, entry.edit.op, title, state, KEINE, entry.edit.created)
            not_logged.append(listed._replace(subject=entry_subject(entry, surface)))
    for edit in session.withdrawn.all():
        listed = ListedEdit(edit.key, edit.op, title_of(edit.op), EditState.UNDONE, KEINE, edit.created)
        not_logged.append(listed._replace(subject=_first_target(edit, session.history) or ""))
    not_logged.sort(key=lambda listed: listed.time)

    past = PastEdits(session.history.conversation.deeds)
    still_queued = {entry.key for entry in entries}
    logged = [_listed(edit, past) for edit in past.all if edit.key not in still_queued]

    next_for = {
        _key_for(next_undo(entries, session.history), future.undoable()): Op.UNDO,
        _key_for(next_redo(session, entries), future.redoable()): Op.REDO,
    }
    return [listed._replace(next_for=next_for.get(listed.key)) for listed in reversed(logged + not_logged)]


def _first_target(edit: Withdrawn, history: History) -> Node | None:
    targets = kind_of(edit.op).from_arguments(edit.arguments, None).targets
    try:
        return targets[0].in_log(history) if targets else None
    except Refusal:  # The log no longer has it.
        return None


def _key_for(move: NextMove, candidates: list[Reversible]) -> str | None:
    if isinstance(move, Withdraw):
        return move.entry.key
    if move.origin:
        return move.origin.key
    return candidates[0].edit.key if candidates else None


def _title(edit: PastEdit, edits: PastEdits) -> str:
    return past_edit_title(edit, edits.by_key.get(edit.reverses))


def _listed(edit: PastEdit, past: PastEdits) -> ListedEdit:
    sent: list[Node] = []
    removed: list[Node] = []
    changed: list[Node] = []
    restored: list[Node] = []
    for deed in edit.deeds:
        held = without_markers(deed.node.span.hidden) if deed.node.span else []
        match deed.act:
            case Act.SENT:
                sent.append(deed.node)
            case Act.OPENED:
                restored += held
            case Act.COVERED if deed.node.span and not deed.node.span.kind.rewords:
                removed += held
            case Act.COVERED:
                changed += held
            case Act.RENAMED:
                pass
            case _:
                assert_never(deed.act)

    subjects = sent or restored or changed or removed
    if past.by_key.get(edit.reverses, edit).op is Op.REDACT:  # They hold the secret.
        subjects = []
    return ListedEdit(
        key=edit.key,
        op=edit.op,
        title=_title(edit, past),
        state=EditState.UNDONE if past.was_undone(edit) else EditState.APPLIED,
        by=edit.author,
        time=edit.time,
        seq=edit.seq,
        reverses=edit.reverses or None,
        removed=len(removed),
        changed=len(changed),
        restored=len(restored),
        subject=subjects[0] if subjects else "",
    )
