"""Decompresses zstd frames in bounded pieces, sound ones and damaged ones."""

import mmap
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import zstandard
lazy import cramjam

from keine_tui.log.files import LogFile
from keine_tui.log.frames import MAGIC

PIECE = 4 << 20
_SALVAGE_PIECE = 16 << 10
_SEARCH_BLOCK = 1 << 20
_LARGEST_FIRST_BLOCK = 160 << 10
_CHECKSUM_AND_RESERVED_BITS = 0b1100

_local = threading.local()


class _Tools(NamedTuple):
    decompressor: zstandard.ZstdDecompressor
    buffer: memoryview


@contextmanager
def _borrowed_tools() -> Iterator[_Tools]:
    """A fresh buffer of this size would cost page faults each time, so each thread keeps one."""
    tools = vars(_local).pop("tools", None)
    if tools is None:
        private = mmap.mmap(-1, PIECE, access=mmap.ACCESS_COPY)  # By default, forked processes would share it.
        tools = _Tools(zstandard.ZstdDecompressor(), memoryview(private))
    yield tools
    _local.tools = tools


def inflate(packed: bytes) -> Iterator[bytes]:
    """The text of some frames. Raises ZstdError."""
    with _borrowed_tools() as (decompressor, buffer):
        stream = decompressor.stream_reader(packed, read_across_frames=True)
        while True:
            size = stream.readinto(buffer[:PIECE])
            if not size:
                break
            yield bytes(buffer[:size])


def inflate_at_once(packed: bytes) -> bytes | None:
    """The same for whole frames, in a way that leaves other threads running. None if they are damaged or too long.

    zstandard takes the GIL back after each frame, and a page has dozens. cramjam can stream nothing, but lets go of it
    for the whole call.
    """
    with _borrowed_tools() as (_decompressor, buffer):
        try:
            size = cramjam.zstd.decompress_into(packed, buffer)
        except cramjam.DecompressionError:
            return None
        return bytes(buffer[:size])


def salvage(frame: bytes) -> Iterator[bytes]:
    """As much of one damaged frame as can be decoded. Nothing vouches for it, since its checksum is not looked at."""
    if len(frame) <= len(MAGIC):
        return
    descriptor = frame[len(MAGIC)] & ~_CHECKSUM_AND_RESERVED_BITS
    unchecked = MAGIC + bytes([descriptor]) + frame[len(MAGIC) + 1 :]
    stream = zstandard.ZstdDecompressor().stream_reader(unchecked)
    with suppress(zstandard.ZstdError):
        yield from iter(lambda: stream.read1(_SALVAGE_PIECE), b"")


def next_frame(file: LogFile, after: int) -> int | None:
    """Where frames go on after damage. The magic alone proves nothing, so what follows it has to decode."""
    start = after + 1
    while True:
        data = file.read(start, _SEARCH_BLOCK + _LARGEST_FIRST_BLOCK)
        if not data:
            return None
        at = data.find(MAGIC)
        while 0 <= at < _SEARCH_BLOCK:
            if any(salvage(data[at : at + _LARGEST_FIRST_BLOCK])):
                return start + at
            at = data.find(MAGIC, at + 1)
        start += _SEARCH_BLOCK
