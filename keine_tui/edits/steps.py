"""The steps of an edit, as the queue stores them and the bridge reads them. docs/formats.md describes the fields."""

import hashlib
from enum import StrEnum
from typing import NamedTuple, assert_never

from keine_tui.history.content import text_of
from keine_tui.history.marks import Mark
from keine_tui.history.nodes import Node
from keine_tui.log.events import ROLES, Role
from keine_tui.log.values import Json


class Place(NamedTuple):
    """A stretch of the context. It is named by message ids, because migration renumbers seqs."""

    ids: tuple[str, ...]
    occurrence: int = 0
    """Ids may repeat: which match is meant."""
    occurrences: int = 1
    """How many matches there must be."""
    to_end: bool = False
    open_calls: tuple[str, ...] = ()
    """Calls in it that have no result yet."""
    markers: tuple[str, ...] = ()
    """Those of the ids that are only earlier markers."""
    grows: bool = False
    """It takes in all that follows it."""

    def to_json(self) -> Json:
        stored: Json = {
            "expect": self.ids,
            "occurrence": [self.occurrence, self.occurrences],
            "to_end": self.to_end,
            "calls": self.open_calls,
            "markers": self.markers,
        }
        if self.grows:
            stored["grows"] = True
        return stored

    @classmethod
    def from_json(cls, stored: Json) -> Place:
        occurrence, occurrences = stored["occurrence"]
        return cls(
            ids=tuple(stored["expect"]),
            occurrence=occurrence,
            occurrences=occurrences,
            to_end=stored["to_end"],
            open_calls=tuple(stored["calls"]),
            markers=tuple(stored["markers"]),
            grows=stored.get("grows", False),
        )


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode("utf-16-le", "surrogatepass")).hexdigest()  # As JavaScript holds it.


class Quote(NamedTuple):
    """The message that new words were made from. The edit is held if a plugin has changed that one."""

    seq: int
    digest: str

    @classmethod
    def of(cls, node: Node) -> Quote | None:
        if node.content_seq is None:
            return None
        return cls(node.content_seq, digest_of(text_of(node.message)))

    @classmethod
    def stored_in(cls, stored: Json) -> Quote | None:
        return cls(**stored["quotes"]) if "quotes" in stored else None


class Write(NamedTuple):
    """One event of the host's, without the numbers that only the host can give it."""

    type: str
    data: Json
    mark: Mark | None = None
    """For a rewritten tool result, whose own source must stay as it is."""
    copy_of: int | None = None
    """The seq of the message whose content it repeats. The bridge writes what the host derives for that one."""
    quotes: Quote | None = None
    """For a revised message of a replay."""

    @property
    def role(self) -> Role | None:
        return ROLES.get(self.type)

    @property
    def message(self) -> Json:
        """Only for an event that has a role."""
        message: Json = self.data if self.role is Role.USER else self.data["message"]
        return message

    def to_json(self) -> Json:
        stored: Json = {"type": self.type, "data": self.data}
        if self.mark:
            stored["mark"] = self.mark.to_json()
        if self.copy_of is not None:
            stored["copy_of"] = self.copy_of
        if self.quotes:
            stored["quotes"] = self.quotes._asdict()
        return stored

    @classmethod
    def from_json(cls, stored: Json) -> Write:
        mark = Mark.from_json(stored.get("mark"))
        return cls(stored["type"], stored["data"], mark, stored.get("copy_of"), Quote.stored_in(stored))


class Way(StrEnum):
    """What a replacing step does."""

    HIDE = "hide"
    """It puts a marker in its place."""
    REWORD = "reword"
    """It puts one message there."""
    REPLAY = "replay"
    """It hides all from its place on, and writes messages again."""


class Replacing(NamedTuple):
    key: str
    """The step is done once this is in the log."""
    way: Way
    place: Place
    writes: tuple[Write, ...]
    """The first message among them replaces what is in the place, and the rest are appended."""
    optional: bool = False
    """If the place is gone, the step is skipped and the edit goes on."""
    quotes: Quote | None = None

    @property
    def message_writes(self) -> list[Write]:
        return [write for write in self.writes if write.role]


class Sending(NamedTuple):
    key: str
    prompt: Json
    after: Place | None = None
    """For a resend: its marker, which must still end the context."""
    quotes: Quote | None = None
    steers: bool = False


class Unsending(NamedTuple):
    key: str
    id: str
    """Of a prompt in DSH's inbox."""


class Renaming(NamedTuple):
    key: str
    title: str
    was: str
    """The digest of the title that it replaces. If the session has another by then, that one stays."""
    mark: Mark | None


type Step = Replacing | Sending | Unsending | Renaming

_SEND = "send"
_UNSEND = "unsend"
_RENAME = "rename"


def replay_start_key(step_key: str) -> str:
    """A replay has its own key on its last message, and this one on its first."""
    return f"{step_key}.start"


def step_to_json(step: Step) -> Json:
    stored = _own_fields(step)
    if isinstance(step, Replacing | Sending) and step.quotes:
        stored["quotes"] = step.quotes._asdict()
    return stored


def _own_fields(step: Step) -> Json:
    match step:
        case Replacing():
            return {
                "key": step.key,
                "kind": step.way,
                "place": step.place.to_json(),
                "writes": [write.to_json() for write in step.writes],
                "optional": step.optional,
            }
        case Sending():
            place = step.after.to_json() if step.after else None
            sending: Json = {"key": step.key, "kind": _SEND, "place": place, "prompt": step.prompt}
            if step.steers:
                sending["steers"] = True
            return sending
        case Unsending():
            return {"key": step.key, "kind": _UNSEND, "id": step.id}
        case Renaming():
            mark = step.mark.to_json() if step.mark else None
            return {"key": step.key, "kind": _RENAME, "title": step.title, "was": step.was, "mark": mark}
        case _:
            assert_never(step)


def step_from_json(stored: Json) -> Step:
    if stored["kind"] == _RENAME:
        return Renaming(stored["key"], stored["title"], stored["was"], Mark.from_json(stored["mark"]))
    if stored["kind"] == _UNSEND:
        return Unsending(stored["key"], stored["id"])
    quotes = Quote.stored_in(stored)
    if stored["kind"] == _SEND:
        after = Place.from_json(stored["place"]) if stored["place"] else None
        return Sending(stored["key"], stored["prompt"], after, quotes, stored.get("steers", False))
    return Replacing(
        key=stored["key"],
        way=Way(stored["kind"]),
        place=Place.from_json(stored["place"]),
        writes=tuple(Write.from_json(write) for write in stored["writes"]),
        optional=stored["optional"],
        quotes=quotes,
    )
