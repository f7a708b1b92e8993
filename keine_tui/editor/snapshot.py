"""A session as it was at one moment: what crosses from the thread that follows it to the screen."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from keine_tui.editor.projections import PluginChanges
from keine_tui.editor.session import Session
from keine_tui.editor.undoing import NextMove, Propose, next_redo, next_undo
from keine_tui.editor.verdict import Verdict, verdict_of
from keine_tui.edits.copying.store import QueuedCopy
from keine_tui.edits.entries import Entry, waiting_edits
from keine_tui.edits.steps import Sending, Unsending
from keine_tui.edits.targets import targets_of
from keine_tui.history.fold import History
from keine_tui.history.frozen import Freezer, Message
from keine_tui.history.marks import Op
from keine_tui.history.nodes import Kind, Node
from keine_tui.history.outline import Outline, Outliner
from keine_tui.history.past_edits import PastEdits
from keine_tui.history.weights import Gauge, gauge, projected_tokens
from keine_tui.hosts.finder import Hosts
from keine_tui.log.events import Role
lazy from keine_tui.editor import doctor
lazy from keine_tui.editor.copy_notes import copy_reason
lazy from keine_tui.editor.forecast import entry_reason
lazy from keine_tui.editor.labels import entry_subject
lazy from keine_tui.edits.future import FutureContext
lazy from keine_tui.edits.kinds.mend import Mend
lazy from keine_tui.edits.progress import Progress
lazy from keine_tui.history.problems import Finding, cure_is_untested

_FIRST_SEQ_OF_QUEUED_PROMPTS = -10
_JUST_LOGGED = 20


class QueuedChange(NamedTuple):
    """What a queued edit will do to one message."""

    op: Op | None
    removes: bool
    key: str
    can_be_dropped: bool
    """False for an edit that a crash has cut off halfway."""


class QueuedEdit(NamedTuple):
    entry: Entry
    subject: str
    reason: str
    """Why it is still in the queue."""
    prompt: Message | None
    """What it will send."""


class WaitingCopy(NamedTuple):
    queued: QueuedCopy
    reason: str


class Problem(NamedTuple):
    code: str
    seq: int | None
    text: str
    advice: str
    fixable: bool
    messages: tuple[Message, ...]
    """What the fix acts on; without one, the suspects."""
    offers_shrink: bool = False


def mend_for(problems: Iterable[Problem]) -> Mend:
    fixable = [problem for problem in problems if problem.fixable]
    messages = [message for problem in fixable for message in problem.messages]
    return Mend(targets_of(messages), tuple(sorted({problem.code for problem in fixable})))


@dataclass(frozen=True, slots=True)
class Snapshot:
    title: str
    percent_read: int = 0
    failure: str | None = None
    """Why the session cannot be read, if it cannot."""

    # These are there as soon as any of the log has been read.
    chat: tuple[Message, ...] = ()
    outline: Outline = field(default_factory=Outline)
    surface: tuple[Message, ...] = ()
    whole: bool = False
    """False while only the end of the log has been read."""
    generation: int = 0
    """Seqs from two generations cannot be compared."""
    revision: int = 0
    """It changes whenever a message that was already there does."""
    events: int = 0
    last_answer: int = -1
    turn_open: bool = False
    turn_began: int = 0
    inbox: tuple[Message, ...] = ()
    """The prompts that wait in DSH."""
    approval: bool = False
    only_folder: str | None = None

    # These follow once all of it has.
    gauge: Gauge | None = None
    projected_tokens: int | None = None
    """What the gauge will say once the queued edits are applied. None if none waits."""
    hosts: Hosts | None = None
    """None until the hosts have answered, or failed to."""
    read_only: str | None = None
    verdict: Verdict = Verdict(None)  # noqa: RUF009 - it is a tuple
    cure_is_untested: bool = False
    copies: tuple[WaitingCopy, ...] = ()
    plugin_changes: PluginChanges = PluginChanges.NONE
    has_plugin_records: bool = False
    queued: Mapping[int, QueuedChange] = field(default_factory=frozendict)
    """By seq."""
    queue: tuple[QueuedEdit, ...] = ()
    undo: NextMove | None = None
    """None if there is nothing to undo."""
    redo: NextMove | None = None
    edits: int = 0
    """How many are applied, and not undone."""
    problems: tuple[Problem, ...] = ()

    @property
    def complete(self) -> bool:
        return self.gauge is not None

    @property
    def refused(self) -> bool:
        """DSH will not open the session."""
        return self.verdict.opens is False

    @property
    def is_working(self) -> bool:
        return self.turn_open and self.live

    def waiting(self) -> list[Message]:
        """The prompts that the model has not had yet: those in DSH's inbox, and then those in keine's queue."""
        # The queue is read less often than the log, so one of its prompts may be further on already.
        further_on = {message.id for message in self.inbox}
        queued = [queued.prompt for queued in self.queue if queued.prompt]
        if queued:
            further_on.update(message.id for message in self.surface[-_JUST_LOGGED:])
        return [*self.inbox, *(prompt for prompt in queued if prompt.id not in further_on)]

    @property
    def live(self) -> bool:
        return self.hosts is not None and self.hosts.state.live


class SnapshotMaker:
    """For one history. It keeps what has not changed since the last snapshot."""

    def __init__(self, history: History, freezer: Freezer) -> None:
        self.history = history
        self.freezer = freezer
        self._revision: int | None = None
        self._chat: tuple[Message, ...] = ()
        self._surface: tuple[Message, ...] = ()
        self._outliner = Outliner()
        self._queued_prompts: dict[str, Node] = {}
        self._past_edits: PastEdits | None = None
        self._past_edits_state: tuple[int, list[str]] | None = None

    def with_rows(self, before: Snapshot) -> Snapshot:
        """Only what the transcript needs, which is quick."""
        history = self.history
        revision = history.revision
        if revision != self._revision:
            self._revision = revision
            self._chat = ()
            self._surface = ()
            self._outliner.start_over()
        outline = self._outliner.follow(history.chat_with_markers())
        self._chat = self.freezer.grown(self._chat, self._outliner.rows)
        self._surface = self.freezer.grown(self._surface, history.surface.nodes())
        return replace(
            before,
            chat=self._chat,
            outline=outline,
            surface=self._surface,
            whole=not history.partial,
            generation=history.header.version,
            revision=revision,
            events=history.events,
            last_answer=history.state.last_answer,
            turn_open=history.state.turn_open,
            turn_began=history.state.turn_began,
            inbox=() if history.partial else self.freezer.messages(history.inbox.waiting()),
            approval=bool(history.state.approvals),
            only_folder=history.state.only_folder,
        )

    def complete(self, session: Session, entries: list[Entry], hosts: Hosts | None, more: list[Finding]) -> Snapshot:
        """`more` are findings that only the follower can make."""
        history = self.history
        known_hosts = hosts or Hosts(installed=session.installed_bridge())
        waiting = waiting_edits(entries)
        future = FutureContext(history, waiting) if waiting else None
        past = self._past(future, [edit.key for edit in waiting])
        logged = PastEdits(history.conversation.deeds) if future else past
        rows = self.with_rows(Snapshot(session.title))

        def queued_edit(entry: Entry) -> QueuedEdit:
            return QueuedEdit(
                entry,
                entry_subject(entry, rows.surface),
                session.unavailable_reason or entry_reason(entry, history, known_hosts),
                self._prompt_of(entry),
            )

        return replace(
            rows,
            percent_read=100,
            failure=session.unavailable_reason,
            gauge=gauge(history, history.surface.nodes()),
            projected_tokens=projected_tokens(history, future.nodes()) if future else None,
            hosts=hosts,
            read_only=session.read_only(known_hosts),
            verdict=verdict_of(session),
            cure_is_untested=cure_is_untested(history),
            copies=tuple(
                WaitingCopy(queued, copy_reason(queued, known_hosts))
                for queued in session.copies.of_session(session.ref.id)
            ),
            plugin_changes=session.projections.state,
            has_plugin_records=history.state.last_plugin_record >= 0,
            queued=frozendict(_queued_changes(future) if future else {}),
            queue=tuple(map(queued_edit, entries)),
            undo=_if_possible(next_undo(entries, history), has_candidates=past.can_undo),
            redo=_if_possible(next_redo(session, entries), has_candidates=past.can_redo),
            edits=len(logged.undoable()),
            problems=tuple(map(self._problem, doctor.findings(session, known_hosts) + more)),
        )

    def _prompt_of(self, entry: Entry) -> Message | None:
        """It has a seq below 0, which it keeps for as long as it is queued."""
        if entry.edit is None or entry.held:
            return None
        for step in entry.edit.steps:
            if isinstance(step, Sending):
                if entry.key not in self._queued_prompts:
                    seq = _FIRST_SEQ_OF_QUEUED_PROMPTS - len(self._queued_prompts)
                    node = Node(Role.USER, seq, entry.edit.created, None, step.prompt)
                    node.kind = Kind.STEERING if step.steers else Kind.PROMPT
                    self._queued_prompts[entry.key] = node
                return self.freezer.message(self._queued_prompts[entry.key])
        return None

    def _past(self, future: FutureContext | None, waiting_keys: list[str]) -> PastEdits:
        deeds = self.history.conversation.deeds
        state = (len(deeds), waiting_keys)
        if self._past_edits is None or state != self._past_edits_state:
            self._past_edits = future.past_edits() if future else PastEdits(deeds)
            self._past_edits_state = state
        return self._past_edits

    def _problem(self, finding: Finding) -> Problem:
        messages = self.freezer.messages(finding.nodes)
        fixable = bool(finding.remedy)
        return Problem(
            finding.code, finding.seq, finding.message, finding.advice, fixable, messages, finding.offers_shrink
        )


def _queued_changes(future: FutureContext) -> dict[int, QueuedChange]:
    half_written = {edit.key for edit in future.edits if Progress(edit, future.history).half_written()}
    changes = {
        node.seq: QueuedChange(edit.op, future.current_wording(node) is None, edit.key, edit.key not in half_written)
        for node, edit in future.edit_by_message.items()
    }
    for edit in future.edits:
        for step in edit.steps:
            waiting = future.history.inbox.find(step.id) if isinstance(step, Unsending) else None
            if waiting:
                changes[waiting.seq] = QueuedChange(edit.op, removes=True, key=edit.key, can_be_dropped=True)
    return changes


def _if_possible(move: NextMove, *, has_candidates: bool) -> NextMove | None:
    needs_past_edit = isinstance(move, Propose) and move.origin is None
    return None if needs_past_edit and not has_candidates else move
