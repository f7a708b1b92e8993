"""The edits of one session that have not been applied: a file each, claimed by an atomic rename."""

import json
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from keine_tui.edits.claims import LEASE_SECONDS, Claim
from keine_tui.edits.edit import Edit
from keine_tui.edits.entries import Entry, EntryName, checksum_of, encode, read_entry
from keine_tui.edits.notes import Note
from keine_tui.errors import Refusal
from keine_tui.files import delete, own_folder, patiently, rename, write_atomically
from keine_tui.locale import _
from keine_tui.log.folders import escape, unescape

_LISTING_ATTEMPTS = 50
_RENEW_SECONDS = LEASE_SECONDS / 5


def session_folder(home: Path, store: str, session_id: str) -> Path:
    return own_folder(home) / store / escape(f"s-{session_id}")


class Queue:
    def __init__(self, home: Path, session_id: str) -> None:
        self.session = session_id
        self.folder = session_folder(home, "queue", session_id)

    @classmethod
    def all(cls, home: Path) -> Iterator[Queue]:
        for folder in sorted((own_folder(home) / "queue").glob("s-*")):
            yield cls(home, unescape(folder.name).removeprefix("s-"))

    def names(self) -> list[str]:
        try:
            return sorted(name for name in os.listdir(self.folder) if not name.startswith("."))
        except FileNotFoundError, NotADirectoryError:
            return []

    def entries(self) -> list[Entry]:
        """Oldest first."""
        for _attempt in range(_LISTING_ATTEMPTS):
            with suppress(FileNotFoundError, PermissionError):  # One was claimed or finished meanwhile.
                return self._read_entries()
        return self._read_entries()

    def _read_entries(self) -> list[Entry]:
        return [read_entry(self.folder / name, self.session) for name in self.names() if name.endswith(".json")]

    def put(self, edit: Edit) -> None:
        data = encode(edit)
        stem = f"{self._next_order():020}-{edit.key}-{checksum_of(data)}"
        uploads = edit.prompt.used_uploads() if edit.prompt else {}
        try:
            # The images come first, so that no host finds the entry without them.
            for name, image in uploads.items():
                write_atomically(self.folder / f"{stem}.{name}.image", image)
            write_atomically(self.folder / f"{stem}.json", data)
        except OSError as error:
            self._remove_files(stem)
            message = _("The edit cannot be written to the queue ({error}). Nothing was changed.")
            raise Refusal("cannot-write", message.format(error=error)) from error

    def _next_order(self) -> int:
        """The time, unless the clock has gone back."""
        order = time.time_ns()
        for name in map(EntryName.parse, self.names()):
            if name:
                order = max(order, name.order + 1)
        return order

    def uploads(self, entry: Entry) -> dict[str, bytes]:
        paths = self.folder.glob(f"{entry.stem}.*.image")
        return {path.name.split(".")[1]: path.read_bytes() for path in paths}

    def claim(self, entry: Entry) -> Entry | None:
        """Take an entry from everyone else. None if someone was faster."""
        if entry.claimed:
            return None
        claim = Claim.ours()
        path = self._rename(entry, f"{entry.stem}.{claim}.json")
        if path is None:
            return None
        return entry._replace(path=path, claim=claim)

    @contextmanager
    def renewing(self, claimed: Entry) -> Iterator[None]:
        """Keep a claim for work that may outlast its lease."""
        finished = threading.Event()

        def renew() -> None:
            while not finished.wait(_RENEW_SECONDS):
                with suppress(OSError):
                    os.utime(claimed.path)

        threading.Thread(target=renew, name="claim", daemon=True).start()
        try:
            yield
        finally:
            finished.set()

    def annotate(self, entry: Entry, note: Note) -> None:
        if note == entry.note:
            return
        with suppress(OSError):  # On a full disk the reason is lost, and the edit is not.
            write_atomically(self.folder / f"{entry.stem}.note", json.dumps(note.to_json()).encode())

    def release(self, claimed: Entry) -> None:
        """Give the entry back as it was before the claim."""
        state = ".conflict" if claimed.conflict else ""
        self._rename(claimed, f"{claimed.stem}{state}.json")

    def hold(self, claimed: Entry, note: Note) -> None:
        """Give it back as a conflict, which no host applies."""
        self.annotate(claimed, note)
        self.release(claimed._replace(conflict=True))

    def remove(self, claimed: Entry) -> bool:
        """False if the claim had run out, and someone else has the entry now."""
        try:
            if claimed.edit is None:  # It may hold typed text, so it is only set aside.
                rename(claimed.path, self.folder / f"{claimed.stem}.unreadable")
                return True
            delete(claimed.path, missing_ok=False)
        except FileNotFoundError:
            return False
        self._remove_files(claimed.stem)
        return True

    def _remove_files(self, stem: str) -> None:
        for name in self.names():
            if name.startswith(f"{stem}."):
                delete(self.folder / name)

    def _rename(self, entry: Entry, name: str) -> Path | None:
        """None if someone else has renamed it first."""
        path = self.folder / name
        try:
            patiently(lambda: os.utime(entry.path))  # This dates a claim.
            rename(entry.path, path)
        except FileNotFoundError:
            return None
        return path
