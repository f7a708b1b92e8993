"""The sessions of a DSH home, listed from their headers and the host's cache."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from keine_tui.errors import Refusal
from keine_tui.locale import _
from keine_tui.log.events import is_from_parent_agent
from keine_tui.log.faults import Fault
from keine_tui.log.files import ArchivedLog, LogFile, generations
from keine_tui.log.folders import escape, project_folder, unescape
from keine_tui.log.forks import StoredLog, find_fork_parents, lacks_parent
from keine_tui.log.header import Header
from keine_tui.log.reader import VERIFY_NONE, LogReader
from keine_tui.log.sqlite_store import SQLITE_STORE, build_sqlite_error, find_routing_record, list_routing_records
from keine_tui.log.stores import ImageLimits, stores_of
from keine_tui.log.values import Json, array, number, obj, read_json, string

_TITLE_WITHIN = 256 << 10
_DELETION_INFIX = "~deleting-"
"""DSH renames a session's directory to contain this before it removes it. No escaped session id contains it."""


@dataclass(frozen=True, slots=True)
class SessionRef:
    """A session that has been found, and not yet read."""

    header: Header
    path: Path
    """As `long_path` gives it."""
    title: str = ""
    updated: int = 0
    home: Path | None = None
    """The home whose folders hold the log, if any."""
    entry: str | None = None
    """The log's name inside an export archive."""
    faults: tuple[Fault, ...] = ()
    """What shows without reading past the header."""
    stored: bool = False
    """It is the log that a host on `home` would open for this id."""

    @property
    def id(self) -> str:
        return self.header.id

    @property
    def name(self) -> str:
        return self.title or self.id

    @property
    def is_in_sqlite_store(self) -> bool:
        return any(fault.code == SQLITE_STORE for fault in self.faults)

    def file(self) -> LogFile:
        return ArchivedLog(self.path, self.entry) if self.entry else LogFile(self.path)


def _subfolders(path: str | Path) -> list[str]:
    try:
        return [entry.path for entry in os.scandir(path) if entry.is_dir()]
    except OSError:
        return []


def _session_folders(root: Path) -> Iterator[str]:
    for project in _subfolders(root):
        yield from (path for path in _subfolders(project) if _DELETION_INFIX not in os.path.basename(path))


def _get_prompt_start(message: Json, header: Header) -> str:
    """Return the start of the text of `message`, or an empty string if it is neither typed nor a subagent's task."""
    content = array(message.get("content"))
    if is_from_parent_agent(message, header):
        content = content[1:2]  # DSH puts the sender's name before the task, and its own guidance after it.
    elif obj(message.get("source")).get("kind") != "user":
        return ""
    return " ".join(string(obj(block).get("text"))[:80] for block in content)


def first_title(reader: LogReader) -> str:
    """The title as of the first turn, else the first prompt. A later rename is known only to the cache."""
    title = ""
    prompt = ""
    for events in reader.read(8 << 10):
        for event in events:
            if event.type == "session/title":
                title = string(event.data().get("title"))
            elif event.type == "user/message" and not prompt:
                prompt = _get_prompt_start(event.data(), reader.header)
            elif event.type == "turn/end" and title:
                return title
        if reader.offset > (_TITLE_WITHIN >> 3 if title else _TITLE_WITHIN):
            break
    return title or prompt.strip()


class Home:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._stores = stores_of(path)

    def session_roots(self) -> list[Path]:
        """As of now: a host that has started since may have published another."""
        self._stores = stores_of(self.path)
        return self._stores.sessions

    def image_limits(self) -> ImageLimits:
        return stores_of(self.path).image_limits

    def has_sessions(self) -> bool:
        roots = self.session_roots()
        has_logs = any(self.session_in(folder) for root in roots for folder in _session_folders(root))
        return has_logs or any(map(list_routing_records, roots))

    def sessions(self) -> list[SessionRef]:
        """Newest first. A session that cannot be read is listed with the reason."""
        found: list[SessionRef] = []
        for root in self.session_roots():
            listed = {ref.id for ref in found}  # The sessions may have been copied to the host's new folder.
            found += [ref for ref in self._sessions_under(root) if ref.id not in listed]
        return sorted(self._with_fork_parents(found), key=lambda ref: -ref.updated)

    def _with_fork_parents(self, refs: list[SessionRef]) -> list[SessionRef]:
        if not any(lacks_parent(ref.header) for ref in refs):
            return refs
        parent_ids = find_fork_parents(self.path, [StoredLog(ref.header, ref.path) for ref in refs])
        return [
            replace(ref, header=ref.header._replace(parent=parent_ids[ref.id])) if ref.id in parent_ids else ref
            for ref in refs
        ]

    def _describe_sqlite_session(self, session_id: str, record: Path) -> SessionRef:
        error = build_sqlite_error()
        faults = (Fault(error.code, error.message),)
        return SessionRef(Header(session_id), record, "", _modified(record), self.path, None, faults, True)

    def _sessions_under(self, root: Path) -> list[SessionRef]:
        found = list(filter(None, map(self.session_in, _session_folders(root))))
        copies = Counter(ref.id for ref in found)
        twice = Fault("breaks-list", _("The same session id is stored under two projects."))
        stray = Fault("breaks-list", _("This log is plain text in a home of zstd logs."))
        packed = any(ref.path.name.endswith(".zstd") for ref in found)
        for index, ref in enumerate(found):
            faults = []
            if copies[ref.id] > 1:
                faults.append(twice)
            if packed and not ref.path.name.endswith(".zstd"):
                faults.append(stray)
            if faults:
                found[index] = replace(ref, faults=(*ref.faults, *faults))
        for session_id, record in list_routing_records(root).items():
            if session_id not in copies:
                found.append(self._describe_sqlite_session(session_id, record))
        return found

    def with_id(self, session_id: str) -> list[SessionRef]:
        for root in self.session_roots():
            folders = (os.path.join(project, escape(session_id)) for project in _subfolders(root))
            found = [ref for ref in map(self.session_in, folders) if ref and ref.id == session_id]
            if found:
                return found
            record = find_routing_record(root, session_id)
            if record:
                return [self._describe_sqlite_session(session_id, record)]
        return []

    def session_in(self, folder: str) -> SessionRef | None:
        try:
            names = generations(folder)
        except OSError, ValueError:
            return None
        if not names:
            return None
        project, name = os.path.split(folder)
        path = Path(folder, names[0])
        try:
            ref = self._describe(LogReader(LogFile(path), verify=VERIFY_NONE))
        except (Refusal, OSError) as error:
            fault = Fault(error.code if isinstance(error, Refusal) else "unreadable", str(error))
            return SessionRef(Header(unescape(name)), path, "", _modified(path), self.path, None, (fault,), True)
        faults = []
        in_its_place = name == escape(ref.id) and os.path.basename(project) == project_folder(ref.header.cwd)
        if not in_its_place and not ref.header.guessed:
            faults.append(Fault("wrong-folder", _("The log's folder does not match the id and cwd in its header.")))
        plain = [other for other in names if not other.endswith(".zstd")]
        if plain and names[0].endswith(".zstd"):
            message = _("The plain file {name} lies beside a zstd log.").format(name=plain[0])
            faults.append(Fault("breaks-list", message))
        return replace(ref, faults=(*ref.faults, *faults)) if faults else ref

    def successor(self, ref: SessionRef) -> SessionRef | None:
        """The session again, if a higher generation has appeared in its folder."""
        folder = str(ref.path.parent)
        return None if generations(folder)[:1] == [ref.path.name] else self.session_in(folder)

    def cache_files(self, session_id: str) -> list[str]:
        """Where hosts keep the session's title and outline, the newest host's first."""
        name = f"{escape(session_id)}.json"
        return [os.path.join(root, "session_projcache", "sessions", name) for root in self._stores.storages]

    def archived(self) -> set[str]:
        state = obj(read_json(self._stores.storages[0] / "workspace.json").get("global"))
        return set(map(string, array(state.get("archivedSessionIds"))))

    def _describe(self, reader: LogReader) -> SessionRef:
        header = reader.header
        path = reader.file.path
        faults = tuple(reader.faults)
        record = obj(read_json(self.cache_files(header.id)[0]).get("record"))
        identity = obj(record.get("identity"))
        rows = obj(record.get("rows"))
        if (identity.get("createdAt"), identity.get("cwd")) != (header.created, header.cwd):
            rows = {}
        title = string(obj(rows.get("title")).get("val")) or first_title(reader)
        listed = obj(obj(rows.get("sessionListMetadata")).get("val"))
        current = listed and identity.get("formatVersion", header.version) == header.version
        updated = max(header.created, number(listed.get("lastPromptAt"))) if current else _modified(path)
        return SessionRef(header, path, title, updated, self.path, None, faults, True)


def _modified(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_mtime_ns // 1_000_000
    return 0
