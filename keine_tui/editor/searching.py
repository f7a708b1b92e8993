"""Searches the log of a session that is not open."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from keine_tui.debug import log_error
from keine_tui.editor.loading import read_tail, read_unchecked
from keine_tui.errors import Refusal
from keine_tui.history.fold import REPEAT, History
from keine_tui.history.frozen import Freezer, Message
from keine_tui.history.labels import speaker
from keine_tui.history.nodes import Kind, Node
from keine_tui.history.rows import Removals
from keine_tui.history.search import Query
from keine_tui.locale import _
from keine_tui.log.events import Event
from keine_tui.log.home import SessionRef
from keine_tui.log.reader import LogReader

_TAILS_IN_A_LONG_LOG = 16


class Hit(NamedTuple):
    ref: SessionRef
    message: Message
    speaker: str
    id: str
    """The message's. Both are taken while its page is at hand."""
    excerpt: str
    removed: bool
    compacted: bool

    @property
    def label(self) -> str:
        """Why the model no longer gets it, if it does not."""
        if self.removed:
            return _("hidden")
        if self.compacted:
            return _("compacted")
        return ""


class _Match(NamedTuple):
    excerpt: str
    speaker: str
    id: str


def search_session(ref: SessionRef, query: Query, tick: Callable[[], None] = lambda: None) -> Iterator[Hit]:
    """Newest first, so that the end of a long log answers at once. `tick` may raise to cancel."""
    try:
        yield from _Search(ref, query, tick).hits()
    except (Refusal, OSError) as error:  # One bad session never spoils the rest. The list of sessions flags it.
        log_error("searching a session", error)


class _Search:
    def __init__(self, ref: SessionRef, query: Query, tick: Callable[[], None]) -> None:
        self._ref = ref
        self._query = query
        self._tick = tick
        self._matches: dict[Node, _Match] = {}
        self._found_any = False
        self._open_reply: Node | None = None
        """The last reply so far. A call belongs to the row of its result, which may come on a later page."""
        self._reported: set[tuple[int, int]] = set()
        """By seq and time, since a damaged log may repeat a seq."""

    def hits(self) -> Iterator[Hit]:
        tail = read_tail(self._ref.file(), saving=_TAILS_IN_A_LONG_LOG)
        if tail and not tail.conversation.step_keys:  # A restore changes what earlier copies mean.
            self._look_at(tail.nodes.values())
            yield from self._report()
        if tail or any(map(self._query.may_be_in, LogReader(self._ref.file()).texts())):
            read_unchecked(self._ref.file(), self._look_at_page)
        self._tick()
        yield from self._report()

    def _look_at(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            excerpt = self._query.excerpt(node)
            if excerpt:
                self._matches[node] = _Match(excerpt, speaker(node), node.id)
                self._found_any = True
            else:
                self._matches.pop(node, None)

    def _look_at_page(self, history: History, events: list[Event]) -> None:
        """While the reader still holds the page. Whether a hit is hidden is known only at the end."""
        self._tick()
        if self._open_reply and self._open_reply in self._matches:
            self._look_at([self._open_reply])
        self._open_reply = history.conversation.step_reply
        # A result can match by its call, which may lie on an earlier page.
        if events and (self._found_any or self._query.may_be_on(events[0].page)):
            self._look_at(filter(None, map(history.node_of, events)))

    def _report(self) -> Iterator[Hit]:
        freezer = Freezer()
        removals = Removals()
        while self._matches:
            node, match = self._matches.popitem()
            name = (node.seq % REPEAT, node.time)
            if name in self._reported or node.latest is not node or node.kind in (Kind.SYSTEM, Kind.MARKER):
                continue
            self._tick()
            self._reported.add(name)
            removed = node in removals
            compacted = node.hidden_by is not None and not removed
            yield Hit(self._ref, freezer.message(node), match.speaker, match.id, match.excerpt, removed, compacted)
