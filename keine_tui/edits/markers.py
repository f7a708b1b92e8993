"""What the model reads in the place of removed messages."""

from collections.abc import Callable, Container

from keine_tui.history.content import BLANK, text_block
from keine_tui.history.nodes import Node
from keine_tui.history.surface import Surface
from keine_tui.log.events import Role
from keine_tui.log.values import Json

BETWEEN_REPLIES = "[message removed]"
"""For where a marker is all that stands between two replies."""


def marker_for(run: list[Node], going: Container[Node], surface: Surface) -> list[Json]:
    """`going` has the run, and whatever else the same edit removes."""

    def nearest_staying(node: Node, step: Callable[[Node], Node | None]) -> Node | None:
        neighbour = step(node)
        while neighbour and (neighbour in going or not neighbour.facts.sent):
            neighbour = step(neighbour)
        return neighbour

    before = nearest_staying(run[0], surface.before)
    after = nearest_staying(run[-1], surface.after)
    if after is None or _has_users_words(after) or (before and _has_users_words(before)):
        return [text_block(BLANK)]
    return [text_block(BETWEEN_REPLIES)]


def _has_users_words(node: Node) -> bool:
    return node.role is Role.USER and not node.facts.blank
