"""The stored images and files of a session."""

import os
import re
from contextlib import suppress
from pathlib import Path
lazy import zipfile
lazy import zlib

from keine_tui.log.home import SessionRef
from keine_tui.log.stores import stores_of

_ID = re.compile(r"sha256:([0-9a-f]{64})")
_LARGEST_IMAGE = 64 << 20
LARGEST_FILE = 200 << 20
_PATCH_FILES = ("cordis.patch.yml", "profiles/*/cordis.patch.yml")


def digest_in(attachment_id: str) -> str | None:
    """Only an id that is a digest is ever looked up, so that no id can name a path."""
    found = _ID.fullmatch(attachment_id)
    return found[1] if found else None


def _configures_its_store(home: Path) -> bool:
    for pattern in _PATCH_FILES:
        for path in home.glob(pattern):
            with suppress(OSError):
                if b"attachment" in path.read_bytes():
                    return True
    return False


class Attachments:
    def __init__(self, ref: SessionRef) -> None:
        self._ref = ref

    def missing(self, attachment_id: str) -> bool:
        """Whether the image is known to be gone. A host may keep its store elsewhere, and then nothing is known."""
        home = self._ref.home
        if home is None:
            return False
        digest = digest_in(attachment_id)
        if digest is None:
            return True
        if self._stored_path("objects", digest):
            return False
        has_unseen_attachments = stores_of(home).has_unseen_attachments
        if has_unseen_attachments is not None:
            return not has_unseen_attachments
        return (home / "attachments").is_dir() and not _configures_its_store(home)

    def read_image(self, attachment_id: str) -> bytes | None:
        digest = digest_in(attachment_id)
        if digest is None:
            return None
        if self._ref.entry:
            return self._from_archive(f"media/{attachment_id}.", _LARGEST_IMAGE)
        return _content_of(self._stored_path("objects", digest), _LARGEST_IMAGE)

    def read_file(self, attachment_id: str) -> bytes | None:
        digest = digest_in(attachment_id)
        if digest is None:
            return None
        if self._ref.entry:
            return self._from_archive(f"files/{digest[:2]}/{digest}/", LARGEST_FILE)
        folder = self._stored_path("files", digest)
        return _content_of(next(folder.glob("*"), None) if folder else None, LARGEST_FILE)

    def _stored_path(self, kind: str, digest: str) -> Path | None:
        home = self._ref.home
        if home is None:
            return None
        for root in stores_of(home).attachments:
            path = root / kind / digest[:2] / digest
            if os.path.exists(path):
                return path
        return None

    def _from_archive(self, name_start: str, largest: int) -> bytes | None:
        with (
            suppress(OSError, zipfile.BadZipFile, zlib.error, RuntimeError),
            zipfile.ZipFile(self._ref.path) as archive,
        ):
            for entry in archive.infolist():
                if entry.filename.startswith(name_start) and not entry.is_dir() and entry.file_size <= largest:
                    return archive.read(entry)
        return None


def _content_of(path: Path | None, largest: int) -> bytes | None:
    with suppress(OSError):
        if path and path.stat().st_size <= largest:
            return path.read_bytes()
    return None
