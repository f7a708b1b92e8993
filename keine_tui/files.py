"""Files as keine handles them everywhere: written atomically and privately, and within the rules of Windows."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_PAUSES = (0.005, 0.02, 0.04, 0.08, 0.16, 0.2, 0.2, 0.2, 0.2)
"""In seconds. Together they are as long as DSH waits for a file. bridge/files.mjs has the same."""

_SCRATCH_NAME = ".keine-{}.tmp"
_ABANDONED_AFTER_SECONDS = 3600

_ANY_LENGTH = "\\\\?\\"
_ANY_LENGTH_ON_A_SHARE = "\\\\?\\UNC\\"
_SHARE = "\\\\"


def long_path(path: Path) -> Path:
    """The path in the form in which Windows takes it, and all below it, even past 260 characters."""
    if os.name != "nt":
        return path
    text = os.path.abspath(path)
    if text.startswith((_ANY_LENGTH, "\\\\.\\")):
        return Path(text)
    if text.startswith(_SHARE):
        return Path(_ANY_LENGTH_ON_A_SHARE + text.removeprefix(_SHARE))
    return Path(_ANY_LENGTH + text)


def shown_path(path: Path | str) -> str:
    """The path as people write it, without what `long_path` adds."""
    text = str(path)
    if text.startswith(_ANY_LENGTH_ON_A_SHARE):
        return _SHARE + text.removeprefix(_ANY_LENGTH_ON_A_SHARE)
    return text.removeprefix(_ANY_LENGTH)


def own_folder(home: Path) -> Path:
    """Where keine and its bridge keep their files in a DSH home."""
    return long_path(home / "keine-tui")


def patiently[T](job: Callable[[], T]) -> T:
    """Windows refuses to rename or delete a file that another program has open, if only for a moment."""
    for pause in _PAUSES:
        try:
            return job()
        except PermissionError:
            time.sleep(pause)
    return job()


def rename(path: Path, target: Path) -> None:
    """It replaces any file at `target`."""
    patiently(lambda: os.replace(path, target))


def delete(path: Path, *, missing_ok: bool = True) -> None:
    patiently(lambda: path.unlink(missing_ok=missing_ok))


def discard_output(descriptor: int) -> None:
    """For a stream that has closed. Python flushes it once more as it exits, and a failure would change the status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def private_folder(path: Path) -> None:
    """Create `path` and its missing parents, open to the user alone."""
    if not path.is_dir():
        if path.parent != path:  # A drive that does not exist is its own parent.
            private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)


@contextmanager
def replacing(path: Path, mode: int = 0o600) -> Iterator[BinaryIO]:
    """Afterwards `path` holds all that was written, or what it held before."""
    scratch = path.with_name(_SCRATCH_NAME.format(os.urandom(6).hex()))
    try:
        with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        rename(scratch, path)
    finally:
        delete(scratch)


def write_atomically(path: Path, data: bytes, mode: int = 0o600) -> None:
    private_folder(path.parent)
    with replacing(path, mode) as file:
        file.write(data)
    _delete_abandoned_scratch_files(path.parent)


def _delete_abandoned_scratch_files(folder: Path) -> None:
    """A keine that is killed in a write leaves one, and it may hold a prompt's text."""
    for scratch in folder.glob(_SCRATCH_NAME.format("*")):
        with suppress(OSError):
            if time.time() - scratch.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                scratch.unlink()
