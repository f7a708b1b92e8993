"""Detects edits that cover an update of the system prompt's sections, which only the bridge can make DSH resend."""

from keine_tui.edits.edit import Edit
from keine_tui.history.fold import History
from keine_tui.history.nodes import Node
from keine_tui.log.events import Role


def is_section_update(node: Node) -> bool:
    """From DSH 0.3 on, a system message after the first holds only the sections that have changed."""
    return node.role is Role.SYSTEM and bool(node.source.get("sections"))


def covers_section_update(edit: Edit, history: History) -> bool:
    update_ids = {node.id for node in history.surface.nodes()[1:] if is_section_update(node)}
    return any(not update_ids.isdisjoint(step.place.ids) for step in edit.replacing)
