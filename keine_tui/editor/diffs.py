"""Which lines differ between two texts."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple
lazy from difflib import SequenceMatcher

from keine_tui.edits.effects import length_in_common
from keine_tui.locale import ngettext

_BEFORE_A_CHANGE = 24
_MOST_LINES_TO_COMPARE = 1000
"""Comparing takes quadratic time at worst. Beyond this, all between the first change and the last counts as changed."""


class SignedLine(NamedTuple):
    sign: str
    """− goes, + is new, = is what remains, a space stays, and … stands for lines that are left out."""
    text: str
    lines: int = 1
    """How many it stands for."""


class _Stretch(NamedTuple):
    """Lines that are the same on both sides, or lines that give way to others."""

    is_same: bool
    old: list[str]
    new: list[str]


def _stretches(old: list[str], new: list[str]) -> Iterator[_Stretch]:
    start = length_in_common(old, new)
    end = length_in_common(old[start:][::-1], new[start:][::-1])
    old_middle = old[start : len(old) - end]
    new_middle = new[start : len(new) - end]

    yield _Stretch(True, old[:start], new[:start])
    if max(len(old_middle), len(new_middle)) > _MOST_LINES_TO_COMPARE:
        yield _Stretch(False, old_middle, new_middle)
    else:
        matcher = SequenceMatcher(None, old_middle, new_middle)
        for what, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
            yield _Stretch(what == "equal", old_middle[old_start:old_stop], new_middle[new_start:new_stop])
    yield _Stretch(True, old[len(old) - end :], new[len(new) - end :])


def whole_diff(old: list[str], new: list[str]) -> list[SignedLine]:
    """Every line of both, and each that they share once."""
    lines = []
    for stretch in _stretches(old, new):
        if stretch.is_same:
            lines += [SignedLine(" ", line) for line in stretch.old]
        else:
            lines += _signed(stretch.old, stretch.new)
    return lines


def short_diff(old: list[str], new: list[str]) -> list[SignedLine]:
    """Only the lines that differ."""
    _same_start, *middle, _same_end = _stretches(old, new)
    lines = []
    for stretch in middle:
        if not stretch.is_same:
            lines += _from_the_change(stretch.old, stretch.new)
        elif len(stretch.old) == 1:
            lines.append(SignedLine(" ", stretch.old[0]))
        else:
            lines.append(_left_out(len(stretch.old)))
    return lines


def shortened(lines: list[SignedLine], most: int) -> list[SignedLine]:
    """Its start and its end."""
    if len(lines) <= most:
        return lines
    head = most // 2
    tail = len(lines) - (most - head - 1)
    return [*lines[:head], _left_out(sum(line.lines for line in lines[head:tail])), *lines[tail:]]


def by_sign(lines: list[SignedLine]) -> Iterator[tuple[str, str]]:
    """Each run of lines with one sign, as that sign and their text."""
    for sign, run in groupby(lines, key=lambda line: line.sign):
        yield sign, "\n".join(line.text for line in run)


def _left_out(count: int) -> SignedLine:
    return SignedLine("…", ngettext("{n} line", "{n} lines", count).format(n=count), count)


def _signed(old: list[str], new: list[str]) -> list[SignedLine]:
    return [SignedLine("−", line) for line in old] + [SignedLine("+", line) for line in new]


def _from_the_change(old: list[str], new: list[str]) -> list[SignedLine]:
    """A long line is shown from just before its first change, which would else be off the screen."""
    old = old.copy()
    new = new.copy()
    for at in range(min(len(old), len(new))):
        skipped = length_in_common(old[at], new[at]) - _BEFORE_A_CHANGE
        if skipped > _BEFORE_A_CHANGE:
            old[at] = "…" + old[at][skipped:]
            new[at] = "…" + new[at][skipped:]
    return _signed(old, new)
