"""All of an open session's talk with hosts. Looking for them has one lane, and delivering to them another."""

from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from keine_tui.debug import log, log_error
from keine_tui.editor.follower import Follower
from keine_tui.editor.lanes import Cancelled, Lane, Routine
from keine_tui.editor.session import Session
from keine_tui.editor.verdict import learn_verdict
from keine_tui.edits.edit import Edit
from keine_tui.edits.entries import waiting_edits
from keine_tui.errors import Refusal
from keine_tui.hosts.finder import Hosts
from keine_tui.locale import sentences
lazy from keine_tui.editor import delivery, queueing, status
lazy from keine_tui.editor.delivery import Outcome, State
lazy from keine_tui.editor.forecast import applies_now

HOST_SECONDS = 2.0
_PLUGIN_POLLS = 8
"""Other plugins read the whole session to answer, so with nothing queued they are asked this much less often."""


class HostLink:
    def __init__(self, follower: Follower, probe: Callable[[], Hosts], failed: Callable[[Exception], object]) -> None:
        """`failed` gets the errors of work that nobody asked for, on that work's lane."""
        self._follower = follower
        self._probe_hosts = probe
        self._failed = failed
        self._hosts: Hosts | None = None
        self._queue_names: list[str] = []
        self._copy_names: list[str] = []
        self._polls = 0
        self._probing: Future[Hosts] | None = None
        self._flushing: Future[None] | None = None
        self._hosts_lane = Lane("hosts", Routine(self._poll, HOST_SECONDS))
        self._delivery_lane = Lane("delivery")

    def probe(self) -> Future[Hosts]:
        """Behind a slow host, callers share one probe. The snapshot has the answer before they do."""
        if self._probing is None or self._probing.done():
            self._probing = self._hosts_lane.submit(self._look_for_hosts)
        return self._probing

    def deliver(self, queued: Future[Edit], *, typed: bool = False) -> Future[Outcome]:
        """Once the edit is in the queue. With `typed`, one that fails at once goes back to being a draft."""
        return self._delivery_lane.submit(lambda: self._deliver(queued.result(), typed=typed))

    def run[T](self, job: Callable[[], T]) -> Future[T]:
        """Other work that waits for a host, in its turn among the deliveries. A new snapshot follows it."""

        def run_and_publish() -> T:
            try:
                return job()
            finally:
                self._follower.publish().result()

        return self._delivery_lane.submit(run_and_publish)

    def connect(self, home: Path) -> Future[str]:
        """Install the bridge. Gives what to tell the user."""

        def connecting() -> str:
            said = status.connect(home).text
            self._hosts_lane.submit(self._look_for_hosts).result()
            return said

        return self._delivery_lane.submit(connecting)

    def close(self) -> None:
        """Deliveries that were asked for go on, and the session stays open for them."""
        self._follower.stop_loading()
        self._delivery_lane.submit(self._hosts_lane.close)
        self._delivery_lane.submit(self._follower.close)
        self._delivery_lane.close()

    def join(self, seconds: float) -> None:
        self._delivery_lane.join(seconds)

    # ---- On the delivery lane

    def _deliver(self, edit: Edit, *, typed: bool) -> Outcome:
        try:
            outcome = delivery.settle(self._follower, edit, self._hosts_lane.submit(self._look_for_hosts).result())
            if typed and outcome.state is State.CONFLICT:
                dropped = self._follower.use(lambda session: _back_to_draft(session, edit))
                raise Refusal("conflict", sentences(outcome.reason, dropped))
            return outcome
        finally:
            self._follower.publish().result()

    def _flush(self, hosts: Hosts) -> None:
        def has_work(session: Session) -> bool:
            return any(applies_now(edit, session.history, hosts) for edit in waiting_edits(session.entries()))

        def flush() -> None:
            if self._follower.use(has_work):
                delivery.deliver(self._follower, hosts)
                self._follower.publish().result()

        self._unasked(flush)

    # ---- On the hosts' lane

    def _poll(self) -> None:
        if self._hosts is None:
            return  # The first probe comes once the log has been read.
        self._polls += 1
        is_costly = _only_plugins(self._hosts) and not self._follower.snapshot.queue
        if not is_costly or self._polls % _PLUGIN_POLLS == 0:
            self._unasked(self._look_for_hosts)

    def _look_for_hosts(self) -> Hosts:
        hosts = self._probe_hosts()
        before = self._hosts
        queue_names = self._follower.queue.names()
        copy_names = self._follower.copies.names()
        queues_changed = queue_names != self._queue_names or copy_names != self._copy_names
        if hosts != before or queues_changed or self._follower.host_is_ahead:
            self._follower.set_hosts(hosts).result()
        self._hosts = hosts
        self._queue_names = queue_names
        self._copy_names = copy_names
        snapshot = self._follower.snapshot
        if hosts.bridges and (snapshot.has_plugin_records or snapshot.verdict.opens is not True):
            learn_verdict(self._follower, hosts)
            delivery.learn_projections(self._follower, hosts)
            self._follower.publish().result()

        # A bridge goes on with the queue by itself. Other plugins have to be asked again and again.
        routes_changed = before is None or _urls(hosts) != _urls(before)
        if routes_changed:
            log("routes", *(found.route.name for found in hosts.routes))
        is_flushing = self._flushing is not None and not self._flushing.done()
        if queue_names and (routes_changed or _only_plugins(hosts)) and not is_flushing:
            self._flushing = self._delivery_lane.submit(lambda: self._flush(hosts))
        return hosts

    def _unasked(self, work: Callable[[], object]) -> None:
        try:
            work()
        except Cancelled:
            pass  # The session was closed meanwhile.
        except Exception as error:
            log_error("watching the hosts", error)
            self._failed(error)


def _only_plugins(hosts: Hosts) -> bool:
    return bool(hosts.routes) and not hosts.bridges


def _urls(hosts: Hosts) -> list[str]:
    return [found.route.url for found in hosts.routes]


def _back_to_draft(session: Session, edit: Edit) -> str:
    for entry in session.entries():
        if entry.key == edit.key:
            return queueing.drop(session, entry).text
    return ""
