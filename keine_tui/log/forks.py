"""Finds the parent of a fork whose header names none, as with every ordinary fork from DSH 0.2.2 on.

The bridge records the parent of each fork that it sees. For any other fork the parent is inferred: a fork's log
starts with a verbatim copy of its parent's events.
"""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from keine_tui.errors import Refusal
from keine_tui.files import own_folder
from keine_tui.log.events import ROLES
from keine_tui.log.files import LogFile
from keine_tui.log.folders import escape
from keine_tui.log.header import Header
from keine_tui.log.reader import VERIFY_NONE, LogReader
from keine_tui.log.values import array, read_json, string

_MAX_ROOT_CANDIDATES = 20
"""The root of a family is created just before its first event. This bounds the search if the root was deleted."""
_BLOCK_SIZE = 8 << 10
_INHERITED_END = re.compile(
    rb'\{"type":"session/end-seed","seq":(\d{1,15}),"time":(\d{1,15}),"data":\{"inherited":true'
)


class StoredLog(NamedTuple):
    header: Header
    path: Path


class _FamilyKey(NamedTuple):
    """Equal for a session and all its forks."""

    first_event_time: int
    first_message_id: str


def lacks_parent(header: Header) -> bool:
    return header.seeded and header.parent is None


def find_fork_parents(home: Path, logs: Sequence[StoredLog]) -> dict[str, str]:
    """Return the parent id, by fork id, for each fork in `logs` that lacks one and whose parent can be found."""
    read_key = cache(_read_family_key)
    newest_first = sorted(logs, key=lambda log: -log.header.created)
    parent_ids = {}
    for fork in logs:
        if not lacks_parent(fork.header):
            continue
        parent_id = _read_recorded_parent(home, fork.header.id)
        key = None if parent_id else read_key(fork.path)
        if key:
            candidates = _list_candidates(fork, key, newest_first)
            relatives = [log for log in candidates if log.header.seeded and read_key(log.path) == key]
            roots = [log for log in candidates if not log.header.seeded][:_MAX_ROOT_CANDIDATES]
            root = next((log for log in roots if read_key(log.path) == key), None)
            parent_id = _choose_parent(fork, root, relatives[::-1])
        if parent_id:
            parent_ids[fork.header.id] = parent_id
    return parent_ids


def _read_recorded_parent(home: Path, fork_id: str) -> str | None:
    record = read_json(own_folder(home) / "forks" / f"{escape(f's-{fork_id}')}.json")
    return next(map(string, array(record.get("sources"))), None)


def _list_candidates(fork: StoredLog, key: _FamilyKey, logs: list[StoredLog]) -> list[StoredLog]:
    """Filter `logs` by their headers: a root is older than the family's first event, and a fork is newer."""

    def may_be_relative(header: Header) -> bool:
        if header.seeded:
            return key.first_event_time <= header.created < fork.header.created
        return header.created <= key.first_event_time

    return [log for log in logs if log.header.cwd == fork.header.cwd and may_be_relative(log.header)]


def _choose_parent(fork: StoredLog, root: StoredLog | None, older_forks: list[StoredLog]) -> str | None:
    """Return the id of the oldest relative whose log has the last event that `fork` inherited."""
    if not older_forks:
        return root.header.id if root else None
    try:
        prefix_ends = [
            match.groups() for text in _open_reader(fork.path).texts() for match in _INHERITED_END.finditer(text)
        ]
        if not prefix_ends:
            return None
        if root and len(prefix_ends) == 1:  # The prefix has no event that another fork wrote.
            return root.header.id
        seq, time = prefix_ends[-1]
        last_inherited = b'"seq":%d,"time":%b,' % (int(seq) - 1, time)  # The marker repeats that event's time.
        for log in older_forks:
            if any(last_inherited in text for text in _open_reader(log.path).texts()):
                return log.header.id
    except Refusal, OSError:
        return None
    return root.header.id if root else None


def _read_family_key(path: Path) -> _FamilyKey | None:
    """Return None if the log has no message or cannot be read."""
    first_event_time = None
    try:
        for events in _open_reader(path).read(_BLOCK_SIZE):
            for event in events:
                first_event_time = first_event_time or event.time
                if event.type in ROLES:
                    return _FamilyKey(first_event_time, string(event.message().get("id")))
    except Refusal, OSError:
        return None
    return None


def _open_reader(path: Path) -> LogReader:
    return LogReader(LogFile(path), verify=VERIFY_NONE)
