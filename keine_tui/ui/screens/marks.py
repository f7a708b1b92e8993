"""The messages of a list that the user has marked, one by one or as a range."""

from collections.abc import Callable
from typing import Any, NamedTuple

from keine_tui.editor.snapshot import Snapshot
from keine_tui.history.frozen import Message
from keine_tui.ui.actions import Action, WhyNot, action
from keine_tui.ui.widgets.rows import Rows


class _Anchor(NamedTuple):
    """Where an open range began. Its other end is the cursor."""

    row: int
    seq: int


class Marks:
    def __init__(self, rows: Rows[Any], snapshot: Snapshot) -> None:
        self._rows = rows
        self._seqs: set[int] = set()
        """They outlive the swap from a log's tail to the whole of it."""
        self._anchor: _Anchor | None = None
        self._generation = snapshot.generation
        self.widen: Callable[[int], range] | None = None
        """While whole turns are marked: from a row to all those of its turn."""
        rows.is_marked = self.is_marked

    @property
    def active(self) -> bool:
        return bool(self._seqs) or self._anchor is not None

    def seqs(self) -> set[int]:
        return self._seqs | self._seqs_of(self._range())

    def seqs_at_cursor(self) -> set[int]:
        return self._seqs_of(self._rows_around(self._rows.view.cursor))

    def _seqs_of(self, rows: range) -> set[int]:
        return {seq for seq in map(self._seq_at, rows) if seq is not None}

    def _rows_around(self, row: int) -> range:
        return self.widen(row) if self.widen and self._rows.items else range(row, row + 1)

    def add(self, seqs: set[int]) -> None:
        self._seqs |= seqs

    def clear(self) -> None:
        self._seqs = set()
        self._anchor = None

    def rows_changed(self, snapshot: Snapshot) -> None:
        if self._generation not in (0, snapshot.generation):  # Migration has renumbered the seqs.
            self.clear()
        self._generation = snapshot.generation
        anchor = self._anchor
        if anchor and self._seq_at(anchor.row) != anchor.seq:
            rows = (row for row in range(len(self._rows.items)) if self._seq_at(row) == anchor.seq)
            row = next(rows, None)
            self._anchor = None if row is None else _Anchor(row, anchor.seq)

    def actions(self, why_no_message: WhyNot) -> list[Action]:
        def why_no_range() -> str | None:
            return None if self._anchor else why_no_message()

        return [action("mark", self._toggle, why_no_message), action("mark_range", self._toggle_range, why_no_range)]

    def _seq_at(self, row: int) -> int | None:
        items = self._rows.items
        if row < len(items) and isinstance(items[row], Message):
            seq: int = items[row].seq
            return seq
        return None

    def _range(self) -> range:
        if self._anchor is None:
            return range(0)
        first, last = sorted((self._anchor.row, self._rows.view.cursor))
        return range(self._rows_around(first).start, self._rows_around(last).stop)

    def is_marked(self, row: int) -> bool:
        seq = self._seq_at(row)
        return seq is not None and (seq in self._seqs or row in self._range())

    def _toggle(self) -> None:
        view = self._rows.view
        seqs = self.seqs_at_cursor()
        if seqs <= self._seqs:
            self._seqs -= seqs
        else:
            self._seqs |= seqs
        view.select(self._rows_around(view.cursor).stop)

    def _toggle_range(self) -> None:
        cursor = self._rows.view.cursor
        seq = self._seq_at(cursor)
        if self._anchor:
            self.end_range()
        elif seq is not None:
            self._anchor = _Anchor(cursor, seq)

    def end_range(self) -> None:
        self._seqs = self.seqs()
        self._anchor = None
