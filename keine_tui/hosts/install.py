"""Installs the bridge in a home, whether or not a host is running there."""

import shutil
from contextlib import suppress
from pathlib import Path

from keine_tui.errors import Refusal
from keine_tui.files import delete, own_folder, patiently, shown_path, write_atomically
from keine_tui.hosts.bundle import MANIFEST, bridge_files, build
from keine_tui.locale import _
lazy from keine_tui.hosts.patch import with_bridge

_BOM = "\ufeff"


def _patch_file(home: Path) -> Path:
    return (home / "cordis.patch.yml").resolve()  # A link to a dotfiles folder stays a link.


def _read(path: Path) -> str:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError as error:
        message = _("{path} is not UTF-8 text. Save it again as UTF-8; keine has left it as it is.")
        raise Refusal("bad-patch", message.format(path=path)) from error


def _copies(home: Path) -> list[Path]:
    """Every bridge in the home, each named for its build. That of keine 0.1 is one file, and later ones are folders."""
    return sorted(own_folder(home).glob("bridge-*"))


def installed(home: Path) -> str | None:
    """The build that a host on this home will load. This does without the YAML library, which is slow to load."""
    copies = _copies(home)
    if not copies:
        return None
    try:
        lines = _read(_patch_file(home)).split("\n")
    except Refusal, OSError:
        return None
    without_comments = "\n".join(line.partition("#")[0] for line in lines)
    for copy in copies:
        if f"keine-tui/{copy.name}" in without_comments:
            return copy.stem
    return None


def _write_if_other(path: Path, data: bytes) -> None:
    """An open window loads the browser half again whenever its file is written."""
    if not path.is_file() or path.read_bytes() != data:
        _write(path, data)


def _write(path: Path, data: bytes, mode: int = 0o600) -> None:
    try:
        write_atomically(path, data, mode)
    except PermissionError as error:
        message = _("{path} cannot be written. Close any program that has it open, check its permissions, and retry.")
        raise Refusal("cannot-write", message.format(path=shown_path(path))) from error


def _set_row(home: Path, wanted: str | None) -> bool:
    """A host never finds the row without the files: they are written before it, and removed after it."""
    path = _patch_file(home)
    before = _read(path)
    bom = _BOM if before.startswith(_BOM) else ""
    after = bom + with_bridge(before.removeprefix(_BOM), wanted)

    if wanted:
        for name, data in bridge_files(wanted).items():
            _write_if_other(own_folder(home) / wanted / name, data)
    if after != before:
        mode = path.stat().st_mode & 0o777 if path.exists() else 0o600
        _write(path, after.encode(), mode)
    for copy in _copies(home):
        if copy.name != wanted:
            with suppress(PermissionError):  # No row names it any more. The next `keine connect` tries again.
                _remove_copy(copy)
    return after != before


def _remove_copy(copy: Path) -> None:
    if copy.is_dir():
        delete(copy / MANIFEST)
        patiently(lambda: shutil.rmtree(copy))
    else:
        delete(copy)


def _upload_switch(home: Path) -> Path:
    """The bridge looks for this file at each request."""
    return own_folder(home) / "allow-upload"


def upload_allowed(home: Path) -> bool:
    return _upload_switch(home).exists()


def allow_upload(home: Path, allowed: bool) -> None:
    if allowed:
        _write(_upload_switch(home), b"")
    else:
        delete(_upload_switch(home))


def connect(home: Path) -> bool:
    """Returns whether the row changed."""
    return _set_row(home, build())


def disconnect(home: Path) -> bool:
    """The queue and the drafts stay."""
    return _set_row(home, None)
