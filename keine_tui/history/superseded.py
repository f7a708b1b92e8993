"""Tool outputs that later ones have made needless."""

import math
import posixpath
import re
from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import NamedTuple

from keine_tui.history.content import text_of
from keine_tui.history.readable import Readable
from keine_tui.history.subcalls import list_subcalls
from keine_tui.history.tools import Call, call_of, tool_name
from keine_tui.log.events import Role
from keine_tui.log.values import array, number

_FILE_TOOLS = ("read", "write", "str_replace_editor")
_SHOWN_LINES = re.compile(r"Showing lines (\d{1,9})-(\d{1,9})\b")
_TRIMMED = "[output trimmed: "
_FOOTER = 200


class _Lines(NamedTuple):
    first: float
    last: float

    def covers(self, other: _Lines) -> bool:
        return self.first <= other.first and other.last <= self.last


_WHOLE_FILE = _Lines(1, math.inf)


class _Access(NamedTuple):
    """A read of some lines of a file, or a write of all of it."""

    path: str
    lines: _Lines
    is_write: bool

    def is_superseded_by(self, later_lines: dict[str, set[_Lines]]) -> bool:
        return not self.is_write and any(lines.covers(self.lines) for lines in later_lines.get(self.path, ()))


def superseded_reads(surface: Sequence[Readable], folder: str | None) -> set[int]:
    """The seqs of the reads whose lines were all read again later, or whose file was then written whole.

    A `run_code` counts if all that it did was to print such reads.
    `folder` is the one that relative paths start from. Without it, they name no file for certain and are passed over.
    """
    later: dict[str, set[_Lines]] = {}
    found = set()
    for node in reversed(surface):
        if node.role is not Role.TOOL or node.facts.failed or tool_name(node) not in (*_FILE_TOOLS, "run_code"):
            continue
        output = text_of(node.message)
        accesses = _list_accesses(node, output, folder)
        if accesses and all(access and access.is_superseded_by(later) for access in accesses):
            found.add(node.seq)
            continue
        for access in filter(None, accesses):
            if access.is_write or (_TRIMMED not in output and not node.facts.images):
                later.setdefault(access.path, set()).add(access.lines)
    return found


def _list_accesses(result: Readable, output: str, base_directory: str | None) -> list[_Access | None]:
    """Return one item for a plain call, or one for each subcall of a program. None stands for any other work."""
    if tool_name(result) != "run_code":
        return [_parse_access(call_of(result), output, base_directory)]
    accesses = []
    for subcall in list_subcalls(result):
        access = None if subcall.result.get("isError") else _parse_access(subcall.call, subcall.output, base_directory)
        is_known_to_model = access is not None and (access.is_write or subcall.is_printed_in(output))
        accesses.append(access if is_known_to_model else None)
    return accesses


def _parse_access(call: Call, output: str, base_directory: str | None) -> _Access | None:
    path = _full_path(call.path, base_directory) if call.name in _FILE_TOOLS else None
    command = call.arguments.get("command", call.name)
    if path and command in ("write", "create"):
        return _Access(path, _WHOLE_FILE, is_write=True)
    if path and command in ("read", "view"):
        return _Access(path, _lines_read(call, output), is_write=False)
    return None


def _full_path(path: str | None, folder: str | None) -> str | None:
    if not path:
        return None
    if folder is None and not PureWindowsPath(path).root:  # It takes both kinds of slash.
        return None
    return posixpath.normpath(posixpath.join((folder or "").replace("\\", "/"), path.replace("\\", "/")))


def _lines_read(call: Call, output: str) -> _Lines:
    footer = output[-_FOOTER:]
    shown = _SHOWN_LINES.search(footer)
    if shown:
        return _Lines(int(shown[1]), int(shown[2]))
    view = [number(line) for line in array(call.arguments.get("view_range"))]
    if len(view) == 2:
        return _Lines(view[0], view[1] if view[1] > 0 else math.inf)
    first = number(call.arguments.get("offset")) or 1
    limit = number(call.arguments.get("limit"))
    if limit and "End of file" not in footer:
        return _Lines(first, first + limit - 1)
    return _Lines(first, math.inf)


def repeated_outputs(surface: Sequence[Readable]) -> set[int]:
    """The seqs of the outputs that a later one repeats word for word."""
    later: set[int] = set()
    found = set()
    for node in reversed(surface):
        if node.role is Role.TOOL and not node.facts.images:
            output = hash(text_of(node.message))
            if output in later:
                found.add(node.seq)
            later.add(output)
    return found
