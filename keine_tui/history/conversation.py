"""The one fold of messages: what the model sees, what each replacement hides, and which message is a copy of which.

The log's events go through it, and so do the events of queued edits, on a branch of it.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from keine_tui.history.authors import DSH, KEINE, SOURCE_KIND, replacement_author, replacement_kind
from keine_tui.history.marks import Mark, Op, mark_in
from keine_tui.history.nodes import TYPED, Kind, Node, Span, SpanKind
from keine_tui.history.past_edits import Act, Deed
from keine_tui.history.surface import Surface
from keine_tui.log.events import Role
from keine_tui.log.values import obj, string

_COPIED_KINDS = {"marker": Kind.MARKER, "summary": Kind.SUMMARY}
"""In a copy of a session these replace nothing, so their source says what they are."""


class Opening(NamedTuple):
    contents: list[Node]
    """The nodes, with what each opened holder hid in that holder's place."""
    holders: list[Node]
    """Those that were opened, each before the ones inside it."""


def open_holders(nodes: Sequence[Node], wanted: Callable[[Node], bool]) -> Opening:
    """Chains can be thousands deep, so this does not recurse."""
    opening = Opening([], [])
    stack = [(node, False) for node in reversed(nodes)]
    while stack:
        node, under_layer = stack.pop()
        if node.span and (under_layer or wanted(node)):
            opening.holders.append(node)
            stack += [(inner, node.span.is_layer) for inner in reversed(node.span.hidden)]
        else:
            opening.contents.append(node)
    return opening


class Conversation:
    def __init__(self) -> None:
        self.surface = Surface()
        self.deeds: list[Deed] = []
        self.step_keys: set[str] = set()
        """The steps of keine's that have been written."""
        self.step_reply: Node | None = None
        """The reply of the open step."""
        self.title = ""
        self._opened: dict[str, Node] = {}
        """The holders that have been restored, by the name of their span."""
        self._replay: Span | None = None
        self._awaited_copies: dict[str, Node] = {}
        self._revised: dict[str, Node] = {}
        """By id, the messages that a replay wrote with other content."""

    def branch(self) -> Branch:
        return Branch(self)

    # ---- What has become of a message. A branch keeps its own answers, and leaves the nodes as they are.

    def latest(self, node: Node) -> Node:
        return node.latest

    def hidden_by(self, node: Node) -> Span | None:
        return node.hidden_by

    def _note_latest(self, copy: Node) -> None:
        copy.become_latest()

    def _note_hidden(self, nodes: Iterable[Node], span: Span) -> None:
        for node in nodes:
            node.hidden_by = span

    def _note_restored(self, span: Span) -> None:
        span.restored = True

    def path_to(self, node: Node) -> list[Node] | None:
        """The message's latest copy, then each holder around it, up to the one on the surface.

        None if nothing stands for it any more, as with a marker that has been restored.
        """
        path = [self.latest(node)]
        while path[-1] not in self.surface:
            span = self.hidden_by(path[-1])
            if span is None:
                return None
            if span.is_restore and all(held.base is not path[-1].base for held in span.hidden):
                return None
            path.append(self.latest(span.node))
        return path

    # ---- Folding

    def append(self, node: Node) -> None:
        self.surface.append(node)
        role = node.role
        if role is Role.ASSISTANT:
            self.step_reply = node
        elif role is Role.TOOL and self.step_reply:
            node.reply = self.step_reply
            self.step_reply.results += 1
        if role is Role.USER or self._replay:  # Any other message is left unparsed.
            self._identify(node)

    def rename(self, title: str, mark: Mark | None, seq: int, time: int) -> None:
        if mark:
            self.step_keys.add(mark.key)
            titles = Node(Role.NOTICE, seq, time, None, {"title": title, "was": self.title})
            self.deeds.append(Deed(Act.RENAMED, titles, mark, KEINE, seq, time))
        self.title = title

    def end_turn(self) -> None:
        self._replay = None
        self._awaited_copies = {}

    def _identify(self, node: Node) -> None:
        message = node.written_message()
        source = obj(message.get("source"))
        if source.get("kind") == "user":
            node.kind = Kind.PROMPT
        elif source.get("kind") == SOURCE_KIND:
            node.kind = _COPIED_KINDS.get(string(source.get("copied")), node.kind)
        message_id = string(message.get("id"))
        original = self._awaited_copies.pop(message_id, None)
        if original and self._replay:
            replays_mark = self._replay.mark
            if replays_mark and message_id in replays_mark.revises:
                self._revise(node, original, message_id, replays_mark)
            else:
                self._make_copy(node, original)
            self._replay.copied += 1
        mark = mark_in(source)
        if mark:
            self.step_keys.add(mark.key)
            if mark.op in (Op.SEND, Op.RESEND):
                self.deeds.append(Deed(Act.SENT, node, mark, KEINE, node.seq, node.time))

    def replace(self, node: Node, covered: list[Node], result_mark: Mark | None = None) -> Span:
        """A rewritten tool result may change nothing but its content, so its mark comes from outside it."""
        if node.role is Role.TOOL:
            source = {}
            mark = result_mark
        else:
            source = obj(node.written_message().get("source"))
            mark = mark_in(source)
        kind = replacement_kind(node.role, source, mark)
        span = Span(node, covered, kind, replacement_author(node.role, source, mark), mark)
        node.span = span
        self.surface.replace(covered, node)
        self._note_hidden(covered, span)
        _set_kind(node, span)

        if mark:
            self.step_keys.add(mark.key)
        if mark and span.is_restore:
            self._restore(span, mark)
        elif mark and mark.again in self._opened:
            self._cover_again(span, self._opened[mark.again])
        else:
            span.is_layer = node.kind is Kind.MARKER and len(covered) == 1 and covered[0].kind is Kind.MARKER
            if span.by != DSH and not span.is_layer:
                self._record(Act.COVERED, node, span)
            if kind is SpanKind.REROLLED:
                self._record(Act.SENT, node, span)
        return span

    def _record(self, act: Act, holder: Node, written: Span) -> None:
        self.deeds.append(Deed(act, holder, written.mark, written.by, written.seq, written.time))

    def _succeed(self, node: Node, earlier: Node) -> None:
        node.share_base_with(earlier)
        self._note_latest(node)

    def _make_copy(self, node: Node, original: Node) -> None:
        node.take_place_of(original)
        node.span = original.span
        self._succeed(node, original)

    def _revise(self, node: Node, original: Node, node_id: str, replays_mark: Mark) -> None:
        """The log has the node as appended. To keine it replaces its original, as any other rewording does."""
        before_a_crash = self._revised.get(node_id)
        if before_a_crash and before_a_crash.span:
            self._make_copy(node, before_a_crash)
            self._note_hidden([original], before_a_crash.span)
            return

        again = replays_mark.revises[node_id]
        mark = replace(replays_mark, key=node_id, restores=(), copies={}, again=again)
        kind = SpanKind.PRUNED if mark.op in (Op.TRIM, Op.SHRINK) else SpanKind.REWRITTEN
        span = Span(node, [original], kind, KEINE, mark)
        node.span = span
        node.take_place_of(original)
        self._note_hidden([original], span)
        self._revised[node_id] = node
        if again in self._opened:
            self._cover_again(span, self._opened[again])
        else:
            self._record(Act.COVERED, node, span)

    def _cover_again(self, span: Span, earlier_holder: Node) -> None:
        """The new holder is a copy of the earlier one, so the edit that wrote that one can still be undone."""
        self._succeed(span.node, earlier_holder)
        if earlier_holder.span:
            span.is_layer = earlier_holder.span.is_layer
            if span.kind.rewords and earlier_holder.span.kind.rewords:
                span.kind = earlier_holder.span.kind
        self._record(Act.COVERED, span.node, span)

    def _restore(self, span: Span, mark: Mark) -> None:
        earlier = span.covers[0].span
        if earlier and earlier.name == span.name:
            self._replay_anew(span, mark, earlier)
            return

        opening = open_holders(span.covers, _named_in(mark))
        self._note_hidden([*opening.holders, *opening.contents], span)
        opened = [holder.span for holder in opening.holders if holder.span]
        for holder, its_span in zip(opening.holders, opened, strict=True):
            self._note_restored(its_span)
            self._opened[its_span.name] = holder

        unfinished = [its_span for its_span in opened if its_span.cut_short]
        if unfinished:  # This only finishes an earlier edit, and is none of its own.
            self._start_replay(span, mark, [*unfinished[0].originals, *opening.contents])
            span.kept_out = unfinished[0].kept_out
            return

        for holder in opening.holders:
            self._record(Act.OPENED, holder, span)
        if span.node.role is Role.DEVELOPER:
            self._start_replay(span, mark, opening.contents)
        elif len(opening.contents) == 1:
            span.kept_out = []
            self._make_copy(span.node, opening.contents[0])
        if span.kept_out:  # In format 1, the undo of a resend leaves the new turn under the replay's own marker.
            self._record(Act.COVERED, span.node, span)

    def _replay_anew(self, span: Span, mark: Mark, earlier: Span) -> None:
        """After a crash, the bridge writes the whole replay again, over what the first attempt left."""
        self._note_restored(earlier)
        self._succeed(span.node, earlier.node)
        self._note_hidden([*earlier.kept_out, *earlier.originals], span)
        self._start_replay(span, mark, earlier.originals)
        span.kept_out = earlier.kept_out

    def _start_replay(self, span: Span, mark: Mark, candidates: list[Node]) -> None:
        by_id: defaultdict[str, deque[Node]] = defaultdict(deque)
        for node in candidates:
            by_id[node.id].append(node)
        self._replay = span
        self._awaited_copies = {}
        for new_id, old_id in mark.copies.items():
            if by_id[old_id]:
                self._awaited_copies[new_id] = by_id[old_id].popleft()
        span.originals = list(self._awaited_copies.values())
        written_again = set(span.originals)
        span.kept_out = [node for node in candidates if node not in written_again and node.replayable]


def _set_kind(node: Node, span: Span) -> None:
    first = span.covers[0]
    if span.kind is SpanKind.REMOVED:
        node.kind = Kind.MARKER
    elif span.kind in (SpanKind.COMPACTED, SpanKind.SUMMARIZED):
        node.kind = Kind.SUMMARY
    elif first.role is node.role and (first.kind in TYPED or len(span.covers) == 1):
        node.take_place_of(first)
        node.results = first.results
    # Another plugin may put an edited prompt in the place of a whole turn, or of a marker.
    if span.kind.rewords and node.role is Role.USER and (node.kind is Kind.MARKER or len(span.covers) > 1):
        node.kind = Kind.PROMPT


def _named_in(mark: Mark) -> Callable[[Node], bool]:
    """All wordings of a tool result share one id, so each mention of an id opens one level, and is used up."""
    mentions = Counter(mark.restores)

    def named(holder: Node) -> bool:
        if mentions[holder.id] == 0:
            return False
        mentions[holder.id] -= 1
        return True

    return named


class Branch(Conversation):
    """A conversation that goes on from another, and changes nothing in it. It holds until that one moves on."""

    def __init__(self, trunk: Conversation) -> None:
        super().__init__()
        self.surface = trunk.surface.copy()
        self.deeds = trunk.deeds.copy()
        self.step_keys = trunk.step_keys.copy()
        self.title = trunk.title
        self._opened = trunk._opened.copy()
        self._revised = trunk._revised.copy()
        self._latest: dict[Node, Node] = {}
        self._hidden_by: dict[Node, Span] = {}
        if isinstance(trunk, Branch):
            self._latest.update(trunk._latest)
            self._hidden_by.update(trunk._hidden_by)

    def latest(self, node: Node) -> Node:
        return self._latest.get(node.base) or node.latest

    def hidden_by(self, node: Node) -> Span | None:
        return self._hidden_by.get(node) or node.hidden_by

    def _note_latest(self, copy: Node) -> None:
        self._latest[copy.base] = copy

    def _note_hidden(self, nodes: Iterable[Node], span: Span) -> None:
        self._hidden_by.update(dict.fromkeys(nodes, span))

    def _note_restored(self, span: Span) -> None:
        """On a branch, `path_to` tells whether a holder still stands."""
