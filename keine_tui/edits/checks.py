"""What every plan must pass. The host accepts a write that its next load refuses, or that no provider takes."""

from collections.abc import Iterable

from keine_tui.errors import Refusal
from keine_tui.history.broken import Broken
from keine_tui.history.nodes import Node
from keine_tui.history.problems import Finding, ImageMissing, message_findings
from keine_tui.history.rules import check_replacement
from keine_tui.history.shapes import check_message
from keine_tui.locale import _
from keine_tui.log.events import Role


def _would_not_load(broken: Broken) -> Refusal:
    message = _("keine will not do this: DSH could not load an event that {complaint}.")
    return Refusal("unsafe", message.format(complaint=broken))


def require_replaceable(role: Role, covered: list[Node], head: Node | None) -> None:
    try:
        check_replacement(role, covered, head)
    except Broken as broken:
        raise _would_not_load(broken) from broken
    if role is Role.TOOL and covered[0].id.startswith("forked-tool-result-"):
        raise Refusal("fork-result", _("DSH wrote this result when it forked the session, and it must stay as it is."))


def require_loadable(written: Iterable[Node]) -> None:
    try:
        for node in written:
            check_message(node.role, node.message)
    except Broken as broken:
        raise _would_not_load(broken) from broken


def require_no_new_fault(before: list[Node], after: list[Node], image_missing: ImageMissing, *, typed: bool) -> None:
    """A rewording may keep a fault that the message had, unless the user has `typed` it and can take the fault out."""

    def stored_and_missing(attachment_id: str) -> bool:
        return bool(attachment_id) and image_missing(attachment_id)  # A new image has no id until the host stores it.

    def name_of(found: Finding) -> tuple[str, Node]:
        node = found.nodes[0]
        return found.code, node.base if typed else node.first_wording

    known = {name_of(found) for found in message_findings(before, stored_and_missing)}
    for found in message_findings(after, stored_and_missing):
        if name_of(found) not in known:
            message = _("keine will not do this, as it would leave a fault in the context. {fault}")
            raise Refusal("unsafe", message.format(fault=found.message))
