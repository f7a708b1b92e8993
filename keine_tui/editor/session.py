"""One session, read from its log and followed. It belongs to one thread at a time."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

from keine_tui.editor.drafts import Drafts
from keine_tui.editor.loading import Watcher, fold_into
from keine_tui.editor.projections import KnownProjections
from keine_tui.editor.withdrawn import WithdrawnEdits
from keine_tui.edits.copying.store import CopyQueue
from keine_tui.edits.entries import Entry, waiting_edits
from keine_tui.edits.queue import Queue
from keine_tui.errors import Refusal
from keine_tui.history.fold import History
from keine_tui.history.suspects import Suspects
from keine_tui.hosts.finder import Hosts, probe_hosts
from keine_tui.locale import _, sentences
from keine_tui.log.attachments import Attachments
from keine_tui.log.events import Event
from keine_tui.log.faults import DELETED, FALSE_END, Fault
from keine_tui.log.home import Home, SessionRef
from keine_tui.log.reader import VERIFY_END, LogReader
from keine_tui.log.sqlite_store import SQLITE_STORE, build_sqlite_error, is_in_sqlite_store
lazy from keine_tui.edits.future import FutureContext
lazy from keine_tui.edits.progress import Progress
lazy from keine_tui.history.problems import false_end_text
lazy from keine_tui.hosts.install import installed

_WHERE_THE_LOG_IS = re.compile(r"(?:; source v\d+ artifact remains unchanged)? \(raw log: .*\)\Z", re.DOTALL)
"""How the host ends most of its reasons."""


class SessionOwner(Protocol):
    """How work that waits for a host gets at a session: a short job at a time, so that others can too."""

    @property
    def queue(self) -> Queue: ...

    def use[T](self, job: Callable[[Session], T]) -> T: ...


class _DiskState(NamedTuple):
    """It changes whenever there is something new to read. All is 0 for a log that is gone."""

    size: int = 0
    modified: int = 0
    inode: int = 0
    folder_modified: int = 0
    """A new generation of the log is a new file beside it."""
    is_in_sqlite_store: bool = False


class _HostReading(NamedTuple):
    pid: int
    refusal: str | None
    path: Path
    disk_state: _DiskState | None
    own_faults: list[Fault]
    """What keine had against the log at the time."""


def host_refusal(reason: str) -> Fault:
    reason = _WHERE_THE_LOG_IS.sub("", reason).rstrip(".")
    return Fault("host-refuses", _("DSH says: {reason}.").format(reason=reason))


class Session:
    def __init__(
        self,
        home: Home,
        ref: SessionRef,
        urls: tuple[str, ...] = (),
        *,
        verify: int = VERIFY_END,
        drafts: Drafts | None = None,
    ) -> None:
        self.home = home
        self.ref = ref
        self.urls = urls
        self.attachments = Attachments(ref)
        self.queue = Queue(home.path, ref.id)
        self.copies = CopyQueue(home.path)
        self.drafts = drafts or Drafts(home.path, ref.id)
        self.withdrawn = WithdrawnEdits(home.path, ref.id)
        self.history = History(ref.header, partial=True)
        self.in_home = ref.stored and ref.home == home.path
        """Whether a host on this home would open it. A loose log or an archive can only be read."""
        self.projections = KnownProjections(self.history)
        self.suspects = Suspects(self.history)
        self._verify = verify
        self._reader: LogReader | None = None
        self._last_read: _DiskState | None = None
        self._read_failure: Fault | None = None
        self._host_reading: _HostReading | None = None

    @property
    def title(self) -> str:
        if self.history.title and not self.history.partial:
            return self.history.title
        return self.ref.name

    def events(self) -> Iterator[Event]:
        for page in LogReader(self.ref.file()).read():
            yield from page

    def _disk_state(self) -> _DiskState:
        try:
            file = os.stat(self.ref.path)
            folder_modified = os.stat(self.ref.path.parent).st_mtime_ns if self.ref.stored else 0
        except OSError:
            return _DiskState()
        return _DiskState(
            file.st_size, file.st_mtime_ns, file.st_ino, folder_modified, is_in_sqlite_store(self.ref.file())
        )

    def changed(self) -> bool:
        return self._disk_state() != self._last_read

    def refresh(self, watcher: Watcher | None = None) -> History:
        """Read what is new. If the log has shrunk, or a new generation has succeeded it, start again."""
        state = self._disk_state()
        if state == self._last_read:
            return self.history
        try:
            if state.is_in_sqlite_store:
                raise build_sqlite_error()
            self._follow_migration()
            self._read(watcher)
            self._read_failure = None
        except (Refusal, OSError) as error:
            fault = self._build_read_fault(error)
            if self.history.partial and fault.code == DELETED:
                raise Refusal(fault.code, fault.message) from error
            if self.history.partial:
                raise
            self._read_failure = fault  # What was read before stays on show.
        self._last_read = state
        return self.history

    @staticmethod
    def _build_read_fault(error: Refusal | OSError) -> Fault:
        if isinstance(error, FileNotFoundError):
            return Fault(DELETED, _("This session has been deleted: its log is gone."))
        if isinstance(error, Refusal) and error.code == SQLITE_STORE:
            return Fault(SQLITE_STORE, error.message)
        return Fault("unreadable", str(error))

    @property
    def unavailable_reason(self) -> str | None:
        """Why `history` no longer describes a session that keine can reach, or None while it does."""
        fault = self._read_failure
        return fault.message if fault and fault.code in (DELETED, SQLITE_STORE) else None

    def require_available(self) -> None:
        """Raise Refusal if the session was deleted, or moved to DSH's SQLite store, after it was read."""
        if self._read_failure and self.unavailable_reason:
            raise Refusal(self._read_failure.code, self.unavailable_reason)

    def _follow_migration(self) -> None:
        if self._reader and self.ref.stored and self.ref.home:
            successor = Home(self.ref.home).successor(self.ref)
            if successor:
                self.ref = successor
                self._reader = None

    def _read(self, watcher: Watcher | None) -> None:
        if self._reader and not self._read_failure and self._reader.can_continue():
            fold_into(self.history, self._reader, watcher)
            return
        reader = LogReader(self.ref.file(), verify=self._verify)
        self.history = fold_into(History(reader.header), reader, watcher)
        self.projections = KnownProjections(self.history)
        self.suspects = Suspects(self.history)
        self._reader = reader

    def _own_faults(self) -> list[Fault]:
        found = list(self.ref.faults)
        if self._reader:
            found += self._reader.faults
        if self.history.fault:
            found.append(self.history.fault)
        if self._read_failure:
            found.append(self._read_failure)
        return list(dict.fromkeys(found))

    def faults(self) -> list[Fault]:
        """A host's own reading decides: its refusal is one more, and where it opens the log, none of them is fatal."""
        found = self._own_faults()
        reading = self._current_reading()
        if reading is None:
            return found
        if reading.refusal is not None:
            return [*found, host_refusal(reading.refusal)]
        return [fault._replace(fatal=False) if fault in reading.own_faults else fault for fault in found]

    def take_host_reading(self, pid: int, refusal: str | None) -> None:
        self._host_reading = _HostReading(pid, refusal, self.ref.path, self._last_read, self._own_faults())

    def _current_reading(self) -> _HostReading | None:
        """A log that the host has read stays readable as it grows, unless keine finds something new in it."""
        reading = self._host_reading
        if reading is None or reading.path != self.ref.path:
            return None
        if reading.refusal is not None and reading.disk_state != self._last_read:
            return None
        return reading

    @property
    def asked_host(self) -> int | None:
        """The process id of the host whose reading holds."""
        reading = self._current_reading()
        return reading.pid if reading else None

    @property
    def host_accepts(self) -> bool:
        reading = self._current_reading()
        return reading is not None and reading.refusal is None

    def read_only(self, hosts: Hosts) -> str | None:
        """Why the session cannot be edited, if it cannot."""
        if self.unavailable_reason:
            return self.unavailable_reason
        for fault in self.faults():
            if fault.fatal:
                return _("DSH will not open this log. {fault}").format(fault=fault.message)
        for fault in self._own_faults():
            if fault.code == FALSE_END:
                return sentences(fault.message, false_end_text())
            if fault.fatal:
                return _("DSH opens this log, but keine cannot follow it, so it edits nothing. {fault}").format(
                    fault=fault.message
                )
        if self.ref.entry:
            return _("This is an export archive. Open the session in its DSH home to edit it.")
        if not self.in_home:
            message = _("This log is not a session of the home {home}. Name its home with --home.")
            return message.format(home=self.home.path)
        if self.ref.header.subagent and not hosts.state.live:
            return _("A subagent's session can be edited only while the subagent runs.")
        return None

    def probe_hosts(self) -> Hosts:
        if not self.in_home:
            return Hosts()
        return probe_hosts(self.home.path, self.urls, self.ref.id)

    def installed_bridge(self) -> str | None:
        return installed(self.home.path)

    def use[T](self, job: Callable[[Session], T]) -> T:
        """A command has its session to itself. See `SessionOwner`."""
        return job(self)

    def entries(self) -> list[Entry]:
        """The queued edits that the log does not show as done."""
        listed = self.queue.entries() if self.in_home else []
        history = self.refresh()  # It comes after the listing, so that an edit is always in one or the other.
        return [entry for entry in listed if entry.edit is None or not Progress(entry.edit, history).done()]

    def with_queued_edits(self) -> FutureContext:
        waiting = waiting_edits(self.entries())
        return FutureContext(self.history, waiting)
