"""Folds a log's events into its conversation, and checks them against the host's load rules on the way."""

from collections.abc import Callable

from keine_tui.history.authors import DSH, UNKNOWN, producer
from keine_tui.history.broken import Broken
from keine_tui.history.conversation import Conversation
from keine_tui.history.inbox import Inbox
from keine_tui.history.marks import Mark, mark_in
from keine_tui.history.nodes import TYPED, Kind, Node, Span, SpanKind
from keine_tui.history.recall_plugin import is_edited_reply
from keine_tui.history.rows import chat_rows_with_markers, without_markers
from keine_tui.history.rules import Rules, check_replacement, rules_for
from keine_tui.history.state import SessionState, how_it_ended
from keine_tui.locale import _
from keine_tui.log.events import GAP, KNOWN, ROLES, Event, Role, cited_seqs, is_from_parent_agent
from keine_tui.log.faults import Fault
from keine_tui.log.header import Header
from keine_tui.log.values import array, number, obj, string

REPEAT = 10**9
"""A message whose seq an earlier message has too gets this added to it."""


class History:
    """With `partial`, the events are only the end of a log, and the surface is a suffix of the true one."""

    def __init__(self, header: Header, *, partial: bool = False, checked: bool = True) -> None:
        self.header = header
        self.partial = partial
        self.conversation = Conversation()
        self.surface = self.conversation.surface
        self.nodes: dict[int, Node] = {}
        """Every message by seq, hidden or not."""
        self.prompts: dict[str, Node] = {}
        """By id, every message that someone typed."""
        self.spans: list[Span] = []
        self.events = 0
        self.changes_in_place = 0
        """How often an offload or a projection has changed messages without replacing them."""
        self.inbox = Inbox()
        self.state = SessionState(header)
        self.gaps: list[Event] = []
        """Where the reader has read past damage."""

        self._rules: Rules | None = None
        if checked and not partial and not header.guessed:
            self._rules = rules_for(header, self.surface)
        self._fault: Fault | None = None
        self._chat: list[Node] | None = None
        self._repeated_seqs: dict[int, int] = {}
        """For a seq that several messages have, the one that keine has given the newest of them."""
        self._unplaced_gaps: list[Event] = []
        self._prune: Event | None = None
        self._handlers: dict[str, Callable[[Event], object]] = {
            "system/message": self._message,
            "developer/message": self._message,
            "user/message": self._user_message,
            "assistant/message": self._reply,
            "tool/result": self._message,
            "turn/end": self._turn_end,
            "step/start": self._step_start,
            "llm/retry": self._notice,
            "agent/inbox/spliced": self.inbox.splice,
            "compaction/prune": self._priced,
            "image/offload": self._offload,
            "tool/ptc-dispatch": self._subcall,
            "session/title": self._title,
            GAP: self._gap,
        } | self.state.handlers

    @property
    def fault(self) -> Fault | None:
        """The first of the host's load rules that the log breaks."""
        if self._rules and self._rules.crossing:
            return _fault(self._rules.crossing, _("does not fit the open compaction or turn"))
        if self._rules and self._rules.records.inherits:
            message = _("The header says that this is a fork, and the copy of its parent never ends.")
            return Fault("broken-rule", message)
        return self._fault

    @property
    def title(self) -> str:
        return self.conversation.title

    @property
    def revision(self) -> int:
        """It changes whenever a message that was already there does."""
        return len(self.spans) + self.changes_in_place

    def chat(self) -> list[Node]:
        """The rows of the conversation as people read it."""
        return without_markers(self.chat_with_markers())

    def chat_with_markers(self) -> list[Node]:
        if self._chat is None:
            self._chat = chat_rows_with_markers(self.surface.nodes())
        return self._chat.copy()

    def listed_spans(self) -> list[Span]:
        """The replacements that still hide something."""
        return [span for span in self.spans if not span.restored and (span.kept_out or span.cut_short)]

    def count_tombstones(self) -> int:
        """The replacements by anyone but DSH itself that still hide something."""
        return sum(span.by != DSH for span in self.listed_spans())

    def count_hidden_messages(self) -> int:
        """Those that the same replacements hide, old wordings included."""
        return sum(len(without_markers(span.hidden)) for span in self.listed_spans() if span.by != DSH)

    def apply(self, events: list[Event]) -> None:
        """Fold the next events, which are all of one page."""
        if not events:
            return
        handlers = self._handlers
        checks = self._rules.checks if self._rules else {}
        verified = events[0].page.verified
        for event in events:
            kind = event.type
            try:
                if kind in checks:
                    checks[kind](event)
                if verified and self._rules:
                    self._rules.check_row(event, event.row())
            except Broken as broken:
                self._break(event, broken)
            if kind in handlers:
                handlers[kind](event)
            elif kind not in KNOWN:
                self.state.note_unknown(event)
        last = events[-1]
        self.events = max(self.events, last.seq if last.type == GAP else last.seq + 1)

    def node_of(self, event: Event) -> Node | None:
        seq = event.seq
        while seq in self.nodes:
            if self.nodes[seq].event is event:
                return self.nodes[seq]
            seq += REPEAT
        return None

    def _break(self, event: Event, broken: Broken) -> None:
        if self._fault is None and not self.gaps:
            self._fault = _fault(event, str(broken))
        self._stop_checking()

    def _stop_checking(self) -> None:
        """Later complaints would only be echoes of the first."""
        if self._rules:
            self._rules.checks.clear()
            self._rules = None

    # ---- Messages

    def _message(self, event: Event) -> Node | None:
        """None if it has no place in the conversation."""
        role = ROLES[event.type]
        if role is Role.USER and not event.appends and is_edited_reply(event.data()):
            role = Role.ASSISTANT
        node = Node(role, event.seq, event.time, event)
        if event.seq in self.nodes and not self._give_own_seq(node, event):
            return None
        if event.appends:
            self._append(node)
        elif not self._replace(node, event):
            return None
        if self._unplaced_gaps:
            self._place_early_gaps()
        return node

    def _give_own_seq(self, node: Node, event: Event) -> bool:
        """False if it is only the same row again."""
        earlier = self.nodes[self._repeated_seqs.get(event.seq, event.seq)]
        if earlier.event and earlier.event.line() == event.line():
            return False
        node.seq = earlier.seq + REPEAT
        while node.seq in self.nodes:
            node.seq += REPEAT
        self._repeated_seqs[event.seq] = node.seq
        return True

    def _append(self, node: Node) -> None:
        self.conversation.append(node)
        self.nodes[node.seq] = node
        if node.span and node.span.node is node:
            self.spans.append(node.span)
        if self._chat is not None:
            self._chat += chat_rows_with_markers([node])

    def _user_message(self, event: Event) -> None:
        node = self._message(event)
        if node and node.kind is Kind.CONTEXT and event.appends and is_from_parent_agent(event.data(), self.header):
            node.kind = Kind.PROMPT
        if node is None or node.kind not in TYPED:
            return
        message_id = string(event.message().get("id"))
        self.prompts[message_id] = node
        self.inbox.note_logged(message_id)
        if event.appends and self.state.step > 1 and message_id in self.inbox.steering_ids:
            node.kind = Kind.STEERING

    def _reply(self, event: Event) -> None:
        self.state.note_answer(event)
        node = self._message(event)
        if node and event.appends and node.first_wording is node:  # A copy shows nothing about the provider.
            self.state.note_new_reply(node)

    def _meant(self, seq: object) -> object:
        return self._repeated_seqs.get(seq, seq) if isinstance(seq, int) else seq

    def _replace(self, node: Node, event: Event) -> bool:
        """False if there is nothing for it to replace."""
        envelope = event.envelope()
        edges = obj(envelope.get("surfaceOp"))
        cited = cited_seqs(envelope)
        start = self._meant(edges.get("startSeq"))
        end = self._meant(edges.get("endSeq"))
        covered = self.surface.between(start, end, open_start=self.partial)
        try:
            if self._rules:
                self._rules.check_cover(event, cited, covered)
            elif not self.partial:
                check_replacement(node.role, covered, self.surface.first)
        except Broken as broken:
            self._break(event, broken)
        if not covered and not self.partial:
            covered = self._what_is_left_of([start, end, *map(self._meant, cited)])
            if not covered and not edges:  # Only its surfaceOp is damaged.
                self._append(node)
                return True
        if not covered:
            return False

        span = self.conversation.replace(node, covered, self._mark_before(event))
        if span.kind is SpanKind.REMOVED:
            span.stray = [self.surface.by_seq[seq] for seq in cited if seq in self.surface.by_seq]
        self.spans.append(span)
        self.nodes[node.seq] = node
        self._chat = None
        return True

    def _what_is_left_of(self, seqs: list[object]) -> list[Node]:
        """For a replacement whose first or last message is lost. What it hid must stay hidden."""
        named = {self.surface.by_seq[seq] for seq in seqs if isinstance(seq, int) and seq in self.surface.by_seq}
        if not named:
            return []
        nodes = self.surface.nodes()
        positions = [at for at, node in enumerate(nodes) if node in named]
        return nodes[positions[0] : positions[-1] + 1]

    def _mark_before(self, event: Event) -> Mark | None:
        """The mark of a rewritten result rides on the prune just before it."""
        if event.type == "tool/result" and self._prune and self._prune.seq == event.seq - 1:
            return mark_in(self._prune.data())
        return None

    def _notice(self, event: Event) -> None:
        anchor = self.surface.last
        if anchor is None:
            return
        notice = Node(Role.NOTICE, event.seq, event.time, event)
        anchor.notices += (notice,)
        if self._chat is not None and anchor.kind is not Kind.MARKER:
            self._chat.append(notice)

    def _gap(self, event: Event) -> None:
        if self.partial:
            return
        self.gaps.append(event)
        self._stop_checking()
        if self.surface.last:
            self._notice(event)
        else:
            self._unplaced_gaps.append(event)

    def _place_early_gaps(self) -> None:
        """A notice hangs on the message before it, and these had none."""
        for gap in self._unplaced_gaps:
            self._notice(gap)
        self._unplaced_gaps = []

    # ---- Other events

    def _step_start(self, event: Event) -> None:
        self.state.begin_step(event)
        self.conversation.step_reply = None

    def _turn_end(self, event: Event) -> None:
        self.state.end_turn(event)
        self.conversation.end_turn()
        self.inbox.end_turn()
        if how_it_ended(event.data()) not in ("completed", "forked"):
            self._notice(event)

    def _priced(self, event: Event) -> None:
        self._prune = event

    def _offload(self, event: Event) -> None:
        self.changes_in_place += 1
        for target in map(obj, array(event.data().get("targets"))):
            node = self.surface.by_seq.get(number(target.get("seq")))
            if node:
                node.offload([number(index) for index in array(target.get("imageIndexes"))])

    def _subcall(self, event: Event) -> None:
        reply = self.conversation.step_reply
        if reply is None:
            return
        if reply.subcalls is None:
            reply.subcalls = []
        reply.subcalls.append(event)

    def _title(self, event: Event) -> None:
        data = event.data()
        self.conversation.rename(string(data.get("title")), mark_in(data), event.seq, event.time)
        self.state.note_title(event)


def _fault(event: Event, complaint: str) -> Fault:
    message = _("The {type} at seq {seq} {complaint}.").format(type=event.type, seq=event.seq, complaint=complaint)
    if event.type in ROLES:
        author = producer(obj(event.message().get("source")))
        if author != UNKNOWN:
            message += " " + _("It was written by {author}.").format(author=author)
    return Fault("broken-rule", message, event.seq)
