"""What the routes of other plugins share: keine itself claims each edit, sends it, and reads it back."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol, assert_never

from keine_tui.edits.edit import Edit
from keine_tui.edits.entries import Entry
from keine_tui.edits.notes import Note, Reason
from keine_tui.edits.policy import OLDEST_EDITABLE_FORMAT, Turn
from keine_tui.edits.progress import Progress
from keine_tui.edits.queue import Queue
from keine_tui.edits.sections import covers_section_update
from keine_tui.edits.steps import Replacing, Step, Way
from keine_tui.history.fold import History
from keine_tui.history.marks import Op
from keine_tui.history.nodes import Node
from keine_tui.history.rows import without_markers
from keine_tui.hosts.http import Answer, Unreachable, ask
from keine_tui.hosts.route import Delivered, Delivery, Held, SessionState, Waiting
from keine_tui.locale import _
from keine_tui.locale.units import now
from keine_tui.log.values import Json

READ_BACK_SECONDS = 5.0
AGREE_SECONDS = 1.0
_EDIT_SECONDS = 120


class ReadLog(Protocol):
    def __call__[T](self, question: Callable[[History], T], /) -> T:
        """Asks it of the session as the disk has it now. The history is not to be used outside the question."""


class CannotGoOn(Exception):
    def __init__(self, result: Held | Waiting) -> None:
        super().__init__(result.note.detail)
        self.result = result


def hold(reason: Reason, detail: str = "") -> CannotGoOn:
    return CannotGoOn(Held(Note(reason, detail)))


def wait(reason: Reason, detail: str = "") -> CannotGoOn:
    return CannotGoOn(Waiting(Note(reason, detail), try_next_route=reason is Reason.COLD))


class Unable(Exception):
    """The route cannot do this exactly as it was previewed."""


class Request(NamedTuple):
    path: str
    body: Json
    hides: list[Node]

    def landed(self, history: History) -> bool:
        return not any(node.seq in history.surface.by_seq for node in self.hides)


def as_removal(step: Step) -> Replacing | None:
    """The step, if all that it does is to put a marker in its place."""
    if not isinstance(step, Replacing):
        return None
    match step.way:
        case Way.HIDE:
            return step
        case Way.REWORD | Way.REPLAY:
            return None
        case _:
            assert_never(step.way)


def left_to_hide(step: Replacing, progress: Progress, history: History) -> list[Node]:
    """The messages that the step has yet to hide. Markers differ by route, so they are not compared."""
    ids = progress.left_to_hide(step)
    wanted = set(ids)
    nodes = [node for node in history.surface.nodes() if node.id in wanted]
    if [node.id for node in nodes] != ids:
        raise hold(Reason.MOVED)
    if step.place.to_end and without_markers(history.surface.starting_at(nodes[0])) != nodes:
        raise hold(Reason.MOVED)
    return nodes


@dataclass(frozen=True)
class PluginRoute(ABC):
    name: ClassVar[str]

    url: str

    @abstractmethod
    def state(self, session_id: str) -> SessionState | None:
        """None if the route is not there."""

    @abstractmethod
    def _requests(self, edit: Edit, history: History, uploads: dict[str, bytes]) -> list[Request]:
        """What is left to send. Raises Unable, or CannotGoOn if the edit no longer fits."""

    @abstractmethod
    def _hosts_view(self, session_id: str) -> Json:
        """How the host sees the session. Raises CannotGoOn if it cannot edit it now."""

    @abstractmethod
    def _agrees(self, view: Json, history: History, request: Request) -> bool:
        """Whether that is how the log on disk has it."""

    @abstractmethod
    def _refusal(self, answer: Answer) -> CannotGoOn: ...

    def objection(self, edit: Edit, history: History) -> str | None:
        """Why the route cannot do the edit exactly as previewed."""
        try:
            self._checked_requests(edit, history, {})
        except Unable as why:
            return _("{plugin} cannot do this edit exactly as previewed: {why}.").format(plugin=self.name, why=why)
        except CannotGoOn:
            pass  # Delivery will hold the edit, and say why.
        return None

    def _checked_requests(self, edit: Edit, history: History, uploads: dict[str, bytes]) -> list[Request]:
        if history.header.version < OLDEST_EDITABLE_FORMAT:
            raise Unable(_("a newer DSH could no longer open a log of this old format after it"))
        if edit.op in (Op.UNDO, Op.REDO) or edit.policy.turn is not Turn.NONE:
            # Its tombstone would read as a new edit, and the list of edits would be wrong from then on.
            raise Unable(_("it can only hide messages"))
        if covers_section_update(edit, history):
            raise Unable(_("DSH would not resend the instructions that changed among these messages"))
        return self._requests(edit, history, uploads)

    def deliver(self, queue: Queue, entry: Entry, read: ReadLog) -> Delivery:
        """Apply one entry, or hold it as a conflict."""
        claimed = queue.claim(entry) if entry.edit else None
        if claimed is None or entry.edit is None:
            return Waiting(Note(Reason.CLAIMED))
        try:
            with queue.renewing(claimed):
                self._carry_out(entry.edit, queue.uploads(claimed), read)
        except CannotGoOn as stopped:
            if isinstance(stopped.result, Held):
                queue.hold(claimed, stopped.result.note)
            else:
                queue.annotate(claimed, stopped.result.note)
                queue.release(claimed)
            return stopped.result
        except BaseException:
            queue.release(claimed)
            raise
        queue.remove(claimed)
        return Delivered()

    def _carry_out(self, edit: Edit, uploads: dict[str, bytes], read: ReadLog) -> None:
        def begun() -> bool:
            return read(lambda history: Progress(edit, history).begun())

        expires = edit.policy.expires
        if expires is not None and now() > expires and not begun():
            raise hold(Reason.EXPIRED)
        try:
            for request in read(lambda history: self._checked_requests(edit, history, uploads)):
                if not read(request.landed):
                    self._send(edit.session, request, read)
        except Unable as why:
            raise hold(Reason.REFUSED, str(why)) from why
        except Unreachable as error:
            raise wait(Reason.UNREACHABLE, str(error)) from error

        if _soon(lambda: read(lambda history: Progress(edit, history).done()), READ_BACK_SECONDS):
            return
        if edit.sends and begun():
            raise hold(Reason.NOT_TAKEN)
        raise hold(Reason.OTHER_RESULT, self.name)

    def _send(self, session_id: str, request: Request, read: ReadLog) -> None:
        def host_agrees() -> bool:
            view = self._hosts_view(session_id)
            return read(lambda history: self._agrees(view, history, request))

        before = read(_surface_seqs)
        messages_before = read(_message_seqs)
        if not _soon(host_agrees, AGREE_SECONDS):
            raise wait(Reason.OUT_OF_STEP)
        if read(_surface_seqs) != before:  # The request was worked out for the surface as it was.
            raise wait(Reason.OUT_OF_STEP)

        answer = ask(self.url, request.path, request.body, timeout=_EDIT_SECONDS)
        if answer.status != 200 or answer.body.get("ok") is not True:
            raise self._refusal(answer)

        if not _soon(lambda: read(request.landed), READ_BACK_SECONDS):
            raise hold(Reason.OTHER_RESULT, self.name)
        accounted_for = set(read(_surface_seqs)) | {node.seq for node in request.hides}
        if not accounted_for.issuperset(messages_before):
            raise hold(Reason.OTHER_RESULT, self.name)


def _surface_seqs(history: History) -> list[int]:
    return [node.seq for node in history.surface.nodes()]


def _message_seqs(history: History) -> list[int]:
    return [node.seq for node in without_markers(history.surface.nodes())]


def _soon(check: Callable[[], bool], seconds: float) -> bool:
    """The host's writes reach the disk a little after its answers."""
    deadline = time.monotonic() + seconds
    while not check():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
