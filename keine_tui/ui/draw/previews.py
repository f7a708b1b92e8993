"""An edit's preview."""

from keine_tui.editor.diffs import SignedLine, shortened
from keine_tui.editor.preview import Preview
from keine_tui.editor.preview_rows import Row
from keine_tui.ui.draw.diffs import SIGN_INKS, signed_line
from keine_tui.ui.draw.lines import INDENT, Line, indented, paragraph, piece, spread
from keine_tui.ui.draw.message import weight

_LONGEST_NOTE = 400
_LEAST_ROWS = 3
_LEAST_EXCERPT_LINES = 3


def row_line(row: Row, width: int) -> Line:
    who, text = row.words
    left = [(f"{row.turn or '':>3} ", "muted"), (f"{row.sign:1} ", SIGN_INKS.get(row.sign, ""))]
    if not row.sign:
        return spread([*left, piece(text, "faded")], [], width)
    if who and not row.messages:
        left.append(piece(f"{who}  ", "bold"))
    return spread([*left, piece(text)], [(row.count_text, "muted"), *weight(row.tokens)], width)


def listed_line(listed: Row | SignedLine, width: int) -> Line:
    if isinstance(listed, Row):
        return row_line(listed, width)
    return [("    ", ""), *signed_line(listed, width - 4)]


def verdict_lines(shown: Preview, width: int) -> list[Line]:
    """What the preview has to say, which is never cut short."""
    lines = paragraph(shown.figures, width) if shown.figures else []
    for note in shown.notes:
        lines += indented(paragraph(note[:_LONGEST_NOTE], width - 2, "muted"), INDENT, first=[("· ", "muted")])
    if shown.delivery:
        lines += paragraph(shown.delivery, width, "muted" if shown.now else "warning")
    return lines


def short_preview(shown: Preview, width: int, room: int) -> list[Line]:
    """For where it cannot scroll. The rows and the excerpt shorten to fit into `room` lines."""
    verdict = verdict_lines(shown, width)
    room_left = room - len(verdict)
    rows = shown.rows.fitting(max(_LEAST_ROWS, room_left - len(shown.excerpt)))
    excerpt = shortened(list(shown.excerpt), max(_LEAST_EXCERPT_LINES, room_left - len(rows)))
    listed: list[Row | SignedLine] = [*rows, *excerpt]
    return [listed_line(each, width) for each in listed] + verdict
