"""The list of a session's edits, and what undo and redo act on. It is read from the log, so it outlasts a restart.

Whatever its kind, an edit comes down to four sorts of deed. It *covers* messages with a replacement, it *opens* a
replacement so that they come back, it *sends* a prompt, or it *renames* the session. Undo reverses an edit's deeds, and
redo reverses the undo's:

    resend    covered M over P2 A2, sent P2b       P1 A1 [M] P2b A2b
    undo      covered H over P2b A2b, opened M     P1 A1 P2 A2 [H]
    redo      covered M again, opened H            P1 A1 [M] P2b A2b
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from keine_tui.history.marks import Mark, Op, is_new_edit
from keine_tui.history.nodes import Node


class Act(Enum):
    COVERED = auto()
    OPENED = auto()
    SENT = auto()
    RENAMED = auto()


class Deed(NamedTuple):
    act: Act
    node: Node
    """The holder that was written or opened, or the prompt. For a new title, a notice with `title` and `was`."""
    mark: Mark | None
    """None for another plugin's replacement, which is an edit of its own."""
    author: str
    seq: int
    time: int

    @property
    def edit_key(self) -> str:
        if self.mark and self.mark.edit:
            return self.mark.edit
        return self.node.id

    @property
    def op(self) -> Op | None:
        return self.mark.op if self.mark else None


@dataclass(slots=True)
class PastEdit:
    key: str
    op: Op | None
    """None if another plugin made it, or a newer keine."""
    author: str
    seq: int
    time: int
    reverses: str
    """For an undo or a redo, the key of the edit that it is about."""
    deeds: list[Deed] = field(default_factory=list)


class Reversible(NamedTuple):
    edit: PastEdit
    deeds: list[Deed]
    """What was last done about it: its own deeds, or those of its latest undo or redo."""


class PastEdits:
    def __init__(self, deeds: list[Deed]) -> None:
        self.by_key = _group(deeds)
        self.all = list(self.by_key.values())
        """Oldest first, with undos, redos and mends."""
        self.last_mend = max((deed.seq for deed in deeds if deed.op is Op.MEND), default=-1)
        self._in_force: dict[str, Reversible] = {}
        self._undone: dict[str, Reversible] = {}
        for edit in self.all:
            self._add(edit)

    def undoable(self) -> list[Reversible]:
        """The edits in force, the next to undo first."""
        return list(reversed(self._in_force.values()))

    def redoable(self) -> list[Reversible]:
        """The edits that were undone since the last new one, the next to redo first."""
        return list(reversed(self._undone.values()))

    @property
    def can_undo(self) -> bool:
        return bool(self._in_force)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def was_undone(self, edit: PastEdit) -> bool:
        return is_new_edit(edit.op) and edit.key not in self._in_force

    def _add(self, edit: PastEdit) -> None:
        if edit.op is Op.MEND:  # Taking one back would bring its fault back.
            return
        if edit.op is Op.UNDO:
            self._join_earlier_edit(edit)
            _move(edit, self._in_force, self._undone)
        elif edit.op is Op.REDO:
            _move(edit, self._undone, self._in_force)
        else:
            self._in_force[edit.key] = Reversible(edit, list(edit.deeds))
            self._undone.clear()

    def _join_earlier_edit(self, undo: PastEdit) -> None:
        """Format 1 undoes a restore with a new replacement, which counts as that of the edit that first hid it all.

        It does not put back the replacements inside that one. So those are left open by the earlier edit now.
        """
        mark = undo.deeds[0].mark
        restore = self._in_force.get(undo.reverses)
        if mark is None or restore is None or mark.joins not in self._in_force:
            return
        _outermost, *inner = restore.deeds
        self._in_force[mark.joins].deeds.extend([*inner, *undo.deeds])


def _move(reversal: PastEdit, source: dict[str, Reversible], target: dict[str, Reversible]) -> None:
    found = source.pop(reversal.reverses, None)
    if found:
        target[reversal.reverses] = Reversible(found.edit, list(reversal.deeds))


def _group(deeds: list[Deed]) -> dict[str, PastEdit]:
    edits: dict[str, PastEdit] = {}
    for deed in deeds:
        key = deed.edit_key
        if key not in edits:
            reverses = (deed.mark.undoes or deed.mark.redoes) if deed.mark else ""
            edits[key] = PastEdit(key, deed.op, deed.author, deed.seq, deed.time, reverses)
        # What an edit mends along the way stays mended when the edit is undone.
        if deed.op is edits[key].op:
            edits[key].deeds.append(deed)
    return edits
