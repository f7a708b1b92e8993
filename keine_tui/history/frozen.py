"""Messages as values that never change. The fold goes on changing its nodes, so only these leave its thread."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from keine_tui.history.body import Body
from keine_tui.history.facts import Facts
from keine_tui.history.nodes import Kind, Node, Span, SpanKind
from keine_tui.log.events import Event, Role
from keine_tui.log.values import Json, obj

_BATCH = 500


class Replacement(NamedTuple):
    seq: int
    kind: SpanKind
    by: str
    time: int
    holder: Body
    """The message that stands in the place of what it hides."""


class Message(NamedTuple):
    """A `Node` at one moment. The fields that the two share mean the same."""

    seq: int
    first_seq: int
    """That of its first appearance, which its copies share."""
    role: Role
    kind: Kind
    time: int
    body: Body
    first_body: Body
    results: int
    reply: Message | None
    subcall_events: tuple[Event, ...]
    hides_a_prompt: bool
    hidden_by: Replacement | None
    replaces: Replacement | None

    @property
    def event(self) -> Event | None:
        return self.body.event

    @property
    def message(self) -> Json:
        return self.body.message

    @property
    def facts(self) -> Facts:
        return self.body.facts

    @property
    def id(self) -> str:
        return self.body.facts.id

    @property
    def source(self) -> Json:
        return obj(self.body.message.get("source"))

    @property
    def first_source(self) -> Json:
        return obj(self.first_body.message.get("source"))

    @property
    def first_call_id(self) -> str:
        return self.first_body.facts.answers

    def data(self) -> Json:
        return self.event.data() if self.event else {}


class Freezer:
    """For one history. A node that has not changed gives the very same value, so lists of them compare quickly."""

    def __init__(self, give_way: Callable[[], object] = lambda: None) -> None:
        """`give_way` is called often in a long list."""
        self._give_way = give_way
        self._messages: dict[Node, Message] = {}
        self._replacements: dict[Span, Replacement] = {}

    def replacement(self, span: Span) -> Replacement:
        known = self._replacements.get(span)
        if known is None:
            known = Replacement(span.seq, span.kind, span.by, span.time, span.node.body)
            self._replacements[span] = known
        return known

    def message(self, node: Node) -> Message:
        body = node.body
        reply = self.message(node.reply) if node.reply else None
        hidden_by = self.replacement(node.hidden_by) if node.hidden_by else None
        replaces = self.replacement(node.span) if node.span and not node.span.restored else None

        known = self._messages.get(node)
        if (
            known is not None
            and known.body is body
            and known.results == node.results
            and known.reply is reply
            and known.hidden_by is hidden_by
            and known.replaces is replaces
        ):
            return known

        base = node.base
        frozen = Message(
            node.seq,
            base.seq,
            node.role,
            node.kind,
            node.time,
            body,
            base.body,
            node.results,
            reply,
            tuple(node.subcall_events),
            replaces is not None and node.hides_a_prompt,
            hidden_by,
            replaces,
        )
        self._messages[node] = frozen
        return frozen

    def messages(self, nodes: Sequence[Node]) -> tuple[Message, ...]:
        frozen: list[Message] = []
        for start in range(0, len(nodes), _BATCH):
            if start:
                self._give_way()
            frozen += map(self.message, nodes[start : start + _BATCH])
        return tuple(frozen)

    def grown(self, before: tuple[Message, ...], nodes: list[Node]) -> tuple[Message, ...]:
        """For a list that has only been added to since. Its last reply may have got results."""
        start = len(before)
        while start > 0 and before[start - 1].role is not Role.ASSISTANT:
            start -= 1
        start = max(0, start - 1)
        return before[:start] + self.messages(nodes[start:])
