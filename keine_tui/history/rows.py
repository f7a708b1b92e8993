"""The ways to read a surface: as a chat, as the model does, and with everything that was hidden."""

from collections.abc import Callable, Iterator, Sequence

from keine_tui.history.nodes import Kind, Node, Span, SpanKind
from keine_tui.history.readable import Readable
from keine_tui.log.pages import with_pages_ready


def _unfold[T](items: Sequence[T], under: Callable[[T], Sequence[T]]) -> list[T]:
    """Each item, after what lies under it. Chains can be thousands deep, so this does not recurse."""
    found: list[T] = []
    owners: list[T] = []
    levels: list[Iterator[T]] = [iter(items)]
    while levels:
        for item in levels[-1]:
            inner = under(item)
            if inner:
                owners.append(item)
                levels.append(iter(inner))
                break
            found.append(item)
        else:  # This level is done, and its owner comes after it.
            levels.pop()
            if owners:
                found.append(owners.pop())
    return found


def summarized(node: Node) -> Sequence[Node]:
    """The history that a summary of DSH's stands for. What the user has summarized is gone, as if deleted."""
    if node.kind is not Kind.SUMMARY:
        return ()
    span = node.span
    while span and span.kind.rewords:
        span = span.covers[0].span
    return span.covers if span and span.kind is SpanKind.COMPACTED else ()


def chat_rows(surface: Sequence[Node]) -> list[Node]:
    return without_markers(chat_rows_with_markers(surface))


def chat_rows_with_markers(surface: Sequence[Node]) -> list[Node]:
    """Removed messages leave only their marker, and compacted ones stand above their summary."""
    rows: list[Node] = []
    for node in _unfold(surface, summarized):
        if node.kind is not Kind.SYSTEM:
            rows.append(node)
        if node.notices and node.kind is not Kind.MARKER:
            rows += node.notices
    return rows


def model_rows[R: Readable](surface: Sequence[R]) -> Iterator[R]:
    """The messages that the host derives."""
    return (node for node in surface if node.facts.sent)


def _held_by(node: Node) -> list[Node]:
    return node.span.hidden if node.span else []


def all_rows(surface: Sequence[Node]) -> list[Node]:
    """Every message once, each hidden one before the replacement that covers it."""
    return _unfold(surface, _held_by)


def without_markers(nodes: Sequence[Node]) -> list[Node]:
    return [node for node in nodes if node.kind is not Kind.MARKER]


def read_ahead(nodes: Sequence[Node]) -> Iterator[Node]:
    """For a pass that reads each of a great many messages."""
    return with_pages_ready(nodes, lambda node: node.event.page.stored if node.event else None)


class Removals:
    """Tells which nodes are missing from the chat, not merely compacted. It holds until the history moves on."""

    def __init__(self) -> None:
        self._known: dict[Span, bool] = {}
        """Each summary lies inside the next, so a long session has long chains."""

    def __contains__(self, node: Node) -> bool:
        span = node.latest.hidden_by
        if span and span.kind.rewords:
            return True
        passed = []
        while span and span not in self._known and not _removes(span):
            passed.append(span)
            span = span.node.latest.hidden_by
        removed = span is not None and self._known.get(span, True)
        for each in passed:
            self._known[each] = removed
        return removed


def _removes(span: Span) -> bool:
    if span.kind is SpanKind.SUMMARIZED:
        return True
    if span.kind is not SpanKind.COMPACTED and span.node.latest.kind is not Kind.SUMMARY:
        return True
    return span.is_restore  # Its holder is a copy of a summary, and the node is the marker that hid that.
