"""Takes messages out of the context."""

from collections.abc import Iterable
from typing import NamedTuple

from keine_tui.edits.changes import Hide
from keine_tui.edits.extents import all_from, whole_step, whole_turn
from keine_tui.edits.future import FutureContext
from keine_tui.edits.markers import marker_for
from keine_tui.edits.planning import PlanBuilder
from keine_tui.history.marks import Op
from keine_tui.history.nodes import Kind, Node

_CUTS = (Op.RESEND, Op.RECALL, Op.DELETE_TURN, Op.DELETE_FROM)


def _runs(nodes: list[Node], positions: Iterable[int]) -> list[list[Node]]:
    """What an earlier replay left between two messages does not keep them apart."""
    runs: list[list[Node]] = []
    next_position = 0
    for position in sorted(positions):
        between = nodes[next_position:position]
        if runs and all(node.is_leftover for node in between):
            runs[-1] += [*between, nodes[position]]
        else:
            runs.append([nodes[position]])
        next_position = position + 1
    return runs


def hide(builder: PlanBuilder, positions: Iterable[int], *, to_end: bool = False, silently: bool = False) -> None:
    """One marker for each run of neighbours.

    With `to_end`, nothing may be added after the last of them, so a working agent is stopped if the user allows that.
    """
    nodes = builder.context.nodes()
    surface = builder.context.conversation.surface
    runs = _runs(nodes, positions)
    going = {node for run in runs for node in run}
    markers = [None if silently else marker_for(run, going, surface) for run in runs]
    for run, marker in zip(runs, markers, strict=True):
        ends_context = to_end and run is runs[-1]
        stops = ends_context and builder.situation.may_stop and builder.op in _CUTS
        builder.add(Hide(run, marker, to_end=ends_context, stops=stops))


def hide_steps(builder: PlanBuilder, positions: Iterable[int]) -> None:
    nodes = builder.context.nodes()
    hide(builder, {member for position in positions for member in whole_step(nodes, position)})


class Turns(NamedTuple):
    positions: set[int]
    running: bool
    """The last of them is still running, so nothing may be added after it."""


def turns_at(context: FutureContext, positions: Iterable[int]) -> Turns:
    nodes = context.nodes()
    going: set[int] = set()
    for position in positions:
        if position not in going:
            going.update(whole_turn(nodes, position))

    # A turn that is still running goes whole or not at all: without its prompt, the reply to come would stay.
    rest = range(max(going) + 1, len(nodes))
    running = context.history.state.turn_open and all(nodes[position].kind is Kind.MARKER for position in rest)
    if running:
        going.update(rest)
    return Turns(going, running)


def hide_turns(builder: PlanBuilder, positions: Iterable[int], *, silently: bool = False) -> None:
    turns = turns_at(builder.context, positions)
    hide(builder, turns.positions, to_end=turns.running, silently=silently)


def hide_from(builder: PlanBuilder, position: int) -> None:
    hide(builder, all_from(builder.context.nodes(), position), to_end=True)
