"""A plugin can change what the model gets for a message without replacing it. Only a host can say how."""

from enum import StrEnum

from keine_tui.history.fold import History
from keine_tui.history.nodes import Node
from keine_tui.hosts.route import Projections
from keine_tui.locale import _
lazy from keine_tui.hosts.bridge import Bridge


class PluginChanges(StrEnum):
    NONE = "none"
    SHOWN = "shown"
    """A host has told them, and the messages have the changed content."""
    UNKNOWN = "unknown"
    """The log has a plugin's records, and no host has said what they do."""


def unknown_changes_text() -> str:
    return _("A plugin's records in this log may change what the model gets. Only a running DSH can tell how.")


class KnownProjections:
    """What a host has said of one history."""

    def __init__(self, history: History) -> None:
        self.history = history
        self._events = 0
        self._host: int | None = None
        self._nodes: list[Node] = []

    @property
    def state(self) -> PluginChanges:
        if self.history.state.last_plugin_record >= self._events:
            return PluginChanges.UNKNOWN
        return PluginChanges.SHOWN if self._nodes else PluginChanges.NONE

    def worth_asking(self, bridge: Bridge) -> bool:
        """Another host may have other plugins."""
        if self.history.state.last_plugin_record < 0:
            return False
        return bridge.pid != self._host or self.state is PluginChanges.UNKNOWN

    def take(self, bridge: Bridge, projections: Projections) -> None:
        self._host = bridge.pid
        contents = {}
        for message in projections.messages:
            node = self.history.nodes.get(message.seq)
            if node and node.id == message.id:
                contents[node] = message.content
        for node in {*self._nodes, *contents}:
            node.project(contents.get(node))
        self._nodes = list(contents)
        self._events = min(projections.events, self.history.events)  # The host may be ahead of the log.
        self.history.changes_in_place += 1
