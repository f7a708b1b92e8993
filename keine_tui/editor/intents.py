"""From what is stored, a draft or a held edit, to the intention that can be previewed."""

from keine_tui.editor.draft_files import Draft, turns_of
from keine_tui.editor.queueing import typed_prompt
from keine_tui.editor.reasons import note_text
from keine_tui.editor.session import Session
from keine_tui.edits.entries import Entry
from keine_tui.edits.kinds.intent import Intent
from keine_tui.edits.kinds.mend import Mend
from keine_tui.edits.kinds.registry import kind_of
from keine_tui.edits.kinds.rewrite import Rewrite
from keine_tui.edits.kinds.summary import Summary
from keine_tui.edits.kinds.typed import Resend, SendNew
from keine_tui.edits.notes import Note, Reason
from keine_tui.edits.progress import Progress
from keine_tui.edits.targets import Target, targets_of
from keine_tui.errors import Refusal
from keine_tui.history.marks import Op
from keine_tui.history.problems import unfinished_replays
from keine_tui.locale import _


def intent_of_draft(session: Session, draft: Draft, *, steers: bool = False) -> Intent:
    """A draft whose prompt is no longer in the context can still be sent as a new one. No other draft can."""
    if draft.op is Op.SUMMARIZE:
        return Summary(turns_of(draft), draft.prompt)
    context = session.with_queued_edits()
    source = session.history.prompts.get(draft.target)
    if source is None and draft.op is Op.REWRITE:
        return Rewrite((Target(draft.target, None),), draft.prompt)
    if source and not source.latest.hidden_by and context.current_wording(source):
        targets = targets_of([source.latest])
        if draft.op is Op.RESEND:
            return Resend(targets, draft.prompt)
        if draft.op is Op.REWRITE:
            return Rewrite(targets, draft.prompt)
    return SendNew(prompt=draft.prompt, steers=steers)


def intent_of_entry(session: Session, entry: Entry) -> Intent:
    """The intention behind a held edit, less whatever part of it has been applied."""
    edit = entry.edit
    if edit is None or edit.op is None:
        note = entry.note if edit is None and entry.note else Note(Reason.NEWER_FORMAT)
        raise Refusal(note.reason, note_text(note))

    if edit.prompt and entry.note and entry.note.reason is Reason.PROJECTED:
        message = _("Its text may hold words that a plugin has masked since. Drop it, and check the text in its draft.")
        raise Refusal(Reason.PROJECTED, message)

    history = session.refresh()
    prompt = typed_prompt(session.queue, entry)
    if Progress(edit, history).begun():
        if prompt and edit.sends:
            return SendNew(prompt=prompt)
        cut_off = list(unfinished_replays(history.surface.nodes()))
        if cut_off:
            return Mend.of(cut_off)
    return kind_of(edit.op).from_arguments(edit.arguments, prompt).for_retry(history)
