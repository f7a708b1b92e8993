"""Styled lines, wrapped so that Chinese breaks between characters and English between words."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from rich.cells import cell_len, chop_cells

from keine_tui.safe import safe

Piece = tuple[str, str]
"""Text, and the names of its inks (ui/themes.py), separated by spaces."""
type Line = list[Piece]

INDENT: Line = [("  ", "")]
UNDER_A_FOLD: Line = [("  │ ", "rule")]

PART = 6000
"""Long text is laid out this many characters at a time, and only where it is on screen."""

_WIDE = "\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"
_OPENERS = "（《「『【“‘"
_CLOSERS = "，。、；：！？）》」』】”’…,.;:!?)"
_WORD = re.compile(rf"\s+|[{_OPENERS}]*(?:[{_WIDE}]|[^\s{_WIDE}]+)[{_CLOSERS}]*")


class Block(NamedTuple):
    """Some lines that are laid out together, when they are first needed."""

    source: str
    """Its text, in which a search looks for its hit."""
    draw: Callable[[], list[Line]]
    folds: bool = False
    """A click on it folds or unfolds its row."""
    is_aside: bool = False
    """It stands between two rows, and the cursor passes over it."""


def ready(*lines: Line) -> Block:
    return Block("", lambda: list(lines))


def aside(*lines: Line) -> Block:
    return ready(*lines)._replace(is_aside=True)


def piece(text: str, ink: str = "") -> Piece:
    """Any text, as part of one line."""
    return safe(text, one_line=True), ink


def rule(width: int) -> Line:
    return [("─" * width, "rule")]


def blank_lines(count: int) -> list[Line]:
    return [[] for _line in range(count)]


def width_of(line: Line) -> int:
    return sum(cell_len(text) for text, _ink in line)


def plain(line: Line) -> str:
    return "".join(text for text, _ink in line)


def cut(line: Line, start: int, stop: int) -> Line:
    """By characters."""
    found = []
    at = 0
    for text, ink in line:
        if at >= stop:
            break
        if at + len(text) > start:
            found.append((text[max(0, start - at) : stop - at], ink))
        at += len(text)
    return found


def clip(line: Line, width: int) -> Line:
    """At most `width` cells, with an ellipsis if it had more."""
    if width_of(line) <= width:
        return line
    if width <= 0:
        return []
    characters = len(chop_cells(plain(line), width - 1)[0]) if width > 2 else 0
    return [*cut(line, 0, characters), ("…", "muted")]


def highlighted(line: Line, pattern: re.Pattern[str]) -> Line:
    text = plain(line)
    found: Line = []
    at = 0
    for hit in pattern.finditer(text):
        found += [*cut(line, at, hit.start()), (hit[0], "hit")]
        at = hit.end()
    if not found:
        return line
    return [*found, *cut(line, at, len(text))]


def inked(line: Line, start: int, stop: int, ink: str) -> Line:
    """With another ink for some of its characters."""
    text = plain(line)
    return [*cut(line, 0, start), (text[start:stop], ink), *cut(line, stop, len(text))]


def spread(left: Line, right: Line, width: int) -> Line:
    """`right` at the right edge, and as much of `left` as fits."""
    right = clip(right, width)
    gap = 1 if right else 0
    left = clip(left, width - width_of(right) - gap)
    return [*left, (" " * (width - width_of(left) - width_of(right)), ""), *right]


def column(text: str, width: int, ink: str = "", *, right: bool = False) -> Line:
    if right:
        return spread([], [piece(text, ink)], width)
    return spread([piece(text, ink)], [], width)


def _breaks(text: str, width: int) -> Iterator[tuple[int, int]]:
    """Where each line starts and stops, in characters."""
    start = 0
    cells_used = 0
    for word in _WORD.finditer(text):
        size = cell_len(word[0])
        if cells_used + size <= width:
            cells_used += size
        elif size > width:  # It fills this line first.
            parts = chop_cells(text[start : word.end()], width)
            for part in parts[:-1]:
                yield start, start + len(part)
                start += len(part)
            cells_used = cell_len(parts[-1])
        elif word[0].isspace():
            yield start, word.start()
            start = word.end()
            cells_used = 0
        else:
            yield start, word.start()
            start = word.start()
            cells_used = size
    if start < len(text):
        yield start, len(text)


def wrap(line: Line, width: int) -> list[Line]:
    text = plain(line)
    width = max(4, width)
    if cell_len(text) <= width:
        return [line]
    return [cut(line, start, stop) for start, stop in _breaks(text, width)]


def source_lines(text: str) -> list[str]:
    return safe(text).expandtabs(4).split("\n")


def paragraph(text: str, width: int, ink: str = "") -> list[Line]:
    """Any text, with its own line breaks."""
    return [line for source in source_lines(text) for line in wrap([(source, ink)], width)]


def indented(lines: list[Line], by: Line, *, first: Line | None = None) -> list[Line]:
    found = [[*by, *line] for line in lines]
    if found and first is not None:
        found[0] = [*first, *lines[0]]
    return found


def parts(text: str) -> Iterator[str]:
    """Pieces of at most PART characters, cut at a blank line or a line's end if there is one."""
    at = 0
    while len(text) - at > PART:
        ends = (text.rfind(gap, at + PART // 4, at + PART) for gap in ("\n\n", "\n", " "))
        end = next((end for end in ends if end >= 0), -1)
        if end < 0:
            yield text[at : at + PART]
            at += PART
        else:
            yield text[at:end]
            at = end + 1
    yield text[at:]


def lazy_block(text: str, indent: Line, draw: Callable[[str], list[Line]]) -> Block:
    return Block(text, lambda: indented(draw(text), indent))


def lazy_blocks(text: str, indent: Line, draw: Callable[[str], list[Line]]) -> list[Block]:
    return [lazy_block(part, indent, draw) for part in parts(text)]


def text_blocks(text: str, width: int, indent: Line, ink: str = "") -> list[Block]:
    return lazy_blocks(text, indent, partial(paragraph, width=width - width_of(indent), ink=ink))
