"""Lines of a diff."""

from collections.abc import Iterator

from keine_tui.editor.diffs import SignedLine, by_sign
from keine_tui.ui.draw.lines import UNDER_A_FOLD, Block, Line, clip, piece, text_blocks

SIGN_INKS = {"−": "bad", "+": "good", "~": "warning", "=": "", "…": "muted", " ": "muted"}


def signed_line(line: SignedLine, width: int) -> Line:
    """Cut to one line."""
    return clip([*UNDER_A_FOLD, piece(f"{line.sign} {line.text[:width]}", SIGN_INKS[line.sign])], width)


def diff_blocks(lines: list[SignedLine], width: int) -> Iterator[Block]:
    for sign, text in by_sign(lines):
        ink = SIGN_INKS[sign]
        yield from text_blocks(text, width, [*UNDER_A_FOLD, (f"{sign} ", ink)], ink)
