"""Finds the message that someone names."""

from collections import defaultdict
from collections.abc import Iterable

from keine_tui.errors import Refusal
from keine_tui.history.fold import History
from keine_tui.history.nodes import TYPED, Kind, Node, Span
from keine_tui.locale import _

_LONGEST_SEQ = 18


def message_with_id(history: History, message_id: str) -> Node:
    """Messages in the context come before hidden ones."""
    found = [node for node in history.surface.nodes() if node.id == message_id]
    if not found:
        hidden = [node for node in history.nodes.values() if node.id == message_id]
        found = hidden[-1:]  # All wordings of a tool result share one id.
    return _only(found, message_id)


class Names:
    """The messages of one history, by the names that users give them. It holds until the history moves on."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._surface = history.surface.nodes()
        self._by_id: defaultdict[str, list[Node]] = defaultdict(list)
        for node in self._surface:
            self._by_id[node.id].append(node)

    def all_of(self, names: Iterable[str]) -> list[Node]:
        return [node for name in names for node in self._one_or_range(name)]

    def _one_or_range(self, name: str) -> list[Node]:
        """`A..B` is all of the context from one to the other."""
        first, dots, last = name.partition("..")
        if not (first and dots and last) or name in self._by_id:
            return [self.one(name)]

        ends = [self.one(end).latest for end in (first, last)]
        if not all(end in self._history.surface for end in ends):
            raise Refusal("unknown-target", _("Both ends of “{target}” must be in the context.").format(target=name))
        start, end = sorted(map(self._surface.index, ends))
        return [node for node in self._surface[start : end + 1] if node.kind is not Kind.SYSTEM]

    def one(self, name: str) -> Node:
        """By id, `last`, `last-prompt`, seq, or a unique start of an id. The context comes before what is hidden."""
        return _only(self._matching(name), name)

    def _matching(self, name: str) -> list[Node]:
        if name in self._by_id or not name:
            return self._by_id.get(name, [])

        waiting = [node for node in self._history.inbox.waiting() if name in (node.id, str(node.seq))]
        if waiting:
            return waiting

        if name == "last":
            return [node for node in self._surface if node.kind not in (Kind.MARKER, Kind.SYSTEM)][-1:]
        if name == "last-prompt":
            return [node for node in self._surface if node.kind in TYPED][-1:]

        if name.isascii() and name.isdigit():
            node = self._history.nodes.get(int(name)) if len(name) <= _LONGEST_SEQ else None
            return [node] if node else []

        in_context = [node for known in self._by_id if known.startswith(name) for node in self._by_id[known]]
        if in_context:
            return in_context
        hidden = {node.id: node for node in self._history.nodes.values() if node.id.startswith(name)}
        return [hidden[name]] if name in hidden else list(hidden.values())


def span_at(history: History, seq: str) -> Span:
    """The replacement that `keine hidden` lists under this seq."""
    for span in history.listed_spans():
        if str(span.seq) == seq:
            return span
    if any(str(span.seq) == seq for span in history.spans):
        raise restored_already()
    message = _("Nothing is hidden under the seq “{seq}”. `keine hidden` prints the seq to use.")
    raise Refusal("unknown-span", message.format(seq=seq))


def restored_already() -> Refusal:
    return Refusal("not-restorable", _("That has been restored already, or a queued edit restores it."))


def _only(found: list[Node], name: str) -> Node:
    if not found:
        message = _("No message matches “{target}”. `keine show` prints the seq of each.")
        raise Refusal("unknown-target", message.format(target=name))
    if len(found) > 1:
        seqs = ", ".join(str(node.seq) for node in found[:5])
        if len(found) > 5:
            seqs += ", …"
        message = _("“{target}” matches {n} messages (seq {seqs}). Give one seq instead.")
        raise Refusal("ambiguous-target", message.format(target=name, n=len(found), seqs=seqs))
    return found[0]
