"""A window on a list of rows of any length and height. Only what is in the window is ever laid out."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from keine_tui.ui.draw.hits import Sought, Spot, locate
from keine_tui.ui.draw.lines import Block, Line

_CACHED_ROWS = 600
_MOST_ROWS_TO_A_LINE = 2
"""A row that takes no room is followed by one that does."""


class Position(NamedTuple):
    row: int
    block: int = 0
    line: int = 0


TOP = Position(0)


class PlacedLine(NamedTuple):
    position: Position
    line: Line


class Bookmark(NamedTuple):
    """A place in a list, by the names of its rows."""

    cursor: Hashable
    top: Hashable
    within_top: Position
    following: bool


class _LaidOutRow:
    """One with no blocks takes no room, and cannot have the cursor."""

    def __init__(self, item: object, blocks: list[Block]) -> None:
        self.item = item
        self.blocks = blocks
        self._lines: dict[int, list[Line]] = {}
        self._spots: dict[Sought, Spot | None] = {}

    def spot(self, sought: Sought) -> Spot | None:
        if sought not in self._spots:
            self._spots = {sought: locate(self.blocks, self.lines, sought)}
        return self._spots[sought]

    def lines(self, block: int) -> list[Line]:
        if block not in self._lines:
            self._lines[block] = self.blocks[block].draw() or [[]]
        return self._lines[block]


class Viewport[T: Hashable]:
    def __init__(self, draw: Callable[[T, int], list[Block]], state_of: Callable[[T], Hashable]) -> None:
        """`state_of` gives whatever else `draw` depends on."""
        self._draw = draw
        self._state_of = state_of
        self.items: Sequence[T] = ()
        self.width = 0
        self.height = 0
        self.cursor = 0
        self.top = TOP
        self.following = False
        """Keep the end in view as rows arrive."""
        self._cache: dict[Hashable, _LaidOutRow] = {}
        """The most recently used comes last."""

    def _row(self, index: int) -> _LaidOutRow:
        item = self.items[index]
        key = (item, self.width, self._state_of(item))
        row = self._cache.pop(key, None) or _LaidOutRow(item, self._draw(item, self.width))
        self._cache[key] = row
        if len(self._cache) > _CACHED_ROWS:
            del self._cache[next(iter(self._cache))]
        return row

    def forget(self, item: T) -> None:
        """For a row that is gone for good, as each state of a reply that is being written soon is."""
        for key in [key for key, row in self._cache.items() if row.item is item]:
            del self._cache[key]

    def _lines_from(self, start: Position) -> Iterator[PlacedLine]:
        first_block = start.block
        first_line = start.line
        for index in range(start.row, len(self.items)):
            row = self._row(index)
            for block in range(first_block, len(row.blocks)):
                for number, line in enumerate(row.lines(block)[first_line:], first_line):
                    yield PlacedLine(Position(index, block, number), line)
                first_line = 0
            first_block = 0

    def _take(self, start: Position, count: int) -> list[PlacedLine]:
        return list(islice(self._lines_from(start), count))

    def _before(self, start: Position, count: int) -> Position:
        """The position `count` lines before `start`, which may be the start of the row after the last."""
        row, block, line = start
        while count > line:
            count -= line
            while block == 0:
                if row == 0:
                    return TOP
                row -= 1
                block = len(self._row(row).blocks)
            block -= 1
            line = len(self._row(row).lines(block))
        return Position(row, block, line - count)

    def _nearest(self, position: Position) -> Position:
        """One that exists, after rows have changed their shape."""
        index = min(position.row, len(self.items) - 1)
        row = self._row(index)
        if not row.blocks:
            return Position(index)
        block = min(position.block, len(row.blocks) - 1)
        return Position(index, block, min(position.line, len(row.lines(block)) - 1))

    def _nearest_drawn(self, index: int, step: int = 1) -> int:
        """The first row that takes any room, looking in the direction of `step` and then in the other."""
        ahead = range(index, len(self.items))
        behind = range(index, -1, -1)
        rows = chain(ahead, behind) if step > 0 else chain(behind, ahead)
        return next((row for row in rows if self._row(row).blocks), index)

    @property
    def _can_lay_out(self) -> bool:
        return bool(self.items) and self.width > 0

    def frame(self) -> list[PlacedLine]:
        if not self._can_lay_out or self.height <= 0:
            return []
        self.cursor = self._nearest_drawn(min(self.cursor, len(self.items) - 1))
        if self.following:
            self.top = self._before(Position(len(self.items)), self.height)
        else:
            self.top = self._nearest(self.top)
        lines = self._take(self.top, self.height)
        if len(lines) < self.height and self.top != TOP:
            self.top = self._before(self.top, self.height - len(lines))
            lines = self._take(self.top, self.height)
        return lines

    def rows_in_view(self) -> range:
        frame = self.frame()
        return range(frame[0].position.row, frame[-1].position.row + 1) if frame else range(0)

    def block_at(self, position: Position) -> Block:
        return self._row(position.row).blocks[position.block]

    def at_end(self) -> bool:
        if self.cursor < len(self.items) - 1:
            return False
        return self.following or len(self._take(self.top, self.height + 1)) <= self.height

    def select(self, index: int, *, centre: bool = False) -> None:
        """Move the cursor, and scroll no more than it takes to show its row, or the start of it."""
        step = -1 if index == self.cursor - 1 else 1
        self.cursor = max(0, min(index, len(self.items) - 1))
        self.following = False
        if not self._can_lay_out:
            self.top = TOP  # The first layout then finds the cursor out of view, or leaves the list as it is.
            return

        self.cursor = self._nearest_drawn(self.cursor, step)
        start = Position(self.cursor)
        own_lines = sum(placed.position.row == self.cursor for placed in self._take(start, self.height))
        spare_lines = self.height - own_lines
        is_above = start < self.top
        is_far_below = self.cursor >= self.top.row + _MOST_ROWS_TO_A_LINE * self.height  # It saves their layout.
        if not (is_above or is_far_below or self.top < self._before(start, spare_lines)):
            return
        if centre:
            self.top = self._before(start, spare_lines // 2)
        elif is_above:
            self.top = start
        else:
            self.top = self._before(start, spare_lines)

    def lift(self, lines_above: int = 0) -> None:
        """Put the cursor's row at the top, for a row that heads what follows."""
        self.top = Position(self.cursor)
        if self._can_lay_out:
            self.top = self._before(self.top, lines_above)

    def bookmark(self, name_of: Callable[[T], Hashable]) -> Bookmark | None:
        if not self.items:
            return None
        top_row = self.items[min(self.top.row, len(self.items) - 1)]
        return Bookmark(name_of(self.items[self.cursor]), name_of(top_row), self.top, self.following)

    def go_to(self, bookmark: Bookmark, name_of: Callable[[T], Hashable]) -> bool:
        """False if its row is not in the list."""
        if bookmark.following:
            self.to_end()
            return True
        index_by_name = {name_of(item): at for at, item in enumerate(self.items)}
        if bookmark.cursor not in index_by_name:
            return False
        self.following = False
        self.cursor = index_by_name[bookmark.cursor]
        self.top = bookmark.within_top._replace(row=index_by_name.get(bookmark.top, self.cursor))
        if self._can_lay_out and self.cursor not in self.rows_in_view():
            self.select(self.cursor, centre=True)
        return True

    def to_end(self) -> None:
        self.cursor = max(0, len(self.items) - 1)
        self.following = True

    def follow(self, items: Sequence[T], name_of: Callable[[T], Hashable]) -> None:
        """Take the same list a moment later. What was in view stays where it was, and so does the end."""
        keeps_to_end = self.following or (bool(self.items) and self.at_end())
        if self.items and items and not keeps_to_end:
            top_row = min(self.top.row, len(self.items) - 1)
            self.top = self.top._replace(row=_index_now(top_row, self.items, items, name_of))
            self.cursor = _index_now(self.cursor, self.items, items, name_of)
        self.items = items
        if keeps_to_end:
            self.to_end()
        elif not items:
            self.select(0)

    def scroll(self, lines: int) -> None:
        """The cursor stays in the window. A page past either end, it goes to that end."""
        before = self.frame()
        if not before:
            return
        self.following = False
        if lines < 0:
            self.top = self._before(self.top, -lines)
        else:
            self.top = self._take(self.top, lines + 1)[-1].position
        after = self.frame()
        if after[0].position == before[0].position and abs(lines) > 1:
            self.cursor = 0 if lines < 0 else len(self.items) - 1
        self.cursor = max(after[0].position.row, min(self.cursor, after[-1].position.row))

    def spot_of(self, sought: Sought) -> Spot | None:
        """In the cursor's row."""
        return self._row(self.cursor).spot(sought) if self._can_lay_out else None

    def reveal(self, sought: Sought) -> None:
        """Scroll to a hit in the cursor's row."""
        spot = self.spot_of(sought)
        if spot is None:
            return
        hit = Position(self.cursor, spot.block, spot.line)
        if all(placed.position != hit for placed in self.frame()):
            self.top = self._before(hit, self.height // 3)


def _index_now[T: Hashable](index: int, old: Sequence[T], new: Sequence[T], name_of: Callable[[T], Hashable]) -> int:
    """Where a row of the old list is in the new one. If it is gone, the row after the nearest one before it."""
    if index < len(new) and name_of(new[index]) == name_of(old[index]):
        return index
    index_by_name = {name_of(item): at for at, item in enumerate(new)}
    same = index_by_name.get(name_of(old[index]))
    if same is not None:
        return same
    for earlier in range(index - 1, -1, -1):
        found = index_by_name.get(name_of(old[earlier]))
        if found is not None:
            return min(found + 1, len(new) - 1)
    return 0
