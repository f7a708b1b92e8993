"""Finds a step's place on a surface. bridge/locating.mjs has the same rules, and one table of cases tests both."""

from collections.abc import Sequence

from keine_tui.edits.steps import Place, Replacing, Way
from keine_tui.history.nodes import Kind, Node
from keine_tui.history.surface import Surface

_CRASH_RESULT = "interrupted-tool-result-"
"""How the id starts of the error result that DSH gives an unanswered call after a crash."""


def _enter(by_id: dict[str, tuple[Node, ...]], nodes: list[Node]) -> None:
    """The values are tuples, so that copies of the index can share them."""
    for node in nodes:
        message_id = node.id
        by_id[message_id] = (*by_id.get(message_id, ()), node)


class Locator:
    def __init__(self, surface: Surface) -> None:
        self._surface = surface
        self._by_id: dict[str, tuple[Node, ...]] | None = None
        """Made when it is first needed. It keeps nodes that have left the surface."""

    def copy_for(self, surface: Surface) -> Locator:
        other = Locator(surface)
        other._by_id = self._index().copy()
        return other

    def _index(self) -> dict[str, tuple[Node, ...]]:
        if self._by_id is None:
            self._by_id = {}
            _enter(self._by_id, self._surface.nodes())
        return self._by_id

    def add(self, node: Node) -> None:
        """Tell it of a node that is about to be put on the surface."""
        _enter(self._index(), [node])

    def _matches(self, ids: Sequence[str]) -> list[list[Node]]:
        """Each run of nodes that has these ids, in the order of the surface."""
        starts = [node for node in self._index().get(ids[0], ()) if node in self._surface]
        if len(starts) > 1:
            starts = [node for node in self._surface.nodes() if node.id == ids[0]]
        runs = [self._run_from(start, ids) for start in starts]
        return [run for run in runs if run]

    def _run_from(self, start: Node, ids: Sequence[str]) -> list[Node] | None:
        run = []
        node: Node | None = start
        for wanted in ids:
            if node is None or node.id != wanted:
                return None
            run.append(node)
            node = self._surface.after(node)
        return run

    def place_of(self, nodes: Sequence[Node], *, to_end: bool = False) -> Place:
        """The place that `locate` will turn back into these neighbours."""
        ids = tuple(node.id for node in nodes)
        starts = [run[0] for run in self._matches(ids)]
        unanswered = [node for node in nodes if node.awaits_results]
        return Place(
            ids=ids,
            occurrence=starts.index(nodes[0]),
            occurrences=len(starts),
            to_end=to_end,
            open_calls=tuple(call_id for node in unanswered for call_id in node.facts.call_ids),
            markers=tuple(node.id for node in nodes if node.kind is Kind.MARKER),
        )

    def locate(self, place: Place) -> list[Node] | None:
        """None if the conversation has moved."""
        runs = self._matches(place.ids)
        if len(runs) != place.occurrences:
            return None
        run = runs[place.occurrence]
        if place.grows:
            return self._surface.starting_at(run[0])
        following = self._surface.after(run[-1])
        while following and following.facts.answers in place.open_calls:
            if not following.id.startswith(_CRASH_RESULT):  # The tool has run, and nobody previewed its result.
                return None
            run.append(following)
            following = self._surface.after(following)
        if place.to_end and following:
            return None
        return run

    def covered_by(self, step: Replacing) -> list[Node] | None:
        """What the step will replace. A replay that was cut off starts again, over what it left."""
        if step.way is Way.REPLAY:
            own_ids = [write.message["id"] for write in step.message_writes]
            attempts = self._matches(own_ids[:1])
            if attempts:
                left = self._surface.starting_at(attempts[0][0])
                own = set(own_ids)
                if all(node.id in own or node.id.startswith(_CRASH_RESULT) for node in left):
                    return left
                return None
        return self.locate(step.place)
