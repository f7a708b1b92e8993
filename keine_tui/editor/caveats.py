"""What a preview has to say beyond the messages that go and come."""

from keine_tui.editor.compatibility import describe_limitation
from keine_tui.editor.limits import allows_own_turns, missing_project_folder
from keine_tui.editor.projections import PluginChanges, unknown_changes_text
from keine_tui.editor.reasons import note_text, outdated_text
from keine_tui.editor.session import Session
from keine_tui.editor.upload import upload_state, upload_text
from keine_tui.edits.effects import Effects
from keine_tui.edits.events import REINJECTED_CONTEXT
from keine_tui.edits.notes import Note, Reason
from keine_tui.edits.planning import Plan
from keine_tui.history.fold import History
from keine_tui.history.labels import context_source
from keine_tui.history.marks import Op
from keine_tui.history.nodes import Kind
from keine_tui.history.subcalls import list_changed_files
from keine_tui.history.summaries import is_own_summary
from keine_tui.history.withheld import Withheld
from keine_tui.hosts.capabilities import GUARDS, Feature, Upload
from keine_tui.hosts.finder import Hosts
from keine_tui.locale import _, ngettext
from keine_tui.locale.units import stamp
from keine_tui.log.events import Role

_NAMES_SHOWN = 5
_COMES_BACK_BY_ITSELF = (*REINJECTED_CONTEXT, "time-context")


def caveats(plan: Plan, session: Session, hosts: Hosts) -> list[str]:
    history = session.history
    effects = plan.effects
    found = [
        _("This stops the agent first, and its unfinished reply goes too.") if plan.edit.policy.stops else None,
        _what_it_reverses(plan),
        *plan.notes,
        _summary_goes(effects),
        _context_goes(effects),
        _files_stay_changed(effects),
        _mends(effects),
        _signatures_go(effects),
        _redacted_text_returns(plan, history),
        *_describe_missing_guards(plan, hosts),
        _title_follows(plan, history, hosts),
        _still_uploaded(plan, history, hosts, upload_state(session.home.path, hosts)),
        unknown_changes_text() if session.projections.state is PluginChanges.UNKNOWN else None,
        _cannot_be_undone(plan, history, hosts),
        _folder_is_gone(plan, history),
        outdated_text() if hosts.outdated else None,
    ]
    return [text for text in found if text]


def _some_of(names: list[str]) -> str:
    text = ", ".join(names[:_NAMES_SHOWN])
    if len(names) > _NAMES_SHOWN:
        text += _(" and {n} more").format(n=len(names) - _NAMES_SHOWN)
    return text


def _what_it_reverses(plan: Plan) -> str | None:
    if plan.reverses is None:
        return None
    return _("That edit is from {time}.").format(time=stamp(plan.reverses.time))


def _summary_goes(effects: Effects) -> str | None:
    if any(node.kind is Kind.SUMMARY and not is_own_summary(node.source) for node in effects.goes):
        return _("The summary takes all the history before it along.")
    return None


def _context_goes(effects: Effects) -> str | None:
    injected = [node for node in effects.goes if node.kind is Kind.CONTEXT and node.role is Role.USER]
    sources = dict.fromkeys(context_source(node) for node in injected)
    once_only = [source for source in sources if source not in _COMES_BACK_BY_ITSELF]
    if not once_only:
        return None
    text = _("Context from {names} goes too. A plugin that sends it only once will not send it again.")
    return text.format(names=_some_of(once_only))


def _files_stay_changed(effects: Effects) -> str | None:
    files = list_changed_files(effects.goes)
    if not files:
        return None
    return _("Files that these steps changed stay changed: {names}").format(names=_some_of(files))


def _mends(effects: Effects) -> str | None:
    if not effects.mends:
        return None
    return ngettext(
        "It also fixes {n} empty message that a plugin left, which strict providers refuse.",
        "It also fixes {n} empty messages that a plugin left, which strict providers refuse.",
        len(effects.mends),
    ).format(n=len(effects.mends))


def _signatures_go(effects: Effects) -> str | None:
    if not effects.unsigned:
        return None
    return ngettext(
        "The signed reasoning of {n} later reply is no longer sent: the provider could refuse it after this.",
        "The signed reasoning of {n} later replies is no longer sent: the provider could refuse it after this.",
        effects.unsigned,
    ).format(n=effects.unsigned)


def _redacted_text_returns(plan: Plan, history: History) -> str | None:
    if plan.effects.returns:
        withheld = Withheld(history.conversation)
        if any(node in withheld for node in plan.effects.returns):
            return _("It brings back a string that you have redacted.")
    return None


def _describe_missing_guards(plan: Plan, hosts: Hosts) -> list[str]:
    capabilities = hosts.capabilities
    if capabilities is None or plan.edit.op in (Op.MEND, Op.SEND):
        return []
    hides_text = bool(plan.effects.goes or plan.effects.changes)
    guards = GUARDS if hides_text else (Feature.WINDOW_GUARD,)
    return [describe_limitation(capabilities, guard) for guard in guards if not capabilities.supports(guard)]


def _title_follows(plan: Plan, history: History, hosts: Hosts) -> str | None:
    through_bridge = bool(hosts.bridges) or (hosts.installed is not None and not hosts.routes)
    if not through_bridge or hosts.outdated or plan.effects.renames or plan.edit.op in (Op.TRIM, Op.SHRINK, Op.MEND):
        return None
    if not hosts.estimate_capabilities(history).supports(Feature.TITLE_GUARD):
        return None
    sources = {history.nodes[seq].base for seq in history.state.title_sources if seq in history.nodes}
    if any(node.base in sources for node in plan.effects.goes + plan.effects.changes):
        return _("The session's title came from this prompt, and follows the edit.")
    return None


def _still_uploaded(plan: Plan, history: History, hosts: Hosts, upload: Upload | None) -> str | None:
    if plan.edit.op is Op.MEND or not (plan.effects.goes or plan.effects.changes):
        return None
    if upload in (Upload.ALLOWED, Upload.UNGUARDED):
        return upload_text(upload)
    if upload is None and hosts.route_for(plan.edit, history):
        return _("Without the bridge, DSH may still upload the hidden text to DeepSeek, and forks may bring it back.")
    return None


def _cannot_be_undone(plan: Plan, history: History, hosts: Hosts) -> str | None:
    if plan.edit.op is Op.MEND or not plan.effects.undo_needs_turn or allows_own_turns(history, hosts):
        return None
    if hosts.capabilities is None:
        return _("This edit cannot be undone on the DSH that wrote this log. DSH 0.2 or later can undo it.")
    return _("This edit cannot be undone on this DSH, which cannot bring replies back. DSH 0.2 or later can.")


def _folder_is_gone(plan: Plan, history: History) -> str | None:
    folder = missing_project_folder(history) if plan.edit.sends else None
    return note_text(Note(Reason.NO_FOLDER, folder)) if folder else None
