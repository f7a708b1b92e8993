"""Cuts a log into pages of whole lines, each of which can be fetched again without the rest."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby
from typing import NamedTuple

import zstandard

from keine_tui.locale import _
from keine_tui.log.ahead import worked_ahead
from keine_tui.log.faults import FALSE_END, Damage, Fault
from keine_tui.log.files import LogFile
from keine_tui.log.frames import MAGIC, Stop, first_boundary, last_frame, walk
from keine_tui.log.inflating import inflate, inflate_at_once, next_frame, salvage

PAGE = 96 << 10
"""Compressed bytes in a page: about a millisecond to fetch again."""
READ = 1 << 20
_USUAL_RATIO = 4
_PAGES_KEPT = 32
_BYTES_WORTH_A_THREAD = 4 << 20
_ITEMS_WORTH_A_THREAD = 2000
MAX_ROW = 64 << 20
MAX_TEXT = 512 << 20
MAX_RATIO = 100
"""A log may expand to MAX_TEXT, plus MAX_RATIO times its size. Real ones expand 3 to 10 times."""


class Page:
    """Whole lines of a log: a stretch of its file, or a compressed copy where the file has no such stretch."""

    __slots__ = ("_file", "_offset", "_packed", "_size", "_zstd")

    def __init__(self, file: LogFile, offset: int, size: int, *, zstd: bool, packed: bytes = b"") -> None:
        self._file = file
        self._offset = offset
        self._size = size
        self._zstd = zstd
        self._packed = packed

    @classmethod
    def copy(cls, file: LogFile, text: bytes) -> Page:
        # compress() over-allocates, so keep a copy of the right size.
        return cls(file, 0, 0, zstd=True, packed=bytes(memoryview(zstandard.compress(text, -3))))

    @classmethod
    def copies(cls, file: LogFile, text: bytes) -> Iterator[Page]:
        start = 0
        while start < len(text):
            line_feed = text.find(b"\n", start + 4 * PAGE)
            end = len(text) if line_feed < 0 else line_feed + 1
            yield cls.copy(file, text[start:end])
            start = end

    @lru_cache(maxsize=_PAGES_KEPT)  # noqa: B019 - the cache is what keeps recent pages alive
    def text(self) -> bytes:
        """Empty if the file no longer holds this page."""
        try:
            data = self._packed or self._file.read(self._offset, self._size)
            if not self._zstd:
                return data
            return inflate_at_once(data) or b"".join(inflate(data))
        except OSError, zstandard.ZstdError:
            return b""


def with_pages_ready[T](items: Sequence[T], page_of: Callable[[T], Page | None]) -> Iterator[T]:
    """The same items. While the caller works on one, the pages of the next are fetched."""
    if len(items) < _ITEMS_WORTH_A_THREAD:
        yield from items
        return

    def fetch(run: list[T]) -> None:
        page = page_of(run[0])
        if page:
            page.text()

    for run, _nothing in worked_ahead(fetch, _runs(items, page_of)):
        yield from run


def _runs[T](items: Iterable[T], page_of: Callable[[T], Page | None]) -> Iterator[list[T]]:
    """The items, cut before each one whose page has not been needed lately."""
    recent: deque[Page | None] = deque(maxlen=_PAGES_KEPT // 2)
    run: list[T] = []
    for page, neighbours in groupby(items, page_of):
        if page not in recent:
            recent.append(page)
            if run:
                yield run
            run = []
        run += neighbours
    yield run


class Lines(NamedTuple):
    """A page as it is first read."""

    page: Page
    text: bytes
    offset: int
    """Where in the file its frames, or its lines, begin."""
    salvaged: bool = False
    """It comes from a damaged frame, so it may not be what was written."""


class _BadFrame(Exception):
    """There is one at the pager's offset."""

    def __init__(self, message: str, code: str = "bad-frame") -> None:
        super().__init__(message)
        self.fault = Fault(code, message, fatal=code != FALSE_END)


class Pager:
    """Reads on from where it last stopped. Subclasses know one encoding each."""

    def __init__(self, file: LogFile) -> None:
        self.file = file
        self.offset = 0
        """How far the file has been taken in for good."""
        self.provisional = False
        """Some lines came from a torn frame, which the host may yet rewrite."""
        self._carry: list[bytes] = []
        self._expanded = 0

    def pages(self, block: int = READ) -> Iterator[Lines | Fault]:
        """Each new page, and between them each place of damage. Raises Damage if nothing further can be read."""
        raise NotImplementedError

    def skip_to_last(self, size: int) -> list[Lines]:
        """Continue from a boundary in the last `size` bytes. Returns any lines that are to come before that."""
        raise NotImplementedError

    def unfinished(self) -> bytes:
        return b"".join(self._carry)

    def _whole_lines(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        """The same text, cut only after line feeds. An unfinished line waits in `_carry`."""
        for piece in pieces:
            self._require_within_limits(piece)
            cut = piece.rfind(b"\n") + 1
            if cut:
                text = b"".join([*self._carry, piece[:cut]])
                self._carry = []
                yield text
            if cut < len(piece):
                self._carry.append(piece[cut:])

    def _require_within_limits(self, piece: bytes) -> None:
        self._expanded += len(piece)
        if self._expanded > MAX_TEXT and self._expanded > MAX_TEXT + MAX_RATIO * self.file.size_on_disk():
            raise Damage("too-large", _("The log expands far beyond any real session, so keine stops reading it."))
        if not self._carry:
            return
        line_feed = piece.find(b"\n")
        rest_of_row = len(piece) if line_feed < 0 else line_feed
        if sum(map(len, self._carry)) + rest_of_row > MAX_ROW:
            message = _("A row is longer than keine's limit of {limit} MiB.").format(limit=MAX_ROW >> 20)
            raise Damage("too-large", message)


class PlainPager(Pager):
    def pages(self, block: int = READ) -> Iterator[Lines | Fault]:
        self._carry = []
        for text in self._whole_lines(self.file.blocks(self.offset, min(block, 4 * PAGE))):
            start = self.offset
            self.offset += len(text)
            page = Page(self.file, start, len(text), zstd=False) if self.file.seekable else Page.copy(self.file, text)
            yield Lines(page, text, start)

        # An editor may have taken the last line feed. In a home, the row then does not count for the host.
        last_row = self.unfinished()
        if not self.file.lies_in_a_home and last_row.rstrip().endswith(b"}"):
            self._carry = []
            self.provisional = True
            yield Lines(Page.copy(self.file, last_row + b"\n"), last_row + b"\n", self.offset)

    def skip_to_last(self, size: int) -> list[Lines]:
        start = max(self.offset, self.file.size() - _USUAL_RATIO * size)
        self.offset = start + self.file.read(start, _USUAL_RATIO * size).find(b"\n") + 1
        return []


class _Cutter:
    """Cuts a file into stretches of whole frames, a page long, for as far as it is sound."""

    def __init__(self, file: LogFile, offset: int, block: int) -> None:
        self._file = file
        self._offset = offset
        self._block = block
        self.rest = b""
        """At the end: the start of a frame that the file does not finish."""
        self.met_damage = False

    def stretches(self) -> Iterator[bytes]:
        while not self.met_damage:
            more = self._file.read(self._offset + len(self.rest), max(self._block, len(self.rest)))
            if not more:
                return
            data = self.rest + more
            at = 0
            stop = Stop.ENOUGH
            while stop is Stop.ENOUGH:
                # The header's frame is a page of its own, so that listing a session reads no more.
                end, stop = walk(data, at, min(PAGE, self._block) if self._offset else 1)
                if end > at:
                    self._offset += end - at
                    yield data[at:end]
                at = end
            self.met_damage = stop is Stop.BAD
            self.rest = data[at:]


class ZstdPager(Pager):
    def pages(self, block: int = READ) -> Iterator[Lines | Fault]:
        while True:
            try:
                yield from self._sound_pages(block)
            except _BadFrame as bad:
                yield bad.fault
            else:
                return
            yield from self._pass_damage()
            block = min(block, PAGE)  # More damage may be near.

    def skip_to_last(self, size: int) -> list[Lines]:
        start = max(self.offset, self.file.size() - size)
        data = self.file.read(start, size)
        found = first_boundary(data)
        skipped = len(data) if found is None else found
        self.offset = start + skipped
        if skipped < size // 2:
            return []
        # Most of the tail is the end of one long frame. A fork has all of its parent's log in one.
        text = self._last_lines_of(self._frame_before(self.offset, size), _USUAL_RATIO * size)
        return [Lines(Page.copy(self.file, text), text, start)] if text else []

    def _frame_before(self, end: int, size: int) -> bytes:
        """Empty if none ends there. `size` is a first guess at its length."""
        while True:
            size *= 8
            start = max(0, end - size)
            frame = last_frame(self.file.read(start, end - start))
            if frame or start == 0:
                return frame

    def _last_lines_of(self, frame: bytes, size: int) -> bytes:
        """Empty unless the frame is sound, and ends with a line."""
        text = b""
        try:
            for piece in inflate(frame):
                self._require_within_limits(piece)
                text = (text + piece[-size:])[-size:]
        except zstandard.ZstdError, Damage:
            return b""
        return text.partition(b"\n")[2] if text.endswith(b"\n") else b""

    def _sound_pages(self, block: int) -> Iterator[Lines | Fault]:
        cutter = _Cutter(self.file, self.offset, block)
        if block >= READ and self.file.size() - self.offset > _BYTES_WORTH_A_THREAD:
            for frames, text in worked_ahead(inflate_at_once, cutter.stretches()):
                yield from self._pages_of(frames, text)
        else:
            for frames in cutter.stretches():
                yield from self._pages_of(frames)

        if cutter.met_damage:
            raise _BadFrame(_("There is no zstd frame at byte {offset}.").format(offset=self.offset))
        if cutter.rest:
            yield from self._torn(cutter.rest)
        elif self._carry:
            yield Fault("bad-row", _("The last frame ends in the middle of a row."))

    def _pages_of(self, frames: bytes, inflated: bytes | None = None) -> Iterator[Lines]:
        carry = self._carry.copy()
        try:
            pages = self._verified(frames, inflate(frames) if inflated is None else [inflated])
        except (zstandard.ZstdError, Damage) as error:
            self._carry = carry
            if walk(frames, 0, 1)[0] < len(frames):
                yield from self._frame_by_frame(frames)
                return
            if isinstance(error, Damage):
                raise
            message = _("The frame at byte {offset} is damaged ({error}).")
            raise _BadFrame(message.format(offset=self.offset, error=error)) from error
        start = self.offset
        self.offset += len(frames)
        for page, text in pages:
            yield Lines(page, text or page.text(), start)

    def _frame_by_frame(self, frames: bytes) -> Iterator[Lines]:
        start = 0
        while start < len(frames):
            end, _stop = walk(frames, start, 1)
            yield from self._pages_of(frames[start:end])
            start = end

    def _verified(self, frames: bytes, pieces: Iterable[bytes]) -> list[tuple[Page, bytes]]:
        """No line of these frames is handed out before all their checksums have passed. Only a lone page has text."""
        starts_a_line = not self._carry
        texts = self._whole_lines(pieces)
        first = next(texts, None)
        second = next(texts, None)
        if first is None:
            return []
        if second is None and starts_a_line and not self._carry and self.file.seekable:
            return [(Page(self.file, self.offset, len(frames), zstd=True), first)]
        return [(page, b"") for text in chain((first, second or b""), texts) for page in Page.copies(self.file, text)]

    def _torn(self, frame: bytes) -> Iterator[Lines]:
        """The host keeps the whole lines that it can still decode from an unfinished frame."""
        following = next_frame(self.file, self.offset)
        if following is not None and following < self.offset + len(frame):  # The file may have grown since.
            message = _("The frame at byte {offset} looks unfinished, though others follow it.")
            raise _BadFrame(message.format(offset=self.offset), FALSE_END)

        carry = self._carry.copy()
        pages: list[Page] = []
        try:
            for text in self._whole_lines(inflate(frame)):
                pages += Page.copies(self.file, text)
        except zstandard.ZstdError:
            pages = []
        self._carry = carry
        self.provisional = bool(pages)
        for page in pages:
            yield Lines(page, page.text(), self.offset)

    def _pass_damage(self) -> Iterator[Lines]:
        start = self.offset
        self.offset = next_frame(self.file, start) or self.file.size()
        for text in self._whole_lines(salvage(self.file.read(start, self.offset - start))):
            yield Lines(Page.copy(self.file, text), text, start, salvaged=True)
        self._carry = []  # It would spoil the first row of the next frame.


def pager_for(file: LogFile) -> Pager:
    is_compressed = file.path.name.endswith(".zstd") or file.read(0, len(MAGIC)) == MAGIC
    return ZstdPager(file) if is_compressed else PlainPager(file)
