"""From a log's file to its history: all of it, or only its end."""

import gc
from collections.abc import Callable
lazy from concurrent.futures import Future

from keine_tui.history.fold import History
from keine_tui.log.events import ROLES, Event
from keine_tui.log.files import LogFile
from keine_tui.log.reader import TAIL, VERIFY_NONE, LogReader
lazy from keine_tui.editor.lanes import run_alone

type Watcher = Callable[[list[Event], float], None]
"""Told of each page of events, with the part of the file read so far. It may raise to cancel the read."""

type PageWatcher = Callable[[History, list[Event]], None]
"""Told of each page of events once the history has them. It may raise to cancel the read."""

_LONG_TAIL = 8 * TAIL
_MOST_DELETIONS = 64 * TAIL
"""Bytes, at the end of a log. That is some 40,000 deletions."""


def fold_into(history: History, reader: LogReader, watcher: Watcher | None = None) -> History:
    size = max(1, reader.file.size())
    was_collecting = gc.isenabled()
    gc.disable()  # A fold makes no garbage, and collections over its objects would take a third of the time.
    try:
        for events in reader.read():
            history.apply(events)
            if watcher:
                watcher(events, reader.offset / size)
    finally:
        if was_collecting:
            gc.enable()
    return history


def read_unchecked(file: LogFile, watcher: PageWatcher | None = None) -> History:
    """The whole history, without asking whether the host would open it."""
    reader = LogReader(file, verify=VERIFY_NONE)
    history = History(reader.header, checked=False)
    if watcher is None:
        return fold_into(history, reader)
    return fold_into(history, reader, lambda events, _part: watcher(history, events))


def read_tail(file: LogFile, *, saving: int = 3) -> History | None:
    """Only the end of a log, which takes no longer for a long one. None unless the whole is `saving` times as long."""
    longest = file.size() // saving if file.seekable else 0
    if longest <= TAIL:
        return None
    tail = _fold_last(file, TAIL)
    deletions = 0
    if not tail.nodes and _begins_with_deletions(file, TAIL):
        deletions = _length_of_last_deletions(file, min(longest, _MOST_DELETIONS))
        if deletions + TAIL < longest:
            tail = _fold_last(file, deletions + TAIL)
    if not tail.chat() and deletions + _LONG_TAIL < longest:  # The last messages are all hidden.
        tail = _fold_last(file, deletions + _LONG_TAIL)
    return tail


def _reader_of_last(file: LogFile, length: int) -> LogReader:
    reader = LogReader(file)
    reader.skip_to_tail(length)
    return reader


def _fold_last(file: LogFile, length: int) -> History:
    reader = _reader_of_last(file, length)
    return fold_into(History(reader.header, partial=True), reader)


def _begins_with_deletions(file: LogFile, length: int) -> bool:
    """Whether the first page of a tail of this length has replacements, and no new message."""
    first_page = next(_reader_of_last(file, length).read(TAIL), [])
    messages = [event for event in first_page if event.type in ROLES]
    return bool(messages) and not any(event.appends for event in messages)


def _length_of_last_deletions(file: LogFile, most: int) -> int:
    """For a log that ends in a great many deletions: about how far back they begin."""
    length = TAIL
    while length < most:
        length += max(TAIL, length // 4)
        if not _begins_with_deletions(file, length):
            break
    return length


def start_reading_tail(file: LogFile) -> Future[History | None]:
    """On another thread, so that a long frame decompresses while the app's modules load."""
    return run_alone("tail", lambda: read_tail(file))
