"""Detects the sessions of DSH's opt-in SQLite store, which keine cannot read.

The store imports a JSONL log when it first opens it, and leaves the file behind without ever appending to it again.
It writes one routing record for each of its sessions, named by the SHA-256 of the session id.
"""

import os
from pathlib import Path
lazy import hashlib

from keine_tui.errors import Refusal
from keine_tui.locale import _
from keine_tui.log.files import LogFile
from keine_tui.log.folders import unescape
from keine_tui.log.values import read_json, string

SQLITE_STORE = "sqlite-store"
"""The code of the error and of the fault."""
_STORE_DIRECTORY = ".segments"


def find_routing_record(root: str | Path, session_id: str) -> Path | None:
    """Return the routing record of `session_id` under the session root `root`, or None if it has none."""
    directory = os.path.join(root, _STORE_DIRECTORY)
    if not os.path.isdir(directory):
        return None
    digest = hashlib.sha256(session_id.encode(errors="replace")).hexdigest()
    record = Path(directory, f"{digest}.json")
    return record if record.exists() else None


def list_routing_records(root: Path) -> dict[str, Path]:
    """Return the routing records under the session root `root`, by session id."""
    records = {string(read_json(path).get("id")): path for path in (root / _STORE_DIRECTORY).glob("*.json")}
    return {session_id: path for session_id, path in records.items() if session_id}


def is_in_sqlite_store(file: LogFile) -> bool:
    """Return whether `file` is a routing record, or a JSONL log that the store has imported."""
    directory = os.path.dirname(file.path)  # This runs for every session of a list, and pathlib is slower.
    project_directory, name = os.path.split(directory)
    if name == _STORE_DIRECTORY:
        return True
    return find_routing_record(os.path.dirname(project_directory), unescape(name)) is not None and file.lies_in_a_home


def build_sqlite_error() -> Refusal:
    message = _(
        "DSH keeps this session in its SQLite store, which keine cannot read. Any JSONL file of it is out of date."
    )
    return Refusal(SQLITE_STORE, message)
