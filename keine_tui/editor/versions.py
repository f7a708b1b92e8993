"""The versions of a prompt, each with its answers, as the app shows them."""

from typing import NamedTuple

from keine_tui.editor.session import Session
from keine_tui.edits.targets import Target
from keine_tui.history.frozen import Freezer, Message
from keine_tui.history.nodes import Node
from keine_tui.history.rows import chat_rows
from keine_tui.history.versions import list_rerolls, versions_at


class Version(NamedTuple):
    rows: tuple[Message, ...]
    holder: Target | None
    """None for the one that is in the context."""


def versions_of(session: Session, freezer: Freezer, first_seq: int) -> tuple[Version, ...]:
    """Oldest first. Empty if that prompt is no longer in the context."""
    surface = session.history.surface.nodes()
    position = next((at for at, node in enumerate(surface) if node.base.seq == first_seq), None)
    if position is None:
        return ()

    def build_hidden_version(holder: Node) -> Version:
        return Version(freezer.messages(chat_rows(holder.span.hidden if holder.span else [])), Target.of(holder))

    versions: list[Version] = []
    for node in versions_at(surface, position):
        if node is surface[position]:
            versions += map(build_hidden_version, list_rerolls(node))
            versions.append(Version(freezer.messages(chat_rows(surface[position:])), None))
        else:
            versions.append(build_hidden_version(node))
    return tuple(versions)
