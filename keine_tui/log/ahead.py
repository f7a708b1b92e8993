"""Decompresses the next pages on another core, while this one works on the current page."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
lazy from concurrent.futures import Future, ThreadPoolExecutor

_JOBS_AHEAD = 8


def worked_ahead[T, R](job: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, R]]:
    """Each item with its result, in order. It gains time only if the job lets go of the GIL."""
    started: deque[tuple[T, Future[R]]] = deque()
    with ThreadPoolExecutor(1, thread_name_prefix="ahead") as pool:
        for item in items:
            started.append((item, pool.submit(job, item)))
            if len(started) > _JOBS_AHEAD:
                oldest, result = started.popleft()
                yield oldest, result.result()
        for item, result in started:
            yield item, result.result()
