"""From the name under which an edit is stored to its kind."""

from typing import assert_never

from keine_tui.edits.kinds.deletions import Delete, DeleteFrom, DeleteTurn, Recall
from keine_tui.edits.kinds.inherit import Inherit
from keine_tui.edits.kinds.intent import Intent
from keine_tui.edits.kinds.keep import KeepVersion
from keine_tui.edits.kinds.mend import Mend
from keine_tui.edits.kinds.redact import Redact
from keine_tui.edits.kinds.restore import Restore
from keine_tui.edits.kinds.rewrite import Rewrite
from keine_tui.edits.kinds.shrink import Shrink
from keine_tui.edits.kinds.summary import Summary
from keine_tui.edits.kinds.trim import Trim
from keine_tui.edits.kinds.typed import Resend, SendNew
from keine_tui.edits.kinds.undo import Redo, Undo
from keine_tui.history.marks import Op
from keine_tui.locale import _


def kind_of(op: Op) -> type[Intent]:
    match op:
        case Op.RECALL:
            return Recall
        case Op.DELETE:
            return Delete
        case Op.DELETE_TURN:
            return DeleteTurn
        case Op.DELETE_FROM:
            return DeleteFrom
        case Op.RESEND:
            return Resend
        case Op.SEND:
            return SendNew
        case Op.REWRITE:
            return Rewrite
        case Op.TRIM:
            return Trim
        case Op.REDACT:
            return Redact
        case Op.SUMMARIZE:
            return Summary
        case Op.SHRINK:
            return Shrink
        case Op.RESTORE:
            return Restore
        case Op.KEEP:
            return KeepVersion
        case Op.UNDO:
            return Undo
        case Op.REDO:
            return Redo
        case Op.MEND:
            return Mend
        case Op.INHERIT:
            return Inherit
        case _:
            assert_never(op)


def title_of(op: Op | None) -> str:
    if op is None:
        return _("Edit by a newer keine")
    return _(kind_of(op).title)
