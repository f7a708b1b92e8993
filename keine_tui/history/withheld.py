"""Messages that hold a redacted string, and that no edit can change, since the model no longer gets them.

A redaction's mark names them, so that an export or a fork can leave them out without knowing the string.
"""

from keine_tui.history.conversation import Conversation
from keine_tui.history.marks import Op
from keine_tui.history.nodes import Kind, Node
from keine_tui.history.past_edits import PastEdits


def name_for_mark(node: Node) -> str:
    return f"@{node.event.time}" if node.kind is Kind.NOTICE and node.event else node.id


class Withheld:
    """By the redactions that have not been undone."""

    def __init__(self, conversation: Conversation) -> None:
        self._redacted_at: dict[str, int] = {}
        for edit, _deeds in reversed(PastEdits(conversation.deeds).undoable()):
            if edit.op is Op.REDACT:
                names = max((deed.mark.withholds for deed in edit.deeds if deed.mark), key=len)
                self._redacted_at.update(dict.fromkeys(names, edit.seq))

    @property
    def in_force(self) -> bool:
        return bool(self._redacted_at)

    def __contains__(self, node: Node) -> bool:
        """All wordings of a tool result share one id, and those from the redaction on are clean."""
        return self.in_force and node.seq < self._redacted_at.get(name_for_mark(node), -1)
