"""Restore: bring back what some replacements hid, however long ago."""

from typing import Self

from keine_tui.edits.kinds.intent import Intent
from keine_tui.edits.planning import Plan, PlanBuilder, Situation
from keine_tui.edits.rerolls import open_in_order
from keine_tui.edits.restoring import bring_back, finish_replay, require_order_kept, require_outside_summaries
from keine_tui.edits.targets import Target
from keine_tui.errors import Refusal
from keine_tui.history.fold import History
from keine_tui.history.lookup import restored_already
from keine_tui.history.marks import Op
from keine_tui.history.nodes import Node, Span, SpanKind
from keine_tui.history.versions import is_reroll
from keine_tui.locale import N_, _
from keine_tui.log.events import Role


def require_restorable(kind: SpanKind, holders_role: Role) -> None:
    if kind is SpanKind.COMPACTED or holders_role is Role.SYSTEM:
        raise Refusal("not-restorable", _("DSH made this change to keep the session working, so it stays."))


class Restore(Intent):
    """Its targets are the holders."""

    op = Op.RESTORE
    title = N_("Restore")

    @classmethod
    def of(cls, span: Span) -> Self:
        return cls((Target.of(span.node),))

    def for_retry(self, history: History) -> Self:
        return self

    def plan(self, situation: Situation) -> Plan:
        context = situation.context
        holders: dict[Node, Span] = {}
        around: list[Node] = []
        for target in self.targets:
            path = context.conversation.path_to(target.in_log(context.history))
            if path and path[0].span:
                require_restorable(path[0].span.kind, path[0].role)
                holders[path[0]] = path[0].span
                around += path[1:]
        if not holders:
            raise restored_already()
        require_outside_summaries(around)

        builder = PlanBuilder(situation, self.op)
        holder, span = next(iter(holders.items()))
        if span.cut_short and not around and len(holders) == 1:
            finish_replay(builder, holder, span)
        else:
            before = context.nodes()
            opened = list(dict.fromkeys([*holders, *around]))
            if any(map(is_reroll, opened)):
                open_in_order(builder, sorted(opened, key=lambda node: len(context.conversation.path_to(node) or [])))
            else:
                bring_back(builder, opened)
            require_order_kept(before, builder.context)
        if any(outer.span and not outer.span.is_layer and outer not in holders for outer in around):
            builder.notes.append(_("A later edit covers this one, so that is taken back too."))
        return builder.finish(self.arguments())
