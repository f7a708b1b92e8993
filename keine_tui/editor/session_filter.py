"""Which sessions the picker shows for what has been typed, and in which order. docs/keys.md lists the terms."""

import re
from collections.abc import Callable
from enum import StrEnum
from pathlib import PureWindowsPath
from typing import NamedTuple

from keine_tui.locale import _
from keine_tui.locale.units import days_ago, now
from keine_tui.log.home import SessionRef

_AGE = re.compile(r"([<>])([0-9]{1,6})([hdw])")
_HALF_TYPED_AGE = re.compile(r"[<>][0-9]*")
_HOUR = 3_600_000
_MS_OF_UNIT = {"h": _HOUR, "d": 24 * _HOUR, "w": 7 * 24 * _HOUR}
_AS_TYPED_IN_ENGLISH = str.maketrans("：《》＜＞", ":<><>")


class State(StrEnum):
    HIDDEN = "hidden"
    BROKEN = "broken"
    FAILED = "failed"
    QUEUED = "queued"
    OPEN = "open"
    FORK = "fork"
    SUBAGENT = "subagent"
    ARCHIVED = "archived"
    TODAY = "today"
    YESTERDAY = "yesterday"


_NEEDS_THE_LOG = {State.HIDDEN, State.BROKEN, State.FAILED, State.QUEUED, State.OPEN}


class Match(NamedTuple):
    looseness: int
    """How many other letters stand between those that were typed. Less is better."""
    in_title: tuple[int, ...] = ()
    """The positions of the letters."""


def plain_states(ref: SessionRef, archived: set[str]) -> set[State]:
    """Those that show without reading the log."""
    days = days_ago(ref.updated)
    holds = {
        State.BROKEN: bool(ref.faults),
        State.FORK: (ref.header.seeded or ref.header.parent is not None) and not ref.header.subagent,
        State.SUBAGENT: ref.header.subagent,
        State.ARCHIVED: ref.id in archived,
        State.TODAY: days == 0,
        State.YESTERDAY: days == 1,
    }
    return {state for state, is_so in holds.items() if is_so}


class SessionFilter:
    def __init__(self, text: str) -> None:
        self.complaint = ""
        """About a term that no session can meet."""
        self._words: list[str] = []
        self._wanted_states: list[set[State]] = []
        """A session must have one of each. A term that is half typed stands for all that it may become."""
        self._age_tests: list[Callable[[int], bool]] = []
        for term in text.translate(_AS_TYPED_IN_ENGLISH).lower().split():
            self._add(term)

    def _add(self, term: str) -> None:
        age = _AGE.fullmatch(term)
        if age:
            limit = now() - int(age[2]) * _MS_OF_UNIT[age[3]]
            self._age_tests.append(limit.__lt__ if age[1] == "<" else limit.__ge__)
        elif term.startswith("is:") and term != "is:":
            states = {state for state in State if state.startswith(term.removeprefix("is:"))}
            self._wanted_states.append(states)
            if not states:
                self.complaint = _("“{term}” is no state. After is:, write one of: {states}.").format(
                    term=term, states=", ".join(State)
                )
        elif term != "is:" and not _HALF_TYPED_AGE.fullmatch(term):
            self._words.append(term)

    @property
    def has_words(self) -> bool:
        return bool(self._words)

    @property
    def needs_logs(self) -> bool:
        return any(states & _NEEDS_THE_LOG for states in self._wanted_states)

    def match(self, ref: SessionRef) -> Match | None:
        """By its words and ages alone."""
        if not all(test(ref.updated) for test in self._age_tests):
            return None
        looseness = 0
        in_title: tuple[int, ...] = ()
        for word in self._words:
            found = _match_word(word, ref)
            if found is None:
                return None
            looseness += found.looseness
            in_title += found.in_title
        return Match(looseness, in_title)

    def admits(self, states_of: Callable[[], set[State]]) -> bool:
        if not self._wanted_states:
            return True
        states = states_of()
        return all(wanted & states for wanted in self._wanted_states)


def _match_word(word: str, ref: SessionRef) -> Match | None:
    """An id or a path has so many letters that nearly any word is scattered in it, so those must hold it whole."""
    title = ref.title.lower()
    folder = (ref.header.cwd or "").lower()
    at = title.find(word)
    if at >= 0:
        return Match(0, tuple(range(at, at + len(word))))
    if word in folder or word in ref.id.lower():
        return Match(0)

    in_title = _scattered(word, title)
    in_either = in_title or _scattered(word, PureWindowsPath(folder).name)
    if not in_either:
        return None
    return Match(in_either[-1] - in_either[0] + 1 - len(word), in_title)


def _scattered(word: str, text: str) -> tuple[int, ...]:
    """Where the word's letters stand in the text, in order and close together. Empty if they do not."""
    end = -1
    for letter in word:
        end = text.find(letter, end + 1)
        if end < 0:
            return ()
    positions = [end]
    for letter in reversed(word[:-1]):
        positions.append(text.rfind(letter, 0, positions[-1]))
    return tuple(reversed(positions))
