"""What a host cannot do, as far as keine can tell before it asks."""

import os

from keine_tui.editor.compatibility import describe_limitation
from keine_tui.edits.edit import Edit
from keine_tui.edits.notes import Note, Reason
from keine_tui.edits.sections import covers_section_update
from keine_tui.errors import Refusal
from keine_tui.history.fold import History
from keine_tui.hosts.capabilities import Feature, HostCapabilities
from keine_tui.hosts.finder import Hosts


def require_feature(hosts: Hosts, feature: Feature) -> None:
    """Raise Refusal if the running host does not support `feature`."""
    capabilities = hosts.running_capabilities
    if capabilities and not capabilities.supports(feature):
        raise Refusal(capabilities.limitations[feature].reason, describe_limitation(capabilities, feature))


def allows_own_turns(history: History, hosts: Hosts) -> bool:
    return hosts.estimate_capabilities(history).supports(Feature.OWN_TURN)


def missing_project_folder(history: History) -> str | None:
    """DSH works in the session's latest folder, or else in its first."""
    first = history.header.cwd
    if first is None or os.path.isdir(first) or os.path.isdir(history.state.working_directory or first):
        return None
    return first


def find_limitation(edit: Edit, history: History, capabilities: HostCapabilities) -> Note | None:
    """Return the reason why a host with `capabilities` cannot apply `edit` to this session, or None if it can."""
    if not capabilities.supports(Feature.SYSTEM_PROMPT) and covers_section_update(edit, history):
        return capabilities.limitations[Feature.SYSTEM_PROMPT]
    return capabilities.find_limitation(edit)


def certain_obstacle(edit: Edit, history: History, hosts: Hosts) -> Note | None:
    """Why the running host would hold this edit."""
    capabilities = hosts.running_capabilities
    limitation = find_limitation(edit, history, capabilities) if capabilities else None
    if limitation:
        return limitation
    # Only a bridge shows that the host runs on this system, and so sees the same folders.
    folder = missing_project_folder(history) if edit.sends and hosts.bridges else None
    if folder:
        return Note(Reason.NO_FOLDER, folder)
    return None
