"""Follows the reply that the model is writing, until the log has it."""

from collections.abc import Callable
from typing import NamedTuple

from keine_tui.editor.lanes import Lane, Routine
from keine_tui.editor.snapshot import Snapshot
from keine_tui.history.frozen import Freezer, Message
from keine_tui.history.nodes import Node
from keine_tui.hosts.route import NewPieces, Piece
from keine_tui.locale.units import now
from keine_tui.log.events import Role
from keine_tui.log.values import Json

STREAM_SEQ = -2
"""No logged message has it."""

_POLL_SECONDS = 0.08


class StreamedReply(NamedTuple):
    after: int
    """How many events the session had when it began."""
    message: Message

    def is_due(self, snapshot: Snapshot) -> bool:
        """Whether the log has all that comes before it, and does not have it yet."""
        return snapshot.turn_open and snapshot.last_answer < self.after <= snapshot.events


class _Stream:
    def __init__(self, name: str, after: int) -> None:
        self.name = name
        self.after = after
        self.began = now()
        self.pieces = 0
        self._kinds: dict[int, str] = {}
        self._texts: dict[int, list[str]] = {}

    def add(self, pieces: list[Piece]) -> None:
        self.pieces += len(pieces)
        for piece in pieces:
            self._kinds[piece.block] = piece.kind
            self._texts.setdefault(piece.block, []).append(piece.text)

    def reply(self) -> StreamedReply:
        message = {"role": "assistant", "content": [self._block(index) for index in self._texts]}
        node = Node(Role.ASSISTANT, STREAM_SEQ, self.began, None, {"message": message})
        return StreamedReply(self.after, Freezer().message(node))

    def _block(self, index: int) -> Json:
        # A piece may end in half of a character.
        text = "".join(self._texts[index]).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
        if self._kinds[index] == "tool-call":
            return {"type": "tool-call", "id": str(index), "name": text, "arguments": "{}"}
        return {"type": self._kinds[index], "text": text}


class StreamWatcher:
    """It asks the bridge only while a turn is open, on a lane of its own."""

    def __init__(self, session_id: str, snapshot: Callable[[], Snapshot], changed: Callable[[], object]) -> None:
        self._session_id = session_id
        self._snapshot = snapshot
        self._changed = changed
        self._stream: _Stream | None = None
        self._replies: tuple[StreamedReply, ...] = ()
        """The log is a moment behind, so the last may have begun before the one before it is logged."""
        self._lane = Lane("stream", Routine(self._poll, _POLL_SECONDS))

    def close(self) -> None:
        self._lane.close()

    def reply_for(self, snapshot: Snapshot) -> Message | None:
        """For any thread."""
        return next((reply.message for reply in self._replies if reply.is_due(snapshot)), None)

    def _poll(self) -> None:
        snapshot = self._snapshot()
        bridge = snapshot.hosts.holder if snapshot.hosts else None
        if bridge is None or not snapshot.turn_open:
            return
        known = self._stream
        news = bridge.new_pieces(self._session_id, known.name if known else "", known.pieces if known else 0)
        if news and self._take(news, snapshot):
            self._changed()

    def _take(self, news: NewPieces, snapshot: Snapshot) -> bool:
        """True if there is anything else to show now."""
        if self._stream is None or news.first == 0:
            self._stream = _Stream(news.name, news.after)
        stream = self._stream
        stream.add(news.pieces)
        if not news.pieces and not news.failed:
            return False

        others = [reply for reply in self._replies if snapshot.last_answer < reply.after != stream.after]
        before = self._replies
        self._replies = tuple(others) if news.failed else (*others, stream.reply())
        return self._replies != before
