"""Hands a session's queue to a host, and reads the result back from the log."""

import time
from collections.abc import Callable
from enum import StrEnum
from functools import partial
from typing import NamedTuple, assert_never

from keine_tui.debug import log
from keine_tui.editor.forecast import entry_reason
from keine_tui.editor.reasons import LASTING, note_text
from keine_tui.editor.receipts import receipt
from keine_tui.editor.session import Session, SessionOwner
from keine_tui.edits.edit import Edit
from keine_tui.edits.entries import Entry
from keine_tui.edits.notes import Note, Reason
from keine_tui.edits.progress import Progress
from keine_tui.edits.queue import Queue
from keine_tui.edits.steps import Sending
from keine_tui.errors import Refusal
from keine_tui.history.fold import History
from keine_tui.history.nodes import Kind, Node
from keine_tui.hosts.bridge import Bridge
from keine_tui.hosts.capabilities import Feature
from keine_tui.hosts.finder import Hosts
from keine_tui.hosts.plugins import PluginRoute
from keine_tui.hosts.route import Delivery, Waiting
from keine_tui.locale import _

_PROMPT_SECONDS = 15


class State(StrEnum):
    APPLIED = "applied"
    QUEUED = "queued"
    CONFLICT = "conflict"


class Outcome(NamedTuple):
    state: State
    key: str
    reason: str = ""
    receipt: str = ""
    """What was applied."""


def outcome_text(outcome: Outcome) -> str:
    match outcome.state:
        case State.APPLIED:
            return outcome.receipt or _("Applied.")
        case State.QUEUED:
            return _("Queued as {key}. {reason}").format(key=outcome.key, reason=outcome.reason)
        case State.CONFLICT:
            return _("The edit {key} is held in the queue. {reason}").format(key=outcome.key, reason=outcome.reason)
        case _:
            assert_never(outcome.state)


def settle(owner: SessionOwner, edit: Edit, hosts: Hosts) -> Outcome:
    """Deliver a queued edit, and say what became of it."""
    waiting = deliver(owner, hosts)
    outcome = owner.use(lambda session: _read_back(session, edit, hosts, waiting))
    log("delivered", edit.key, outcome.state, waiting.reason if waiting else "")
    return outcome


def _read_back(session: Session, edit: Edit, hosts: Hosts, waiting: Note | None) -> Outcome:
    entry = _entry_of(session, edit)
    if Progress(edit, session.history).done():
        return Outcome(State.APPLIED, edit.key, receipt=receipt(edit, session.history))
    session.require_available()
    if entry is None:
        raise Refusal("dropped", _("The edit left the queue, and the log does not show it. Someone dropped it."))
    if entry.held:
        return Outcome(State.CONFLICT, edit.key, entry_reason(entry, session.history, hosts))
    return Outcome(State.QUEUED, edit.key, _why_it_waits(session, entry, hosts, waiting))


def _entry_of(session: Session, edit: Edit) -> Entry | None:
    for _look in range(2):  # A listing can miss an entry that is being renamed.
        for entry in session.entries():
            if entry.key == edit.key:
                return entry
    return None


def _why_it_waits(session: Session, entry: Entry, hosts: Hosts, note: Note | None) -> str:
    """Some answers only correct what was known of the host. What follows from them depends on the edit."""
    if note is None:
        state = hosts.state
    elif note.reason is Reason.BUSY:
        state = hosts.state._replace(live=True, busy=True)
    elif note.reason is Reason.COLD:
        state = hosts.state._replace(live=False)
    elif note.reason is Reason.UNSAVED:
        state = hosts.state._replace(live=True, unsaved=note.detail)
    else:
        return note_text(note)
    return entry_reason(entry, session.history, hosts.with_state(state))


def deliver(owner: SessionOwner, hosts: Hosts) -> Note | None:
    """Apply the waiting edits in order, as far as they go. Returns why the rest wait, if a host said."""
    owner.use(_remove_finished)
    entries = [entry for entry in owner.queue.entries() if not entry.held]
    if not entries or owner.use(lambda session: session.read_only(hosts)):
        return None
    if any(bridge.compatible for bridge in hosts.bridges):
        note = _through_bridge(owner.queue, entries[0], hosts)
    else:
        note = _through_plugins(owner, entries, hosts)
    if note is None or note.reason is not Reason.UNSAVED:
        _await_prompts(owner)
    owner.use(_remove_finished)
    return note


def _through_bridge(queue: Queue, first: Entry, hosts: Hosts) -> Note | None:
    """A bridge applies the whole queue at once."""
    result: Delivery | None = None
    for route, state in hosts.routes:
        if not isinstance(route, Bridge) or not route.compatible:
            continue
        limitation = state.capabilities.limitations.get(Feature.EDIT) if state.capabilities else None
        if limitation:
            result = Waiting(limitation, try_next_route=True)  # Even to open the session would write to it.
        else:
            result = route.drain(queue.session, wake=hosts.may_wake)
        if not _leaves_it_to_the_next_route(result):
            break
    if not isinstance(result, Waiting):
        return None
    if result.note.reason in LASTING:
        queue.annotate(first, result.note)
    return result.note


def _through_plugins(owner: SessionOwner, entries: list[Entry], hosts: Hosts) -> Note | None:
    awaiting_bridge: set[str] = set()
    """The messages of the edits that no plugin can do. Whatever builds on them waits too."""
    for entry in entries:
        if entry.edit is None:
            continue
        needs = {message_id for step in entry.edit.replacing for message_id in step.place.ids}
        result = None if needs & awaiting_bridge else _offer(owner, entry, entry.edit, hosts)
        if result is None:
            awaiting_bridge |= needs | _ids_written_by(entry.edit)
        elif isinstance(result, Waiting):
            return result.note
    return None


def _ids_written_by(edit: Edit) -> set[str]:
    messages = [write.message for step in edit.replacing for write in step.message_writes]
    return {message["id"] for message in messages if "id" in message}


def _offer(owner: SessionOwner, entry: Entry, edit: Edit, hosts: Hosts) -> Delivery | None:
    """None if no plugin can do the edit."""

    def read[T](question: Callable[[History], T]) -> T:
        return owner.use(lambda session: question(session.refresh()))

    result: Delivery | None = None
    for route, state in hosts.routes:
        if not isinstance(route, PluginRoute) or read(partial(route.objection, edit)):
            continue
        if state.live:
            result = route.deliver(owner.queue, entry, read)
        else:
            result = Waiting(Note(Reason.COLD), try_next_route=True)
        if not _leaves_it_to_the_next_route(result):
            break
    return result


def _leaves_it_to_the_next_route(result: Delivery) -> bool:
    return isinstance(result, Waiting) and result.try_next_route


def _await_prompts(owner: SessionOwner) -> None:
    """A resend is done only when its own prompt is in the log, a moment after the host has taken it."""
    deadline = time.monotonic() + _PROMPT_SECONDS
    while time.monotonic() < deadline:
        if not owner.use(_has_prompt_on_its_way):
            return
        time.sleep(0.01)


def _has_prompt_on_its_way(session: Session) -> bool:
    """One that steers is not waited for once it is in the inbox: the agent's step may take minutes."""
    for entry in session.entries():
        if entry.claimed and entry.edit and entry.edit.sends:
            in_inbox = any(node.kind is Kind.STEERING for node in _in_inbox(entry.edit, session.history))
            if not in_inbox:
                return True
    return False


def _in_inbox(edit: Edit, history: History) -> list[Node]:
    ids = [step.prompt["id"] for step in edit.steps if isinstance(step, Sending)]
    return [node for node in history.inbox.waiting() if node.id in ids]


def _remove_finished(session: Session) -> None:
    """A host or a keine that died may have left an entry that the log shows as done."""
    entries = session.queue.entries()
    history = session.refresh()
    for entry in entries:
        if entry.edit and Progress(entry.edit, history).done():
            claimed = session.queue.claim(entry)
            if claimed:
                session.queue.remove(claimed)


def learn_projections(owner: SessionOwner, hosts: Hosts) -> None:
    """Ask a host what plugins do to the session's messages, if there is anything new to learn."""

    def learn_from(bridge: Bridge) -> bool:
        if not owner.use(lambda session: session.projections.worth_asking(bridge)):
            return True
        projections = bridge.projections(owner.queue.session)
        if projections:
            owner.use(lambda session: session.projections.take(bridge, projections))
        return projections is not None

    for bridge in hosts.readers:
        if learn_from(bridge):
            return
