"""Why an edit is held, or still waits."""

from enum import StrEnum
from typing import NamedTuple

from keine_tui.log.values import Json, obj, string


class Reason(StrEnum):
    """Its values are the codes in the queue's notes and in the bridge's answers."""

    # Why an edit is held
    MOVED = "moved"
    OVERTAKEN = "overtaken"
    EXPIRED = "expired"
    NOT_TAKEN = "not-taken"
    TAKEN = "taken"
    IMAGE_REFUSED = "image-refused"
    NO_OWN_TURN = "no-own-turn"
    OLD_HOST = "old-host"
    UNSUPPORTED = "unsupported-host"
    UNREADABLE_STORE = "unreadable-store"
    NO_FOLDER = "no-folder"
    ARCHIVED = "archived"
    PROJECTED = "projected"
    IMAGE_FOUND = "image-found"
    NOT_FILED = "not-filed"
    NOT_ARCHIVED = "not-archived"
    REFUSED = "refused"
    OTHER_RESULT = "other-result"
    DAMAGED = "damaged"
    NEWER_FORMAT = "newer-format"

    # Why it waits
    BUSY = "busy"
    COLD = "cold"
    CLAIMED = "claimed"
    SEVERAL_HOSTS = "several-hosts"
    WRITER_HELD = "writer-held"
    UNREACHABLE = "unreachable"
    UNSAVED = "unsaved"
    CANNOT_OPEN = "cannot-open"
    HOST_ERROR = "host-error"
    OUT_OF_STEP = "out-of-step"


class Note(NamedTuple):
    reason: Reason
    detail: str = ""

    def to_json(self) -> Json:
        return {"code": self.reason, "detail": self.detail}

    @classmethod
    def from_json(cls, value: object) -> Note:
        stored = obj(value)
        code = string(stored.get("code"))
        detail = string(stored.get("detail"))
        try:
            return cls(Reason(code), detail)
        except ValueError:  # A newer bridge has reasons of its own.
            return cls(Reason.REFUSED, detail or code)
