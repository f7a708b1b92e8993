"""Where a log's bytes are: a file, or an entry of an export archive."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO
lazy import zipfile
lazy import zlib

from keine_tui.locale import _
from keine_tui.log.faults import Damage
from keine_tui.log.folders import is_project_folder

LOG_NAME = re.compile(r"session(?:\.v([1-9][0-9]*))?\.jsonl(\.zstd)?")
_SEARCH_BLOCK = 1 << 20


class LogFile:
    """A log on disk. It is open only during a read, so it never stands in the host's way on Windows."""

    seekable = True

    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def lies_in_a_home(self) -> bool:
        """A host may be set to keep its sessions in a folder of any name."""
        project = self.path.parent.parent
        is_placed_as_dsh_does = project.parent.name == "sessions" or is_project_folder(project.name)
        return is_placed_as_dsh_does and version_in_name(self.path.name) is not None

    def size(self) -> int:
        return os.stat(self.path).st_size

    def size_on_disk(self) -> int:
        return os.stat(self.path).st_size

    def read(self, offset: int, size: int) -> bytes:
        with open(self.path, "rb", buffering=0) as file:
            file.seek(offset)
            return file.read(size)

    def blocks(self, offset: int, size: int) -> Iterator[bytes]:
        """All of it from `offset` on."""
        while True:
            block = self.read(offset, size)
            if not block:
                return
            offset += len(block)
            yield block

    def holds(self, wanted: bytes, offset: int) -> bool:
        """Anywhere from `offset` on."""
        overlap = b""
        for block in self.blocks(offset, _SEARCH_BLOCK):
            if wanted in overlap + block:
                return True
            overlap = block[-len(wanted) :]
        return False


class UnwrittenLog(LogFile):
    """The text of a log that is only planned."""

    seekable = False

    def __init__(self, text: bytes) -> None:
        super().__init__(Path("planned.jsonl"))
        self._text = text

    def size(self) -> int:
        return len(self._text)

    def size_on_disk(self) -> int:
        return len(self._text)

    def read(self, offset: int, size: int) -> bytes:
        return self._text[offset : offset + size]


class ArchivedLog(LogFile):
    """An entry of a zip file, read in place: no entry name ever becomes a path."""

    seekable = False

    def __init__(self, path: Path, entry: str) -> None:
        super().__init__(path)
        self.entry = entry
        self._stream: IO[bytes] | None = None

    def size(self) -> int:
        with zipfile.ZipFile(self.path) as archive:
            return archive.getinfo(self.entry).file_size

    def read(self, offset: int, size: int) -> bytes:
        try:
            if self._stream is None:
                with zipfile.ZipFile(self.path) as archive:
                    self._stream = archive.open(self.entry)
            self._stream.seek(offset)
            return self._stream.read(size)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, KeyError) as error:
            raise Damage("bad-archive", _("The archive cannot be unpacked: {error}").format(error=error)) from error


def version_in_name(name: str) -> int | None:
    """None unless DSH would give a log this name."""
    found = LOG_NAME.fullmatch(name)
    return int(found[1] or 0) if found else None


def generations(folder: str | Path) -> list[str]:
    """The names of the logs in a session's folder. The one that counts comes first."""
    names = [name for name in os.listdir(folder) if LOG_NAME.fullmatch(name)]
    return sorted(names, key=lambda name: (version_in_name(name) or 0, name.endswith(".zstd")), reverse=True)
