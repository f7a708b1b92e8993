"""Puts a confirmed edit into the queue, and takes one out again."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, assert_never

from keine_tui.debug import log, log_error
from keine_tui.editor.draft_files import Draft, target_of_draft
from keine_tui.editor.drafts import Drafts
from keine_tui.editor.labels import target_ids
from keine_tui.editor.preview import Preview
from keine_tui.editor.session import Session
from keine_tui.editor.withdrawn import Withdrawn
from keine_tui.edits.edit import Edit
from keine_tui.edits.entries import Entry
from keine_tui.edits.notes import Note, Reason
from keine_tui.edits.planning import Plan, Recalled
from keine_tui.edits.progress import Progress
from keine_tui.edits.prompts import Prompt
from keine_tui.edits.queue import Queue
from keine_tui.errors import Refusal
from keine_tui.history.marks import Op, is_new_edit
from keine_tui.locale import _, sentences

type Origin = Draft | Entry | Withdrawn | None
"""What a plan was made from, and takes the place of: a draft, a held entry, or an edit that undo had withdrawn."""


class Dropped(NamedTuple):
    text: str
    """What to tell the user."""
    draft: Draft | None


def enqueue(session: Session, plan: Plan | Preview, origin: Origin = None) -> None:
    edit = plan.edit
    session.refresh()
    session.require_available()
    if plan.recalled:
        add_recalled_draft(session.drafts, plan.recalled)
        session.drafts.write()

    # This comes first, or a crash could leave the new edit queued, and an older one still on offer to redo.
    if is_new_edit(edit.op) and not isinstance(origin, Withdrawn):
        _update_redo(session.withdrawn.clear)

    # A draft goes only once the entry holds its text. The entry gives it back if it is dropped.
    match origin:
        case None:
            session.queue.put(edit)
        case Draft():
            session.queue.put(edit)
            session.drafts.discard(origin)
        case Entry():
            _put_in_place_of(session, edit, origin)
        case Withdrawn():
            session.queue.put(edit)
            draft = session.drafts.get(origin.draft)
            if draft and _says_the_same(draft.prompt, edit.prompt):  # It may have been revised since the preview.
                session.drafts.discard(draft)
            _update_redo(lambda: session.withdrawn.redone(origin, edit.key))
        case _:
            assert_never(origin)

    log("queued", edit.op, edit.key)


def _update_redo(update: Callable[[], None]) -> None:
    try:
        update()
    except OSError as error:  # The edit is queued all the same.
        log_error("updating what can be redone", error)


def _says_the_same(typed: Prompt, queued: Prompt | None) -> bool:
    return queued is not None and (typed.text, typed.attachments) == (queued.text, queued.attachments)


def add_recalled_draft(drafts: Drafts, recalled: Recalled) -> None:
    """What was typed for that prompt before is worth more than the prompt."""
    if drafts.get(recalled.id) is None:
        drafts.replace(None, Draft.of(Op.SEND, recalled.id, recalled.prompt))


def _put_in_place_of(session: Session, edit: Edit, entry: Entry) -> None:
    claimed = _claim_unapplied(session, entry)
    try:
        session.queue.put(edit)
    except Refusal:
        session.queue.release(claimed)
        raise
    session.queue.remove(claimed)


def _claim_unapplied(session: Session, entry: Entry) -> Entry:
    claimed = None
    for current in session.queue.entries():  # It may have been renamed since it was listed.
        if current.stem == entry.stem:
            claimed = session.queue.claim(current)
    # The log is read after the claim, when no host can apply the edit any more.
    if entry.edit and Progress(entry.edit, session.refresh()).done():
        if claimed:
            session.queue.remove(claimed)
        raise Refusal("already-applied", _("That edit has been applied meanwhile. Undo restores it."))
    if claimed is None:
        raise _in_other_hands()
    return claimed


def _in_other_hands() -> Refusal:
    return Refusal("in-progress", _("That edit is being applied, or has left the queue. Look again in a moment."))


def typed_prompt(queue: Queue, entry: Entry) -> Prompt | None:
    """What was typed for a queued edit, with its new images."""
    if entry.edit is None or entry.edit.prompt is None:
        return None
    return Prompt(entry.edit.prompt.text, entry.edit.prompt.attachments, queue.uploads(entry))


def drop(session: Session, entry: Entry) -> Dropped:
    """Take an edit out of the queue."""
    fitted = {edit.key for edit in session.with_queued_edits().edits}
    # This comes before the claim too, which would keep a host that opens the session just now from finishing the edit.
    if not entry.claimed and _must_finish(session, entry):
        raise _half_written()
    claimed = _claim_unapplied(session, entry)
    if _must_finish(session, claimed):
        session.queue.release(claimed)
        raise _half_written()

    dropped = _discard(session.queue, session.drafts, claimed)
    said = [dropped.text]
    if entry.edit and Progress(entry.edit, session.history).begun():
        said.append(_("Part of it had been applied, and stays. `keine history` lists it."))
    elif claimed.note and claimed.note.reason is Reason.OTHER_RESULT:
        said.append(_("DSH may still hold it, unsaved."))
    if _hold_those_that_built_on_it(session, fitted):
        said.append(_("Later edits that built on it are held for a new preview."))
    return Dropped(sentences(*said), dropped.draft)


def _must_finish(session: Session, entry: Entry) -> bool:
    return entry.edit is not None and not entry.held and Progress(entry.edit, session.history).half_written()


def _half_written() -> Refusal:
    message = _("That edit was cut off halfway, and finishes as the session next opens. Undo takes all of it back.")
    return Refusal("half-written", message)


def _hold_those_that_built_on_it(session: Session, fitted_before: set[str]) -> bool:
    unfit = fitted_before - {edit.key for edit in session.with_queued_edits().edits}
    held_any = False
    for entry in session.entries():
        claimed = session.queue.claim(entry) if entry.key in unfit else None
        if claimed:
            session.queue.hold(claimed, Note(Reason.MOVED))
            held_any = True
    return held_any


def drop_orphan(home: Path, entry: Entry) -> Dropped:
    """The same, for an edit whose session cannot be read."""
    queue = Queue(home, entry.session)
    claimed = queue.claim(entry)
    if claimed is None:
        raise _in_other_hands()
    return _discard(queue, Drafts(home, entry.session), claimed)


def _discard(queue: Queue, drafts: Drafts, claimed: Entry) -> Dropped:
    try:
        draft = _draft_of(queue, claimed)
        if draft:
            draft = drafts.keep(draft)
    except Refusal, OSError:
        queue.release(claimed)
        raise
    if not queue.remove(claimed):
        raise _in_other_hands()
    if draft:
        return Dropped(_("The queued edit was dropped. Its text is kept as a draft."), draft)
    return Dropped(_("The queued edit was dropped."), None)


def _draft_of(queue: Queue, entry: Entry) -> Draft | None:
    prompt = typed_prompt(queue, entry)
    if prompt is None or entry.edit is None:
        return None
    targets = target_ids(entry.edit)
    if entry.edit.op and targets:
        return Draft.of(entry.edit.op, target_of_draft(entry.edit.op, targets), prompt)
    return Draft.new(prompt)
