"""Work off the screen's thread. A Textual worker waits for it, and cancelling that worker is the one way to stop it."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Future

from textual.worker import get_current_worker

from keine_tui.editor.lanes import Cancelled, run_alone

_COURTESY_SECONDS = 0.03
_last_key_at = 0.0


async def result_of[T](job: Future[T]) -> T:
    return await asyncio.wrap_future(job)


async def in_thread[T](work: Callable[[], T]) -> T:
    return await result_of(run_alone("background", work))


def note_key() -> None:
    global _last_key_at
    _last_key_at = time.monotonic()


def give_way() -> None:
    """For long work on another thread: after a key, let the screen have the interpreter for a moment."""
    seconds = _last_key_at + _COURTESY_SECONDS - time.monotonic()
    if seconds > 0:
        time.sleep(seconds)


def checkpoint() -> None:
    """Long work calls this often. It raises Cancelled once the worker that waits for it has been cancelled."""
    give_way()
    if get_current_worker().is_cancelled:
        raise Cancelled
