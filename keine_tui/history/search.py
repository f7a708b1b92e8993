"""Finds text in messages, whatever its case, without parsing the rows that cannot hold it."""

import re
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from keine_tui.errors import Refusal
from keine_tui.history.content import block_text, blocks
from keine_tui.history.labels import notice_text
from keine_tui.history.nodes import Kind
from keine_tui.history.readable import Readable
from keine_tui.history.tools import Call, call_of, spell
from keine_tui.locale import _
from keine_tui.log.events import EventPage

_EXCERPT_BEFORE = 24
_EXCERPT_AFTER = 100


def _call_text(call: Call) -> str:
    return "\n".join([call.name, *map(spell, call.arguments.values())])


def texts_of(node: Readable) -> Iterator[str]:
    """What the node's row shows when it is unfolded. A call belongs to the row of its result, once it has one."""
    if node.kind is Kind.NOTICE:
        yield notice_text(node)
        return
    if node.kind is Kind.RESULT:
        yield _call_text(call_of(node))
    calls_seen = 0
    for block in blocks(node.message):
        if block.get("type") != "tool-call":
            yield block_text(block)
            continue
        calls_seen += 1
        if calls_seen > node.results:
            yield _call_text(Call.of("", block.get("name"), block.get("arguments")))


def _spelt_one_way(char: str) -> bool:
    """Whether JSON writes the character as itself, and `bytes.lower` folds its case."""
    if not char.isprintable() or char in '"\\/':
        return False
    return char.isascii() or char.lower() == char.upper()


def _longest_plain_run(text: str) -> str:
    broken_up = "".join(char if _spelt_one_way(char) else "\n" for char in text)
    return max(broken_up.split("\n"), key=len)


def _with_escapes(text: str) -> str:
    """The text with \\uXXXX for all but ASCII."""
    units = text.encode("utf-16-be").hex(" ", 2).split()
    return "".join(chr(int(unit, 16)) if unit < "0080" else f"\\u{unit}" for unit in units)


class Query:
    def __init__(self, text: str) -> None:
        self.text = text
        self.pattern = re.compile(re.escape(text), re.IGNORECASE)
        self._lower = text.lower()
        clue = _longest_plain_run(self._lower)
        # A model may write its arguments with escapes, and those are escaped once more in the log.
        escaped = _with_escapes(clue)
        self._clues = {clue.encode(), escaped.encode(), escaped.replace("\\", "\\\\").encode()}
        """A row that holds the text holds one of these."""
        self._has_case = clue != clue.upper()
        self._row_ends: WeakKeyDictionary[EventPage, set[int]] = WeakKeyDictionary()

    def _folded(self, text: bytes) -> bytes:
        return text.lower() if self._has_case else text

    def may_be_in(self, text: bytes) -> bool:
        folded = self._folded(text)
        return any(clue in folded for clue in self._clues)

    def candidate_rows(self, page: EventPage) -> set[int]:
        """Where the page's rows that may hold the text end. Cheapest while the reader still holds the page."""
        if page in self._row_ends:
            return self._row_ends[page]
        text = self._folded(page.read())
        ends = set()
        for clue in self._clues:
            at = text.find(clue)
            while 0 <= at < len(text):
                end = text.find(b"\n", at)
                ends.add(end)
                at = text.find(clue, end + 1)
        self._row_ends[page] = ends
        return ends

    def may_be_on(self, page: EventPage) -> bool:
        return bool(self.candidate_rows(page))

    def may_match(self, node: Readable) -> bool:
        event = node.event
        if event is None or event.end in self.candidate_rows(event.page):
            return True
        if node.reply:
            return self.may_match(node.reply)
        return node.kind is Kind.NOTICE

    def excerpt(self, node: Readable) -> str | None:
        """Some words around the first hit, or None if there is none."""
        if not self.may_match(node):
            return None
        for text in texts_of(node):
            at = self._position_in(text)
            if at >= 0:
                start = max(0, at - _EXCERPT_BEFORE)
                words = " ".join(text[start : at + len(self.text) + _EXCERPT_AFTER].split())
                return f"…{words}" if start else words
        return None

    def matches(self, node: Readable) -> bool:
        return self.excerpt(node) is not None

    def _position_in(self, text: str) -> int:
        """-1 if it is not there."""
        return text.lower().find(self._lower)


class PatternQuery(Query):
    """A regular expression. No row can be ruled out before it is parsed."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        try:
            self.pattern = re.compile(text, re.IGNORECASE | re.MULTILINE)
        except (re.error, OverflowError, RecursionError) as error:
            raise Refusal("bad-regex", _("That is no regular expression: {error}").format(error=error)) from error

    def may_be_in(self, text: bytes) -> bool:
        return True

    def may_be_on(self, page: EventPage) -> bool:
        return True

    def may_match(self, node: Readable) -> bool:
        return True

    def _position_in(self, text: str) -> int:
        found = self.pattern.search(text)
        return found.start() if found else -1
