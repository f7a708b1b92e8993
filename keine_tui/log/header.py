"""The first line of a log."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from keine_tui.errors import Refusal
from keine_tui.locale import _
from keine_tui.log.faults import Fault
from keine_tui.log.values import Json, loads, number, obj, string

FORMAT = 4
_REQUIRED = {"type", "version", "id", "createdAt", "isSeeded", "delegationDepth"}
_OPTIONAL = {"cwd", "parentSession", "origin", "agentPreset"}
_SHAPES: dict[str, type] = {
    "createdAt": int,
    "delegationDepth": int,
    "isSeeded": bool,
    "cwd": str,
    "parentSession": str,
    "origin": str,
    "agentPreset": str,
}
_WINDOWS_ROOT = re.compile(r"(?:[A-Za-z]:)?[/\\]")
_WINDOWS_DRIVE_IN_WSL = re.compile(r"/mnt/[a-z]/")


class Header(NamedTuple):
    id: str
    version: int = FORMAT
    created: int = 0
    cwd: str | None = None
    parent: str | None = None
    subagent: bool = False
    seeded: bool = False
    preset: str | None = None
    guessed: bool = False
    """The log has lost its header, and this one comes from its path."""

    @property
    def migrates(self) -> bool:
        """The host will rewrite this log in its own format, with other seqs, before it edits it."""
        return self.version < FORMAT


def newer_format(version: int) -> Refusal:
    message = _("This log has format v{version}, and keine reads v0 to v{known}. Upgrade keine.")
    return Refusal("newer-format", message.format(version=version, known=FORMAT))


def _row_of(line: bytes) -> Json:
    try:
        return obj(loads(line.decode("utf-8-sig")))
    except ValueError:
        return {}


def header_in(line: bytes) -> Header | None:
    """Raises Refusal for a newer format."""
    row = _row_of(line)
    if row.get("type") != "session" or not isinstance(row.get("version"), int) or not string(row.get("id")):
        return None
    if row["version"] > FORMAT:
        raise newer_format(row["version"])
    return Header(
        id=row["id"],
        version=row["version"],
        created=number(row.get("createdAt")),
        cwd=string(row.get("cwd")) or None,
        parent=string(row.get("parentSession")) or None,
        subagent=row.get("origin") == "subagent",
        seeded=row.get("isSeeded") is True,
        preset=string(row.get("agentPreset")) or None,
    )


def header_faults(line: bytes, header: Header, path: Path) -> list[Fault]:
    faults = []
    if line.startswith(b"\xef\xbb\xbf"):
        faults.append(Fault("resaved", _("The file starts with a byte order mark (BOM), which DSH does not accept.")))
    odd_fields = set() if header.migrates else _odd_fields(_row_of(line))
    if odd_fields:
        message = _("The header has unknown or missing fields: {fields}.").format(fields=", ".join(sorted(odd_fields)))
        faults.append(Fault("bad-header", message))
    if header.cwd and not _suits_the_hosts_system(header.cwd, path):
        message = _("The project folder in the header, {folder}, is a path of another system.")
        faults.append(Fault("foreign-folder", message.format(folder=header.cwd)))
    return faults


def _odd_fields(row: Json) -> set[str]:
    unknown = row.keys() - _REQUIRED - _OPTIONAL
    missing = _REQUIRED - row.keys()
    malformed = {name for name, shape in _SHAPES.items() if name in row and type(row[name]) is not shape}
    return unknown | missing | malformed


def _suits_the_hosts_system(cwd: str, log: Path) -> bool:
    """The host refuses a path that is not absolute where it runs. Seen from WSL, it may run on Windows."""
    if os.name == "nt" or _WINDOWS_DRIVE_IN_WSL.match(str(log)):
        return bool(_WINDOWS_ROOT.match(cwd))
    return cwd.startswith("/")
