"""Which sessions have worked in a folder. A path from a log is only compared, and never opened."""

import os
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from keine_tui.log.home import SessionRef


def folder_key(ref: SessionRef) -> str:
    return os.path.normcase(os.path.normpath(ref.header.cwd)) if ref.header.cwd else ""


def _spellings(folder: str) -> list[Path]:
    """DSH may have been started through the same link as this shell, and so know the folder by that name."""
    folder = os.path.expanduser(folder)
    try:
        real = os.path.realpath(folder)
        spellings = [real, os.path.abspath(folder)]
    except OSError:  # The current folder has been deleted.
        return []
    through_shell = os.path.normpath(os.path.join(os.environ.get("PWD", ""), folder))
    if os.path.isabs(through_shell) and os.path.realpath(through_shell) == real:
        spellings.append(through_shell)
    return [Path(spelling) for spelling in spellings]


def project_here(refs: Iterable[SessionRef]) -> str | None:
    """The current folder, or the nearest one above it, in which a session has worked. As those sessions spell it."""
    projects = {folder_key(ref) for ref in refs}
    around = [os.path.normcase(folder) for here in _spellings(".") for folder in (here, *here.parents)]
    return max(projects.intersection(around), key=len, default=None)


def sessions_of_folder(refs: Iterable[SessionRef], folder: str) -> list[SessionRef]:
    keys = {os.path.normcase(spelling) for spelling in _spellings(folder)}
    return [ref for ref in refs if folder_key(ref) in keys]


def sessions_of_project(refs: list[SessionRef], project: str) -> list[SessionRef]:
    """`project` is a folder's path, or else just its name."""
    by_path = sessions_of_folder(refs, project)
    if by_path:
        return by_path
    return [ref for ref in refs if PureWindowsPath(ref.header.cwd or "").name == project]
