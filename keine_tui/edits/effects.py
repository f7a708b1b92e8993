"""What a plan's changes come to, for its preview."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import assert_never

from keine_tui.edits.changes import BringBack, Change, Hide, Rename, Replay, Reword, Send, Summarize, Unsend
from keine_tui.history.nodes import Node
from keine_tui.history.rows import model_rows
from keine_tui.history.weights import total
from keine_tui.log.events import Role


@dataclass(slots=True)
class Effects:
    goes: list[Node] = field(default_factory=list)
    changes: list[Node] = field(default_factory=list)
    returns: list[Node] = field(default_factory=list)
    mends: list[Node] = field(default_factory=list)
    """Empty tombstones that are covered along the way."""
    rewordings: list[tuple[Node, Node]] = field(default_factory=list)
    """Each of `changes`, with the form that it has once the whole edit is made."""
    unsigned: int = 0
    """How many replies lose their signature."""
    renames: bool = False
    undo_needs_turn: bool = False
    """Taking the edit back takes a turn of keine's own, which not every host allows."""
    before: list[Node] = field(default_factory=list)
    """The context that the edit was planned on."""
    after: list[Node] = field(default_factory=list)
    freed: int = 0
    billed_again: int = 0

    def add(self, change: Change) -> None:
        match change:
            case Hide(along_the_way=True):
                self.mends += change.nodes
            case Hide() | Summarize():
                self.goes += change.nodes
                self._note_what_undo_returns(change.nodes)
            case Reword():
                self.changes += change.nodes
                self._note_what_undo_returns(change.nodes)
            case BringBack():
                self.returns.append(change.original)
            case Replay():
                present = {node.base for node in change.nodes}
                self.returns += [node for node in change.script if node.base not in present]
                self.changes += change.revisions
                self.unsigned += sum("replayState" not in source for source in change.sources.values())
            case Rename():
                self.renames = True
            case Unsend():
                self.goes.append(change.node)
            case Send():
                pass
            case _:
                assert_never(change)

    def _note_what_undo_returns(self, nodes: list[Node]) -> None:
        if [node.role for node in nodes] != [Role.USER]:
            self.undo_needs_turn = True

    def weigh(self, before: list[Node], after: list[Node]) -> None:
        self.before = before
        self.after = after
        untouched = length_in_common(before, after)
        old = list(model_rows(before[untouched:]))
        new = list(model_rows(after[untouched:]))
        self.freed = total(old) - total(new)
        # A replayed message is the same to the provider's cache.
        cached = length_in_common([node.base for node in old], [node.base for node in new])
        self.billed_again = total(new[cached:])


def length_in_common(first: Sequence[object], second: Sequence[object]) -> int:
    """How many items both start with."""
    for position, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return position
    return min(len(first), len(second))
