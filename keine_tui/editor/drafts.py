"""Prompts that have been typed and not sent. They survive a quit, a kill and a failed send."""

import threading
from pathlib import Path

from keine_tui.debug import log_error
from keine_tui.editor.draft_files import Draft, DraftFiles
from keine_tui.errors import Refusal


class Drafts:
    """The one owner of a session's drafts in this process, for any thread.

    It answers from memory, and `replace` changes only that. `write` then brings the disk into line.
    """

    def __init__(self, home: Path, session_id: str) -> None:
        self._files = DraftFiles(home, session_id)
        self._memory_lock = threading.Lock()
        self._disk_lock = threading.Lock()
        self._by_name: dict[str, Draft] = {}
        """Oldest first."""
        self._unsaved: set[str] = set()
        self._outdated: set[str] = set()
        """Files that are still to be removed."""
        self._was_read = False

    def known(self) -> list[Draft]:
        """Newest first. It never touches the disk, so it is empty until the first `read`."""
        with self._memory_lock:
            return list(reversed(self._by_name.values()))

    def all(self) -> list[Draft]:
        """Newest first."""
        if not self._was_read:
            self.read()
        return self.known()

    def get(self, target: str) -> Draft | None:
        """The newest that came from this prompt."""
        return next((draft for draft in self.all() if draft.target == target), None)

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved)

    def replace(self, old: Draft | None, new: Draft | None) -> None:
        with self._memory_lock:
            if old:
                self._by_name.pop(old.name, None)
                self._unsaved.discard(old.name)
                self._outdated.add(old.name)
            if new:
                self._by_name[new.name] = new
                self._unsaved.add(new.name)
                self._outdated.discard(new.name)

    def write(self) -> None:
        """Raises Refusal if a draft cannot be saved. An old version goes only once the new one is there."""
        with self._disk_lock:
            with self._memory_lock:
                unsaved = [draft for name, draft in self._by_name.items() if name in self._unsaved]
                outdated = set(self._outdated)
            for draft in unsaved:
                self._files.save(draft)
                with self._memory_lock:
                    self._unsaved.discard(draft.name)
            for name in outdated:
                self._files.remove(name)
            with self._memory_lock:
                self._outdated -= outdated

    def read(self) -> None:
        """Take in what other processes have saved or removed."""
        with self._disk_lock:
            self._was_read = True
            with self._memory_lock:
                known = dict(self._by_name)
            on_disk = [known.get(name) or self._files.load(name) for name in self._files.names()]
            with self._memory_lock:
                saved = {draft.name: draft for draft in on_disk if draft and draft.name not in self._outdated}
                unsaved = {name: draft for name, draft in self._by_name.items() if name in self._unsaved}
                self._by_name = saved | unsaved

    def save(self, draft: Draft) -> None:
        """It is on disk afterwards, or else nowhere: the caller still has its text."""
        self.replace(None, draft)
        try:
            self.write()
        except Refusal, OSError:
            self.replace(draft, None)
            raise

    def keep(self, draft: Draft) -> Draft:
        """Save it so that `get` finds it beside any other draft of the same prompt. Returns it with its target."""
        existing = self.get(draft.target)
        if existing and existing.prompt == draft.prompt:
            self.write()
            return existing
        if existing:
            draft = Draft.new(draft.prompt)
        self.save(draft)
        return draft

    def discard(self, draft: Draft) -> None:
        """For one whose text is safe elsewhere. If its file cannot go now, it goes with a later `write`."""
        self.replace(draft, None)
        try:
            self.write()
        except (Refusal, OSError) as error:
            log_error("discarding a draft", error)
