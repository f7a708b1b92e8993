"""What the planner can do to a context. Every kind of edit is made of these, and events.py turns them into events."""

from collections.abc import Mapping
from typing import NamedTuple

from keine_tui.history.nodes import Node, Span
from keine_tui.log.values import Json


class Hide(NamedTuple):
    """Put a marker in the place of some neighbours."""

    nodes: list[Node]
    marker: list[Json] | None
    """What the model reads there. None makes a silent marker, which it never gets."""
    to_end: bool = False
    """The change holds only while nothing follows the nodes."""
    again: Span | None = None
    """The restored span that this puts back."""
    along_the_way: bool = False
    """It mends a fault beside the edit, which does not depend on it."""
    stops: bool = False
    """The agent is stopped first, and what it has added to its turn by then goes too."""


class Reword(NamedTuple):
    """Give a user message or a tool result other content, in its place."""

    nodes: list[Node]
    """One, unless this puts back another plugin's rewording of several."""
    content: list[Json]
    again: Span | None = None
    """The restored rewording that this is a copy of."""
    quotes: Node | None = None
    """The message whose words the content was made from, if any."""
    source: Json | None = None
    """For a user message whose source repeats its old words: the one to write instead."""


class Summarize(NamedTuple):
    """Put a note of the user's in the place of some neighbours."""

    nodes: list[Node]
    content: list[Json]
    to_end: bool = False
    again: Span | None = None


class BringBack(NamedTuple):
    """Write a copy of one user message or tool result in the place of what hid it."""

    original: Node
    holders: list[Node]
    """The one on the surface, then those inside it that are opened too."""


class Revision(NamedTuple):
    """Another form for a reply, or for a tool result with its display data. Only a replay can write one."""

    message: Json
    display: Json
    """What a result's event has beside its message."""
    again: Span | None = None
    """The restored revision that this is a copy of."""


class Replay(NamedTuple):
    """Hide the end of the context, and write `script` after it. It is the only way to write a reply."""

    nodes: list[Node]
    script: list[Node]
    holders: list[Node]
    """Those among the nodes, or inside them, that are opened."""
    revisions: Mapping[Node, Revision]
    """Those of the script that are written in another form."""
    sources: Mapping[Node, Json]
    """The replies that lose their signature, or get it back."""


class Rename(NamedTuple):
    title: str
    was: str


class Send(NamedTuple):
    """Start a turn with a prompt."""

    content: list[Json]
    after: Node | None = None
    """The marker of a resend, which must still end the context."""
    quotes: Node | None = None
    steers: bool = False
    """A working agent gets it before its next step, and not after its turn."""


class Unsend(NamedTuple):
    """Take a prompt out of DSH's inbox."""

    node: Node


type Change = Hide | Reword | Summarize | BringBack | Replay | Rename | Send | Unsend
