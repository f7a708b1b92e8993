"""The edits that undo took out of the queue before a host applied them, kept so that redo can queue them again."""

import json
from pathlib import Path
from typing import NamedTuple

from keine_tui.edits.queue import session_folder
from keine_tui.files import delete, patiently, write_atomically
from keine_tui.history.marks import Op
from keine_tui.log.values import Json, loads

FORMAT = 1


class Withdrawn(NamedTuple):
    """It holds no text of any message."""

    key: str
    op: Op
    created: int
    arguments: Json
    draft: str
    """The name of the draft that has its prompt, if it had one."""
    follows: str
    """The edit that was the newest before it. It can be redone while that is the newest again."""
    edits_by_others: int
    """How many the log had. One more ends the chance to redo, as any new edit does."""


class WithdrawnEdits:
    def __init__(self, home: Path, session_id: str) -> None:
        self._path = session_folder(home, "undone", session_id) / "edits.json"

    def all(self) -> list[Withdrawn]:
        """The next to redo comes last. Nothing but a redo depends on the file, so one that cannot be read is empty."""
        try:
            stored = loads(patiently(self._path.read_bytes))
            if stored["format"] != FORMAT:
                return []
            return [Withdrawn(**edit | {"op": Op(edit["op"])}) for edit in stored["edits"]]
        except OSError, ValueError, LookupError, TypeError:
            return []

    def push(self, edit: Withdrawn) -> None:
        self._save([*self.all(), edit])

    def redone(self, edit: Withdrawn, new_key: str) -> None:
        left = []
        for other in self.all():
            if other.follows == edit.key:
                left.append(other._replace(follows=new_key))
            elif other.key != edit.key:
                left.append(other)
        self._save(left)

    def clear(self) -> None:
        delete(self._path)

    def _save(self, edits: list[Withdrawn]) -> None:
        stored = {"format": FORMAT, "edits": [edit._asdict() for edit in edits]}
        write_atomically(self._path, json.dumps(stored).encode())
