"""What an edit will do, in the words that both front ends show before it is confirmed."""

from dataclasses import replace
from typing import NamedTuple

from keine_tui.editor.caveats import caveats
from keine_tui.editor.diffs import SignedLine
from keine_tui.editor.excerpts import excerpt_of
from keine_tui.editor.forecast import applies_now, forecast, needs_connect
from keine_tui.editor.limits import allows_own_turns, certain_obstacle, require_feature
from keine_tui.editor.preview_rows import Rows, rows_of, worth_showing
from keine_tui.editor.reasons import note_text
from keine_tui.editor.receipts import tokens_text
from keine_tui.editor.session import Session
from keine_tui.editor.titles import title_of_deeds, unsend_title
from keine_tui.editor.verdict import require_opens
from keine_tui.edits.edit import Edit
from keine_tui.edits.effects import Effects
from keine_tui.edits.kinds.intent import Intent
from keine_tui.edits.kinds.typed import TypedIntent
from keine_tui.edits.notes import Note, Reason
from keine_tui.edits.planning import Plan, Recalled, Situation
from keine_tui.errors import Refusal
from keine_tui.history.fold import History
from keine_tui.history.nodes import TYPED
from keine_tui.history.weights import projected_tokens
from keine_tui.hosts.capabilities import Feature
from keine_tui.hosts.finder import Hosts
from keine_tui.hosts.message_recall import MessageRecall, migrates
from keine_tui.hosts.plugins import PluginRoute
from keine_tui.locale import _, ngettext, sentences
from keine_tui.locale.units import short

_EXCERPT_LINES = 40
_WORTH_SAYING_IS_BILLED = 1000
"""In tokens. Nearly every edit makes a provider read a few again."""


class Preview(NamedTuple):
    """It holds no node, so it can cross to the screen."""

    edit: Edit
    recalled: Recalled | None
    removes: tuple[str, ...]
    """The ids of the messages that go."""
    removes_typed: tuple[str, ...]
    """Those of them that someone typed."""
    freed: int
    title: str
    rows: Rows
    excerpt: tuple[SignedLine, ...]
    figures: str
    notes: tuple[str, ...]
    now: bool
    """It will be applied, and not only queued."""
    delivery: str
    needs_connect: bool

    def promised(self, now: Preview) -> bool:
        """Whether this preview has told of all that the same intention does now."""
        if self.edit.op is not now.edit.op or (now.edit.policy.stops and not self.edit.policy.stops):
            return False
        if self.edit.policy.stops:
            return self.removes_typed == now.removes_typed
        return self.removes == now.removes


def preview(session: Session, intent: Intent, hosts: Hosts, *, may_stop: bool = False) -> Preview:
    """Raises Refusal with the reason if the edit cannot be made. `may_stop` lets it stop a working agent."""
    plan = plan_for(session, intent, hosts, may_stop=may_stop)
    history = session.history
    return Preview(
        edit=plan.edit,
        recalled=plan.recalled,
        removes=tuple(node.id for node in plan.effects.goes),
        removes_typed=tuple(node.id for node in plan.effects.goes if node.kind in TYPED),
        freed=plan.effects.freed,
        title=unsend_title() if plan.edit.unsends else title_of_deeds(plan.edit.op, plan.deeds, plan.reverses),
        rows=rows_of(plan),
        excerpt=excerpt_of(plan, _EXCERPT_LINES),
        figures=_figures(plan.effects, projected_tokens(history, plan.effects.before)),
        notes=tuple(caveats(plan, session, hosts)),
        now=applies_now(plan.edit, history, hosts),
        delivery=_delivery(plan.edit, history, hosts),
        needs_connect=needs_connect(plan.edit, history, hosts),
    )


def _refusal(note: Note) -> Refusal:
    return Refusal(note.reason, note_text(note))


def plan_for(session: Session, intent: Intent, hosts: Hosts, *, may_stop: bool = False) -> Plan:
    context = session.with_queued_edits()
    history = session.history
    session.require_available()
    require_opens(session)
    read_only = session.read_only(hosts)
    if read_only:
        raise Refusal("read-only", read_only)
    require_feature(hosts, Feature.EDIT)
    if isinstance(intent, TypedIntent):
        intent.prompt.check_limits(session.home.image_limits())

    is_working = history.state.turn_open and hosts.state.live
    may_stop = may_stop and is_working and hosts.holder is not None and not history.header.migrates
    own_turns = allows_own_turns(history, hosts)
    plan = intent.plan(Situation(context, session.attachments.missing, own_turns, is_working, may_stop))
    if plan.edit.sends and session.ref.id in session.home.archived():
        raise _refusal(Note(Reason.ARCHIVED))
    obstacle = certain_obstacle(plan.edit, history, hosts)
    if obstacle:
        raise _refusal(obstacle)
    return _as_the_route_will_do_it(plan, history, hosts)


def _as_the_route_will_do_it(plan: Plan, history: History, hosts: Hosts) -> Plan:
    """Another plugin's route covers at most that plugin's own empty tombstones."""
    found = hosts.route_for(plan.edit, history)
    if found is None or not isinstance(found.route, PluginRoute):
        return plan
    mends = []
    if isinstance(found.route, MessageRecall):
        mends = [node for node in plan.effects.mends if migrates(node)]
    return plan._replace(effects=replace(plan.effects, mends=mends))


def _figures(effects: Effects, tokens_before: int) -> str:
    going = len(worth_showing(effects.goes))
    changing = len(effects.changes)
    returning = len(worth_showing(effects.returns))
    parts = []
    if going:
        parts.append(ngettext("{n} message goes", "{n} messages go", going).format(n=going))
    if changing:
        parts.append(ngettext("{n} message changes", "{n} messages change", changing).format(n=changing))
    if returning:
        parts.append(ngettext("{n} message comes back", "{n} messages come back", returning).format(n=returning))
    if effects.freed:
        parts.append(tokens_text(tokens_before, max(0, tokens_before - effects.freed)))
    if effects.billed_again >= _WORTH_SAYING_IS_BILLED:
        parts.append(_("~{n} may be billed again").format(n=short(effects.billed_again)))
    return " · ".join(parts)


def _delivery(edit: Edit, history: History, hosts: Hosts) -> str:
    """Empty in the usual case, in which DSH applies the edit at once."""
    how = forecast(edit, history, hosts)
    return how if applies_now(edit, history, hosts) else sentences(_("It will be queued."), how)
