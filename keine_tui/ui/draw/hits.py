"""Where in a row's lines the hits of a search are. They are counted in its text, which needs no layout."""

import re
from collections.abc import Callable
from typing import NamedTuple

from keine_tui.ui.draw.lines import Block, Line, plain

_LINE_BREAK = r"(?:\n[ │┃]*)?"
_SPACE_OR_LINE_BREAK = r"\s[\s│┃]*"


class Sought(NamedTuple):
    """One of the hits in a row."""

    text: str
    pattern: re.Pattern[str]
    number: int
    """From 0."""


class Spot(NamedTuple):
    block: int
    line: int
    start: int = 0
    stop: int = 0
    """In characters. A hit that is broken over two lines has only its part on the first."""


def count_hits(blocks: list[Block], pattern: re.Pattern[str]) -> int:
    return sum(len(pattern.findall(block.source)) for block in blocks)


def locate(blocks: list[Block], lines_of: Callable[[int], list[Line]], sought: Sought) -> Spot | None:
    number = sought.number
    for index, block in enumerate(blocks):
        hits_here = len(sought.pattern.findall(block.source))
        if number < hits_here:
            return _locate_in_block(index, lines_of(index), sought._replace(number=number), hits_here)
        number -= hits_here
    return None


def _locate_in_block(block: int, lines: list[Line], sought: Sought, hits_in_source: int) -> Spot:
    drawn = "\n".join(map(plain, lines))
    hits = list(sought.pattern.finditer(drawn))
    if len(hits) < hits_in_source:
        hits = list(_across_lines(sought.text).finditer(drawn))
    if not hits:  # It is in Markdown's own signs, say.
        return Spot(block, 0)

    hit = hits[min(sought.number, len(hits) - 1)]
    start = hit.start() - (drawn.rfind("\n", 0, hit.start()) + 1)
    on_first_line = hit[0].partition("\n")[0].rstrip()
    return Spot(block, drawn.count("\n", 0, hit.start()), start, start + len(on_first_line))


def _across_lines(text: str) -> re.Pattern[str]:
    words = [_LINE_BREAK.join(map(re.escape, word)) for word in text.split()]
    return re.compile(_SPACE_OR_LINE_BREAK.join(words), re.IGNORECASE)
