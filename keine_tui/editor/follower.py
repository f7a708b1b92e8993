"""Owns an open session on a lane of its own, so that no key waits for the disk. It never waits for a host."""

import gc
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

from keine_tui.debug import log_error
from keine_tui.editor.lanes import Cancelled, Lane, Routine
from keine_tui.editor.session import Session
from keine_tui.editor.snapshot import Snapshot, SnapshotMaker
from keine_tui.errors import Refusal
from keine_tui.history.fold import History
from keine_tui.history.frozen import Freezer
from keine_tui.hosts.finder import Hosts
from keine_tui.log.events import Event
lazy from keine_tui.editor import doctor
lazy from keine_tui.history.problems import Finding

POLL_SECONDS = 0.06
_LARGE_HEAP = 300_000


class _Lead(NamedTuple):
    """The host was seen to hold more events than the log."""

    events: int
    since: float


class Listener(NamedTuple):
    """These are called on the follower's lane."""

    changed: Callable[[], object]
    """There is a new snapshot."""
    give_way: Callable[[], object]
    """Called often during a long read."""
    crashed: Callable[[Exception], object]


class Follower:
    def __init__(self, session: Session, listener: Listener, tail: Future[History | None]) -> None:
        """`tail` is the end of the log, which is being read. The first snapshot waits for it."""
        self.queue = session.queue
        self.copies = session.copies
        self.snapshot = _first_snapshot(session.title, tail)
        """The newest. Any thread may read it."""
        self._session = session
        self._listener = listener
        self._maker: SnapshotMaker | None = None
        self._hosts: Hosts | None = None
        self._lead: _Lead | None = None
        self._unreadable: Exception | None = None
        self._needs_update = False
        self._leaving = threading.Event()
        self._lane = Lane("session", Routine(self._follow_log, POLL_SECONDS))
        self.loaded = self._lane.submit(self._load)

    # ---- For other threads

    def submit[T](self, job: Callable[[Session], T]) -> Future[T]:
        """Jobs run in order, once the whole log has been read. A new snapshot comes before each result or error."""

        def run_and_publish() -> T:
            try:
                return self._run(job)
            finally:
                self._update()

        return self._lane.submit(run_and_publish)

    def use[T](self, job: Callable[[Session], T]) -> T:
        """Waits for the job. It may be one of many, so what it changes is published with the next poll."""
        return self._lane.submit(lambda: self._run(job)).result()

    def publish(self) -> Future[None]:
        return self.submit(lambda _session: None)

    def set_hosts(self, hosts: Hosts) -> Future[None]:
        return self.submit(lambda session: self._note_hosts(session, hosts))

    def stop_loading(self) -> None:
        self._leaving.set()

    def close(self) -> None:
        """Jobs that it has been given still run, so an edit that was confirmed reaches the queue."""
        self.stop_loading()
        self._lane.close()

    def join(self) -> None:
        self._lane.join()

    @property
    def running(self) -> bool:
        return self._lane.running

    @property
    def host_is_ahead(self) -> bool:
        return self._lead is not None

    # ---- On its own lane

    @property
    def freezer(self) -> Freezer:
        """For jobs, which must return no nodes."""
        return self._current_maker().freezer

    def _run[T](self, job: Callable[[Session], T]) -> T:
        if self._unreadable:
            raise self._unreadable
        self._needs_update = True
        return job(self._session)

    def _load(self) -> None:
        self._listener.give_way()
        if gc.get_freeze_count() > _LARGE_HEAP:  # That is an earlier session's history, which may now go.
            gc.unfreeze()
            gc.collect()
        try:
            self._session.refresh(self._on_page_read)
        except (Refusal, OSError) as error:
            log_error("reading the log", error)
            self._unreadable = error
            self._publish(replace(self.snapshot, failure=str(error)))
            return
        gc.freeze()  # Without it, each collection would walk the whole history while a key waits.
        self._publish_rows()
        gc.freeze()
        self._update()

    def _on_page_read(self, _events: list[Event], part: float) -> None:
        if self._leaving.is_set():
            raise Cancelled
        self._listener.give_way()
        percent = int(part * 10) * 10
        if percent != self.snapshot.percent_read:
            self._publish(replace(self.snapshot, percent_read=percent))

    def _follow_log(self) -> None:
        if self._session.history.partial or self._leaving.is_set():
            return
        try:
            if self._session.changed():
                self._session.refresh()
                self._publish_rows()
                self._needs_update = True
            if self._needs_update:
                self._update()
        except Exception as error:
            self._leaving.set()
            self._listener.crashed(error)

    def _current_maker(self) -> SnapshotMaker:
        if self._maker is None or self._maker.history is not self._session.history:
            self._maker = SnapshotMaker(self._session.history, Freezer(self._listener.give_way))
        return self._maker

    def _publish_rows(self) -> None:
        self._publish(self._current_maker().with_rows(self.snapshot))

    def _update(self) -> None:
        self._needs_update = False
        if self._session.history.partial:
            return
        try:
            entries = self._session.entries()
            snapshot = self._current_maker().complete(self._session, entries, self._hosts, self._unflushed())
        except (Refusal, OSError) as error:  # The queue cannot be read, say. The next update tries again.
            log_error("taking a snapshot", error)
            snapshot = replace(self._current_maker().with_rows(self.snapshot), failure=str(error))
        self._publish(snapshot)

    def _publish(self, snapshot: Snapshot) -> None:
        if snapshot != self.snapshot:
            self.snapshot = snapshot
            self._listener.changed()

    def _note_hosts(self, session: Session, hosts: Hosts) -> None:
        self._hosts = hosts
        logged = session.refresh().events
        if self._lead and logged >= self._lead.events:
            self._lead = None
        if self._lead is None and hosts.state.events > logged:
            self._lead = _Lead(hosts.state.events, time.monotonic())

    def _unflushed(self) -> list[Finding]:
        if self._lead and time.monotonic() - self._lead.since > doctor.FLUSH_SECONDS:
            return doctor.behind(self._session, self._lead.events)
        return []


def _first_snapshot(title: str, reading: Future[History | None]) -> Snapshot:
    empty = Snapshot(title)
    try:
        tail = reading.result()
    except Refusal, OSError:
        return empty  # The whole read meets the same trouble, and reports it.
    return SnapshotMaker(tail, Freezer()).with_rows(empty) if tail else empty
