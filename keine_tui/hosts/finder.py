"""Finds the ways into the hosts of one home."""

import os
from pathlib import Path
from typing import NamedTuple

from keine_tui.edits.edit import Edit
from keine_tui.history.fold import History
from keine_tui.hosts.capabilities import Feature, HostCapabilities, load_last_capabilities
from keine_tui.hosts.route import SessionState
from keine_tui.locale import _
lazy from keine_tui.hosts.bridge import Bridge, hosts_without_route
lazy from keine_tui.hosts.bundle import build
lazy from keine_tui.hosts.dsh_keine import DshKeine
lazy from keine_tui.hosts.http import origin
lazy from keine_tui.hosts.install import installed
lazy from keine_tui.hosts.message_recall import MessageRecall
lazy from keine_tui.hosts.plugins import PluginRoute

DEFAULT_URLS = ("http://127.0.0.1:3080", "http://127.0.0.1:19387")
"""Where DSH's web and desktop hosts listen unless told otherwise."""

type Route = Bridge | PluginRoute


def host_urls(named: str | None, *, guess: bool) -> tuple[str, ...]:
    """Where to look for other plugins' routes. A guess could reach the host of another home."""
    if named:
        return (origin(named),)
    if not guess:
        return ()
    guesses = [url for url in (os.environ.get("DSH_WEB_URL"), *DEFAULT_URLS) if url]
    return tuple(dict.fromkeys(map(origin, guesses)))


class OpenRoute(NamedTuple):
    """A route that answered, and what it said of the session."""

    route: Route
    state: SessionState

    def supports(self, feature: Feature) -> bool:
        """False for another plugin's route, which reports no capabilities."""
        return self.state.capabilities is not None and self.state.capabilities.supports(feature)

    def objection(self, edit: Edit, history: History) -> str | None:
        """Why the edit cannot go this way exactly as it was previewed."""
        if isinstance(self.route, PluginRoute):
            return self.route.objection(edit, history)
        if not self.route.compatible:
            return _("DSH has loaded the bridge of another version of keine.")
        if (edit.steers or edit.unsends) and not self.route.current:
            return _("DSH has loaded the bridge of another version of keine.")
        return None


class Hosts(NamedTuple):
    """How a session can be reached just now."""

    routes: tuple[OpenRoute, ...] = ()
    """The one whose host holds the session comes first."""
    installed: str | None = None
    """The build of the bridge that a host on this home will load."""
    running: int = 0
    """How many hosts have published a bridge, whether or not it answered."""
    without_route: int = 0
    """How many more have loaded it, and cannot be asked."""
    last_capabilities: HostCapabilities | None = None
    """Those of the host that last loaded the installed bridge. It may have stopped since."""

    @property
    def state(self) -> SessionState:
        return self.routes[0].state if self.routes else SessionState()

    @property
    def running_capabilities(self) -> HostCapabilities | None:
        """Those of the running host that would apply an edit, or None if no such host has the bridge."""
        for found in self.routes:
            if found.state.capabilities:
                return found.state.capabilities
        return self.last_capabilities if self.without_route else None

    @property
    def capabilities(self) -> HostCapabilities | None:
        return self.running_capabilities or self.last_capabilities

    def estimate_capabilities(self, history: History) -> HostCapabilities:
        """Return `capabilities`, or if no host has reported any, those of the host that wrote the log."""
        return self.capabilities or HostCapabilities.from_log_format(history.header.version)

    @property
    def bridges(self) -> list[Bridge]:
        return [found.route for found in self.routes if isinstance(found.route, Bridge)]

    @property
    def readers(self) -> list[Bridge]:
        """The bridges whose host can read a session without converting it to a store that keine cannot read."""
        return [
            route
            for route, state in self.routes
            if isinstance(route, Bridge) and state.capabilities and state.capabilities.has_readable_store
        ]

    @property
    def holder(self) -> Bridge | None:
        """This keine's own bridge, in the host that has the session open."""
        for route, state in self.routes:
            if isinstance(route, Bridge) and route.current and state.live:
                return route
        return None

    @property
    def copier(self) -> Bridge | None:
        """One that can write a copy of a session."""
        for found in self.routes:
            if isinstance(found.route, Bridge) and found.route.current and found.supports(Feature.COPY):
                return found.route
        return None

    @property
    def outdated(self) -> bool:
        return self.installed not in (None, build()) or any(not bridge.current for bridge in self.bridges)

    @property
    def may_wake(self) -> bool:
        """A host keeps a session that it opens, and locks the others out. Only the user knows which one they use."""
        capabilities = self.running_capabilities
        can_wake = capabilities is None or capabilities.supports(Feature.WAKE)
        return can_wake and self.running + self.without_route <= 1

    def route_for(self, edit: Edit, history: History) -> OpenRoute | None:
        for found in self.routes:
            if found.objection(edit, history) is None:
                return found
        return None

    def with_state(self, state: SessionState) -> Hosts:
        """With what a delivery has shown of the session since."""
        return self._replace(routes=tuple(OpenRoute(found.route, state) for found in self.routes))


def probe_hosts(home: Path, urls: tuple[str, ...], session_id: str = "", *, everything: bool = False) -> Hosts:
    """The other plugins are asked only where there is no bridge that keine can use."""
    answered: list[OpenRoute] = []

    def ask(route: Route) -> bool:
        state = route.state(session_id)
        if state is not None:
            answered.append(OpenRoute(route, state))
        return state is not None

    running: set[int] = set()
    has_usable_bridge = False
    for bridge in Bridge.published(home):
        answers = ask(bridge)
        if answers or bridge.host_runs():
            running.add(bridge.pid)
        if answers and bridge.compatible:
            has_usable_bridge = True
    if everything or not has_usable_bridge:
        for url in urls:
            ask(MessageRecall(url))
            ask(DshKeine(url))
    answered.sort(key=lambda found: not found.state.live)
    installed_build = installed(home)
    return Hosts(
        routes=tuple(answered),
        installed=installed_build,
        running=len(running),
        without_route=len(hosts_without_route(home) - running),
        last_capabilities=load_last_capabilities(home, installed_build) if installed_build else None,
    )
