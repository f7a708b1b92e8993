"""One file of the queue: its name, and the edit that it holds."""

import hashlib
import json
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from keine_tui.edits.claims import Claim, Claimant
from keine_tui.edits.edit import Edit
from keine_tui.edits.format1 import edit_from_format_1
from keine_tui.edits.notes import Note, Reason
from keine_tui.log.values import loads

FORMAT = 2

_NAME = re.compile(
    r"(?P<stem>(?P<order>\d{20})-(?P<key>\w+)-(?P<checksum>\w{16}))"
    r"(?:\.(?P<claimant>host|keine)-(?P<pid>\d+)|\.(?P<conflict>conflict))?\.json",
    re.ASCII,
)


class EntryName(NamedTuple):
    stem: str
    order: int
    key: str
    checksum: str
    claim: Claim | None
    conflict: bool

    @classmethod
    def parse(cls, name: str) -> EntryName | None:
        found = _NAME.fullmatch(name)
        if not found:
            return None
        claim = Claim(Claimant(found["claimant"]), int(found["pid"])) if found["claimant"] else None
        return cls(found["stem"], int(found["order"]), found["key"], found["checksum"], claim, bool(found["conflict"]))


class Entry(NamedTuple):
    path: Path
    stem: str
    key: str
    session: str
    edit: Edit | None
    """None if the file is damaged, or in a newer format."""
    note: Note | None = None
    """Why it is held, or why the last delivery failed."""
    claim: Claim | None = None
    conflict: bool = False

    @property
    def held(self) -> bool:
        return self.edit is None or self.conflict

    @property
    def claimed(self) -> bool:
        """Whether a process that is still alive is working on it."""
        if self.claim is None:
            return False
        try:
            return self.claim.holds(self.path.stat().st_mtime)
        except FileNotFoundError:  # Its claimant was at work a moment ago.
            return True


def waiting_edits(entries: list[Entry]) -> list[Edit]:
    """Those that a host will apply, in order."""
    return [entry.edit for entry in entries if entry.edit and not entry.held]


def checksum_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def encode(edit: Edit) -> bytes:
    return json.dumps({"format": FORMAT, "edit": edit.to_json()}, separators=(",", ":")).encode()


def read_entry(path: Path, session_id: str) -> Entry:
    name = EntryName.parse(path.name)
    if name is None:
        return Entry(path, path.stem, path.stem, session_id, None, Note(Reason.DAMAGED))
    status = path.stat()
    content = _read_edit(path, name.checksum, (status.st_mtime_ns, status.st_size))
    if isinstance(content, Reason):
        return Entry(path, name.stem, name.key, session_id, None, Note(content), name.claim, name.conflict)
    note = read_note(path.with_name(f"{name.stem}.note"))
    return Entry(path, name.stem, name.key, session_id, content, note, name.claim, name.conflict)


@lru_cache(maxsize=4096)
def _read_edit(path: Path, checksum: str, _version: tuple[int, int]) -> Edit | Reason:
    data = path.read_bytes()
    intact = checksum_of(data) == checksum
    with suppress(ValueError, TypeError, LookupError):
        stored = loads(data)
        if stored["format"] > FORMAT:
            return Reason.NEWER_FORMAT
        if intact and stored["format"] == 1:
            return edit_from_format_1(stored["edit"])
        if intact:
            return Edit.from_json(stored["edit"])
    # A file that is as its writer left it, and that this keine cannot read, is from a newer one.
    return Reason.NEWER_FORMAT if intact else Reason.DAMAGED


def read_note(path: Path) -> Note | None:
    try:
        return Note.from_json(loads(path.read_bytes()))
    except OSError, ValueError:
        return None
