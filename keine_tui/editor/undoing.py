"""What undo and redo do next. An edit that no host has applied yet is simply taken out of the queue."""

from typing import NamedTuple

from keine_tui.debug import log_error
from keine_tui.editor.session import Session
from keine_tui.editor.withdrawn import Withdrawn
from keine_tui.edits.edit import Edit
from keine_tui.edits.entries import Entry, waiting_edits
from keine_tui.edits.kinds.intent import Intent
from keine_tui.edits.kinds.undo import Redo, Undo
from keine_tui.history.fold import History
from keine_tui.history.marks import Op, is_new_edit
from keine_tui.locale import _, sentences
lazy from keine_tui.editor import queueing
lazy from keine_tui.edits.future import FutureContext
lazy from keine_tui.edits.kinds.registry import kind_of
lazy from keine_tui.edits.progress import Progress


class Withdraw(NamedTuple):
    entry: Entry


class Propose(NamedTuple):
    intent: Intent
    origin: Withdrawn | None = None


type NextMove = Withdraw | Propose


def _last_waiting(entries: list[Entry]) -> Entry | None:
    """Undo passes over mends, queued or not."""
    for entry in reversed(entries):
        if entry.edit and not entry.held and entry.edit.op is not Op.MEND:
            return entry
    return None


def _can_withdraw(edit: Edit, history: History) -> bool:
    return not Progress(edit, history).half_written()


def _newest_in_force(entries: list[Entry], history: History) -> tuple[str, int]:
    """Its key and its time, counting the edits that wait."""
    last = _last_waiting(entries)
    if last and last.edit and is_new_edit(last.edit.op):
        return last.key, last.edit.created
    undoable = FutureContext(history, waiting_edits(entries)).past_edits().undoable()
    if not undoable:
        return "", 0
    return undoable[0].edit.key, undoable[0].deeds[-1].time


def _edits_by_others(history: History) -> int:
    return sum(deed.mark is None for deed in history.conversation.deeds)


def next_undo(entries: list[Entry], history: History) -> NextMove:
    for entry in reversed(entries):
        if entry.held and entry.edit and is_new_edit(entry.edit.op):
            _key, newest_time = _newest_in_force(entries, history)
            if entry.edit.created >= newest_time:
                return Withdraw(entry)
            break

    last = _last_waiting(entries)
    if last and last.edit and last.edit.op is not Op.UNDO and _can_withdraw(last.edit, history):
        return Withdraw(last)
    return Propose(Undo())


def next_redo(session: Session, entries: list[Entry]) -> NextMove:
    history = session.history
    withdrawn = session.withdrawn.all()
    if withdrawn:
        edits_by_others = _edits_by_others(history)
        withdrawn = [edit for edit in withdrawn if edit.edits_by_others == edits_by_others]
    if withdrawn:
        newest_key, _time = _newest_in_force(entries, history)
        intent = _intent_of(session, withdrawn[-1])
        if intent and withdrawn[-1].follows == newest_key:
            return Propose(intent, withdrawn[-1])

    last = _last_waiting(entries)
    if last and last.edit and last.edit.op is Op.UNDO and _can_withdraw(last.edit, history):
        return Withdraw(last)
    return Propose(Redo())


def _intent_of(session: Session, withdrawn: Withdrawn) -> Intent | None:
    """None if its prompt has since been sent or discarded as a draft."""
    prompt = None
    if withdrawn.draft:
        draft = session.drafts.get(withdrawn.draft)
        if draft is None:
            return None
        prompt = draft.prompt
    return kind_of(withdrawn.op).from_arguments(withdrawn.arguments, prompt)


def withdraw(session: Session, entry: Entry) -> str:
    """Drop the entry, and remember it for redo. Returns what to tell the user."""
    dropped = queueing.drop(session, entry)
    edit = entry.edit
    if edit and edit.op and not kind_of(edit.op).can_be_stored:
        return sentences(dropped.text, _("keine has not kept its string, so redo cannot make it again."))
    if edit and edit.op and is_new_edit(edit.op) and not Progress(edit, session.history).begun():
        follows, _time = _newest_in_force(session.entries(), session.history)
        draft = dropped.draft.target if dropped.draft else ""
        others = _edits_by_others(session.history)
        arguments = kind_of(edit.op).arguments_for_redo(edit)
        try:
            session.withdrawn.push(Withdrawn(edit.key, edit.op, edit.created, arguments, draft, follows, others))
        except OSError as error:  # The edit is dropped all the same.
            log_error("noting an edit for redo", error)
    return dropped.text
