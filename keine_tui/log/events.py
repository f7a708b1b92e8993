"""One event of a log. It knows its envelope, and parses its body only when asked."""

from enum import StrEnum

from keine_tui.log.header import Header
from keine_tui.log.legacy import upgrade
from keine_tui.log.pages import Page
from keine_tui.log.values import Json, array, loads, obj


class Role(StrEnum):
    SYSTEM = "system"
    DEVELOPER = "developer"
    USER = "user"
    ASSISTANT = "assistant"
    TOOL = "tool"
    NOTICE = "notice"
    """No message has it. It is for the rows that tell of a failed turn or a retry."""


ROLES = {
    "system/message": Role.SYSTEM,
    "developer/message": Role.DEVELOPER,
    "user/message": Role.USER,
    "assistant/message": Role.ASSISTANT,
    "tool/result": Role.TOOL,
}
"""The surface events, and the role of the message in each."""

KNOWN = frozenset(ROLES) | frozenset(
    """agent-preset/selected agent/inbox/spliced approval/asked approval/decided approval/policy assistant/attempt
    command/done command/run compaction/end compaction/prune compaction/start compaction/summary deliverables/presented
    feedback/message-delete feedback/message-put feedback/record goal/change hook/invoked hook/result image/offload
    job/registered job/settled llm/retry llm/retry-started model/selection permission/preset plan/mode request/context
    request/header sandbox/mode schedule/change session-log-deepseek/delivery-accepted session/end-seed session/title
    session/title-llm-request step/end step/start subagent/catalog subagent/descriptor subagent/model-selection-policy
    team/member team/message/delivered team/message/queued team/task todo/write tool-workflow/agent-end
    tool-workflow/agent-start tool-workflow/run-end tool-workflow/run-start tool/call tool/ptc-dispatch
    tool/ptc-dispatch-start turn/end turn/start web/deepseek-search-llm-request working-directory/change
    workspace/changes action-cards/decision environment/change team/mode workspace-root/change""".split()  # noqa: SIM905
)

GAP = "keine/gap"
"""No log has this type. The reader puts such an event where it has read past damage."""

AGENT_MESSAGE = "agent-message"
"""The source kind of a message from another agent. From DSH 0.3 on, a subagent's task has it too."""

_SEQ_LIMIT = 10**15
_BULK = {"assistant/message": b',"stream":[', "tool/result": b',"meta":{'}
"""What follows the message in these events, and is larger than it."""


def parse_event(line: bytes) -> Json | None:
    """None unless it is a JSON object with a type and a seq."""
    try:
        row = obj(loads(line))
    except ValueError:
        return None
    seq = row.get("seq")
    if isinstance(row.get("type"), str) and type(seq) is int and 0 <= seq < _SEQ_LIMIT:
        return row
    return None


def is_from_parent_agent(message: Json, header: Header) -> bool:
    """In a subagent's session, the task and the parent's later messages are the prompts."""
    source = obj(message.get("source"))
    return header.subagent and source.get("kind") == AGENT_MESSAGE and source.get("senderSessionId") == header.parent


class EventPage:
    """What the events of one page share."""

    __slots__ = ("__weakref__", "_parsed", "header", "salvaged", "stored", "text", "verified")

    def __init__(
        self, stored: Page, text: bytes | None, header: Header, *, verified: bool, salvaged: bool = False
    ) -> None:
        self.stored = stored
        self.header = header
        self.text = text
        """Held only while the reader is on this page."""
        self.verified = verified
        """Every row was parsed in full, so checking its body costs little."""
        self.salvaged = salvaged
        """Its frame is damaged, so its rows may not be what was written."""
        self._parsed: list[Event] = []

    def read(self) -> bytes:
        """Its text, fetched again if the reader has moved on."""
        return self.text or self.stored.text()

    def remember(self, event: Event, row: Json) -> None:
        """While the reader is on this page, no row is parsed twice."""
        if self.text is not None:
            event.parsed = row
            self._parsed.append(event)

    def release(self) -> None:
        for event in self._parsed:
            event.parsed = None
        self.text = None
        self._parsed = []


class Event:
    __slots__ = ("appends", "end", "page", "parsed", "seq", "start", "step", "time", "turn", "type")

    def __init__(
        self, kind: str, seq: int, time: int, turn: int, step: int, appends: bool, page: EventPage, start: int, end: int
    ) -> None:
        self.type = kind
        self.seq = seq
        self.time = time
        self.turn = turn
        self.step = step
        """0 where the event names none."""
        self.appends = appends
        self.page = page
        self.start = start
        self.end = end
        self.parsed: Json | None = None

    def line(self) -> bytes:
        return self.page.read()[self.start : self.end]

    def row(self) -> Json:
        """The whole event in the v4 shape. Empty if it cannot be parsed, or the file has changed under it."""
        row = self.parsed
        if row is None:
            row = self._parse(self.line())
            self.page.remember(self, row)
        return row

    def data(self) -> Json:
        return obj(self.row().get("data"))

    def envelope(self) -> Json:
        """At least `seq`, `surfaceOp` and `sourceEventSeqs`. The last two usually end the row, after its bulk."""
        if self.parsed is None and not self.page.header.migrates:
            line = self.line()
            cut = line.rfind(b',"sourceEventSeqs":')
            if cut > 0:
                ending = self._parse(b'{"type":"","seq":%d' % self.seq + line[cut:])
                if "surfaceOp" in ending:
                    return ending
        return self.row()

    def message(self) -> Json:
        """The message of a surface event."""
        if self.type == "user/message":
            return self.data()
        if self.parsed is None and self.type in _BULK:
            text = self.page.read()
            cut = text.find(_BULK[self.type], self.start, self.end)
            if cut > 0:
                beginning = self._parse(text[self.start : cut] + b"}}")
                message = obj(obj(beginning.get("data")).get("message"))
                if message:
                    return message
        return obj(self.data().get("message"))

    def _parse(self, line: bytes) -> Json:
        row = parse_event(line)
        if row is None or row["seq"] != self.seq:
            return {}
        return upgrade(row, self.page.header) if self.page.header.migrates else row


def cited_seqs(row: Json) -> list[int]:
    """`sourceEventSeqs` with its ranges spelt out. What cannot be an earlier seq comes back as -1."""
    seqs: list[int] = []
    for item in array(row.get("sourceEventSeqs")):
        if type(item) is int and 0 <= item < row["seq"]:
            seqs.append(item)
            continue
        first, last = item if isinstance(item, list) and len(item) == 2 else (-1, -1)
        valid = isinstance(first, int) and isinstance(last, int) and 0 <= first <= last < row["seq"]
        seqs += range(first, last + 1) if valid and len(seqs) + last - first <= min(row["seq"], 1 << 24) else [-1]
    return seqs
