"""What a log says of its session besides the messages: the settings, the running turn and the latest failures."""

from collections.abc import Callable

from keine_tui.history.nodes import Node
from keine_tui.log.events import Event
from keine_tui.log.header import Header
from keine_tui.log.legacy import RETIRED
from keine_tui.log.values import Json, array, number, obj, string

_PERMISSIONS = ("permission/preset", "sandbox/mode", "approval/policy", "plan/mode")
_SETTINGS = (*_PERMISSIONS, "model/selection", "agent-preset/selected")


def how_it_ended(turn_end: Json) -> str:
    """From the data of a `turn/end`."""
    return string(obj(turn_end.get("reason")).get("kind"))


class SessionState:
    """`History` passes on the events in `handlers`, and calls the public methods for those that it needs too."""

    def __init__(self, header: Header) -> None:
        self._header = header

        self.settings: dict[str, Event] = {}
        """By type, the newest event that sets something for the session. None of them is from a damaged frame."""
        self.last_doubtful_permission = -1
        """The seq of the newest event about permissions that is from a damaged frame."""
        self.request: Event | None = None
        self.context_window = 0
        self.working_directory = header.cwd
        self.directory_event_type = "working-directory/change"
        """The type of the event that last set `working_directory`. A host reads only its own one of the two types."""
        self.only_folder = header.cwd
        """Where every relative path starts from. None once the agent has worked in another folder too."""
        self.title_sources: list[int] = []
        """The seqs of the prompts that the title came from. None did if a person chose it."""

        self.turn_open = False
        self.turn_began = 0
        self.step = 0
        self.compacting = False
        self.approvals: set[str] = set()
        self.todos: Event | None = None
        """The list that DSH shows now."""

        self.last_answer = -1
        """The seq of the newest reply, or of a call of the model that gave none."""
        self.last_reply: Node | None = None
        self.failed_turns = 0
        self.failures: list[Event] = []
        """The ends of the latest turns, if they all failed."""

        self.unknown_events = 0
        self.last_plugin_record = -1
        """The seq of the newest event of a plugin's own type. Such a record may change what the model gets."""

        self.handlers: dict[str, Callable[[Event], object]] = {
            "turn/start": self._turn_start,
            "assistant/attempt": self.note_answer,
            "compaction/start": self._compaction_edge,
            "compaction/end": self._compaction_edge,
            "session/end-seed": self._compaction_edge,
            "request/header": self._request,
            "request/context": self._window,
            "working-directory/change": self._directory,
            "workspace-root/change": self._directory,
            "approval/asked": self._approval_asked,
            "approval/decided": self._approval_decided,
            "todo/write": self._todos,
        } | dict.fromkeys(_SETTINGS, self._setting)

    @property
    def preset(self) -> str | None:
        """The agent preset, by its name in format v4."""
        chosen = self.settings.get("agent-preset/selected")
        name = string(chosen.data().get("agentPreset")) if chosen else self._header.preset
        if name == "code" and self._header.version < 3:
            return "ptc"
        return name or None

    # ---- Settings

    def _setting(self, event: Event) -> None:
        if not event.page.salvaged:
            self.settings[event.type] = event
        elif event.type in _PERMISSIONS:
            self.last_doubtful_permission = event.seq

    def _request(self, event: Event) -> None:
        self.request = event
        self._setting(event)

    def _window(self, event: Event) -> None:
        self.context_window = number(event.data().get("contextWindow"))

    def _directory(self, event: Event) -> None:
        self.working_directory = string(event.data().get("cwd")) or None
        self.directory_event_type = event.type
        if self.working_directory not in (None, self.only_folder):
            self.only_folder = None

    def note_title(self, event: Event) -> None:
        self.title_sources = [number(seq) for seq in array(event.data().get("messageSeqs"))]

    # ---- Turns

    def _turn_start(self, event: Event) -> None:
        self.todos = None
        self.turn_open = True
        self.turn_began = event.time
        self.step = 0

    def begin_step(self, event: Event) -> None:
        self.step = event.step

    def note_answer(self, event: Event) -> None:
        self.last_answer = event.seq

    def note_new_reply(self, reply: Node) -> None:
        self.last_reply = reply
        self.failures = []

    def end_turn(self, event: Event) -> None:
        self.turn_open = False
        self.approvals.clear()
        if how_it_ended(event.data()) == "error":
            self.failed_turns += 1
            self.failures.append(event)

    def _compaction_edge(self, event: Event) -> None:
        self.compacting = event.type == "compaction/start"

    def _approval_asked(self, event: Event) -> None:
        self.approvals.add(string(event.data().get("id")))

    def _approval_decided(self, event: Event) -> None:
        self.approvals.discard(string(event.data().get("id")))

    def _todos(self, event: Event) -> None:
        self.todos = event

    # ---- Events of other types

    def note_unknown(self, event: Event) -> None:
        if event.type in RETIRED:
            return
        self.unknown_events += 1
        if event.type.startswith("plugin:"):
            self.last_plugin_record = event.seq
