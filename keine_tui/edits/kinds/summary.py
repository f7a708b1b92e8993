"""Summarize: a note of the user's in the place of whole turns."""

from keine_tui.edits.changes import Summarize
from keine_tui.edits.future import FutureContext
from keine_tui.edits.hiding import hide, turns_at
from keine_tui.edits.kinds.typed import TypedIntent
from keine_tui.edits.planning import Plan, PlanBuilder, Situation
from keine_tui.edits.targets import Target, positions_of
from keine_tui.history.marks import Op
from keine_tui.history.nodes import Kind, Node
from keine_tui.history.summaries import OWN_FRAME
from keine_tui.locale import N_, _


class Summary(TypedIntent):
    """The whole turn of each target goes. If those turns lie apart, the note stands where the first ones did."""

    op = Op.SUMMARIZE
    title = N_("Summarize")

    def plan(self, situation: Situation) -> Plan:
        nodes = situation.context.nodes()
        turns = turns_at(situation.context, positions_of(self.targets, situation.context))
        run = _first_run(nodes, turns.positions)
        apart = {nodes[position] for position in turns.positions if position >= run.stop}

        builder = PlanBuilder(situation, self.op)
        content = [OWN_FRAME, *self.prompt.content()]
        builder.add(Summarize(nodes[run.start : run.stop], content, to_end=turns.running and not apart))
        if apart:
            positions = [at for at, node in enumerate(builder.context.nodes()) if node in apart]
            hide(builder, positions, to_end=turns.running)
            builder.notes.append(_("These turns lie apart. The summary stands in the place of the first ones."))
        return builder.finish(self.arguments(), self.prompt)


def messages_to_summarize(targets: tuple[Target, ...], context: FutureContext) -> list[Node]:
    nodes = context.nodes()
    positions = turns_at(context, positions_of(targets, context)).positions
    return [nodes[position] for position in sorted(positions) if nodes[position].kind is not Kind.MARKER]


def _first_run(nodes: list[Node], positions: set[int]) -> range:
    """What was deleted between two turns does not keep them apart."""
    start = min(positions)
    stop = start
    for position in range(start, len(nodes)):
        if position in positions:
            stop = position + 1
        elif nodes[position].kind is not Kind.MARKER:
            break
    return range(start, stop)
