"""A tool's output, line by line, to choose the lines that a trim keeps."""

from collections.abc import Callable

from keine_tui.edits.trimming import LineRange, output_lines
from keine_tui.errors import Refusal
from keine_tui.history.frozen import Message
from keine_tui.history.labels import gist, speaker
from keine_tui.history.search import Query
from keine_tui.locale import _
from keine_tui.ui.actions import Action, action
from keine_tui.ui.base_app import Notice
from keine_tui.ui.draw import headers
from keine_tui.ui.draw.lines import PART, Block, Line, indented, paragraph, ready
from keine_tui.ui.screens.base import ListScreen


class KeepingLines(ListScreen[int]):
    def __init__(self, result: Message, kept: LineRange | None, chosen: Callable[[LineRange], object]) -> None:
        super().__init__(_("Search"))
        self._result = result
        self._lines = output_lines(result)
        self._chosen = chosen
        self._anchor = kept.first - 1 if kept else None
        self.rows.is_marked = self._is_kept
        self.rows.show(range(len(self._lines)), min(kept.last, len(self._lines)) - 1 if kept else 0)

    @property
    def _range(self) -> LineRange:
        cursor = self.rows.view.cursor
        first, last = sorted((cursor, cursor if self._anchor is None else self._anchor))
        return LineRange(first + 1, last + 1)

    def _is_kept(self, row: int) -> bool:
        return self._anchor is not None and self._range.first <= row + 1 <= self._range.last

    def header(self, width: int) -> list[Line]:
        return headers.header([_("Lines to keep"), f"{speaker(self._result)}  {gist(self._result, 40)}"], [], width)

    def draw_row(self, item: int, width: int) -> list[Block]:
        number = f"{item + 1:>{len(str(len(self._lines)))}} "
        text = paragraph(self._lines[item][:PART], width - len(number))
        return [ready(*indented(text, [(" " * len(number), "")], first=[(number, "muted")]))]

    def status(self) -> Notice:
        text = _("Keeps lines {first} to {last} of {n}.").format(**self._range._asdict(), n=len(self._lines))
        return Notice(text, "muted" if self._anchor is None else "you")

    def actions(self) -> list[Action]:
        if self.typing:
            enter = action("keep_range", self._search, label=_("search"))
        else:
            enter = action("keep_range", self._keep)
        return [
            enter,
            action("start_range", self._start_range),
            action("find_line", self.open_input),
            action("next_line_found", self._go_to_next_hit, self._why_no_search),
            *super().actions(),
        ]

    def hinted(self) -> list[str]:
        if self.typing:
            return ["keep_range", "back"]
        return ["start_range", "keep_range", "find_line", "next_line_found", "back"]

    def _start_range(self) -> None:
        self._anchor = self.rows.view.cursor

    def _keep(self) -> None:
        self.close()
        self._chosen(self._range)

    def _search(self) -> None:
        text = self.input.value
        self.close_input()
        self.rows.pattern = Query(text).pattern if text else None
        if text:
            self._go_to_next_hit(skip=0)

    def _why_no_search(self) -> str | None:
        return None if self.rows.pattern else _("Search for something first.")

    def _go_to_next_hit(self, skip: int = 1) -> None:
        start = self.rows.view.cursor + skip
        for row in [*range(start, len(self._lines)), *range(start)]:
            if self.rows.pattern and self.rows.pattern.search(self._lines[row]):
                self.rows.view.select(row, centre=True)
                return
        raise Refusal("not-found", _("Nothing found."))
