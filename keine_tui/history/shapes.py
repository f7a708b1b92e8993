"""The host's load rules for the shape of one row, whatever came before it."""

from collections.abc import Mapping
from types import UnionType

from keine_tui.history.broken import Broken
from keine_tui.history.content import blocks
from keine_tui.locale import _
from keine_tui.log.events import ROLES, Event, Role, cited_seqs
from keine_tui.log.values import Json, obj, string

_ENVELOPE = {"type", "seq", "time", "data", "sourceEventSeqs", "surfaceOp", "ignorable"}
DISPATCH_FIELDS: dict[str, type] = {"rootCallId": str, "parentCallId": str, "subCallId": str}
_FIELDS: dict[str, Mapping[str, type | UnionType]] = {
    "agent/inbox/spliced": {"inserted": list},
    "assistant/attempt": {"stream": list},
    "assistant/message": {"stream": list},
    "compaction/start": {"compactionId": str, "turn": int | None},
    "compaction/end": {"turn": int | None},
    "llm/retry": {"retryId": str, "retry": int},
    "llm/retry-started": {"retryId": str, "retry": int},
    "request/header": {"header": dict, "reason": str},
    "session/title": {"messageSeqs": list, "source": dict},
    "session/title-llm-request": {"messageSeqs": list, "messages": list},
    "subagent/catalog": {"version": int, "childId": str, "childCreatedAt": int, "mode": str},
    "tool/ptc-dispatch": DISPATCH_FIELDS,
    "tool/ptc-dispatch-start": DISPATCH_FIELDS,
}


def _wrong_fields() -> Broken:
    return Broken(_("has unknown or missing fields"))


def checked_data(event: Event) -> Json:
    """The event's data, once it is known to have the fields of its type."""
    data = event.data()
    if event.type == "request/context" and not isinstance(event.row().get("data"), dict):
        raise _wrong_fields()
    for name, shape in _FIELDS.get(event.type, {}).items():
        if name not in data or not isinstance(data[name], shape):
            raise _wrong_fields()
    return data


def check_message(role: Role, message: Json) -> None:
    if not string(message.get("id")) or message.get("role") != role or not isinstance(message.get("content"), list):
        raise Broken(_("has a message without an id, its role or a content list"))
    if role is Role.TOOL and not isinstance(message.get("isError", False), bool):
        raise _wrong_fields()
    if not _has_valid_source(role, message):
        kind = string(obj(message.get("source")).get("kind"))
        raise Broken(_("has a source that DSH does not accept (kind “{kind}”)").format(kind=kind))
    forbidden = ["tool-result"]
    if role is not Role.DEVELOPER:
        forbidden += ["tool-addition", "tool-removal"]
    if blocks(message, *forbidden) or not _has_sound_blocks(role, message):
        raise Broken(_("has a block that this kind of message cannot hold"))


def _has_sound_blocks(role: Role, message: Json) -> bool:
    if role is Role.SYSTEM:
        return all(_is_sound_system_block(obj(block)) for block in message["content"])
    if role is Role.ASSISTANT:
        return all(isinstance(block, dict) for block in message["content"])
    return True


def _is_sound_system_block(block: Json) -> bool:
    kind = string(block.get("type"))
    return bool(kind) and (kind != "text" or isinstance(block.get("text"), str))


def _has_valid_source(role: Role, message: Json) -> bool:
    source = obj(message.get("source"))
    kind = string(source.get("kind"))
    if role is Role.ASSISTANT:
        return kind == "model" and bool(string(source.get("provider")) and string(source.get("model")))
    if role is Role.TOOL:
        return kind == "tool" and source.get("callId") == message.get("toolCallId")
    if role is Role.SYSTEM:
        return kind == "system-prompt"
    return kind not in ("", "plugin")


def check_cited(cited: list[int]) -> None:
    if not cited or -1 in cited or len(set(cited)) != len(cited):
        raise Broken(_("cites events that are repeated or not earlier"))


def check_shape(event: Event, row: Json) -> None:
    """For a row of a known type that has been parsed in full."""
    if not row.keys() <= _ENVELOPE or "data" not in row or type(row.get("time")) is not int:
        raise _wrong_fields()

    role = ROLES.get(event.type)
    cites = "sourceEventSeqs" in row
    may_cite = role is not None and role is not Role.ASSISTANT
    if ("surfaceOp" in row) != (role is not None) or (cites and not may_cite):
        raise Broken(_("has a surfaceOp or sourceEventSeqs that does not fit its type"))
    if cites:
        check_cited(cited_seqs(row))
    if role and not event.appends and obj(row["surfaceOp"]).get("op") != "replace":
        raise Broken(_("has a surfaceOp or sourceEventSeqs that does not fit its type"))

    if role:
        check_message(role, event.message())
    data = checked_data(event)
    if event.type == "developer/message":
        adds_tools = bool(blocks(event.message(), "tool-addition"))
        if adds_tools != isinstance(data.get("headerSeq"), int):
            raise _wrong_fields()
