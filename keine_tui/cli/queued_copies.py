"""The part of `keine queue` that is about copies of sessions."""

from keine_tui.cli.context import Context
from keine_tui.cli.output import line, say
from keine_tui.editor.copy_notes import copy_reason
from keine_tui.editor.copying import drop_copy, retry_copy
from keine_tui.editor.delivery import State
from keine_tui.edits.copying.store import CopyQueue, QueuedCopy
from keine_tui.errors import Refusal
from keine_tui.hosts.finder import probe_hosts
from keine_tui.locale import _, sentences
from keine_tui.locale.units import clock
from keine_tui.log.home import Home
from keine_tui.log.values import Json


def list_copies(home: Home) -> list[Json]:
    entries = CopyQueue(home.path).entries()
    if not entries:
        return []
    hosts = probe_hosts(home.path, ())
    return [_copy_json(queued, copy_reason(queued, hosts)) for queued in entries]


def _copy_json(queued: QueuedCopy, reason: str) -> Json:
    copy = queued.copy
    return {
        "key": queued.key,
        "session": copy.source if copy else "",
        "state": "conflict" if queued.held else "waiting",
        "op": "copy",
        "created": copy.created if copy else None,
        "reason": reason,
        "text": None,
        "copy": copy.id if copy else None,
    }


def print_copy(listed: Json) -> None:
    state = _("held") if listed["state"] == "conflict" else _("waiting")
    when = clock(listed["created"]) if listed["created"] else ""
    print(line(f"{listed['key']}  {state}  {listed['session']}  {_('Copy')}  {when}"))
    print(f"    {line(listed['reason'])}")


def act_on_copy(context: Context, queued: QueuedCopy) -> Json:
    """Drop it or retry it."""
    if context.args.dry_run:
        return {"state": "planned", "key": queued.key}
    if context.args.action == "drop":
        said = drop_copy(context.home, queued)
        result: Json = {"state": "dropped", "key": queued.key}
    else:
        outcome = retry_copy(context.home, queued)
        if outcome.state is State.CONFLICT:
            raise Refusal("conflict", outcome.reason)
        said = sentences(_("Applied.") if outcome.state is State.APPLIED else "", outcome.reason)
        result = {"state": outcome.state, "key": queued.key, "reason": outcome.reason}
    if not context.json:
        say(said)
    return result
