"""A message in its place in the conversation, and a replacement with all that it covers."""

from collections.abc import Sequence
from enum import StrEnum

from keine_tui.history.body import Body, as_the_model_gets, recent_message
from keine_tui.history.facts import Facts, facts_of
from keine_tui.history.marks import Mark
from keine_tui.log.events import Event, Role
from keine_tui.log.values import Json, obj


class Kind(StrEnum):
    PROMPT = "prompt"
    STEERING = "steering"
    CONTEXT = "context"
    REPLY = "reply"
    RESULT = "result"
    SYSTEM = "system"
    SUMMARY = "summary"
    MARKER = "marker"
    NOTICE = "notice"
    """No message: a failed turn or a retry, shown where it happened."""


TYPED = (Kind.PROMPT, Kind.STEERING)
BEGINS_A_TURN = (Kind.PROMPT, Kind.SUMMARY)

_KIND_BY_ROLE = {
    Role.SYSTEM: Kind.SYSTEM,
    Role.DEVELOPER: Kind.CONTEXT,
    Role.USER: Kind.CONTEXT,
    Role.ASSISTANT: Kind.REPLY,
    Role.TOOL: Kind.RESULT,
    Role.NOTICE: Kind.NOTICE,
}
"""A node's kind until the fold has read its source."""


class Node:
    """One surface event, or a message that is not in the log yet: it is planned, waits, or is being written.

    Nothing is ever un-shadowed, so a restore writes copies. All copies of a message share one `base`, the first
    of them, and only the latest counts: it stands in the base's place, with the base's time and kind.

    `latest` and `hidden_by` say what the log has. For the context after queued edits, ask its `Conversation`.
    """

    __slots__ = (
        "_base", "_body", "_facts", "_latest", "_planned", "content_seq", "event", "hidden_by", "kind", "notices",
        "offloaded", "projected", "reply", "results", "role", "seq", "span", "subcalls", "time",
    )  # fmt: skip

    def __init__(self, role: Role, seq: int, time: int, event: Event | None, planned: Json | None = None) -> None:
        """A node that is not in the log yet has no event, and `planned` is the data that its event will have."""
        self.role = role
        self.kind = _KIND_BY_ROLE[role]
        self.seq = seq
        self.time = time
        self.event = event
        self._planned = planned
        self._facts: Facts | None = None
        self._body: Body | None = None
        self._base: Node | None = None
        self._latest: Node | None = None
        self.span: Span | None = None
        """What this node stands in place of."""
        self.hidden_by: Span | None = None
        self.notices: tuple[Node, ...] = ()
        self.offloaded: tuple[int, ...] = ()
        self.projected: list[Json] | None = None
        """The content that a plugin gives the model in place of the logged one, as a host has told."""
        self.content_seq = seq if event else None
        """The logged message whose content it has. None for new words that are only queued."""
        self.reply: Node | None = None
        """For a tool result, the reply that made the call."""
        self.results = 0
        """For a reply, how many of its calls have been answered."""
        self.subcalls: list[Event] | None = None
        """For a reply, the calls made inside its `run_code`."""

    def __repr__(self) -> str:
        return f"<{self.kind} {self.seq}>"

    def data(self) -> Json:
        """All of its event's data."""
        if self.event:
            return self.event.data()
        return self._planned or {}

    def written_message(self) -> Json:
        """The message as its event has it. Unlike `message`, this fills no cache."""
        if self.event:
            return self.event.message()
        if self.role is Role.USER:
            return self.data()
        return obj(self.data().get("message"))

    @property
    def message(self) -> Json:
        """As the model gets it. Do not change it."""
        message = recent_message(self.event) if self.event else self.written_message()
        return as_the_model_gets(message, self.projected, self.offloaded)

    @property
    def body(self) -> Body:
        if self._body is None:
            source = self.event or self.written_message()
            self._body = Body(source, self.role, self.projected, self.offloaded, self._facts)
        return self._body

    @property
    def facts(self) -> Facts:
        if self._facts is None:
            if self._body:  # So that the message is parsed once for both.
                self._facts = self._body.facts
            else:
                self._facts = facts_of({} if self.role is Role.NOTICE else self.message, self.role)
        return self._facts

    @property
    def id(self) -> str:
        return self.facts.id

    @property
    def source(self) -> Json:
        return obj(self.message.get("source"))

    @property
    def first_source(self) -> Json:
        """A copy has keine's own source, and this is that of the message which it is a copy of."""
        return self.base.source

    @property
    def first_call_id(self) -> str:
        """For a tool result. keine 0.1.0 gave a replayed call a new id."""
        return self.base.facts.answers

    @property
    def subcall_events(self) -> Sequence[Event]:
        """For a tool result, the calls made inside its step's `run_code`. A replay does not write them again.

        They outlast a trim of the result, but not a revision, which is how a redaction takes them off the screen.
        """
        node = self.base
        while node.span and node.span.kind.rewords and not node.span.is_revision:
            node = node.span.covers[0].base
        reply = node.reply
        return (reply.subcalls or ()) if reply else ()

    @property
    def hides_a_prompt(self) -> bool:
        """For a marker: it stands where a turn began."""
        inside = [self] if self.kind is Kind.MARKER else []
        while inside:
            node = inside.pop()
            if node.kind is Kind.PROMPT:
                return True
            if node.span:
                inside += reversed(node.span.hidden)
        return False

    @property
    def base(self) -> Node:
        return self._base or self

    @property
    def first_wording(self) -> Node:
        """The message as it was first said."""
        node = self.base
        while node.span and node.span.kind.rewords:
            node = node.span.covers[0].base
        return node

    @property
    def latest(self) -> Node:
        return self.base._latest or self.base

    @property
    def appended(self) -> bool:
        """It is in the log, and replaced nothing there."""
        return self.event is not None and self.event.appends

    @property
    def awaits_results(self) -> bool:
        """A reply whose tools still run, or were cut off by a crash. The host will add their results."""
        return self.results < len(self.facts.calls)

    @property
    def is_leftover(self) -> bool:
        """The silent marker that began a replay. The model never gets it, and it hides nothing."""
        if self.kind is not Kind.MARKER or self.role is not Role.DEVELOPER:
            return False
        return self.span is None or not self.span.hidden

    @property
    def replayable(self) -> bool:
        """The host puts back system and tool updates by itself."""
        if self.kind is Kind.MARKER:
            return not self.is_leftover
        return self.role not in (Role.SYSTEM, Role.DEVELOPER)

    def offload(self, images: list[int]) -> None:
        self.offloaded = (*self.offloaded, *images)
        self._message_changed()

    def project(self, content: list[Json] | None) -> None:
        self.projected = content
        self._message_changed()

    def _message_changed(self) -> None:
        self._facts = None
        self._body = None

    def take_place_of(self, other: Node) -> None:
        """Show this node as another wording of `other`."""
        self.kind = other.kind
        self.time = other.time
        self.notices = other.notices
        self.reply = self.reply or other.reply

    def share_base_with(self, other: Node) -> None:
        self._base = other.base

    def become_latest(self) -> None:
        self.base._latest = self


class SpanKind(StrEnum):
    REMOVED = "removed"
    REWRITTEN = "rewritten"
    SUMMARIZED = "summarized"
    COMPACTED = "compacted"
    PRUNED = "pruned"
    REROLLED = "rerolled"
    """A copy of a prompt covers that prompt and its answers, which are an earlier version."""

    @property
    def rewords(self) -> bool:
        """The message stays in the context, in other words."""
        return self in (SpanKind.REWRITTEN, SpanKind.PRUNED, SpanKind.REROLLED)


class Span:
    """One replacement. Its node is the *holder* of the messages that it hides."""

    __slots__ = (
        "by", "copied", "covers", "is_layer", "kept_out", "kind", "mark", "node", "originals", "restored", "seq",
        "stray", "time",
    )  # fmt: skip

    def __init__(self, node: Node, covers: list[Node], kind: SpanKind, by: str, mark: Mark | None) -> None:
        self.node = node
        self.seq = node.seq
        self.time = node.time
        self.kind = kind
        self.by = by
        self.mark = mark
        self.covers = covers
        """The nodes that it took off the surface."""
        self.kept_out = covers
        """Those that it means to hide. A restore hides only what it does not write again."""
        self.originals: list[Node] = []
        """For a replay, the messages that it writes again."""
        self.copied = 0
        """How many of those are in the log."""
        self.is_layer = False
        """A marker laid over a lone marker. It takes over from that one, and hides nothing more."""
        self.restored = False
        self.stray: list[Node] = []
        """Nodes that it cites as hidden, and does not cover."""

    @property
    def name(self) -> str:
        """What a mark calls this span. Migration changes seqs, and all wordings of a tool result share one id."""
        if self.mark:
            return self.mark.key
        return f"{self.node.id}@{self.time}"

    @property
    def is_restore(self) -> bool:
        """It writes messages again: those that it brings back, or those around one that it revises."""
        return self.mark is not None and bool(self.mark.restores or self.mark.copies)

    @property
    def is_revision(self) -> bool:
        """A replay wrote its holder, as another wording of one message."""
        return self.mark is not None and self.mark.key in self.mark.revises

    @property
    def cut_short(self) -> bool:
        """A replay that stopped before its last message."""
        return self.copied < len(self.originals)

    @property
    def hidden(self) -> list[Node]:
        """The messages that its holder stands for."""
        return self.kept_out + self.originals[self.copied :]

    @property
    def tokens(self) -> int:
        return sum(node.facts.tokens for node in self.hidden)
