"""What a key does on a screen. The footer, help, the palette and the key's refusal all read the same value."""

from collections.abc import Callable
from typing import NamedTuple

from keine_tui.errors import Refusal
from keine_tui.locale import _
from keine_tui.ui.keys import KEYS, Key

type WhyNot = Callable[[], str | None]
"""Why an action cannot run just now, or None if it can. It is asked at each repaint, so it must be quick."""


def always() -> None:
    """For an action that can always run."""


class Action(NamedTuple):
    key: Key
    run: Callable[[], object]
    """It may be a coroutine function, and may raise Refusal for what only running can tell."""
    why_not: WhyNot
    label: str
    """For the footer."""
    help: str = ""
    """Where it does something else than its key's help says."""

    @property
    def name(self) -> str:
        return self.key.name


def action(
    name: str, run: Callable[[], object], why_not: WhyNot = always, *, label: str = "", help: str = ""
) -> Action:
    key = KEYS[name]
    return Action(key, run, why_not, label or _(key.label), help)


def overridden(actions: list[Action], *others: Action) -> list[Action]:
    """With the others in the place of those that have their names."""
    by_name = {other.name: other for other in others}
    return [by_name.get(each.name, each) for each in actions]


def first_reason(*checks: WhyNot) -> WhyNot:
    """Each check may count on those before it."""

    def why_not() -> str | None:
        for check in checks:
            reason = check()
            if reason:
                return reason
        return None

    return why_not


def refusal_of(check: Callable[[], object]) -> str | None:
    """Lets one of the planner's own checks answer a `why_not`."""
    try:
        check()
    except Refusal as refusal:
        return refusal.message
    return None
