"""What there is to say of a copy: before it is made, while it waits, and afterwards."""

import os
from pathlib import Path

from keine_tui.editor.compatibility import describe_limitation
from keine_tui.editor.projections import PluginChanges
from keine_tui.editor.reasons import no_route_text, note_text
from keine_tui.editor.session import Session
from keine_tui.editor.verdict import BUILT_IN_PRESETS
from keine_tui.edits.copying.mends import mend_texts
from keine_tui.edits.copying.store import Copy, QueuedCopy
from keine_tui.edits.future import FutureContext
from keine_tui.edits.notes import Note, Reason
from keine_tui.edits.queue import session_folder
from keine_tui.files import shown_path
from keine_tui.hosts.capabilities import Feature
from keine_tui.hosts.finder import Hosts
from keine_tui.locale import _, ngettext, sentences
from keine_tui.log.files import generations
from keine_tui.log.home import Home, SessionRef
lazy from keine_tui.edits.copying.plan import CopyPlan


def copy_notes(
    session: Session, context: FutureContext, copy: Copy, plan: CopyPlan, *, has_unsent_prompt: bool
) -> list[str]:
    notes = []
    if plan.left_behind:
        text = ngettext("{n} later message is left behind.", "{n} later messages are left behind.", plan.left_behind)
        notes.append(text.format(n=plan.left_behind))
    if context.edits:
        text = ngettext("It has the {n} queued edit.", "It has the {n} queued edits.", len(context.edits))
        notes.append(text.format(n=len(context.edits)))
    if has_unsent_prompt:
        notes.append(_("The queued prompt is not sent in the copy. It becomes a draft there."))
    notes += _what_was_wrong(session)
    notes += mend_texts(plan.mends)
    if session.projections.state is PluginChanges.UNKNOWN:
        notes.append(
            _("A plugin's records may mask text in this log. If DSH cannot tell, the copy has the text as logged.")
        )
    if copy.preset not in BUILT_IN_PRESETS:
        notes.append(
            _("If DSH no longer has the preset {preset}, the copy gets its default.").format(preset=copy.preset)
        )
    if plan.title.is_new:
        notes.append(
            _("The old title may repeat hidden text, so the copy is called “{title}”.").format(title=plan.title.text)
        )
    notes.append(_settings_text(plan))
    notes.append(_("The original is archived, and not changed.") if copy.archive else _("The original is not changed."))
    return notes


def _what_was_wrong(session: Session) -> list[str]:
    history = session.history
    notes = []
    # Where a seq is only repeated, nothing is lost.
    losses = [gap for gap in history.gaps if gap.data().get("code") != "seq-repeat"]
    if len(losses) < len(history.gaps):
        notes.append(_("Two writers shared the log. The copy has the messages of both, in the order of the file."))
    if losses:
        text = ngettext(
            "The log is damaged in {n} place. If an edit was lost there, what it hid is back in the copy.",
            "The log is damaged in {n} places. If an edit was lost there, what it hid is back in the copy.",
            len(losses),
        )
        notes.append(text.format(n=len(losses)))
    if history.fault:
        notes.append(sentences(history.fault.message, _("The copy's turns and steps are numbered afresh.")))
    return notes


def _settings_text(plan: CopyPlan) -> str:
    default = _("DSH's default")
    model = f"{plan.model['provider']}/{plan.model['model']}" if plan.model else default
    permissions = plan.permissions
    text = _("Model: {model}. Permissions: {mode}.").format(model=model, mode=permissions.sandbox or default)
    if permissions.stricter:
        return sentences(text, _("The original's cannot be relied on here; DSH's /permission changes them."))
    return text


def copy_forecast(hosts: Hosts) -> str:
    """For when no host can write a copy now."""
    if not hosts.installed or hosts.outdated:
        return _("Nothing will deliver it until you run `keine connect`.")
    if hosts.capabilities and not hosts.capabilities.supports(Feature.COPY):
        return describe_limitation(hosts.capabilities, Feature.COPY)
    if hosts.running:
        return _("DSH is running, but its bridge does not answer. `keine queue flush` tries again.")
    if hosts.without_route:
        return sentences(no_route_text(), _("The copy is written when `dsh web` or a desktop DSH next starts."))
    return _("DSH is not connected. It writes the copy when it next starts.")


def copy_reason(queued: QueuedCopy, hosts: Hosts) -> str:
    """Why it is still in the queue."""
    if queued.claimed:
        return _("DSH is writing it.")
    note = queued.note
    if note and note.reason is Reason.PROJECTED:
        return _("A plugin masks text that this copy would bring back. Drop it, and copy the session again.")
    if note or queued.held:
        return note_text(note or Note(Reason.REFUSED))
    if hosts.copier:
        return _("It can be delivered now: retry it, or run `keine queue flush`.")
    return copy_forecast(hosts)


def files_with_old_text(home: Home, ref: SessionRef) -> list[str]:
    """A copy erases nothing. These hold what the original held, as far as keine knows."""
    if not ref.stored or ref.home is None:
        return [shown_path(ref.path)]
    its_home = Home(ref.home)
    paths: list[Path] = []
    for holder in _with_relatives(its_home, ref):
        paths += [holder.path.with_name(name) for name in generations(holder.path.parent)]
        paths += map(Path, its_home.cache_files(holder.id))
        for store in ("queue", "drafts"):
            paths += sorted(session_folder(home.path, store, holder.id).glob("*.json"))
    return [shown_path(path) for path in paths if os.path.exists(path)]


def _with_relatives(home: Home, ref: SessionRef) -> list[SessionRef]:
    """A fork's log starts with its parent's, and a subagent is told of its parent's work."""
    sessions = home.sessions()
    by_id = {other.id: other for other in sessions}
    found = {ref.id: ref}
    ancestor = ref
    while ancestor.header.seeded and ancestor.header.parent in by_id and ancestor.header.parent not in found:
        ancestor = by_id[ancestor.header.parent]
        found[ancestor.id] = ancestor
    parents = {ref.id}
    while parents:
        children = {other.id: other for other in sessions if other.header.parent in parents and other.id not in found}
        found |= children
        parents = set(children)
    return list(found.values())
