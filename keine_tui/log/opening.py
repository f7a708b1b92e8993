"""Reads the start of a log: its header, or the evidence that it is a log which has lost its header."""

from typing import NamedTuple

from keine_tui.errors import Refusal
from keine_tui.locale import _
from keine_tui.log.events import parse_event
from keine_tui.log.faults import Damage, Fault
from keine_tui.log.files import LogFile, version_in_name
from keine_tui.log.folders import unescape
from keine_tui.log.header import FORMAT, Header, header_faults, header_in, newer_format
from keine_tui.log.pages import Lines, Pager, PlainPager, pager_for
from keine_tui.log.sqlite_store import build_sqlite_error, is_in_sqlite_store

_FIRST_BLOCK = 4096
_PAGES_TO_TRY = 3
_LINES_TO_TRY = 5


class Opening(NamedTuple):
    header: Header
    faults: list[Fault]
    pager: Pager
    unread: list[Lines | Fault]
    """What the pager has given so far, or will give again."""
    first_row_at: int = 0
    """In the first page of those."""
    starts_blank: bool = False


def read_opening(file: LogFile) -> Opening:
    """Raises Refusal if the file is no log, is of a newer format, or is superseded by DSH's SQLite store."""
    if is_in_sqlite_store(file):
        raise build_sqlite_error()
    named_version = version_in_name(file.path.name)
    if named_version is not None and named_version > FORMAT:
        raise newer_format(named_version)
    try:
        return _with_header(file, named_version) or _without_header(file, named_version)
    except Damage as damage:
        raise Refusal(damage.fault.code, damage.fault.message) from damage


def _first_lines(pager: Pager) -> tuple[Lines | None, list[Fault]]:
    """And any damage before them."""
    damage: list[Fault] = []
    for found in pager.pages(_FIRST_BLOCK):
        if isinstance(found, Lines):
            return found, damage
        damage.append(found)
        if len(damage) > _PAGES_TO_TRY:
            break
    return None, damage


def _with_header(file: LogFile, named_version: int | None) -> Opening | None:
    pager = pager_for(file)
    lines, damage = _first_lines(pager)
    if lines is None:
        return None
    text = lines.text
    blank_length = len(text) - len(text.lstrip())
    first_row_at = text.find(b"\n", blank_length) + 1
    header = header_in(text[:first_row_at])
    if header is None:
        return None

    faults = [*damage, *header_faults(text[:first_row_at], header, file.path)]
    if named_version not in (None, header.version):
        faults.append(Fault("bad-header", _("The file's name and its header give different formats.")))
    starts_blank = text[:1] in b"\r\n"
    if isinstance(pager, PlainPager) or (first_row_at == len(text) and not damage):
        return Opening(header, faults, pager, [lines], first_row_at, starts_blank)

    if not damage:
        faults.append(Fault("single-frame", _("The first frame holds more than the header.")))
    # That frame may have more pages, which a new pager gives from its start.
    return Opening(header, faults, pager_for(file), [], first_row_at, starts_blank)


def _without_header(file: LogFile, named_version: int | None) -> Opening:
    if not _has_early_event(file):
        raise Refusal("not-a-log", _("This is no DSH log: its first line is not a session header in UTF-8 JSON."))
    if named_version is None:
        header = Header(file.path.name.partition(".")[0], guessed=True)
    else:
        header = Header(unescape(file.path.parent.name), named_version, guessed=True)
    return Opening(header, [Fault("no-header", _("The log's first row, its header, is missing."))], pager_for(file), [])


def _has_early_event(file: LogFile) -> bool:
    for _number, found in zip(range(2 * _PAGES_TO_TRY), pager_for(file).pages(_FIRST_BLOCK), strict=False):
        if isinstance(found, Lines) and any(map(parse_event, found.text.split(b"\n", _LINES_TO_TRY))):
            return True
    return False
