"""A proposal of the trims that bring a context down to a target."""

import re
import unicodedata
from collections.abc import Collection
from typing import NamedTuple, assert_never

from keine_tui.editor.session import Session
from keine_tui.edits.kinds.shrink import Shrink
from keine_tui.edits.shrinking import Candidate, Part, Why, candidates
from keine_tui.edits.targets import Target, lasting_target
from keine_tui.errors import Refusal
from keine_tui.history.labels import gist, speaker
from keine_tui.history.tools import calls_of
from keine_tui.history.weights import gauge, total
from keine_tui.locale import _, sentences
from keine_tui.locale.units import short

_TARGET = re.compile(r"(?P<number>[0-9]{1,12}(?:\.[0-9]+)?) ?(?P<unit>[km%]?)")
_THOUSANDS_COMMA = re.compile(r",(?=[0-9]{3}\b)")
_TOKENS_BY_UNIT = {"": 1, "k": 1000, "m": 1_000_000}
_LONGEST_SUBJECT = 120


class OfferedTrim(NamedTuple):
    target: Target
    part: Part
    frees: int
    turn: int
    who: str
    subject: str
    reason: str


class Options(NamedTuple):
    """All that could be trimmed. It holds no node, so it can cross to the screen."""

    trims: tuple[OfferedTrim, ...]
    """The least harmful first."""
    tokens: int
    """Once the queued edits are applied."""
    window: int

    def target_in_tokens(self, typed: str) -> int:
        """A percentage is of the model's context window."""
        plain = _THOUSANDS_COMMA.sub("", unicodedata.normalize("NFKC", typed).strip().lower())
        found = _TARGET.fullmatch(plain)
        if found is None or (found["unit"] == "%" and float(found["number"]) > 100):
            raise Refusal("bad-target", _("“{text}” is no target. Write it like 40k or 40%.").format(text=typed))
        if found["unit"] != "%":
            return int(float(found["number"]) * _TOKENS_BY_UNIT[found["unit"]])
        if not self.window:
            message = _("The log does not say how much the model's context holds. Give the target in tokens, like 40k.")
            raise Refusal("bad-target", message)
        return int(float(found["number"]) * self.window / 100)

    def reaching(self, target: int, spared: Collection[OfferedTrim] = ()) -> list[OfferedTrim]:
        """The first trims that together reach the target, or all if they do not."""
        chosen = []
        tokens = self.tokens
        for trim in self.trims:
            if tokens <= target:
                break
            if trim not in spared:
                chosen.append(trim)
                tokens -= trim.frees
        return chosen

    def tokens_after(self, chosen: Collection[OfferedTrim]) -> int:
        return max(0, self.tokens - sum(trim.frees for trim in chosen))

    def outcome_text(self, chosen: Collection[OfferedTrim], target: int) -> str:
        after = self.tokens_after(chosen)
        figures = _("~{before} → ~{after} tokens.").format(before=short(self.tokens), after=short(after))
        least = self.tokens_after(self.trims)
        if least > target:
            short_of_it = _("Trimming cannot reach {target}. Summarize or delete some turns for the rest.")
            return sentences(figures, short_of_it.format(target=short(target)))
        if after > target:
            return sentences(figures, _("That is above the target of {target}.").format(target=short(target)))
        return figures


def shrink_of(chosen: Collection[OfferedTrim]) -> Shrink:
    return Shrink(tuple(trim.target for trim in chosen), tuple(trim.part for trim in chosen))


def options_for(session: Session) -> Options:
    context = session.with_queued_edits()
    logged = session.history.surface.nodes()
    now = gauge(session.history, logged)
    freed_by_queue = total(logged) - total(context.nodes())
    return Options(tuple(map(_offer_of, candidates(context))), max(0, now.tokens - freed_by_queue), now.window)


def _offer_of(candidate: Candidate) -> OfferedTrim:
    node = candidate.node
    who = speaker(node)
    subject = gist(node, _LONGEST_SUBJECT)
    if candidate.part is Part.ARGUMENTS:
        largest = max(calls_of(node), key=lambda call: len(str(call.arguments)))
        who = largest.name
        subject = " ".join(largest.subject[:_LONGEST_SUBJECT].split())
    reason = _reason(candidate.why)
    if candidate.is_recent:
        reason = _("{reason}, in a recent turn").format(reason=reason)
    return OfferedTrim(lasting_target(node), candidate.part, candidate.frees, candidate.turn, who, subject, reason)


def _reason(why: Why) -> str:
    match why:
        case Why.SUPERSEDED:
            return _("read or written again later")
        case Why.REPEATED:
            return _("the same output comes later")
        case Why.LARGE_OUTPUT:
            return _("a large output")
        case Why.IMAGES:
            return _("images")
        case Why.ARGUMENTS:
            return _("large arguments")
        case Why.SMALL_OUTPUT:
            return _("a small output")
        case _:
            assert_never(why)
