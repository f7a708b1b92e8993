"""`keine queue`: list, deliver, retry and drop."""

import time
from typing import NamedTuple

from keine_tui.cli.context import Context
from keine_tui.cli.editing import carry_out
from keine_tui.cli.output import emit, line, say
from keine_tui.cli.queued_copies import act_on_copy, list_copies, print_copy
from keine_tui.editor import delivery, queueing
from keine_tui.editor.copying import deliver_copies
from keine_tui.editor.forecast import entry_reason
from keine_tui.editor.intents import intent_of_entry
from keine_tui.editor.labels import entry_title
from keine_tui.editor.session import Session
from keine_tui.edits.copying.store import CopyQueue
from keine_tui.edits.entries import Entry
from keine_tui.edits.queue import Queue
from keine_tui.errors import Refusal
from keine_tui.locale import _
from keine_tui.locale.units import clock
from keine_tui.log.home import Home
from keine_tui.log.lookup import require_home
from keine_tui.log.values import Json
from keine_tui.safe import safe


class _Listed(NamedTuple):
    entry: Entry
    reason: str
    """Why it is still in the queue."""


def _open(context: Context, queue: Queue) -> Session | None:
    """None if the session's log has gone, or cannot be read. Its edits can still be listed and dropped."""
    urls = context.urls
    try:
        refs = context.home.with_id(queue.session)
        if not refs:
            return None
        session = Session(context.home, refs[0], urls)
        session.refresh()
    except Refusal, OSError:
        return None
    return session


def _describe_unavailable_session(home: Home, entry: Entry) -> str:
    """Explain why the session of `entry` cannot be opened."""
    refs = home.with_id(entry.session)
    if not refs:
        message = _("The session has been deleted, so this edit can never be applied. Drop it: keine queue drop {key}")
        return message.format(key=entry.key)
    return refs[0].faults[0].message if refs[0].faults else _("The session's log cannot be read.")


def _entry_json(listed: _Listed) -> Json:
    entry = listed.entry
    edit = entry.edit
    return {
        "key": entry.key,
        "session": entry.session,
        "state": "conflict" if entry.held else "waiting",
        "op": edit.op if edit else None,
        "created": edit.created if edit else None,
        "reason": listed.reason,
        "text": edit.prompt.text if edit and edit.prompt else None,
    }


def _print_entry(listed: _Listed) -> None:
    entry = listed.entry
    state = _("held") if entry.held else _("waiting")
    what = f"{entry_title(entry)}  {clock(entry.edit.created)}" if entry.edit else ""
    print(line(f"{entry.key}  {state}  {entry.session}  {what}"))
    print(f"    {line(listed.reason)}")


def _listing(home: Home, queue: Queue, session: Session | None) -> list[_Listed]:
    if session is None or session.unavailable_reason:
        return [_Listed(entry, _describe_unavailable_session(home, entry)) for entry in queue.entries()]
    entries = session.entries()
    hosts = session.probe_hosts()
    return [_Listed(entry, entry_reason(entry, session.history, hosts)) for entry in entries]


def pause() -> None:
    time.sleep(0.5)


def _flush(home: Home, sessions: list[Session], *, wait: bool) -> None:
    while True:
        if _has_waiting_copies(home):
            deliver_copies(home)
        for session in sessions:
            delivery.deliver(session, session.probe_hosts())
        sessions = [session for session in sessions if _has_waiting_edits(session)]
        if not wait or not (sessions or _has_waiting_copies(home)):
            return
        pause()


def _has_waiting_edits(session: Session) -> bool:
    return any(not entry.held for entry in session.entries()) and not session.unavailable_reason


def _has_waiting_copies(home: Home) -> bool:
    return any(not queued.held for queued in CopyQueue(home.path).entries())


def _act_on_one(context: Context, queues: list[Queue]) -> Json:
    key = context.args.key
    edits = [(queue, entry) for queue in queues for entry in queue.entries() if entry.key.startswith(key)]
    copies = [queued for queued in CopyQueue(context.home.path).entries() if queued.key.startswith(key)]
    if len(edits) + len(copies) != 1:
        message = _("“{key}” is not the key of exactly one queued edit. `keine queue` lists them.")
        raise Refusal("unknown-key", message.format(key=key))
    if copies:
        return act_on_copy(context, copies[0])
    queue, entry = edits[0]
    act = _drop if context.args.action == "drop" else _retry
    return act(context, _open(context, queue), entry)


def _drop(context: Context, session: Session | None, entry: Entry) -> Json:
    if context.args.dry_run:
        return {"state": "planned", "key": entry.key}
    dropped = queueing.drop(session, entry) if session else queueing.drop_orphan(context.home.path, entry)
    if not context.json:
        say(dropped.text)
        if session is None and dropped.draft:  # No screen can open the drafts of this session.
            print(safe(dropped.draft.prompt.text))
    return {"state": "dropped", "key": entry.key}


def _retry(context: Context, session: Session | None, entry: Entry) -> Json:
    if session and entry.held:
        return carry_out(context, session, intent_of_entry(session, entry), entry)
    if context.args.dry_run:
        return {"state": "planned", "key": entry.key}
    if session is None or entry.edit is None:
        raise Refusal("unknown-session", _describe_unavailable_session(context.home, entry))
    outcome = delivery.settle(session, entry.edit, session.probe_hosts())
    if outcome.state is delivery.State.CONFLICT:
        raise Refusal("conflict", outcome.reason)
    if not context.json:
        say(outcome.reason or _("Applied."))
    return outcome._asdict()


def run_queue(context: Context) -> int:
    args = context.args
    require_home(context.home)
    queues = [queue for queue in Queue.all(context.home.path) if queue.entries()]
    if args.key:
        result = _act_on_one(context, queues)
        if context.json:
            emit(result)
        return 0

    sessions = {queue: _open(context, queue) for queue in queues}
    if args.action == "flush" and not args.dry_run:
        _flush(context.home, [session for session in sessions.values() if session], wait=args.wait)
    edits = [listed for queue, session in sessions.items() for listed in _listing(context.home, queue, session)]
    copies = list_copies(context.home)
    if context.json:
        emit({"edits": [_entry_json(listed) for listed in edits] + copies})
        return 0
    for listed in edits:
        _print_entry(listed)
    for copy in copies:
        print_copy(copy)
    if not edits and not copies:
        say(_("The queue is empty."))
    return 0
