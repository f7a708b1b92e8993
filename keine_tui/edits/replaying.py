"""Makes a replay: where it starts, and what it writes again."""

from collections.abc import Mapping

from keine_tui.edits.changes import Replay, Revision
from keine_tui.edits.extents import all_from
from keine_tui.errors import Refusal
from keine_tui.history.conversation import Opening
from keine_tui.history.nodes import Node
from keine_tui.history.problems import unpaired
from keine_tui.locale import _
from keine_tui.log.values import Json


def replay_start(nodes: list[Node], position: int) -> int:
    """For a replay that must take in this position."""
    start = all_from(nodes, position).start
    while start > 0 and nodes[start - 1].is_leftover:  # Else each undo and redo would add one more.
        start -= 1
    return start


def replay_of(
    nodes: list[Node],
    opening: Opening,
    revisions: Mapping[Node, Revision] | None = None,
    sources: Mapping[Node, Json] | None = None,
) -> Replay:
    script = [node for node in opening.contents if node.replayable]
    apart = unpaired(script)
    if apart and apart[0].awaits_results and apart[0] in nodes:
        raise Refusal("step-open", _("A tool call has no result yet. Let DSH finish or reopen the session first."))
    if apart:
        message = _("A tool call and its result are apart, so these messages cannot be replayed.")
        raise Refusal("not-restorable", message)
    return Replay(nodes, script, opening.holders, revisions or {}, sources or {})
