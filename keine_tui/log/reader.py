"""Turns a log into events, goes on as the log grows, and reads past damage."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from keine_tui.errors import Refusal
from keine_tui.locale import _
from keine_tui.log import legacy
from keine_tui.log.events import GAP, KNOWN, ROLES, Event, EventPage, parse_event
from keine_tui.log.faults import FALSE_END, UNKNOWN_TYPE, Damage, Fault
from keine_tui.log.files import LogFile
from keine_tui.log.opening import read_opening
from keine_tui.log.pages import READ, Lines, Page, PlainPager
from keine_tui.log.values import number, obj, whole_number

TAIL = 128 << 10

# Rows in this many bytes at the end of a file are parsed in full. Earlier ones are only skimmed.
VERIFY_NONE = -1
VERIFY_END = 1 << 20
VERIFY_ALL = 1 << 62

MOST_DAMAGE = 20_000
"""Bad frames, bad rows and jumps of seq. keine reads no further after this many."""
_MOST_FAULTS = 20
_SEAM = 32
_ANY_SEQ = -1

_ENVELOPE = re.compile(
    rb'\{"type":"([^"\\]+)","seq":(\d{1,15}),"time":(\d{1,15}),"data":\{(?:"turn":(\d{1,9})(?:,"step":(\d{1,9}))?[,}])?'
)
_PACKED = tuple(b'{"type":"%b","seq0":' % name.encode() for name in legacy.PACKED)
_BLANK = re.compile(rb"\s*\n")
_TYPES = {name.encode(): name for name in KNOWN}
_OLD_TYPES = _TYPES | {name.encode(): legacy.RENAMED.get(name, name) for name in (*legacy.RETIRED, *legacy.RENAMED)}
_APPENDS = b',"surfaceOp":"append"}'
_REPLACES = re.compile(rb',"surfaceOp":\{"op":"replace","startSeq":\d+,"endSeq":\d+\}\}\Z')
_LONGEST_REPLACES = 90
_CLOSING_BRACE = ord("}")
_IN_STEP = frozenset(ROLES) - {"user/message"} | {"step/start", "step/end", "tool/call", "assistant/attempt"}
_IN_TURN = frozenset({"turn/start", "turn/end"})
_NUMBERED = _IN_STEP | _IN_TURN


class LogReader:
    """Raises Refusal if the file is no log. Damage is listed in `faults`, and a GAP event stands in its place."""

    def __init__(self, file: LogFile, *, verify: int = VERIFY_END) -> None:
        opening = read_opening(file)
        self.file = file
        self.header = opening.header
        self.faults = opening.faults
        self.damaged = False
        self._pager = opening.pager
        self._unread = opening.unread
        self._first_row_at = opening.first_row_at
        self._after_blank_line = opening.starts_blank
        self._verify = verify
        self._is_plain = isinstance(self._pager, PlainPager)
        self._migration = legacy.Migration(self.header) if self.header.migrates else None
        self._types = _OLD_TYPES if self.header.migrates else _TYPES

        self._next_seq = 0
        self._expected_seq = 0
        """The same, or _ANY_SEQ where the next event need not follow on."""
        self._unmarked_damage: Fault | None = None
        self._damage_count = 0
        self._seam = b""

    @property
    def offset(self) -> int:
        return self._pager.offset

    def skip_to_tail(self, size: int = TAIL) -> None:
        """Give only the last events. Faults found after this mean nothing."""
        self._unread = [*self._pager.skip_to_last(size)]
        self._first_row_at = 0
        self._expected_seq = _ANY_SEQ
        self._verify = VERIFY_NONE

    def can_continue(self) -> bool:
        """False if what was read may no longer be how the file starts."""
        if self.damaged or self._pager.provisional or not self.file.seekable:
            return False
        return self.file.read(self.offset - len(self._seam), len(self._seam)) == self._seam

    def read(self, block: int = READ) -> Iterator[list[Event]]:
        """The events that are new since the last call, a page at a time."""
        verify_from = 0 if self._is_plain else self.file.size() - self._verify  # Plain text has no checksums to trust.
        unread = self._unread
        self._unread = []
        events: list[Event] = []
        try:
            for found in chain(unread, self._pager.pages(block)):
                if isinstance(found, Fault):
                    self._note_damage(found)
                    continue
                verified = found.salvaged or found.offset >= verify_from
                page = EventPage(found.page, found.text, self.header, verified=verified, salvaged=found.salvaged)
                self._scan(page, found, events)
                yield events
                page.release()
                events = []
            self._check_last_line()
        except Damage as damage:
            if damage.fault.code == "too-large":  # That is our limit, and says nothing of what the host would do.
                raise Refusal(damage.fault.code, damage.fault.message) from damage
            self.damaged = True
            self.faults.append(damage.fault)
            self._unmarked_damage = damage.fault
        if self._unmarked_damage:
            events.append(self._gap_event(self._unmarked_damage, None))
        if events:
            yield events
        if self.file.seekable:
            self._seam = self.file.read(max(0, self.offset - _SEAM), min(_SEAM, self.offset))

    def texts(self) -> Iterator[bytes]:
        """The rows as they are. It is for a look ahead of `read` by another reader."""
        with suppress(Damage):
            for found in chain(self._unread, self._pager.pages()):
                if isinstance(found, Lines):
                    yield found.text

    # ---- Rows

    def _scan(self, page: EventPage, lines: Lines, events: list[Event]) -> None:
        """Skim each row's envelope, and parse any row in another shape. It runs for every row, so it is one loop."""
        text = lines.text
        types = self._types
        skims = not page.verified
        migration = self._migration
        at = self._first_row_at
        self._first_row_at = 0
        while at < len(text):
            end = text.find(b"\n", at)
            event = None
            envelope = _ENVELOPE.match(text, at, end) if skims else None
            if envelope:
                name, seq, time, turn, step = envelope.groups()
                kind = types.get(name)
                if kind in ROLES:
                    appends = text.endswith(_APPENDS, at, end)
                    ends_as_usual = appends or bool(_REPLACES.search(text, max(at, end - _LONGEST_REPLACES), end))
                else:
                    appends = False
                    ends_as_usual = text[end - 1] == _CLOSING_BRACE
                if kind and ends_as_usual and (step or kind not in _NUMBERED or (turn and kind in _IN_TURN)):
                    event = Event(kind, int(seq), int(time), int(turn or 0), int(step or 0), appends, page, at, end)

            if event is None:
                blank = _BLANK.match(text, at) if self._is_plain else None
                if blank:
                    self._after_blank_line = True
                    end = blank.end() - 1
                elif migration and text.startswith(_PACKED, at):
                    self._expected_seq = _ANY_SEQ
                else:
                    event = self._parse(page, lines, at, end)

            if event is not None:
                if event.seq != self._expected_seq:
                    self._mark_any_gap(event, lines.offset + at, events)
                self._next_seq = event.seq + 1
                self._expected_seq = self._next_seq
                events.append(event)
                if migration and event.type in legacy.WATCHED and not any(fault.fatal for fault in self.faults):
                    self._note_fault(migration.obstacle(event.type, event.seq, event.data()))
            at = end + 1

    def _parse(self, page: EventPage, lines: Lines, start: int, end: int) -> Event | None:
        line = lines.text[start:end]
        row = parse_event(line)
        if row is None:
            if self._migration and legacy.is_packed(line):
                self._expected_seq = _ANY_SEQ
            else:
                message = _("The row where seq {seq} should be is not a JSON event.").format(seq=self._next_seq)
                self._note_bad_row(Fault("bad-row", message, self._next_seq), lines.offset + start)
            return None

        name = row["type"]
        seq = row["seq"]
        if self._after_blank_line and not any(fault.code == "resaved" for fault in self.faults):
            message = _("There is a blank line before seq {seq}, which DSH does not accept.").format(seq=seq)
            self.faults.append(Fault("resaved", message, seq))
        kind = self._types.get(name.encode(errors="replace"))
        may_be_ignored = row.get("ignorable") is True and self.header.version > 0
        if kind is None and not may_be_ignored:
            self._note_unknown_type(name, seq)

        data = obj(row.get("data"))
        turn = whole_number(data.get("turn"))
        step = whole_number(data.get("step"))
        appends = row.get("surfaceOp") == "append"
        event = Event(kind or name, seq, number(row.get("time")), turn, step, appends, page, start, end)
        page.remember(event, legacy.upgrade(row, self.header) if self._migration else row)
        return event

    def _check_last_line(self) -> None:
        if self._is_plain and parse_event(self._pager.unfinished()):
            message = _("The last row has no line feed after it, so it does not count.")
            raise Damage("resaved", message, self._next_seq, fatal=False)

    # ---- Damage

    def _note_fault(self, fault: Fault | None) -> None:
        if fault is None or len(self.faults) >= _MOST_FAULTS:
            return
        if any(earlier.code == FALSE_END for earlier in self.faults):  # The host never gets this far.
            fault = fault._replace(fatal=False)
        self.faults.append(fault)

    def _note_unknown_type(self, name: str, seq: int) -> None:
        """Record only the first, so that a frequent new type cannot crowd fatal faults out of `faults`."""
        if not any(fault.code == UNKNOWN_TYPE for fault in self.faults):
            message = _("Seq {seq} has the event type {type}, which keine does not know.")
            self._note_fault(Fault(UNKNOWN_TYPE, message.format(seq=seq, type=name[:80]), seq, fatal=False))

    def _note_damage(self, fault: Fault) -> None:
        """What follows from it, up to the next event, is the same damage."""
        self.damaged = True
        self._expected_seq = _ANY_SEQ
        if self._unmarked_damage is None:
            self._unmarked_damage = fault
            self._note_fault(fault)
        self._damage_count += 1
        if self._damage_count > MOST_DAMAGE:
            message = _("The log is damaged in more than {n} places, so keine reads no further.")
            raise Damage("too-damaged", message.format(n=f"{MOST_DAMAGE:,}"), self._next_seq)

    def _note_bad_row(self, fault: Fault, offset: int) -> None:
        """The host forgives a plain log its bad end, unless a turn was closed after it. It then drops that end."""
        might_open = self._is_plain and self.file.lies_in_a_home and not self.damaged and not self.header.guessed
        if might_open and not self.file.holds(b'"turn/end"', offset):
            raise Damage(fault.code, fault.message, fault.seq, fatal=False)
        self._note_damage(fault)

    def _mark_any_gap(self, event: Event, offset: int, events: list[Event]) -> None:
        if self._expected_seq != _ANY_SEQ:
            self._note_bad_row(self._out_of_order(event.seq), offset)
        if self._unmarked_damage:
            events.append(self._gap_event(self._unmarked_damage, event))

    def _out_of_order(self, seq: int) -> Fault:
        if seq > self._next_seq:
            code = "seq-gap"
            message = _("Seq {found} stands where {expected} should: events are missing.")
        else:
            code = "seq-repeat"
            message = _("Seq {found} stands where {expected} should: two writers shared the log.")
        return Fault(code, message.format(found=seq, expected=self._next_seq), self._next_seq)

    def _gap_event(self, damage: Fault, following: Event | None) -> Event:
        """`lost` is how many events are missing, or null at the end of the log, where nothing tells."""
        self._unmarked_damage = None
        lost = max(0, following.seq - self._next_seq) if following else None
        time = following.time if following else 0
        data = {"code": damage.code, "message": damage.message, "lost": lost}
        text = json.dumps({"type": GAP, "seq": self._next_seq, "time": time, "data": data}).encode()
        page = EventPage(Page.copy(self.file, text), None, self.header, verified=False)
        return Event(GAP, self._next_seq, time, 0, 0, False, page, 0, len(text))
