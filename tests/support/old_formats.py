"""Writes a SessionWriter's session as older hosts did, and as an export archive."""

import copy
import json
import zipfile

from tests.support.tools import frame

_OLD_PLUGIN_NAMES = {"compact-checkpoint": "compact", "runtime-context": "@deepseek-ai/dsh-system-prompt"}


def _lines(rows):
    return [json.dumps(row, separators=(",", ":")).encode() + b"\n" for row in rows]


def _old_message(message):
    kind = message["source"]["kind"]
    if message["role"] == "tool":
        result = {name: message.pop(name) for name in ("toolCallId", "content", "isError")}
        message |= {"role": "user", "content": [{"type": "tool-result", **result}]}
    elif message["role"] == "system":
        message["source"] = {"kind": "plugin", "plugin": _OLD_PLUGIN_NAMES["runtime-context"]}
    elif message["role"] == "user" and kind != "user":
        message["source"] |= {"kind": "plugin", "plugin": _OLD_PLUGIN_NAMES.get(kind, kind.removeprefix("plugin:"))}


def _with_streamed_pieces(events):
    """Formats 0 and 1 log a reply's pieces before it: some packed in a row that has no seq, some one by one."""
    rows = []
    new_seqs = {}
    seq = 0
    for event in events:
        if event["type"] == "assistant/message":
            at = {name: event["data"][name] for name in ("turn", "step")}
            del event["data"]["stream"]
            rows.append(
                {"type": "text-chunks", "seq0": seq, "time0": event["time"], "data": at | {"texts": ["a", "b"]}}
            )
            rows.append({"type": "assistant/chunk", "seq": seq + 2, "time": event["time"], "data": at | {"chunk": {}}})
            seq += 3
        new_seqs[event["seq"]] = seq
        event["seq"] = seq
        seq += 1
        rows.append(event)
    return rows, new_seqs


def old_rows(log, version):
    header = log.header | {"version": version}
    events = copy.deepcopy(log.events)
    for event in events:
        if "surfaceOp" in event:
            _old_message(event["data"].get("message", event["data"]))
        if version < 3 and event["type"] == "system/message":  # The system prompt is part of the request's header.
            del event["surfaceOp"]
            event |= {"type": "request/header", "data": {"header": {"system": "You are a coding agent."}}}

    new_seqs = {event["seq"]: event["seq"] for event in events}
    if version < 2:
        del header["isSeeded"]
        events, new_seqs = _with_streamed_pieces(events)
    for event in events:
        if "sourceEventSeqs" in event:
            event["sourceEventSeqs"] = [new_seqs[seq] for seq in event["sourceEventSeqs"]]
        operation = event.get("surfaceOp")
        if version < 3 and isinstance(operation, dict):
            start = new_seqs[operation["startSeq"]]
            end = new_seqs[operation["endSeq"]]
            event["surfaceOp"] = {"op": "replace", "start": start, "end": end}
    return [header, *events]


def save_as(log, version):
    """In the place of its v4 log."""
    log.path.parent.mkdir(parents=True, exist_ok=True)
    log.path.unlink(missing_ok=True)
    path = log.path.with_name(f"session.v{version}.jsonl.zstd" if version else "session.jsonl.zstd")
    path.write_bytes(b"".join(map(frame, _lines(old_rows(log, version)))))
    return path


def save_archive(path, log, subagents=(), images=()):
    """Each image is its attachment id and its data."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("session.v4.jsonl", b"".join(log.lines()))
        for subagent in subagents:
            archive.writestr(f"subagents/{subagent.id}/session.v4.jsonl", b"".join(subagent.lines()))
        for attachment_id, data in images:
            archive.writestr(f"media/{attachment_id}.png", data)
    return path
