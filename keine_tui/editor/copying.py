"""Copies a session: the preview, the queue, the host, and reading the new session back."""

import os
import uuid
from pathlib import Path
from typing import NamedTuple

from keine_tui.debug import log
from keine_tui.editor.copy_notes import copy_forecast, copy_notes, copy_reason
from keine_tui.editor.delivery import State
from keine_tui.editor.draft_files import Draft
from keine_tui.editor.drafts import Drafts
from keine_tui.editor.projections import PluginChanges
from keine_tui.editor.queueing import typed_prompt
from keine_tui.editor.session import Session
from keine_tui.editor.verdict import needs_rescue
from keine_tui.edits.copying.plan import CopyPlan, plan_copy
from keine_tui.edits.copying.store import Copy, CopyQueue, QueuedCopy
from keine_tui.edits.prompts import Prompt
from keine_tui.edits.targets import Target
from keine_tui.errors import Refusal
from keine_tui.history.content import attachments
from keine_tui.hosts.finder import Hosts, probe_hosts
from keine_tui.locale import _, ngettext, sentences
from keine_tui.locale.units import now, short, short_path
from keine_tui.log.events import ROLES
from keine_tui.log.folders import project_behind
from keine_tui.log.home import Home, SessionRef
from keine_tui.log.lookup import require_home
from keine_tui.log.reader import VERIFY_ALL
from keine_tui.log.values import Json

NO_FOLDER = "no-folder"
_RESCUES = uuid.UUID("5d1f6d0c-6b65-496e-a52d-726573637565")


class CopyRequest(NamedTuple):
    until: Target | None = None
    cwd: Path | None = None
    archive: bool = False


class CopyPreview(NamedTuple):
    """It holds no node, so it can cross to the screen."""

    copy: Copy
    plan: CopyPlan
    unsent: Prompt | None
    """A queued prompt of the original, which becomes a draft of the copy."""
    summary: str
    notes: tuple[str, ...]
    now: bool
    delivery: str
    needs_connect: bool


class CopyOutcome(NamedTuple):
    state: State
    reason: str = ""
    """Why it waits or is held. For one that is made, whatever did not go as previewed."""


def rescue_id(ref: SessionRef) -> str:
    """The id of the first whole copy of a refused log. It follows from the log, so that no second run makes another."""
    name = ascii((ref.id, ref.path.name, ref.file().size_on_disk()))
    return f"session-{uuid.uuid5(_RESCUES, name)}"


def rescued_as(session: Session) -> str | None:
    """The id of its copy, made or queued."""
    copy_id = rescue_id(session.ref)
    if session.home.with_id(copy_id) or session.copies.find(copy_id):
        return copy_id
    return None


def preview_copy(session: Session, request: CopyRequest, hosts: Hosts) -> CopyPreview:
    """Raises Refusal with the reason if no copy can be made, with the code NO_FOLDER if it needs a folder."""
    require_home(session.home)
    if request.archive and not session.in_home:
        raise Refusal("not-in-home", _("Only a session of this home can be archived."))
    cwd = _project_folder(session, request.cwd)
    context = session.with_queued_edits()
    session.require_available()
    history = session.history
    moved_to = history.state.working_directory
    keeps_moved_to = request.cwd is None and moved_to not in (None, cwd) and os.path.isdir(moved_to or "")
    plan = plan_copy(
        context,
        session.attachments,
        until=request.until,
        from_elsewhere=not session.in_home,
        working_directory=moved_to if keeps_moved_to else None,
    )

    is_rescue = needs_rescue(session) and not plan.left_behind and not rescued_as(session)
    copy = Copy(
        id=rescue_id(session.ref) if is_rescue else f"session-{uuid.uuid4()}",
        source=session.ref.id,
        created=now(),
        cwd=cwd,
        preset=history.state.preset,
        archive=request.archive,
        may_miss_masks=session.in_home and session.projections.state is PluginChanges.UNKNOWN,
    )
    unsent = None if plan.left_behind else _unsent_prompt(session)
    summary = ngettext(
        "A new session in {folder} gets {n} message, ~{tokens} tokens.",
        "A new session in {folder} gets {n} messages, ~{tokens} tokens.",
        plan.messages,
    ).format(folder=short_path(cwd), n=plan.messages, tokens=short(plan.tokens))
    notes = copy_notes(session, context, copy, plan, has_unsent_prompt=unsent is not None)
    is_now = hosts.copier is not None
    verdict = _("DSH will write it now.") if is_now else _("It will be queued.")
    delivery = sentences(verdict, "" if is_now else copy_forecast(hosts))
    needs_connect = not is_now and (not hosts.installed or hosts.outdated)
    return CopyPreview(copy, plan, unsent, summary, tuple(notes), is_now, delivery, needs_connect)


def _project_folder(session: Session, named: Path | None) -> str:
    if named:
        if not named.is_dir():
            raise Refusal(NO_FOLDER, _("{path} is not a folder.").format(path=named))
        return str(named.resolve())
    header = session.history.header
    if header.guessed:
        known = [project_behind(session.ref.path.parent.parent.name)]
    else:
        known = [header.cwd, session.history.state.working_directory]
    for folder in known:
        if folder and os.path.isabs(folder) and os.path.isdir(folder):
            return folder
    if header.cwd:
        missing = _("The project folder {folder} is not on this computer.").format(folder=header.cwd)
    else:
        missing = _("The log does not say which project folder it belongs to.")
    raise Refusal(NO_FOLDER, missing)


def _unsent_prompt(session: Session) -> Prompt | None:
    for entry in session.entries():
        if entry.edit and entry.edit.sends and entry.edit.prompt and not entry.held:
            return typed_prompt(session.queue, entry)
    return None


def queue_copy(home: Home, shown: CopyPreview) -> None:
    CopyQueue(home.path).put(shown.copy, shown.plan.events, shown.plan.uploads)
    log("queued copy", shown.copy.key)
    if shown.unsent:
        Drafts(home.path, shown.copy.id).save(Draft.new(shown.unsent))


def deliver_copies(home: Home, only: str | None = None) -> Hosts:
    """Have a host write the queued copies, or the one with this id. Returns the hosts that it found."""
    hosts = probe_hosts(home.path, ())
    if hosts.copier:
        hosts.copier.write_copies(only)
    return hosts


def settle_copy(home: Home, copy: Copy, planned: list[Json], *, open_it: bool) -> CopyOutcome:
    """Deliver a queued copy, and say what became of it. With `open_it`, DSH's window lists it at once."""
    hosts = deliver_copies(home, copy.id)
    queue = CopyQueue(home.path)
    queued = queue.find(copy.id)
    refs = home.with_id(copy.id)  # It comes after the listing, so that a copy is always in one or the other.
    if not refs:
        return _not_made(queued, hosts)

    made = Session(home, refs[0], verify=VERIFY_ALL)
    remarks = [_read_back(made, planned)]
    if made.history.state.preset != copy.preset and copy.preset:
        remarks.append(
            _("DSH no longer has the preset {preset}, so the copy has its default.").format(preset=copy.preset)
        )
    if queued and queued.held:  # Only what comes after the writing has failed.
        remarks.append(copy_reason(queued, hosts))
        queue.remove(queued)
    if open_it and hosts.copier and hosts.may_wake:
        hosts.copier.drain(copy.id, wake=True)
    return CopyOutcome(State.APPLIED, sentences(*remarks))


def retry_copy(home: Home, queued: QueuedCopy) -> CopyOutcome:
    if queued.copy is None:
        return CopyOutcome(State.CONFLICT, copy_reason(queued, Hosts()))
    queue = CopyQueue(home.path)
    planned = queue.events_of(queued)
    if queued.held:
        queue.release(queued)
    return settle_copy(home, queued.copy, planned, open_it=True)


def _not_made(queued: QueuedCopy | None, hosts: Hosts) -> CopyOutcome:
    if queued is None:
        message = _(
            "The copy left the queue, and this home does not show it. It was dropped, or DSH keeps it elsewhere."
        )
        raise Refusal("dropped", message)
    return CopyOutcome(State.CONFLICT if queued.held else State.QUEUED, copy_reason(queued, hosts))


def _read_back(made: Session, planned: list[Json]) -> str:
    """Raises Refusal unless the new log is sound and has every message. Returns a remark on lost attachments."""
    history = made.refresh()
    lost_attachments = 0
    is_whole = not made.faults()
    for event in planned:
        if event["type"] not in ROLES:
            continue
        message = event["data"].get("message", event["data"])
        node = history.nodes.get(event["seq"])
        if node and node.id == message["id"] and _says_the_same(message, node.written_message()):
            lost_attachments += len(attachments(message)) - len(attachments(node.written_message()))
        else:
            is_whole = False
    if not is_whole:
        message = _("DSH wrote the session {id}, but it is not the planned copy. Check it with `keine doctor`.")
        raise Refusal("other-result", message.format(id=made.ref.id))
    if not lost_attachments:
        return ""
    return ngettext(
        "A note stands for {n} attachment that DSH does not have.",
        "Notes stand for {n} attachments that DSH does not have.",
        lost_attachments,
    ).format(n=lost_attachments)


def _says_the_same(planned: Json, written: Json) -> bool:
    """The host makes its own reference for each attachment."""
    if len(planned["content"]) != len(written["content"]):
        return False
    pairs = zip(planned["content"], written["content"], strict=True)
    return all("attachment" in block or block == other for block, other in pairs)


def drop_copy(home: Home, queued: QueuedCopy) -> str:
    """Returns what to tell the user."""
    if not CopyQueue(home.path).remove(queued):
        raise Refusal("claimed", _("DSH is writing that copy, so it cannot be dropped."))
    if queued.copy and home.with_id(queued.copy.id):
        return _("The copy had been made already. It is the session {id}.").format(id=queued.copy.id)
    return _("The copy was dropped.")
