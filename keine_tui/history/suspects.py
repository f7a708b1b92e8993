"""Leaves out of a context the stretches in which `message_findings` would find nothing, so that they are read once."""

from keine_tui.history.fold import History
from keine_tui.history.nodes import Node
from keine_tui.log.events import Role
lazy from keine_tui.history.problems import is_empty_user_message, unpaired


def _is_sound(stretch: list[Node]) -> bool:
    """One with an image never counts as sound, since the image's file may go at any time."""
    if unpaired(stretch):
        return False
    return not any(is_empty_user_message(node) or node.facts.lone_surrogate or node.facts.images for node in stretch)


class Suspects:
    """For one history. A stretch runs from one reply to the next, so it has each of its calls with its result."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._revision = history.revision
        self._closed: list[Node] = []
        """Those of the stretches that have ended."""
        self._open_from: Node | None = None
        """The first node of the last stretch, which may still grow."""

    def nodes(self) -> list[Node]:
        surface = self._history.surface
        if self._revision != self._history.revision:
            self._revision = self._history.revision
            self._closed = []
            self._open_from = None

        stretch: list[Node] = []
        for node in surface.starting_at(self._open_from or surface.first):
            if node.role is Role.ASSISTANT and node.facts.sent:
                if not _is_sound(stretch):
                    self._closed += stretch
                stretch = []
                self._open_from = node
            stretch.append(node)
        return self._closed + stretch
