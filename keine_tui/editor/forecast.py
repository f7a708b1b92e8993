"""Says when a queued edit will be applied. It promises no more than the edit's own policy does."""

from keine_tui.editor.compatibility import format_host_name
from keine_tui.editor.limits import certain_obstacle, find_limitation
from keine_tui.editor.reasons import LASTING, no_route_text, note_text
from keine_tui.edits.edit import Edit
from keine_tui.edits.entries import Entry
from keine_tui.edits.notes import Note, Reason
from keine_tui.edits.policy import WhenBusy
from keine_tui.edits.progress import Progress
from keine_tui.history.fold import History
from keine_tui.hosts.bridge import Bridge
from keine_tui.hosts.capabilities import Feature
from keine_tui.hosts.finder import Hosts
from keine_tui.hosts.plugins import PluginRoute
from keine_tui.hosts.route import SessionState
from keine_tui.locale import _, sentences


def applies_now(edit: Edit, history: History, hosts: Hosts) -> bool:
    found = hosts.route_for(edit, history)
    if found is None or found.state.unsaved or certain_obstacle(edit, history, hosts):
        return False
    if found.state.busy:
        return isinstance(found.route, Bridge) and (edit.policy.stops or edit.unsends)
    if isinstance(found.route, PluginRoute):
        return found.state.live
    return found.state.live or hosts.may_wake


def needs_connect(edit: Edit, history: History, hosts: Hosts) -> bool:
    if hosts.route_for(edit, history):
        return False
    return not hosts.installed or hosts.outdated


def forecast(edit: Edit, history: History, hosts: Hosts) -> str:
    """What will become of an edit that is in the queue. It is empty if the bridge takes it at once."""
    if needs_connect(edit, history, hosts):
        objections = [found.objection(edit, history) or "" for found in hosts.routes]
        return sentences(*objections, _("Nothing will deliver it until you run `keine connect`."))

    found = hosts.route_for(edit, history)
    if found is None:
        return _without_a_host(edit, history, hosts)
    if isinstance(found.route, PluginRoute):
        return _through_plugin(found.route.name, found.state)
    if found.state.unsaved:
        return note_text(Note(Reason.HOST_ERROR, found.state.unsaved))
    if found.state.busy:
        return _while_busy(edit, history)
    if found.state.live or hosts.may_wake:
        return ""
    if not found.supports(Feature.WAKE):
        return _as_it_opens(edit)
    return sentences(note_text(Note(Reason.SEVERAL_HOSTS)), _as_it_opens(edit))


def _as_it_opens(edit: Edit) -> str:
    if edit.sends:
        return _("The agent will start working when the session next opens.")
    return note_text(Note(Reason.COLD))


def _without_a_host(edit: Edit, history: History, hosts: Hosts) -> str:
    if hosts.running:
        return _("DSH is running, but its bridge does not answer. The edit is applied when DSH next can.")
    capabilities = hosts.estimate_capabilities(history)
    limitation = find_limitation(edit, history, capabilities)
    if limitation and limitation.reason is not Reason.OLD_HOST:
        when = _("{host}, which last ran on this home, cannot apply it.").format(host=format_host_name(capabilities))
        when = sentences(when, note_text(limitation))
    elif limitation:
        when = _(
            "The DSH that wrote this log is too old for the edit. It is applied if 0.2 or later opens the session."
        )
    elif hosts.without_route:
        when = sentences(_as_it_opens(edit), _if_open_without_route(edit))
    else:
        when = _as_it_opens(edit)
    return sentences(no_route_text() if hosts.without_route else _("DSH is not connected."), when)


def _if_open_without_route(edit: Edit) -> str:
    """Nothing tells such a host of a new edit. It looks at the queue only as the agent starts, steps and stops."""
    if edit.policy.at_turn_start is WhenBusy.APPLY:
        return _("If it is open there now, the edit is in force for the agent's next turn.")
    if edit.policy.at_turn_start is WhenBusy.WAIT:
        return _(
            "If it is open there now, the edit waits until a turn ends, and the model sees the messages till then."
        )
    return _("If it is open there now, close it and open it again: a new prompt would put this edit on hold.")


def _through_plugin(plugin: str, state: SessionState) -> str:
    if state.live and not state.busy:
        return _("It goes through {plugin}.").format(plugin=plugin)
    return _(
        "{plugin} works only on a session that is open and idle in DSH. The edit goes out while keine is open, "
        "or with `keine queue flush`. The model sees the messages until then."
    ).format(plugin=plugin)


def _while_busy(edit: Edit, history: History) -> str:
    if edit.policy.stops or edit.unsends:
        return ""
    working = note_text(Note(Reason.BUSY))
    if edit.steers:
        return sentences(working, _("It gets the prompt before its next step."))
    if edit.policy.in_mid_turn is WhenBusy.HOLD:
        return sentences(working, _("If it goes on, the edit is held for a new preview."))
    if edit.policy.in_mid_turn is WhenBusy.WAIT:
        if edit.sends:
            return sentences(working, _("The prompt is sent when its turn ends."))
        return sentences(working, _("The edit is applied when it stops. The model sees the messages until then."))
    if any(step.place.open_calls for step in edit.replacing):
        return _("A tool of that step is still running. When it ends, the edit is held for a new preview.")
    if history.state.compacting:
        return _(
            "DSH is summarizing the conversation. If the summary takes in these messages, the edit is held; "
            "if not, it is applied afterwards."
        )
    return sentences(working, _("The edit is applied before its next step, or when it stops."))


def entry_reason(entry: Entry, history: History, hosts: Hosts) -> str:
    """Why an entry is still in the queue."""
    edit = entry.edit
    if edit is None or entry.held:
        reason = note_text(entry.note or Note(Reason.MOVED))
        if edit and Progress(edit, history).begun():
            return sentences(reason, _("Part of it has been applied."))
        return reason
    if edit.op is None:
        return sentences(_("A newer keine queued this edit."), _waiting_reason(entry, edit, history, hosts))
    return _waiting_reason(entry, edit, history, hosts)


def _waiting_reason(entry: Entry, edit: Edit, history: History, hosts: Hosts) -> str:
    if entry.claimed and not (edit.steers and hosts.state.busy):
        if hosts.state.unsaved:
            return note_text(Note(Reason.UNSAVED, hosts.state.unsaved))
        return note_text(Note(Reason.CLAIMED))
    if entry.note and entry.note.reason in LASTING:
        return note_text(entry.note)
    obstacle = certain_obstacle(edit, history, hosts)
    if obstacle:
        return note_text(obstacle)
    if applies_now(edit, history, hosts):
        return _("It can be delivered now: retry it, or run `keine queue flush`.")
    return forecast(edit, history, hosts)
