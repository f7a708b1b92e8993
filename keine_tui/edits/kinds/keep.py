"""Keep another version of a prompt: it comes back with its answers, and the one that stood is hidden."""

from keine_tui.edits.hiding import hide_from
from keine_tui.edits.kinds.intent import Intent
from keine_tui.edits.planning import Plan, PlanBuilder, Situation
from keine_tui.edits.rerolls import open_in_order
from keine_tui.edits.restoring import bring_back_version, require_order_kept
from keine_tui.errors import Refusal
from keine_tui.history.fold import History
from keine_tui.history.marks import Op
from keine_tui.history.nodes import TYPED
from keine_tui.history.versions import is_reroll, versions_at
from keine_tui.locale import N_, _


class KeepVersion(Intent):
    """Its one target is the marker of that version."""

    op = Op.KEEP
    title = N_("Keep another version")

    def for_retry(self, history: History) -> KeepVersion:
        return self

    def plan(self, situation: Situation) -> Plan:
        context = situation.context
        if context.history.state.turn_open and situation.is_working:
            raise Refusal("busy", _("The agent is working on this version. Stop it, or let it finish."))
        holder = context.conversation.latest(self.targets[0].in_log(context.history))
        nodes = context.nodes()
        builder = PlanBuilder(situation, self.op)
        path = context.conversation.path_to(holder) if is_reroll(holder) else None
        if path and path[-1].kind in TYPED:
            open_in_order(builder, path[::-1], with_later_turns=True)
            builder.notes.append(_("The newer answers are hidden, and are no longer listed as versions."))
            return builder.finish(self.arguments())

        prompts = [at for at, node in enumerate(nodes) if node.kind in TYPED and holder in versions_at(nodes, at)]
        if not prompts:
            raise Refusal("no-version", _("That is no longer a version of a prompt that is in the context."))

        hide_from(builder, prompts[0])
        bring_back_version(builder, holder)
        require_order_kept(nodes, builder.context)
        return builder.finish(self.arguments())
