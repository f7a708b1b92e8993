"""Lays a copy's messages out as the events of a new log, and checks that log against the host's load rules."""

import json

from keine_tui.edits.copying.messages import Copied
from keine_tui.edits.copying.wording import Title
from keine_tui.errors import Refusal
from keine_tui.history.content import blocks
from keine_tui.history.fold import History
from keine_tui.history.problems import message_findings
from keine_tui.locale import _
from keine_tui.log.events import ROLES, Role
from keine_tui.log.files import UnwrittenLog
from keine_tui.log.header import FORMAT
from keine_tui.log.reader import VERIFY_ALL, LogReader
from keine_tui.log.values import Json

_TYPE_BY_ROLE = {role: event_type for event_type, role in ROLES.items()}


class LogBuilder:
    def __init__(self, now: int) -> None:
        self.events: list[Json] = []
        self._now = now
        self._time = now
        self._turn = 0
        self._step = 0
        self._in_turn = False
        self._in_step = False
        self._turn_has_messages = False
        self._first_prompt: int | None = None

    def add(self, event_type: str, data: Json, **envelope: object) -> int:
        seq = len(self.events)
        self.events.append({"type": event_type, "seq": seq, "time": self._time, "data": data, **envelope})
        return seq

    def add_message(self, copied: Copied) -> None:
        if copied.starts_turn and self._turn_has_messages:
            self.end_turn()
        self._take_time_of(copied)
        place = self._open_step()
        if copied.role is Role.USER:
            seq = self.add("user/message", copied.message, surfaceOp="append")
            if copied.starts_turn and self._first_prompt is None:
                self._first_prompt = seq
        elif copied.role is Role.ASSISTANT:
            self.add("assistant/message", place | {"message": copied.message, "stream": []}, surfaceOp="append")
            self._add_results(copied, place)
            self._end_step()
        else:
            self.add(_TYPE_BY_ROLE[copied.role], place | {"message": copied.message}, surfaceOp="append")
        if copied.starts_turn or copied.role is Role.ASSISTANT:
            self._turn_has_messages = True

    def add_title(self, title: Title) -> None:
        if not title.text:
            return
        origin: Json = {"messageSeqs": [], "source": {"kind": "user"}}
        if not title.chosen and self._first_prompt is not None:
            origin = {"messageSeqs": [self._first_prompt], "source": {"kind": "fallback"}}
        self.add("session/title", {"title": title.text} | origin)

    def end_turn(self) -> None:
        self._end_step()
        self.add("turn/end", {"turn": self._turn, "reason": {"kind": "completed"}})
        self._in_turn = False
        self._turn_has_messages = False

    def _take_time_of(self, copied: Copied) -> None:
        if 0 < copied.time <= self._now:
            self._time = copied.time

    def _open_step(self) -> Json:
        if not self._in_turn:
            self._turn += 1
            self._step = 0
            self._in_turn = True
            self.add("turn/start", {"turn": self._turn})
        if not self._in_step:
            self._step += 1
            self._in_step = True
            self.add("step/start", {"turn": self._turn, "step": self._step})
        return {"turn": self._turn, "step": self._step}

    def _end_step(self) -> None:
        if self._in_step:
            self._in_step = False
            self.add("step/end", {"turn": self._turn, "step": self._step})

    def _add_results(self, reply: Copied, place: Json) -> None:
        began = {}
        for call in blocks(reply.message, "tool-call"):
            data = place | {"callId": call["id"], "name": call["name"], "arguments": call["arguments"]}
            began[call["id"]] = self.add("tool/call", data)
        for result in reply.results:
            self._take_time_of(result)
            cited = [began[result.message["toolCallId"]]]
            self.add("tool/result", place | {"message": result.message}, sourceEventSeqs=cited, surfaceOp="append")


def require_sound(events: list[Json]) -> None:
    """DSH cannot delete a session, so a copy that it would refuse must never be written."""
    header = {
        "type": "session",
        "version": FORMAT,
        "id": "copy",
        "createdAt": 0,
        "isSeeded": False,
        "delegationDepth": 0,
    }
    try:
        text = "".join(json.dumps(row, allow_nan=False) + "\n" for row in (header, *events))
    except ValueError as error:
        raise _unsound(str(error)) from error
    reader = LogReader(UnwrittenLog(text.encode()), verify=VERIFY_ALL)
    history = History(reader.header)
    for page in reader.read():
        history.apply(page)
    faults = [*reader.faults, history.fault, *message_findings(history.surface.nodes(), lambda _image: False)]
    for fault in faults:
        if fault:
            raise _unsound(fault.message)


def _unsound(fault: str) -> Refusal:
    message = _("keine cannot make a sound copy of this session, so it made none. {fault}")
    return Refusal("unsound-copy", message.format(fault=fault))
