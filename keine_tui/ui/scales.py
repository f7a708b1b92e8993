"""Weighs hidden messages. That takes reading them all, so many are weighed off the screen's thread."""

from collections.abc import Callable, Hashable, Sequence

from textual.dom import DOMNode

from keine_tui.history.body import Body
from keine_tui.ui.background import checkpoint, in_thread
from keine_tui.ui.base_app import app_of

_QUICK_TO_WEIGH = 30


class Scales:
    def __init__(self, owner: DOMNode) -> None:
        self._owner = owner
        self._tokens: dict[Hashable, int | None] = {}

    def tokens(self, name: Hashable, bodies: Callable[[], Sequence[Body]]) -> int | None:
        """None until they have been weighed. The screen is then drawn again."""
        if name in self._tokens:
            return self._tokens[name]
        to_weigh = bodies()

        async def weigh() -> None:
            self._tokens[name] = await in_thread(lambda: _total(to_weigh))

        if len(to_weigh) < _QUICK_TO_WEIGH:
            self._tokens[name] = sum(body.facts.tokens for body in to_weigh)
        else:
            self._tokens[name] = None
            app_of(self._owner).start(self._owner, weigh)
        return self._tokens[name]


def _total(bodies: Sequence[Body]) -> int:
    tokens = 0
    for body in bodies:
        checkpoint()
        tokens += body.facts.tokens
    return tokens
