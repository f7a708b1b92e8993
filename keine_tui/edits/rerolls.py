"""Takes back another plugin's reroll. Its prompt is the holder of the earlier version, so the answers go first:

reroll       C[P A1] A2
take back    P A1 [A2]
"""

from collections.abc import Sequence

from keine_tui.edits.extents import whole_turn
from keine_tui.edits.hiding import hide
from keine_tui.edits.planning import PlanBuilder
from keine_tui.edits.restoring import bring_back
from keine_tui.history.nodes import Kind, Node
from keine_tui.history.versions import is_reroll


def hide_answers(builder: PlanBuilder, prompt: Node, *, with_later_turns: bool = False) -> None:
    """Hide what follows `prompt` in its turn, or in the whole context. Markers at the end stay restorable."""
    nodes = builder.context.nodes()
    start = nodes.index(prompt) + 1
    stop = len(nodes) if with_later_turns else whole_turn(nodes, start - 1).stop
    while stop > start and nodes[stop - 1].kind is Kind.MARKER:
        stop -= 1
    hide(builder, range(start, stop), silently=builder.situation.own_turns)


def open_in_order(builder: PlanBuilder, holders: Sequence[Node], *, with_later_turns: bool = False) -> None:
    """Open `holders` one at a time. Each is on the surface once those before it are open."""
    for holder in holders:
        if is_reroll(holder):
            hide_answers(builder, builder.context.conversation.latest(holder), with_later_turns=with_later_turns)
        bring_back(builder, [holder])
