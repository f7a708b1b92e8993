"""The edits that only take messages away."""

from dataclasses import dataclass
from typing import Self

from keine_tui.edits.changes import Unsend
from keine_tui.edits.edit import Edit
from keine_tui.edits.extents import all_from, whole_step, whole_turn
from keine_tui.edits.future import FutureContext
from keine_tui.edits.hiding import hide, hide_from, hide_steps, hide_turns, turns_at
from keine_tui.edits.kinds.intent import Intent
from keine_tui.edits.planning import Plan, PlanBuilder, Situation
from keine_tui.edits.prompts import Prompt
from keine_tui.edits.steps import Unsending
from keine_tui.edits.targets import already_queued, positions_of, require_typed, targets_from_json
from keine_tui.errors import Refusal
from keine_tui.history.fold import History
from keine_tui.history.marks import Op
from keine_tui.history.nodes import Kind, Node
from keine_tui.locale import N_, _
from keine_tui.log.values import Json


class Recall(Intent):
    """One prompt, which becomes a draft. It may be in the context, or still wait in DSH's inbox."""

    op = Op.RECALL
    title = N_("Recall")

    def for_retry(self, history: History) -> Self:
        return self

    def plan(self, situation: Situation) -> Plan:
        waiting = situation.context.history.inbox.find(self.targets[0].id)
        if waiting:
            return self._plan_unsending(waiting, situation)
        position = positions_of(self.targets, situation.context)[0]
        nodes = situation.context.nodes()
        require_typed(nodes[position])
        builder = PlanBuilder(situation, self.op)
        if situation.may_stop and turns_at(situation.context, [position]).running:
            hide_from(builder, position)
            return builder.finish(self.arguments())

        hide(builder, [position])
        if any(nodes[other].kind is Kind.REPLY for other in whole_turn(nodes, position) if other > position):
            builder.notes.append(_("Its reply stays."))
        return builder.finish(self.arguments())

    def _plan_unsending(self, waiting: Node, situation: Situation) -> Plan:
        context = situation.context
        if situation.is_working and context.history.inbox.is_taken(waiting.id):
            raise Refusal("taken", _("The agent is just taking this prompt. Recall it again in a moment."))
        if any(isinstance(step, Unsending) and step.id == waiting.id for edit in context.edits for step in edit.steps):
            raise already_queued()
        builder = PlanBuilder(situation, self.op)
        builder.add(Unsend(waiting))
        builder.notes.append(_("It still waits in DSH, so the model has never had it."))
        return builder.finish(self.arguments())


class Delete(Intent):
    """Each target, and a reply or a tool result with its whole step."""

    op = Op.DELETE
    title = N_("Delete")

    def plan(self, situation: Situation) -> Plan:
        builder = PlanBuilder(situation, self.op)
        hide_steps(builder, positions_of(self.targets, situation.context))
        return builder.finish(self.arguments())


class DeleteTurn(Intent):
    op = Op.DELETE_TURN
    title = N_("Delete turn")

    def plan(self, situation: Situation) -> Plan:
        builder = PlanBuilder(situation, self.op)
        hide_turns(builder, positions_of(self.targets, situation.context))
        return builder.finish(self.arguments())


@dataclass(frozen=True)
class DeleteFrom(Intent):
    """The first target and all after it."""

    op = Op.DELETE_FROM
    title = N_("Delete from here")

    until: str = ""
    """For a redo: the id of the message that ended the context at the time. What has been said since stays."""

    @classmethod
    def from_arguments(cls, stored: Json, prompt: Prompt | None) -> Self:
        return cls(targets_from_json(stored["targets"]), stored.get("until", ""))

    @classmethod
    def arguments_for_redo(cls, edit: Edit) -> Json:
        return edit.arguments | {"until": edit.replacing[0].place.ids[-1]}

    def plan(self, situation: Situation) -> Plan:
        nodes = situation.context.nodes()
        going = all_from(nodes, positions_of(self.targets, situation.context)[0])
        end = self._end_in(situation.context)
        ends = [position for position in going if nodes[position] is end]
        if ends:
            going = range(going.start, max(whole_step(nodes, ends[0])) + 1)
        builder = PlanBuilder(situation, self.op)
        hide(builder, going, to_end=going.stop == len(nodes))
        return builder.finish(self.arguments())

    def _end_in(self, context: FutureContext) -> Node | None:
        """An undo may have written that message again since, under another id."""
        if not self.until:
            return None
        for node in [*reversed(context.nodes()), *reversed(context.history.nodes.values())]:
            if node.id == self.until:
                return context.conversation.latest(node)
        return None
