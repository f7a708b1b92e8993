"""Writes v4 sessions into a throw-away home, for the demo and the tests. Real homes are written by DSH alone."""

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import zstandard

from keine_tui.edits.images import open_image
from keine_tui.history.content import block_tokens, estimate, text_block
from keine_tui.log.folders import escape, project_folder
from keine_tui.log.values import Json

ROUTE = {"provider": "deepseek-official", "model": "deepseek-flash"}


class Tool(NamedTuple):
    name: str
    arguments: Json
    output: str | list[Json]
    failed: bool = False


class SessionWriter:
    def __init__(self, home: Path, name: str, cwd: str = "/home/user/project", time: int = 1_790_000_000_000) -> None:
        self.home = home
        self.id = name
        self.time = time
        self.header: Json = {
            "type": "session",
            "version": 4,
            "id": name,
            "createdAt": time,
            "cwd": cwd,
            "isSeeded": False,
            "delegationDepth": 0,
        }
        self.events: list[Json] = []
        self.surface: list[int] = []
        self.turn = 0
        self.step = 0
        self._tokens = 2400
        self._weights: dict[int, int] = {}
        self._in_step = False

    @property
    def path(self) -> Path:
        return self.home / "sessions" / project_folder(self.header["cwd"]) / escape(self.id) / "session.v4.jsonl.zstd"

    def emit(self, kind: str, data: Json, **envelope: object) -> int:
        self.time += 2500
        self.events.append({"type": kind, "seq": len(self.events), "time": self.time, "data": data, **envelope})
        return len(self.events) - 1

    def message(self, role: str, content: list[Json], source: Json) -> Json:
        name = hashlib.sha256(f"{self.id!a}{len(self.events)}".encode()).hexdigest()[:16]
        return {"role": role, "content": content, "source": source, "id": f"m{name}"}

    def _append_message(self, kind: str, data: Json, **envelope: object) -> int:
        seq = self.emit(kind, data, **envelope, surfaceOp="append")
        self.surface.append(seq)
        message = data.get("message", data)
        self._weights[seq] = sum(map(block_tokens, message["content"]))
        self._tokens += self._weights[seq]
        return seq

    def _open_step(self) -> Json:
        if not self._in_step:
            self.step += 1
            self._in_step = True
            self.emit("step/start", {"turn": self.turn, "step": self.step})
        return {"turn": self.turn, "step": self.step}

    def _close_step(self) -> None:
        if self._in_step:
            self._in_step = False
            self.emit("step/end", {"turn": self.turn, "step": self.step})

    def image(self, name: str, data: bytes) -> Json:
        """Store a PNG, and give its block."""
        digest = hashlib.sha256(data).hexdigest()
        width, height = open_image(data).size
        path = self.home / "attachments" / "v1" / "objects" / digest[:2] / digest
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        stored = {
            "attachmentId": f"sha256:{digest}",
            "mediaType": "image/png",
            "width": width,
            "height": height,
            "bytes": len(data),
            "name": name,
        }
        return {"type": "image", "attachment": stored}

    def prompt(self, text: str, attached: Sequence[Json] = (), *, title: str = "") -> int:
        """Open a turn."""
        self.turn += 1
        self.step = 0
        self.emit("turn/start", {"turn": self.turn})
        at = self._open_step()
        if not self.surface:
            system = self.message("system", [text_block("You are a coding agent.")], {"kind": "system-prompt"})
            self._append_message("system/message", at | {"message": system})
            self.emit("request/context", ROUTE | {"contextWindow": 128_000})
        content = list(attached)
        if text:
            content.append(text_block(text))
        seq = self.inject(content, "user")
        if title:
            self.emit("session/title", {"title": title, "messageSeqs": [], "source": {"kind": "user"}})
        return seq

    def inject(self, content: list[Json], kind: str) -> int:
        self._open_step()
        return self._append_message("user/message", self.message("user", content, {"kind": kind}))

    def reply(self, text: str = "", *tools: Tool, reasoning: str = "") -> int:
        """One step. With no tools, it also ends the turn."""
        at = self._open_step()
        calls = [self._call_block(tool, number) for number, tool in enumerate(tools)]
        content = []
        if reasoning:
            content.append({"type": "reasoning", "text": reasoning})
        if text:
            content.append(text_block(text))
        message = self.message("assistant", [*content, *calls], {"kind": "model", **ROUTE})
        usage = {"inputTokens": self._tokens, "outputTokens": estimate(text + reasoning)}
        seq = self._append_message("assistant/message", at | {"message": message, "usage": usage, "stream": []})
        for call, tool in zip(calls, tools, strict=True):
            self._run_tool(call, tool, at)
        self._close_step()
        if not tools:
            self.end()
        return seq

    def _call_block(self, tool: Tool, number: int) -> Json:
        return {
            "type": "tool-call",
            "id": f"call_{len(self.events)}_{number}",
            "name": tool.name,
            "arguments": json.dumps(tool.arguments, ensure_ascii=False),
        }

    def _run_tool(self, call: Json, tool: Tool, at: Json) -> None:
        began = self.emit("tool/call", at | {"callId": call["id"], "name": tool.name, "arguments": call["arguments"]})
        output = [text_block(tool.output)] if isinstance(tool.output, str) else tool.output
        result = self.message("tool", output, {"kind": "tool", "callId": call["id"]})
        result |= {"toolCallId": call["id"], "isError": tool.failed}
        self._append_message("tool/result", at | {"message": result}, sourceEventSeqs=[began])

    def end(self, error: Json | None = None) -> None:
        self._close_step()
        reason = {"kind": "error", "error": error} if error else {"kind": "completed"}
        self.emit("turn/end", {"turn": self.turn, "reason": reason})

    def covered(self, first: int, last: int) -> list[int]:
        return self.surface[self.surface.index(first) : self.surface.index(last) + 1]

    def replace(self, first: int, last: int, content: list[Json], source: Json, cites: Sequence[int] = ()) -> int:
        """A replacing user message, as any plugin may write between turns."""
        covered = self.covered(first, last)
        operation = {"op": "replace", "startSeq": first, "endSeq": last}
        message = self.message("user", content, source)
        seq = self.emit("user/message", message, sourceEventSeqs=[*covered, *cites], surfaceOp=operation)
        self._tokens -= sum(self._weights.get(old, 0) for old in covered)
        start = self.surface.index(first)
        self.surface[start : start + len(covered)] = [seq]
        return seq

    def compact(self, last: int, summary: str) -> int:
        """Summarize everything up to `last`."""
        owner = {"compactionId": f"compaction-{len(self.events)}"}
        first = self.surface[1]  # The system prompt stays.
        span = {"shadowedRange": {"start": first, "end": last}, "shadowedSeqs": self.covered(first, last)}
        self.emit("compaction/start", owner | {"turn": None})
        written = {"summary": [text_block(summary)], "shadowedTokenCount": 0}
        self.emit("compaction/summary", owner | ROUTE | span | written)
        seq = self.replace(first, last, [text_block(summary)], {"kind": "compact-checkpoint", **owner})
        self.emit("compaction/end", owner | {"turn": None})
        return seq

    def lines(self) -> list[bytes]:
        rows = (json.dumps(row, ensure_ascii=False, separators=(",", ":")) for row in (self.header, *self.events))
        return [row.encode(errors="backslashreplace") + b"\n" for row in rows]

    def save(self) -> Path:
        """A frame for each row."""
        pack = zstandard.ZstdCompressor(write_checksum=True, write_content_size=False).compress
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(b"".join(map(pack, self.lines())))
        os.utime(self.path, (self.time / 1000, self.time / 1000))
        return self.path
