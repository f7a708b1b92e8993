"""The prompts that wait in DSH's inbox for the agent to take them."""

from typing import NamedTuple

from keine_tui.history.nodes import Kind, Node
from keine_tui.history.recall_plugin import REROLL_WAKE_ACTION, get_recall_action
from keine_tui.log.events import Event, Role
from keine_tui.log.values import Json, array, number, obj, string

_NEXT_STEP = "next-step"
_NEXT_TURN = "next-turn"


class _Entered(NamedTuple):
    message: Json
    splice: Event
    steers: bool

    @property
    def id(self) -> str:
        return string(self.message.get("id"))

    @property
    def is_typed(self) -> bool:
        source = obj(self.message.get("source"))
        return source.get("kind") == "user" and get_recall_action(source) != REROLL_WAKE_ACTION


class Inbox:
    """It is only known from a whole log, since each event changes it by position."""

    def __init__(self) -> None:
        self.steering_ids: set[str] = set()
        """Of all that have ever waited for a step."""
        self._queues: dict[str, list[_Entered]] = {_NEXT_STEP: [], _NEXT_TURN: []}
        self._taken: dict[str, _Entered] = {}
        """By id, those that the agent has taken and not logged yet."""
        self._nodes: dict[tuple[str, int], Node] = {}

    def splice(self, event: Event) -> None:
        data = event.data()
        target = string(data.get("target"))
        queue = self._queues.get(target)
        if queue is None:
            return
        start = number(data.get("start"))
        stop = start + number(data.get("removedCount"))
        if "outcome" not in data:
            for entered in queue[start:stop]:
                self._taken[entered.id] = entered

        inserted = [_Entered(obj(message), event, target == _NEXT_STEP) for message in array(data.get("inserted"))]
        queue[start:stop] = inserted
        for entered in inserted:  # From DSH 0.3 on, a turn that fails or is stopped returns what it has taken.
            self._taken.pop(entered.id, None)
        if target == _NEXT_STEP:
            self.steering_ids.update(entered.id for entered in inserted)

    def note_logged(self, message_id: str) -> None:
        self._taken.pop(message_id, None)

    def end_turn(self) -> None:
        self._taken.clear()

    def waiting(self) -> list[Node]:
        """What someone has typed, in the order in which the agent will get it. Each has the seq of its entry."""
        all_entered = [*self._taken.values(), *self._queues[_NEXT_STEP], *self._queues[_NEXT_TURN]]
        typed = [entered for entered in all_entered if entered.is_typed]
        self._nodes = {(entered.id, entered.splice.seq): self._node_for(entered) for entered in typed}
        return list(self._nodes.values())

    def find(self, message_id: str) -> Node | None:
        return next((node for node in self.waiting() if node.id == message_id), None)

    def is_taken(self, message_id: str) -> bool:
        return message_id in self._taken

    def _node_for(self, entered: _Entered) -> Node:
        known = self._nodes.get((entered.id, entered.splice.seq))
        if known:
            return known
        node = Node(Role.USER, entered.splice.seq, entered.splice.time, None, entered.message)
        node.kind = Kind.STEERING if entered.steers else Kind.PROMPT
        return node
