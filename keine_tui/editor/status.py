"""Whether a home's edits can be delivered, and the next step if they cannot."""

import time
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

lazy import psutil

from keine_tui.editor.compatibility import describe_limitation, format_host_name, list_limited_features
from keine_tui.editor.reasons import no_route_text, outdated_text
from keine_tui.editor.upload import upload_state, upload_text
from keine_tui.hosts import install
from keine_tui.hosts.bridge import Bridge
from keine_tui.hosts.capabilities import HostCapabilities, Upload
from keine_tui.hosts.finder import Hosts, probe_hosts
from keine_tui.locale import _, sentences

_LOAD_SECONDS = 5


class BridgeState(StrEnum):
    CONNECTED = "connected"
    OUTDATED = "outdated"
    INSTALLED = "installed"
    NOT_INSTALLED = "not-installed"


class Status(NamedTuple):
    state: BridgeState
    text: str
    hosts: Hosts
    upload: Upload | None
    """None unless this keine's bridge is installed."""


def status(home: Path, urls: tuple[str, ...]) -> Status:
    hosts = probe_hosts(home, urls, everything=True)
    state, text = _bridge_state(hosts)
    upload = upload_state(home, hosts)
    host_lines = [] if state is BridgeState.OUTDATED else _describe_hosts(hosts)
    return Status(state, sentences(text, *host_lines, upload_text(upload)), hosts, upload)


def _bridge_state(hosts: Hosts) -> tuple[BridgeState, str]:
    if hosts.outdated:
        return BridgeState.OUTDATED, outdated_text()
    if hosts.bridges:
        return BridgeState.CONNECTED, ""
    if hosts.running:
        text = _("DSH has loaded the bridge, but it does not answer. Edits are queued until it does.")
        return BridgeState.INSTALLED, text
    if hosts.without_route:
        when = _("It has loaded the bridge, and applies queued edits as it opens a session or starts a turn.")
        return BridgeState.INSTALLED, sentences(no_route_text(), when)
    if hosts.installed:
        text = _(
            "The bridge is installed, but DSH has not loaded it. Start DSH on this home (`dsh web`), or restart "
            "it if it is running. Edits are queued until then."
        )
        return BridgeState.INSTALLED, text
    return BridgeState.NOT_INSTALLED, _("The bridge is not installed. Run `keine connect`.")


def _describe_hosts(hosts: Hosts) -> list[str]:
    """Return the name and the limitations of each running host, or else of the host that ran last."""
    running = [found.state.capabilities for found in hosts.routes if found.state.capabilities]
    lines = []
    for capabilities in dict.fromkeys(running):
        lines.append(_("Connected: {host} has loaded the bridge.").format(host=format_host_name(capabilities)))
        lines += _describe_limitations(capabilities)
    if not running and hosts.capabilities:
        if hosts.capabilities.version:
            lines.append(_("The bridge was last loaded by {host}.").format(host=format_host_name(hosts.capabilities)))
        lines += _describe_limitations(hosts.capabilities)
    return lines


def _describe_limitations(capabilities: HostCapabilities) -> list[str]:
    return [describe_limitation(capabilities, feature) for feature in list_limited_features(capabilities)]


def _host_running(home: Path) -> bool:
    """DSH publishes nothing about itself, so this goes by the names of processes. It decides only whether to wait."""

    def is_host(process: psutil.Process) -> bool:
        try:
            program = process.cmdline()[:2]
            if not any("dsh" in Path(word).name or "deepseek" in word.lower() for word in program):
                return False
            its_home = process.environ().get("DSH_HOME") or Path.home() / ".dsh"
            return Path(its_home).resolve() == home.resolve()
        except psutil.Error, OSError:
            return False

    return bool(Bridge.published(home)) or any(map(is_host, psutil.process_iter()))


def _is_loaded(found: Status) -> bool:
    if found.state is BridgeState.CONNECTED:
        return True
    return found.state is BridgeState.INSTALLED and found.hosts.without_route > 0 and not found.hosts.running


def connect(home: Path) -> Status:
    """Install the bridge, and give a running host a moment to load it."""
    install.connect(home)
    deadline = time.monotonic()
    if _host_running(home):
        deadline += _LOAD_SECONDS
    found = status(home, ())
    while not _is_loaded(found) and time.monotonic() < deadline:
        time.sleep(0.05)
        found = status(home, ())
    return found


def disconnect(home: Path) -> str:
    if not install.disconnect(home):
        return _("The bridge was not installed.")
    return sentences(
        _("The bridge is removed. Queued edits and drafts stay, and wait for `keine connect`."),
        _("Unless DSH's log upload is turned off, it now sends DeepSeek what the bridge withheld, hidden text too."),
    )
