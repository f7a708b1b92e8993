"""The copies that wait for a host to write them. The files are named and claimed as those of a session's queue are."""

import json
import os
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from keine_tui.edits.entries import EntryName, checksum_of, read_note
from keine_tui.edits.notes import Note, Reason
from keine_tui.errors import Refusal
from keine_tui.files import delete, own_folder, rename, write_atomically
from keine_tui.locale import _
from keine_tui.log.values import Json, array, loads

FORMAT = 1
_LISTING_ATTEMPTS = 50


class Copy(NamedTuple):
    """What the bridge needs beside the events."""

    id: str
    """The new session's. A host makes only one session of an id, so a copy is made exactly once."""
    source: str
    created: int
    cwd: str
    preset: str | None
    archive: bool
    may_miss_masks: bool
    """The original has a plugin's records, and no host had said what they do."""

    @property
    def key(self) -> str:
        return self.id[-12:]


class QueuedCopy(NamedTuple):
    path: Path
    name: EntryName
    copy: Copy | None
    """None if the file is damaged, or in a newer format."""
    note: Note | None

    @property
    def key(self) -> str:
        return self.name.key

    @property
    def held(self) -> bool:
        return self.copy is None or self.name.conflict

    @property
    def claimed(self) -> bool:
        """Whether a host that is still alive is writing it."""
        try:
            return self.name.claim is not None and self.name.claim.holds(self.path.stat().st_mtime)
        except FileNotFoundError:
            return True


class CopyQueue:
    def __init__(self, home: Path) -> None:
        self.folder = own_folder(home) / "copies"

    def names(self) -> list[str]:
        try:
            return sorted(os.listdir(self.folder))
        except FileNotFoundError, NotADirectoryError:
            return []

    def entries(self) -> list[QueuedCopy]:
        """Oldest first."""
        for _attempt in range(_LISTING_ATTEMPTS):
            with suppress(FileNotFoundError, PermissionError):  # A host has claimed or finished one meanwhile.
                return self._read_entries()
        return self._read_entries()

    def of_session(self, session_id: str) -> list[QueuedCopy]:
        return [queued for queued in self.entries() if queued.copy and queued.copy.source == session_id]

    def find(self, copy_id: str) -> QueuedCopy | None:
        return next((queued for queued in self.entries() if queued.copy and queued.copy.id == copy_id), None)

    def _read_entries(self) -> list[QueuedCopy]:
        entries = []
        for file_name in self.names():
            name = EntryName.parse(file_name)
            if name:
                entries.append(self._read(self.folder / file_name, name))
        return entries

    def _read(self, path: Path, name: EntryName) -> QueuedCopy:
        content = _read_copy(path, name.checksum, path.stat().st_mtime_ns)
        if isinstance(content, Reason):
            return QueuedCopy(path, name, None, Note(content))
        return QueuedCopy(path, name, content, read_note(self.folder / f"{name.stem}.note"))

    def put(self, copy: Copy, events: list[Json], uploads: dict[str, bytes]) -> None:
        data = json.dumps({"format": FORMAT, "copy": copy._asdict(), "events": events}, separators=(",", ":")).encode()
        stem = f"{time.time_ns():020}-{copy.key}-{checksum_of(data)}"
        try:
            for digest, upload in uploads.items():  # They come first, so that no host finds the entry without them.
                write_atomically(self.folder / f"{stem}.{digest}.image", upload)
            write_atomically(self.folder / f"{stem}.json", data)
        except OSError as error:
            self._remove_files(stem)
            message = _("The copy cannot be written to the queue ({error}). Nothing was changed.")
            raise Refusal("cannot-write", message.format(error=error)) from error

    def events_of(self, queued: QueuedCopy) -> list[Json]:
        """Empty if a host has taken it meanwhile."""
        try:
            return array(loads(queued.path.read_bytes())["events"])
        except FileNotFoundError:
            return []

    def release(self, held: QueuedCopy) -> None:
        """Let a host try it again."""
        delete(self.folder / f"{held.name.stem}.note")
        with suppress(FileNotFoundError):
            rename(held.path, self.folder / f"{held.name.stem}.json")

    def remove(self, queued: QueuedCopy) -> bool:
        """False if a host has it."""
        if queued.claimed:
            return False
        try:
            delete(queued.path, missing_ok=False)
        except FileNotFoundError:
            return False
        self._remove_files(queued.name.stem)
        return True

    def _remove_files(self, stem: str) -> None:
        for name in self.names():
            if name.startswith(f"{stem}."):
                delete(self.folder / name)


@lru_cache(maxsize=1024)
def _read_copy(path: Path, checksum: str, _modified: int) -> Copy | Reason:
    data = path.read_bytes()
    if checksum_of(data) != checksum:
        return Reason.DAMAGED
    with suppress(ValueError, TypeError, LookupError):
        stored = loads(data)
        if stored["format"] == FORMAT:
            return Copy(**stored["copy"])
    return Reason.NEWER_FORMAT
