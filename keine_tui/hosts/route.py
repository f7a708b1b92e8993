"""What every way into a host can say: how a session stands there, and what became of a delivery."""

from dataclasses import dataclass
from typing import NamedTuple

from keine_tui.edits.notes import Note
from keine_tui.hosts.capabilities import HostCapabilities
from keine_tui.log.values import Json


class SessionState(NamedTuple):
    """A session as one host sees it."""

    live: bool = False
    busy: bool = False
    events: int = 0
    """How many events the host holds in memory, or 0 if it does not say."""
    unsaved: str | None = None
    """The error, while the host holds an edit that it cannot write to disk."""
    capabilities: HostCapabilities | None = None
    """Only a bridge reports them."""


class Projected(NamedTuple):
    seq: int
    id: str
    content: list[Json]


class Projections(NamedTuple):
    """The messages that plugins change on their way to the model."""

    events: int
    """How many events the host took into account."""
    messages: list[Projected]


class Piece(NamedTuple):
    """Some of a reply that is being written."""

    block: int
    kind: str
    """text, reasoning, or tool-call, whose text is the tool's name."""
    text: str


class NewPieces(NamedTuple):
    name: str
    """Of the reply."""
    after: int
    """How many events the session had when it began."""
    first: int
    """How many pieces come before these."""
    pieces: list[Piece]
    failed: bool
    """It will never be logged as a reply."""


class Stopped(NamedTuple):
    was_working: bool
    still_works: bool


class Reading(NamedTuple):
    """What a host makes of a stored session."""

    refusal: str | None
    """None if it will open it."""


@dataclass(frozen=True, slots=True)
class Delivered:
    """The host has done what it could. The log and the queue tell what that was."""


class Held(NamedTuple):
    note: Note


class Waiting(NamedTuple):
    """The edit stays queued, and so do all after it."""

    note: Note
    try_next_route: bool = False


type Delivery = Delivered | Held | Waiting
