"""The line of keys under a screen."""

from typing import NamedTuple

from keine_tui.ui.draw.lines import Line, piece, width_of

_GAP = 2


class Hint(NamedTuple):
    key: str
    label: str

    @property
    def line(self) -> Line:
        return [piece(self.key.replace("escape", "esc"), "key"), (f" {self.label}{' ' * _GAP}", "muted")]


def _fitting(hints: list[Hint], width: int) -> list[Hint]:
    """As many as fit, and always the last."""
    room = width + _GAP - sum(width_of(last.line) for last in hints[-1:])
    fitting = []
    for hint in hints[:-1]:
        room -= width_of(hint.line)
        if room < 0:
            break
        fitting.append(hint)
    return fitting + hints[-1:]


def hint_line(hints: list[Hint], width: int) -> Line:
    return [part for hint in _fitting(hints, width) for part in hint.line]


def hint_at(hints: list[Hint], width: int, x: int) -> Hint | None:
    start = 0
    for hint in _fitting(hints, width):
        stop = start + width_of(hint.line)
        if start <= x < stop - _GAP:
            return hint
        start = stop
    return None
