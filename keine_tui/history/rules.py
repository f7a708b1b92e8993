"""The host's load rules for turns, steps, replacements and compactions. A log that breaks one never opens again."""

from collections.abc import Callable, Sequence

from keine_tui.history.authors import CHECKPOINT
from keine_tui.history.broken import Broken
from keine_tui.history.content import blocks
from keine_tui.history.nodes import Node
from keine_tui.history.records import Records
from keine_tui.history.shapes import check_cited, check_message, check_shape
from keine_tui.history.surface import Surface
from keine_tui.locale import _
from keine_tui.log.events import KNOWN, ROLES, Event, Role
from keine_tui.log.header import Header
from keine_tui.log.values import Json, array, number, obj, string


def _not_in_context() -> Broken:
    return Broken(_("replaces a range that is not in the context"))


def _no_such_call() -> Broken:
    return Broken(_("matches no tool call of the step's reply"))


def _out_of_place() -> Broken:
    return Broken(_("does not fit the open compaction or turn"))


def check_replacement(role: Role, covered: Sequence[Node], head: Node | None) -> None:
    """`head` is the first node of the surface."""
    if not covered:
        raise _not_in_context()
    alone = len(covered) == 1
    if covered[0] is head and head.role is Role.SYSTEM and not (alone and role is Role.SYSTEM):
        raise Broken(_("replaces the system prompt"))
    if role is Role.TOOL and not (alone and covered[0].role is Role.TOOL):
        raise Broken(_("is a tool result that replaces anything but one tool result"))


def _without_content(result: Json) -> Json:
    return result | {"message": obj(result.get("message")) | {"content": None}}


class Rules:
    """Turns, steps, compactions and replacements are always checked; bodies, only where they were parsed anyway."""

    def __init__(self, header: Header, surface: Surface) -> None:
        self._surface = surface
        self.records = Records(header)
        self._turn = 0
        self._step = 0
        """Those that are open, or 0."""
        self._next_turn = 1
        self._next_step = 1
        self._running_calls = 0
        self._calls: dict[str, Json | None] | None = None
        """The open step's unanswered calls, if its rows are parsed. A started call maps to None."""
        self._compaction: Json | None = None
        self._summarized = False
        self.crossing: Event | None = None
        """A turn's edge inside a compaction. It is legal only if a crash left that compaction open."""
        self.checks: dict[str, Callable[[Event], None]] = {
            "turn/start": self._turn_start,
            "turn/end": self._turn_end,
            "step/start": self._step_start,
            "step/end": self._step_end,
            "user/message": self._user,
            "system/message": self._system,
            "developer/message": self._in_step,
            "assistant/message": self._reply,
            "assistant/attempt": self._in_step,
            "tool/call": self._call,
            "tool/result": self._result,
            "compaction/start": self._compaction_start,
            "compaction/summary": self._summary,
            "compaction/end": self._compaction_end,
            "compaction/prune": self._shadowed,
            "session/end-seed": self._resumed,
            "image/offload": self._offload,
            "request/header": self._request,
            "request/context": self._in_turn,
            "llm/retry": self._retry,
            "tool/ptc-dispatch-start": self._dispatch,
            "tool/ptc-dispatch": self._dispatch,
        } | self.records.checks

    def check_row(self, event: Event, row: Json) -> None:
        """For a row that has been parsed in full."""
        if event.type in KNOWN:
            check_shape(event, row)
        if event.type == "session-log-deepseek/delivery-accepted":
            self.records.receipt(event.data())

    def check_cover(self, event: Event, cited: list[int], covered: list[Node]) -> None:
        check_replacement(ROLES[event.type], covered, self._surface.first)
        check_cited(cited)
        if not set(cited).issuperset([node.seq for node in covered]):
            raise Broken(_("does not cite every message that it replaces"))
        if event.type != "tool/result" or not event.page.verified:
            return
        if _without_content(event.data()) != _without_content(covered[0].data()):
            raise Broken(_("changes more of a tool result than its content"))

    # ---- Turns and steps

    def _in_turn(self, event: Event) -> None:
        if not self._turn:
            raise Broken(_("is outside a turn"))

    def _in_step(self, event: Event) -> None:
        if event.step != self._step or event.turn != self._turn or not self._step:
            raise Broken(_("is outside its turn and step"))

    def _turn_start(self, event: Event) -> None:
        if self._turn or event.turn != self._next_turn:
            raise Broken(_("does not open the next turn"))
        self._turn = event.turn
        self._next_step = 1
        self._note_turn_edge(event)

    def _turn_end(self, event: Event) -> None:
        if not self._turn or event.turn != self._turn or self._step:
            raise Broken(_("does not close the open turn"))
        self._turn = 0
        self._next_turn = event.turn + 1
        self._note_turn_edge(event)

    def _note_turn_edge(self, event: Event) -> None:
        if self._compaction and self.crossing is None:
            self.crossing = event

    def _step_start(self, event: Event) -> None:
        if self._step or event.step != self._next_step or event.turn != self._turn or not self._turn:
            raise Broken(_("does not open the next step"))
        self._step = event.step
        self._running_calls = 0
        self._calls = {} if event.page.verified else None

    def _step_end(self, event: Event) -> None:
        self._in_step(event)
        if self._calls or self._running_calls > 0:
            raise Broken(_("leaves a tool call without its result"))
        self._step = 0
        self._next_step = event.step + 1

    # ---- Messages and calls

    def _user(self, event: Event) -> None:
        message = event.message()
        check_message(Role.USER, message)
        source = message["source"]
        if source["kind"] == "user":
            self.records.typed.add(event.seq)
        elif source["kind"] == CHECKPOINT and not event.appends:
            self._in_own_compaction(source)

    def _system(self, event: Event) -> None:
        self._in_step(event)
        head = self._surface.first
        if head and head.role is not Role.SYSTEM:
            raise Broken(_("is a system prompt that comes too late"))

    def _reply(self, event: Event) -> None:
        self._in_step(event)
        if self._calls is None:
            return
        for call in blocks(event.message(), "tool-call"):
            call_id = string(call.get("id"))
            if not call_id:
                raise Broken(_("has a tool call without an id"))
            if call_id in self._calls:
                raise Broken(_("repeats a tool call's id"))
            self._calls[call_id] = call

    def _call(self, event: Event) -> None:
        self._in_step(event)
        self._running_calls += 1
        if self._calls is None:
            return
        data = event.data()
        call_id = string(data.get("callId"))
        asked = self._calls.get(call_id)
        if not asked or asked.get("name") != data.get("name") or asked.get("arguments") != data.get("arguments"):
            raise _no_such_call()
        self._calls[call_id] = None

    def _result(self, event: Event) -> None:
        if not event.appends:
            self._in_turn(event)
            return
        self._in_step(event)
        self._running_calls -= 1
        if self._calls is None:
            return
        call_id = string(event.message().get("toolCallId"))
        if call_id not in self._calls:
            raise _no_such_call()
        started = self._calls.pop(call_id) is None
        if not started and obj(event.data().get("error")).get("code") != "TOOL_NOT_STARTED":
            raise _no_such_call()

    # ---- Compactions

    def _compaction_start(self, event: Event) -> None:
        if self._compaction is not None or number(event.data().get("turn")) != self._turn:
            raise _out_of_place()
        self._compaction = event.data()
        self._summarized = False

    def _in_own_compaction(self, data: Json) -> None:
        started = self._compaction
        if not started or any(started.get(name) != data.get(name) for name in ("compactionId", "sourceCommandId")):
            raise Broken(_("belongs to no open compaction"))

    def _summary(self, event: Event) -> None:
        self._in_own_compaction(event.data())
        self._shadowed(event)
        if self._summarized:
            raise _out_of_place()
        self._summarized = True

    def _compaction_end(self, event: Event) -> None:
        data = event.data()
        self._in_own_compaction(data)
        has_outcome = self._summarized or "error" in data
        if number(data.get("turn")) != self._turn or self.crossing or not has_outcome:
            raise _out_of_place()
        self._compaction = None

    def _resumed(self, event: Event) -> None:
        self._compaction = None
        self.crossing = None
        self.records.seed_ends(event)

    def _shadowed(self, event: Event) -> None:
        data = event.data()
        edges = obj(data.get("shadowedRange"))
        covered = self._surface.between(edges.get("start"), edges.get("end"))
        check_replacement(Role.USER, covered, self._surface.first)
        if [node.seq for node in covered] != data.get("shadowedSeqs"):
            raise _not_in_context()

    # ---- The rest

    def _request(self, event: Event) -> None:
        self._in_turn(event)
        self.records.request = event

    def _retry(self, event: Event) -> None:
        self._in_turn(event)
        self.records.retry(event, self._turn, self._step or self._next_step - 1)

    def _dispatch(self, event: Event) -> None:
        self._in_turn(event)
        if self._calls is not None:
            self.records.dispatch(event)

    def _offload(self, event: Event) -> None:
        targets = [obj(target) for target in array(event.data().get("targets"))]
        if not targets or not all(map(self._can_offload, targets)):
            raise Broken(_("offloads images that are not in the context"))

    def _can_offload(self, target: Json) -> bool:
        node = self._surface.by_seq.get(number(target.get("seq")))
        indexes = array(target.get("imageIndexes"))
        if node is None or not indexes:
            return False
        still_sent = [index for index, image in enumerate(node.facts.images) if not image.offloaded]
        return all(index in still_sent for index in indexes)


_CHECKED_IN_OLD_LOGS = (
    "turn/start",
    "turn/end",
    "step/start",
    "step/end",
    "assistant/message",
    "tool/call",
    "tool/result",
)


class OldRules(Rules):
    """For formats v0 to v3: turns, steps and ids. The host's migration checks far more, which only it can tell."""

    def __init__(self, header: Header, surface: Surface) -> None:
        super().__init__(header, surface)
        self.records.inherits = False
        self._prompt_queued_at = -1
        self.checks = {kind: self.checks[kind] for kind in _CHECKED_IN_OLD_LOGS}
        self.checks["agent/inbox/spliced"] = self._inbox

    def check_row(self, event: Event, row: Json) -> None:
        if event.type in ROLES and not string(event.message().get("id")):
            raise _no_id()

    def check_cover(self, event: Event, cited: list[int], covered: list[Node]) -> None:
        check_replacement(ROLES[event.type], covered, self._surface.first)

    def _inbox(self, event: Event) -> None:
        data = event.data()
        inserted = array(data.get("inserted"))
        if not all(string(obj(message).get("id")) for message in inserted):
            raise _no_id()
        if inserted and data.get("target") == "next-turn":
            self._prompt_queued_at = event.seq

    def _turn_start(self, event: Event) -> None:
        """Migration closes a turn that was left open, if a new prompt was queued just before the next."""
        if self._turn and not self._step and self._prompt_queued_at == event.seq - 1:
            self._next_turn = self._turn + 1
            self._turn = 0
        super()._turn_start(event)


def _no_id() -> Broken:
    return Broken(_("has a message without an id"))


def rules_for(header: Header, surface: Surface) -> Rules:
    return OldRules(header, surface) if header.migrates else Rules(header, surface)
