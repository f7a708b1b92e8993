"""Finds the session that a user means: by id, by part of an id or title, by path, or as the newest of a folder."""

import os
import re
from pathlib import Path
lazy import zipfile

from keine_tui.errors import Refusal
from keine_tui.files import long_path, shown_path
from keine_tui.locale import _
from keine_tui.log.files import LOG_NAME, ArchivedLog, LogFile, generations
from keine_tui.log.home import Home, SessionRef, first_title
from keine_tui.log.projects import sessions_of_folder
from keine_tui.log.reader import LogReader

_ENTRY = re.compile(rf"(?:subagents/([^/]+)/)?{LOG_NAME.pattern}")


def require_home(home: Home) -> None:
    if not home.path.is_dir():
        message = _("There is no DSH home at {path}. Name yours with --home or DSH_HOME, or try `keine demo`.")
        raise Refusal("no-home", message.format(path=home.path))


def find_session(home: Home, wanted: str) -> SessionRef:
    matches = home.with_id(wanted)
    if not matches:
        at_path = _at_path(home, wanted)
        if at_path:
            return at_path
        require_home(home)
        if wanted and os.path.normpath(wanted) == os.curdir:
            return _newest_here(home)
        matches = _matching(home.sessions(), wanted)
    if not matches:
        message = _("No session matches “{text}” in {home}. `keine list` shows them all.")
        raise Refusal("unknown-session", message.format(text=wanted, home=home.path))
    if len(matches) > 1:
        names = ", ".join(ref.id for ref in matches[:3]) + (", …" if len(matches) > 3 else "")
        message = _("“{text}” matches {n} sessions ({names}). Give more of the id, or the log's path.")
        raise Refusal("ambiguous-session", message.format(text=wanted, n=len(matches), names=names))
    return matches[0]


def _newest_here(home: Home) -> SessionRef:
    """Not of a folder above this one: an edit must never land in a session that the user did not think of."""
    archived = home.archived()
    for ref in sessions_of_folder(home.sessions(), os.curdir):
        if not ref.header.subagent and ref.id not in archived:
            return ref
    message = _("No session in {home} has worked in the current folder. `keine list` shows them all.")
    raise Refusal("unknown-session", message.format(home=home.path))


def _matching(sessions: list[SessionRef], wanted: str) -> list[SessionRef]:
    exact = [ref for ref in sessions if ref.id == wanted]
    if exact or not wanted:
        return exact
    part = wanted.casefold()
    return [ref for ref in sessions if part in ref.id.casefold() or part in ref.title.casefold()]


def _at_path(home: Home, wanted: str) -> SessionRef | None:
    path = long_path(Path(os.path.expanduser(wanted)))
    if os.path.isfile(path.parent):  # It may name a subagent in an archive.
        entry = _archived_logs(path.parent).get(path.name)
        if entry:
            return _loose(path.parent.resolve(), entry)
    if not wanted or not os.path.exists(path):
        return None

    path = path.resolve()
    if path.is_dir():
        names = generations(path)
        if not names:
            return None
        path /= names[0]
    own_home = _home_around(path, home)
    stored = Home(own_home).session_in(str(path.parent)) if own_home else None
    if stored and stored.path == path:
        return stored
    entry = _archived_logs(path).get("")
    if entry is None and _is_archive(path):
        raise Refusal("not-a-log", _("This archive has no session log at its top level, so it is no DSH export."))
    return _loose(path, entry, own_home)


def _home_around(log: Path, chosen: Home) -> Path | None:
    sessions_folder = log.parent.parent.parent
    if any(sessions_folder == root.resolve() for root in chosen.session_roots()):
        return chosen.path
    if sessions_folder.name == "sessions":
        return Path(shown_path(sessions_folder.parent))
    return None


def _loose(path: Path, entry: str | None, home: Path | None = None) -> SessionRef:
    reader = LogReader(ArchivedLog(path, entry) if entry else LogFile(path))
    return SessionRef(reader.header, path, first_title(reader), path.stat().st_mtime_ns // 1_000_000, home, entry)


def _is_archive(path: Path) -> bool:
    return LogFile(path).read(0, 2) == b"PK"


def _archived_logs(path: Path) -> dict[str, str]:
    """The entry of each log in an export: the session's under "", and each subagent's under its id."""
    if not _is_archive(path):
        return {}
    try:
        with zipfile.ZipFile(path) as archive:
            found = filter(None, map(_ENTRY.fullmatch, archive.namelist()))
    except zipfile.BadZipFile as error:
        raise Refusal("bad-archive", _("The archive cannot be unpacked: {error}").format(error=error)) from error
    return {name[1] or "": name[0] for name in sorted(found, key=lambda name: int(name[2] or 0))}


def archived_subagents(ref: SessionRef) -> list[str]:
    return [name for name in _archived_logs(ref.path) if name] if ref.entry and "/" not in ref.entry else []


def archived_subagent_refs(ref: SessionRef) -> list[SessionRef]:
    """All that lie in one archive with this session, whether or not it is one of them."""
    return [_loose(ref.path, entry) for name, entry in _archived_logs(ref.path).items() if name]
