"""Brings the rows of formats v0 to v3 to the shape of v4. Seqs stay those of the file."""

from keine_tui.locale import _
from keine_tui.log.faults import Fault
from keine_tui.log.header import Header
from keine_tui.log.values import Json, array, loads, number, obj, string

RENAMED = {
    "steering/message": "user/message",
    "tool/code-dispatch": "tool/ptc-dispatch",
    "tool/code-dispatch-start": "tool/ptc-dispatch-start",
    **{f"compact/{name}": f"compaction/{name}" for name in ("start", "summary", "end", "prune")},
}
RETIRED = frozenset({"assistant/chunk", "request/header-delta", "mode/set"})
PACKED = frozenset({"text-chunks", "reasoning-chunks", "tool-call-chunks"})
"""Rows that hold a run of streamed pieces, and have no seq of their own."""

_PRODUCERS = {
    "compact": "compact-checkpoint",
    "dsh-compaction-basic": "compact-basic",
    "tools-code-mode": "ptc-mode",
    "tools-ptc": "ptc-mode",
    "@deepseek-ai/dsh-system-prompt": "runtime-context",
}
_FIRST_PARTY = frozenset(
    """agent-instructions agent-message coordinator cordis-host-runner goal hooks-claude-code hooks-codex
    model-selection plan-mode repeat-tool-reminder schedule session-reference skill-catalog skill-invocation
    subagent-report subagent-settled team-message time-context tmux-context tool-cordis tool-goal tool-jobs
    user-approval webhook""".split()  # noqa: SIM905
)
_MESSAGES = ("user/message", "assistant/message", "tool/result", "system/message", "developer/message")


def is_packed(line: bytes) -> bool:
    try:
        return string(obj(loads(line)).get("type")) in PACKED
    except ValueError:
        return False


def upgrade(row: Json, header: Header) -> Json:
    """Changes `row` in place."""
    data = obj(row.get("data"))
    operation = obj(row.get("surfaceOp"))
    if row["type"] == "steering/message":
        data = obj(data.get("message")) or {name: value for name, value in data.items() if name != "turn"}
        row["data"] = data
    row["type"] = RENAMED.get(row["type"], row["type"])
    if row["type"] not in _MESSAGES:
        return row
    if "start" in operation:
        row["surfaceOp"] = {"op": "replace", "startSeq": operation["start"], "endSeq": operation.get("end")}
    # A pruned result keeps the id of the result that it replaces.
    origin = operation.get("start", row.get("seq")) if row["type"] == "tool/result" else row.get("seq")
    message = _message(row["type"], data, f"legacy-message:{header.id}:{origin}")
    blocks = array(message.get("content"))
    if row["type"] == "tool/result" and len(blocks) == 1 and obj(blocks[0]).get("type") == "tool-result":
        message.update({key: value for key, value in blocks[0].items() if key != "type"}, role="tool")
    source = obj(message.get("source"))
    if source.get("kind") == "plugin":
        name = string(source.pop("plugin", ""))
        source["kind"] = _PRODUCERS.get(name) or (name if name in _FIRST_PARTY else f"plugin:{name}")
        if row["type"] == "system/message":
            source["kind"] = "system-prompt"
    return row


def _message(kind: str, data: Json, legacy_id: str) -> Json:
    """The event's message. The earliest logs spread it over the data, and gave it no id."""
    if kind == "user/message":
        data.setdefault("id", legacy_id)
        data.setdefault("role", "user")
        return data
    if "message" not in data and "content" in data:
        message = {"id": legacy_id, "content": data.pop("content")}
        data["message"] = message
        if kind == "tool/result":
            call = data.pop("callId", "")
            message.update(role="tool", toolCallId=call, isError=data.pop("isError", False))
            message["source"] = {"kind": "tool", "callId": call}
        else:
            message.update(role="assistant", source={**obj(data.pop("provenance", None)), "kind": "model"})
    return obj(data.get("message"))


WATCHED = frozenset({"step/start", "user/message", "subagent/descriptor"})


class Migration:
    """Notices the genuine old logs that the host refuses to migrate."""

    def __init__(self, header: Header) -> None:
        self._version = header.version
        self._stepped = False

    def obstacle(self, kind: str, seq: int, data: Json) -> Fault | None:
        """Call it for every event of a WATCHED type."""
        reason = ""
        if kind == "step/start":
            self._stepped = True
        elif kind == "subagent/descriptor" and number(data.get("version")) < 3:
            reason = _("its subagent descriptor is too old")
        elif kind == "user/message" and self._version < 3:
            source = obj(data.get("source"))
            if not self._stepped:
                reason = _("a message comes before the first step")
            elif source.get("kind") == "user" and source.keys() - {"kind", "rpcId", "clientTimeZone"}:
                reason = _("a plugin added its own fields to a prompt")
        if not reason:
            return None
        message = _("DSH cannot migrate this v{version} log: {reason} (seq {seq}).")
        return Fault("cannot-migrate", message.format(version=self._version, reason=reason, seq=seq), seq)
