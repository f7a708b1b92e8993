"""The host's load rules for the events that the model never sees: commands, titles, retries, calls inside code."""

from collections.abc import Callable

from keine_tui.history.broken import Broken
from keine_tui.history.shapes import DISPATCH_FIELDS, checked_data
from keine_tui.locale import _
from keine_tui.log.events import Event
from keine_tui.log.header import FORMAT, Header
from keine_tui.log.values import Json, number, obj, string


def _not_paired() -> Broken:
    return Broken(_("is repeated, or does not pair with the event that it follows from"))


class Records:
    def __init__(self, header: Header) -> None:
        self._header = header
        self.typed: set[int] = set()
        """The seqs of the user's own messages."""
        self.inherits = header.seeded
        """The copy of the parent's events has not ended yet."""
        self.request: Event | None = None
        self._commands: set[str] = set()
        self._children: set[str] = set()
        self._retries: dict[str, Json] = {}
        self._started_retries: set[tuple[str, int]] = set()
        self._dispatches: dict[str, Json | None] = {}
        """Each call made inside code. One that has ended maps to None."""
        self.checks: dict[str, Callable[[Event], None]] = {
            "command/run": self._command_run,
            "command/done": self._command_done,
            "session/title": self._title,
            "subagent/catalog": self._child,
            "llm/retry-started": self._retry_started,
        }

    def seed_ends(self, event: Event) -> None:
        if event.data().get("inherited") is True:
            self.inherits = False
            self._children = set()

    def receipt(self, data: Json) -> None:
        if data.get("sessionFormatVersion") != FORMAT or self._header.parent or self._header.seeded:
            return
        if data.get("sessionId") != self._header.id:
            raise Broken(_("is the receipt of another session"))

    def _command_run(self, event: Event) -> None:
        command = string(event.data().get("commandId"))
        if command in self._commands:
            raise _not_paired()
        self._commands.add(command)

    def _command_done(self, event: Event) -> None:
        if string(event.data().get("commandId")) not in self._commands:
            raise _not_paired()

    def _title(self, event: Event) -> None:
        data = checked_data(event)
        cited = data["messageSeqs"]
        if data["source"].get("kind") == "user":
            sound = not cited
        else:
            sound = bool(cited) and all(isinstance(seq, int) and seq in self.typed for seq in cited)
        if not sound:
            raise Broken(_("is a title that does not cite the prompts that it came from"))

    def _child(self, event: Event) -> None:
        child = checked_data(event)["childId"]
        if child in self._children:
            raise _not_paired()
        self._children.add(child)

    def retry(self, event: Event, turn: int, step: int) -> None:
        data = checked_data(event)
        if data.get("turn") != turn or data.get("step") != step:
            raise Broken(_("is outside its turn and step"))
        earlier = self._retries.get(data["retryId"], {})
        if data["retry"] != number(earlier.get("retry")) + 1:
            raise _not_paired()
        if event.page.verified and data.get("provider") != self._provider():
            raise _not_paired()
        self._retries[data["retryId"]] = data

    def _provider(self) -> object:
        if self.request is None:
            return None
        header = obj(self.request.data().get("header"))
        return obj(header.get("config")).get("provider")

    def _retry_started(self, event: Event) -> None:
        data = checked_data(event)
        planned = self._retries.get(data["retryId"], {})
        attempt = (data["retryId"], data["retry"])
        same_step = planned.get("turn") == data.get("turn") and planned.get("step") == data.get("step")
        was_planned = 0 < data["retry"] <= number(planned.get("retry"))
        if not same_step or not was_planned or attempt in self._started_retries:
            raise _not_paired()
        self._started_retries.add(attempt)

    def dispatch(self, event: Event) -> None:
        data = checked_data(event)
        call_id = data["subCallId"]
        call = {name: data.get(name) for name in (*DISPATCH_FIELDS, "name", "arguments")}
        if event.type == "tool/ptc-dispatch-start":
            if call_id in self._dispatches:
                raise _not_paired()
            self._dispatches[call_id] = call
        else:
            if self._dispatches.get(call_id) != call:
                raise _not_paired()
            self._dispatches[call_id] = None
