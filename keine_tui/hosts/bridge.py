"""Talks to the bridges that running hosts have loaded."""

import hmac
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar
from urllib.parse import urlsplit

from keine_tui.debug import log_error
from keine_tui.edits.claims import process_runs
from keine_tui.edits.entries import FORMAT
from keine_tui.edits.notes import Note, Reason
from keine_tui.errors import Refusal
from keine_tui.files import own_folder
from keine_tui.history.content import blocks
from keine_tui.hosts.bundle import build
from keine_tui.hosts.capabilities import HostCapabilities
from keine_tui.hosts.http import Connection, Unreachable
from keine_tui.hosts.route import (
    Delivered,
    Delivery,
    NewPieces,
    Piece,
    Projected,
    Projections,
    Reading,
    SessionState,
    Stopped,
    Waiting,
)
from keine_tui.locale import _
from keine_tui.log.values import Json, array, loads, number, obj, read_json, string

_ASK_SECONDS = 5
_WAKE_SECONDS = 120
_MODEL_SECONDS = 180


@dataclass(frozen=True, slots=True)
class Bridge:
    name: ClassVar[str] = "bridge"

    url: str
    pid: int
    build: str
    queue_format: int
    token: str = field(repr=False)
    published_at: float
    certificate: str = ""
    """The SHA-256 of the host's own, if it uses TLS."""

    @classmethod
    def published(cls, home: Path) -> list[Bridge]:
        """Those whose process is still there, newest first."""
        found = []
        for path in (own_folder(home) / "hosts").glob("*.json"):
            with suppress(OSError, ValueError):
                stored = obj(loads(path.read_bytes()))
                bridge = cls(
                    url=string(stored.get("url")),
                    pid=number(stored.get("pid")),
                    build=string(stored.get("build")),
                    queue_format=number(stored.get("format")),
                    token=string(stored.get("token")),
                    published_at=path.stat().st_mtime,
                    certificate=string(stored.get("certificate")),
                )
                if process_runs(bridge.pid):
                    found.append(bridge)
        return sorted(found, key=lambda bridge: -bridge.published_at)

    def host_runs(self) -> bool:
        """For one that does not answer: whether its process id still belongs to the host."""
        return process_runs(self.pid, self.published_at)

    @property
    def current(self) -> bool:
        return self.build == build()

    @property
    def compatible(self) -> bool:
        """Whether it reads the entries that this keine queues."""
        return self.queue_format == FORMAT

    def _ask(self, body: Json, timeout: float) -> Json:
        path = urlsplit(self.url).path
        challenge = os.urandom(16).hex()
        expected = hmac.new(self.token.encode(), challenge.encode(), "sha256").hexdigest()
        with Connection(self.url, self.certificate) as connection:
            greeting = connection.ask(path, headers={"x-keine-challenge": challenge}, timeout=timeout)
            proof = string(greeting.body.get("proof"))
            if not hmac.compare_digest(proof.encode(errors="replace"), expected.encode()):
                raise Unreachable(_("another program has the bridge's port"))
            answer = connection.ask(path, body, {"authorization": f"Bearer {self.token}"}, timeout)
        if answer.status != 200:
            raise Unreachable(f"HTTP {answer.status}")
        return answer.body

    def state(self, session_id: str) -> SessionState | None:
        """None if it does not answer."""
        try:
            return _state_in(self._ask({"session": session_id}, _ASK_SECONDS))
        except Unreachable:
            return None

    def projections(self, session_id: str) -> Projections | None:
        """None if it does not answer, or is too old to tell."""
        try:
            answer = self._ask({"session": session_id, "projections": True}, _WAKE_SECONDS)
        except Unreachable:
            return None
        if "messages" not in answer:
            return None
        messages = [
            Projected(number(message.get("seq")), string(message.get("id")), blocks(message))
            for message in map(obj, array(answer["messages"]))
        ]
        return Projections(number(answer.get("events")), messages)

    def reading(self, session_id: str) -> Reading | None:
        """None if it does not answer, or is too old to tell."""
        try:
            answer = self._ask({"session": session_id, "reading": True}, _WAKE_SECONDS)
        except Unreachable:
            return None
        if "refusal" not in answer:
            return None
        return Reading(None if answer["refusal"] is None else string(answer["refusal"]))

    def ask_model(self, provider: str, model: str, prompt: str) -> str:
        """Outside any session. Raises Refusal if no answer comes."""
        try:
            answer = self._ask({"draft": {"provider": provider, "model": model, "prompt": prompt}}, _MODEL_SECONDS)
        except Unreachable as error:
            answer = {"failure": str(error)}
        if "failure" in answer:
            raise Refusal("model-failed", _("The model did not answer: {error}").format(error=answer["failure"]))
        return string(answer.get("text"))

    def stop(self, session_id: str) -> Stopped:
        """Raises Unreachable."""
        answer = self._ask({"session": session_id, "stop": True}, _WAKE_SECONDS)
        return Stopped(answer.get("wasWorking") is True, answer.get("stillWorks") is True)

    def new_pieces(self, session_id: str, name: str, have: int) -> NewPieces | None:
        """Of the reply that the model is writing, given what is known of it. None if there is none, or no answer."""
        try:
            answer = self._ask({"session": session_id, "stream": {"name": name, "have": have}}, _ASK_SECONDS)
        except Unreachable:
            return None
        if "name" not in answer:
            return None
        pieces = [Piece(number(block), string(kind), string(text)) for block, kind, text in answer["pieces"]]
        failed = answer.get("failed") is True
        return NewPieces(string(answer["name"]), number(answer["after"]), number(answer["first"]), pieces, failed)

    def write_copies(self, only: str | None) -> None:
        """Have it write the queued copies, or the one with this id. The home and the queue tell what came of it."""
        try:
            self._ask({"copies": True, "only": only}, _WAKE_SECONDS)
        except Unreachable as error:
            log_error("asking for copies", error)

    def drain(self, session_id: str, *, wake: bool) -> Delivery:
        """Have it apply the session's whole queue. With `wake`, the host opens the session if it is cold."""
        try:
            answer = self._ask({"session": session_id, "drain": True, "wake": wake}, _WAKE_SECONDS)
        except Unreachable as error:
            return Waiting(Note(Reason.UNREACHABLE, str(error)), try_next_route=True)

        refused = obj(answer.get("error"))
        if refused.get("code") == "session/writer-held":
            return Waiting(Note(Reason.WRITER_HELD), try_next_route=True)
        if refused:
            return Waiting(Note(Reason.CANNOT_OPEN, string(refused.get("message"))))
        state = _state_in(answer)
        if not state.live:
            return Waiting(Note(Reason.COLD), try_next_route=True)
        if state.unsaved is not None:
            return Waiting(Note(Reason.UNSAVED, state.unsaved))
        if state.busy:
            return Waiting(Note(Reason.BUSY))
        return Delivered()


def hosts_without_route(home: Path) -> set[int]:
    """The process ids of the hosts that have loaded the bridge and have no web server, as under the acp profile."""
    pids = set()
    for path in (own_folder(home) / "hosts").glob("*.no-route"):
        with suppress(OSError):
            pid = number(read_json(path).get("pid"))
            if pid and process_runs(pid, path.stat().st_mtime):
                pids.add(pid)
    return pids


def _state_in(answer: Json) -> SessionState:
    return SessionState(
        live=answer.get("live") is True,
        busy=answer.get("busy") is True,
        events=number(answer.get("events")),
        unsaved=string(answer["unsaved"]) if "unsaved" in answer else None,
        capabilities=HostCapabilities.from_report(answer),
    )
