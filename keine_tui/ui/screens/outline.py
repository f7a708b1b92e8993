"""The outline of turns: beside the transcript where there is room, and in its place where there is none.

It has no place of its own. Its cursor is on the turn that has the transcript's, and to move one moves the other.
"""

from typing import NamedTuple

from keine_tui.history.frozen import Message
from keine_tui.history.outline import AT_THE_TOP, Outline, Turn
from keine_tui.locale import _
from keine_tui.ui.base_app import Notice
from keine_tui.ui.draw.lines import Block, ready
from keine_tui.ui.draw.turns import gap_block, turn_figures, turn_line
from keine_tui.ui.open_session import OpenSession
from keine_tui.ui.screens.chat import ChatPainter
from keine_tui.ui.screens.marks import Marks
from keine_tui.ui.widgets.rows import Cursor, Rows


class _TurnState(NamedTuple):
    first: Message
    revision: int
    number: str
    has_figures: bool
    ink: str
    gap_above: str
    gaps_below: tuple[str, ...]


class OutlinePane:
    def __init__(self, session: OpenSession, transcript: Rows[Message], painter: ChatPainter, marks: Marks) -> None:
        self._session = session
        self._transcript = transcript
        self._painter = painter
        self._marks = marks
        self._outline = Outline()
        self._cursor_when_in_step = 0
        self._typed_number = ""
        self.has_keys = False
        """Whether the keys move from turn to turn, and act on whole ones."""
        self.rows: Rows[Turn] = Rows(self._draw, self._state_of, id="outline")
        self.rows.is_marked = lambda index: marks.is_marked(self.rows.items[index].start)
        self.rows.cursor_look = Cursor.RESTING

    def show(self, outline: Outline) -> None:
        """Call it whenever the transcript has other rows."""
        self._outline = outline
        self.rows.view.items = outline.turns
        self._follow_transcript()

    def arrange(self, *, is_wide: bool) -> None:
        self.rows.display = is_wide or self.has_keys
        self._transcript.display = is_wide or not self.has_keys
        self.rows.cursor_look = Cursor.ACTIVE if self.has_keys else Cursor.RESTING
        self._transcript.cursor_look = Cursor.RESTING if self.has_keys else Cursor.ACTIVE

    def give_keys(self, *, to_outline: bool) -> None:
        self._marks.end_range()
        self.has_keys = to_outline
        self._marks.widen = self._rows_of_turn if to_outline else None
        if to_outline and self.rows.current:
            self.rows.view.select(self.rows.view.cursor)
            self._show_turn(self.rows.current)

    def _rows_of_turn(self, row: int) -> range:
        if not self._outline.turns:
            return range(row, row + 1)
        turn = self._outline.turns[self._outline.index_at(row)]
        return range(turn.start, turn.stop)

    # ---- The two cursors

    def keep_in_step(self) -> None:
        turn = self.rows.current
        if turn and self.rows.view.cursor != self._cursor_when_in_step:
            self._show_turn(turn)
        self._follow_transcript()

    def show_selected_turn(self) -> None:
        if self.rows.current:
            self._show_turn(self.rows.current)

    def _show_turn(self, turn: Turn) -> None:
        self._transcript.view.select(turn.start)
        follows_gap = turn.start > 0 and self._painter.gap_below(self._transcript.items[turn.start - 1]) is not None
        self._transcript.view.lift(lines_above=1 if follows_gap else 0)

    def _follow_transcript(self) -> None:
        view = self.rows.view
        index = self._outline.index_at(self._transcript.view.cursor)
        if index != view.cursor and self.rows.display:
            view.select(index, centre=abs(index - view.cursor) > 1)
        view.cursor = index
        self._cursor_when_in_step = index
        turn = self.rows.current
        if self.has_keys and turn and self._transcript.view.cursor != turn.start:  # The turn has grown, say.
            self._show_turn(turn)

    # ---- Going to a turn by its number

    def take_digit(self, digit: str) -> bool:
        """Digits in a row make up one number. False if there is no such turn."""
        for number in (self._typed_number + digit, digit):
            turn = next((turn for turn in reversed(self._outline.turns) if turn.number == int(number) > 0), None)
            if turn:
                self._typed_number = number
                self._show_turn(turn)
                return True
        return False

    def end_number(self) -> None:
        self._typed_number = ""

    # ---- Drawing

    def status(self) -> Notice | None:
        return Notice(_("Type a number to go to that turn."), "muted") if self.has_keys else None

    def _state_of(self, turn: Turn) -> _TurnState:
        snapshot = self._session.snapshot
        first = self._transcript.items[turn.start]
        queued = snapshot.queued.get(first.seq)
        ink = ""
        if queued and queued.removes:
            ink = "queued"
        elif first.hidden_by:
            ink = "faded"

        digits = len(str(len(self._outline.turns)))
        number = str(turn.number) if turn.number and snapshot.whole else ""
        gap_above = self._outline.gaps.get(AT_THE_TOP) if turn.start == 0 else None
        return _TurnState(
            first,
            snapshot.revision,
            number.rjust(digits),
            has_figures=snapshot.complete and first.hidden_by is None,
            ink=ink,
            gap_above=self._painter.gap_text(gap_above),
            gaps_below=tuple(map(self._painter.gap_text, turn.gaps)),
        )

    def _draw(self, turn: Turn, width: int) -> list[Block]:
        state = self._state_of(turn)
        figures = turn_figures(self._transcript.items[turn.start : turn.stop]) if state.has_figures else []
        indent = len(state.number) + 1
        blocks = [ready(turn_line(state.number, state.first, figures, width, state.ink))]
        if state.gap_above:
            blocks.insert(0, gap_block(state.gap_above, indent, width))
        return blocks + [gap_block(text, indent, width) for text in state.gaps_below]
