"""What keine writes beside each of its messages, so that the log alone tells its edits. See docs/formats.md."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from keine_tui.log.values import Json, array, obj, string


class Op(StrEnum):
    """The kinds of edit."""

    RECALL = "recall"
    DELETE = "delete"
    DELETE_TURN = "delete-turn"
    DELETE_FROM = "delete-from"
    RESEND = "resend"
    SEND = "send"
    REWRITE = "rewrite"
    TRIM = "trim"
    REDACT = "redact"
    SUMMARIZE = "summarize"
    SHRINK = "shrink"
    RESTORE = "restore"
    KEEP = "keep-version"
    UNDO = "undo"
    REDO = "redo"
    MEND = "mend"
    INHERIT = "inherit"


def is_new_edit(op: Op | None) -> bool:
    """Whether undo can take it back. Undo and redo only move among the others, and a mend stays."""
    return op not in (Op.UNDO, Op.REDO, Op.MEND)


def known_op(name: object) -> Op | None:
    """None for a kind of edit that only a newer keine has."""
    try:
        return Op(string(name))
    except ValueError:
        return None


@dataclass(frozen=True, slots=True)
class Mark:
    key: str
    """The step that wrote the message."""
    edit: str = ""
    op: Op | None = None
    undoes: str = ""
    redoes: str = ""
    restores: tuple[str, ...] = ()
    """The message ids of the replacements that this step opens."""
    copies: Mapping[str, str] = field(default_factory=dict)
    """For each message that the step writes again: its new id, and its old one."""
    revises: Mapping[str, str] = field(default_factory=dict)
    """The new ids of those that it writes with other content. Each has its own `again`, or an empty one."""
    again: str = ""
    """The name of a span that was restored, and that this replacement puts back."""
    withholds: tuple[str, ...] = ()
    """For a redaction: the messages that go on holding its string, out of the context. See withheld.py."""
    joins: str = ""
    """What format 1 has in place of `again`: the edit whose replacement this one puts back."""

    def to_json(self) -> Json:
        fields: Json = {
            "key": self.key,
            "edit": self.edit,
            "op": self.op,
            "undoes": self.undoes,
            "redoes": self.redoes,
            "restores": list(self.restores),
            "copies": dict(self.copies),
            "revises": dict(self.revises),
            "again": self.again,
            "withholds": list(self.withholds),
        }
        return {name: value for name, value in fields.items() if value}

    @classmethod
    def from_json(cls, value: object) -> Mark | None:
        stored = obj(value)
        key = string(stored.get("key"))
        if not key:
            return None
        mark = cls(
            key=key,
            edit=string(stored.get("edit")),
            op=known_op(stored.get("op")),
            undoes=string(stored.get("undoes")),
            redoes=string(stored.get("redoes")),
            restores=tuple(string(name) for name in array(stored.get("restores"))),
            copies={new: string(old) for new, old in obj(stored.get("copies")).items()},
            revises={new: string(again) for new, again in obj(stored.get("revises")).items()},
            again=string(stored.get("again")),
            withholds=tuple(string(name) for name in array(stored.get("withholds"))),
        )
        if mark.undoes and mark.op is not Op.UNDO:
            # Format 1 files the undo of a restore under the edit that first hid the messages.
            return replace(mark, edit=key.partition(".")[0], op=Op.UNDO, joins=mark.edit)
        return mark


def mark_in(holder: Json) -> Mark | None:
    """The mark in a message's source, or in the data of a title or of the prune before a rewritten result."""
    if "keine" not in holder:
        return None
    return Mark.from_json(holder["keine"])
