"""Who wrote a message or a replacement, and what kind it is: one rule for every plugin."""

from keine_tui.history.marks import Mark, Op
from keine_tui.history.nodes import SpanKind
from keine_tui.history.recall_plugin import EDIT_ACTION, REROLL_ACTION, get_recall_action
from keine_tui.history.summaries import is_own_summary
from keine_tui.log.events import Role
from keine_tui.log.values import Json, string

PRODUCER = "keine-tui"
SOURCE_KIND = f"plugin:{PRODUCER}"
CHECKPOINT = "compact-checkpoint"

KEINE = "keine"
DSH = "DSH"
UNKNOWN = "unknown"

_NAMES_NOBODY = ("user", "model", "tool", "plugin", "system-prompt", CHECKPOINT)


def producer(source: Json) -> str:
    for field in ("producer", "editedBy", "plugin"):
        name = string(source.get(field))
        if name:
            return name
    kind = string(source.get("kind"))
    if kind in _NAMES_NOBODY:
        return UNKNOWN
    return kind.removeprefix("plugin:") or UNKNOWN


def replacement_kind(role: Role, source: Json, mark: Mark | None) -> SpanKind:
    if role is Role.TOOL:
        return SpanKind.REWRITTEN if mark and mark.op in (Op.REWRITE, Op.REDACT) else SpanKind.PRUNED
    if role is Role.SYSTEM:
        return SpanKind.REWRITTEN
    if source.get("kind") == CHECKPOINT:
        return SpanKind.COMPACTED
    if role is Role.USER and source.get("editedBy"):
        return SpanKind.REWRITTEN
    recall_action = get_recall_action(source)
    if recall_action in (EDIT_ACTION, REROLL_ACTION):
        return SpanKind.REWRITTEN if recall_action == EDIT_ACTION else SpanKind.REROLLED
    if is_own_summary(source):
        return SpanKind.SUMMARIZED
    return SpanKind.REMOVED


def replacement_author(role: Role, source: Json, mark: Mark | None) -> str:
    if role is Role.SYSTEM or source.get("kind") == CHECKPOINT:
        return DSH
    if mark:
        return KEINE
    if role is Role.TOOL:
        return DSH
    return producer(source)
