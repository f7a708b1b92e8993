"""Finds the ends of zstd frames by their structure, without decompressing them."""

from enum import Enum
from struct import Struct, error

MAGIC = b"\x28\xb5\x2f\xfd"

_start = Struct("<IB").unpack_from
_block = Struct("<HB").unpack_from


class Stop(Enum):
    ENOUGH = "enough"
    END = "the data ends between frames"
    TORN = "the data ends inside a frame"
    BAD = "what follows is no frame"


def _header_size(descriptor: int) -> int:
    single = descriptor >> 5 & 1
    return 5 + (not single) + (0, 1, 2, 4)[descriptor & 3] + (single, 2, 4, 8)[descriptor >> 6]


_HEADER_SIZES = [_header_size(descriptor) for descriptor in range(256)]


def walk(data: bytes, start: int, at_least: int) -> tuple[int, Stop]:
    """Pass whole frames from `start` until they span `at_least` bytes. Returns the end of the last one."""
    size = len(data)
    goal = start + at_least
    end = start
    try:
        while end < goal:
            magic, descriptor = _start(data, end)
            if magic != 0xFD2FB528 or descriptor & 8:
                return end, Stop.BAD
            at = end + _HEADER_SIZES[descriptor]
            while True:
                low, high = _block(data, at)
                kind = low & 6
                if kind == 6:
                    return end, Stop.BAD
                at += 4 if kind == 2 else 3 + (low >> 3 | high << 13)
                if low & 1:
                    break
            at += descriptor & 4  # the checksum
            if at > size:
                return end, Stop.TORN
            end = at
    except error:
        if end == size:
            return end, Stop.END
        return end, Stop.BAD if size - end >= 4 and not data.startswith(MAGIC, end) else Stop.TORN
    return end, Stop.ENOUGH


def last_frame(data: bytes) -> bytes:
    """The frame with which the data ends. Empty if that begins before the data does."""
    at = data.rfind(MAGIC)
    while at >= 0 and walk(data, at, 1)[0] != len(data):
        at = data.rfind(MAGIC, 0, at)
    return data[at:] if at >= 0 else b""


def first_boundary(data: bytes) -> int | None:
    """The first offset in the end of a file from which whole frames lead on. The magic alone proves nothing."""
    at = data.find(MAGIC)
    while at >= 0:
        end, stop = walk(data, at, len(data))
        if end > at and stop is not Stop.BAD:
            return at
        at = data.find(MAGIC, at + 1)
    return None
