"""A thread that runs jobs one after another."""

import contextvars
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from keine_tui.debug import log_error


class Cancelled(Exception):
    """Raised inside a job whose result nobody waits for any more."""


class Routine(NamedTuple):
    """What a lane does every so often, between its jobs. It must not raise."""

    work: Callable[[], None]
    seconds: float


class _Job(NamedTuple):
    work: Callable[[], Any]
    context: contextvars.Context
    result: Future[Any]


class Lane:
    """Python waits for a pool's threads as it exits. It does not wait for this one, so a hung host cannot keep it."""

    def __init__(self, name: str, routine: Routine | None = None) -> None:
        self._name = name
        self._routine = routine
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._closed = False
        self._thread = threading.Thread(target=self._serve, name=name, daemon=True)
        self._thread.start()

    def submit[T](self, work: Callable[[], T]) -> Future[T]:
        """The job runs whether or not anyone waits for it, and in the caller's context."""
        result: Future[T] = Future()
        result.set_running_or_notify_cancel()
        with self._lock:
            if self._closed:
                result.set_exception(Cancelled())
            else:
                self._jobs.put(_Job(work, contextvars.copy_context(), result))
        return result

    def close(self) -> None:
        """The jobs that it has been given still run. Any later one ends as Cancelled."""
        with self._lock:
            self._closed = True
            self._jobs.put(None)

    def join(self, seconds: float | None = None) -> None:
        self._thread.join(seconds)

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def _serve(self) -> None:
        last_routine = time.monotonic()
        while True:
            patience = None
            if self._routine:
                patience = last_routine + self._routine.seconds - time.monotonic()
                if patience <= 0:
                    self._routine.work()
                    last_routine = time.monotonic()
                    continue
            try:
                job = self._jobs.get(timeout=patience)
            except Empty:
                continue
            if job is None:
                return
            self._run(job)

    def _run(self, job: _Job) -> None:
        try:
            value = job.context.run(job.work)
        except Exception as error:
            if not isinstance(error, Cancelled):
                log_error(self._name, error)  # Whoever asked may have stopped waiting.
            job.result.set_exception(error)
        else:
            job.result.set_result(value)


def run_alone[T](name: str, work: Callable[[], T]) -> Future[T]:
    """On a lane of its own, for work that needs no order."""
    lane = Lane(name)
    result = lane.submit(work)
    lane.close()
    return result
