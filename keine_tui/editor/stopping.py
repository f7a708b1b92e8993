"""Stops the agent that is working on a session."""

from keine_tui.editor.limits import require_feature
from keine_tui.editor.reasons import outdated_text
from keine_tui.errors import Refusal
from keine_tui.hosts.capabilities import Feature
from keine_tui.hosts.finder import Hosts
from keine_tui.hosts.http import Unreachable
from keine_tui.locale import _


def stop_agent(session_id: str, hosts: Hosts) -> bool:
    """False if it was not working. Raises Refusal unless it is idle afterwards."""
    if not hosts.bridges:
        raise Refusal("not-connected", _("DSH is not connected, so keine cannot stop it. `keine status` says why."))
    if not hosts.state.live:
        return False
    if hosts.holder is None:
        raise Refusal("outdated", outdated_text())
    require_feature(hosts, Feature.STOP)
    try:
        stopped = hosts.holder.stop(session_id)
    except Unreachable as error:
        raise Refusal("unreachable", _("DSH did not answer: {error}").format(error=error)) from error
    if stopped.still_works:
        raise Refusal("still-working", _("DSH was told to stop, and the agent is still working."))
    return stopped.was_working


def stopped_text(*, was_working: bool) -> str:
    return _("The agent is stopped.") if was_working else _("The agent is not working.")
