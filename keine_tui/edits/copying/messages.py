"""The messages of a copy: those that the model gets, in sound shapes, and each call with its result."""

import uuid
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from keine_tui.edits.copying.content import ContentCopier
from keine_tui.edits.copying.mends import Mend, Mends
from keine_tui.edits.markers import BETWEEN_REPLIES
from keine_tui.edits.sections import is_section_update
from keine_tui.history.authors import SOURCE_KIND
from keine_tui.history.content import blocks, text_block, whole_characters
from keine_tui.history.nodes import TYPED, Kind, Node
from keine_tui.history.problems import is_retry_message
from keine_tui.history.summaries import OWN_SUMMARY, is_own_summary
from keine_tui.log.events import Role
from keine_tui.log.values import Json, obj, string

NO_RESULT = "[no result was recorded for this call]"
WITHOUT_CALL = "[output of a tool call that is no longer in the conversation]"

_SOURCES_KEPT_WHOLE = ("runtime-context", "time-context", "agent-instructions", "skill-catalog")
"""DSH reads these to tell whether it must inject the same again. Any other source may name the old log's events."""


@dataclass
class Copied:
    role: Role
    message: Json
    time: int
    starts_turn: bool = False
    results: list[Copied] = field(default_factory=list)
    """For a reply, one for each call."""


class MessageCopier:
    def __init__(self, contents: ContentCopier, mends: Mends) -> None:
        self._contents = contents
        self._mends = mends
        self._copied: list[Copied] = []
        self._ids: set[str] = set()
        self._reply: Copied | None = None
        self._unanswered: defaultdict[str, deque[str]] = defaultdict(deque)
        """The ids in the copy of the latest reply's calls, by their id in the log."""

    def copy(self, nodes: Sequence[Node], old_system_prompt: str) -> list[Copied]:
        """The system prompt comes first. Formats before v3 keep it outside their messages."""
        self._copied = [self._system_prompt(nodes, old_system_prompt)]
        for node in nodes:
            if node.role is Role.SYSTEM or not node.facts.sent:
                continue
            content = self._contents.content(node.message, node.role)
            if node.role is Role.TOOL:
                self._add_result(node, content)
            elif not any(block.get("text") != "" for block in content):
                self._pass_over_empty(node)
            elif node.role is Role.ASSISTANT:
                self._add_reply(node, content)
            else:
                self._add_other(node, content)
        self._close_step()
        return self._copied

    def _message(self, node: Node | None, role: Role, content: list[Json], source: Json) -> Json:
        message_id = node.id if node else ""
        if not _is_usable(message_id, self._ids):
            message_id = str(uuid.uuid4())
            if node:
                self._mends[Mend.MESSAGE_ID] += 1
        self._ids.add(message_id)
        return {"id": message_id, "role": role.value, "content": content, "source": source}

    def _system_prompt(self, nodes: Sequence[Node], old_system_prompt: str) -> Copied:
        """Each later one supersedes those before it, and DSH too keeps only the newest once it starts afresh.

        An update of sections is only a fragment, and is left out: DSH rebuilds the copy's prompt at its first request.
        """
        prompts = [node for node in nodes if node.role is Role.SYSTEM and node.facts.sent]
        prompts[1:] = [node for node in prompts[1:] if not is_section_update(node)]
        newest = prompts[-1] if prompts else None
        content = []
        if newest:
            content = self._contents.content(newest.message, Role.SYSTEM)
        elif old_system_prompt:
            content = [text_block(self._contents.text(old_system_prompt))]
        message = self._message(newest, Role.SYSTEM, content, {"kind": "system-prompt"})
        return Copied(Role.SYSTEM, message, nodes[0].time if nodes else 0)

    def _pass_over_empty(self, node: Node) -> None:
        if node.role is not Role.DEVELOPER and not is_retry_message(node):
            self._mends[Mend.EMPTY_MESSAGE] += 1

    def _add_other(self, node: Node, content: list[Json]) -> None:
        message = self._message(node, node.role, content, _source_for(node, unchanged=content == _logged_content(node)))
        self._copied.append(Copied(node.role, message, node.time, starts_turn=node.kind is Kind.PROMPT))

    def _add_reply(self, node: Node, content: list[Json]) -> None:
        self._close_step()
        previous = self._copied[-1]
        if previous.role is Role.ASSISTANT and not previous.results:  # Strict providers refuse two in a row.
            marker = self._message(None, Role.USER, [text_block(BETWEEN_REPLIES)], _own_source(Kind.MARKER))
            self._copied.append(Copied(Role.USER, marker, node.time))

        call_ids: set[str] = set()
        for call in blocks({"content": content}, "tool-call"):
            logged_id = call["id"]
            if not _is_usable(logged_id, call_ids):
                call["id"] = f"call_{uuid.uuid4().hex[:24]}"
                self._mends[Mend.CALL_ID] += 1
            call_ids.add(call["id"])
            self._unanswered[logged_id].append(call["id"])

        logged = node.source
        source: Json = {"kind": "model"}
        for name in ("provider", "model"):
            source[name] = whole_characters(string(logged.get(name))) or "unknown"
        is_as_logged = node.projected is None and content == node.written_message().get("content")
        if obj(logged.get("replayState")) and is_as_logged:  # It describes the very blocks.
            source["replayState"] = logged["replayState"]
        self._reply = Copied(Role.ASSISTANT, self._message(node, Role.ASSISTANT, content, source), node.time)
        self._copied.append(self._reply)

    def _add_result(self, node: Node, content: list[Json]) -> None:
        call_ids = self._unanswered[node.facts.answers] or self._unanswered[string(node.source.get("callId"))]
        if self._reply and call_ids:
            is_error = node.message.get("isError")
            self._reply.results.append(self._result(node, call_ids.popleft(), content, is_error, node.time))
            return
        self._mends[Mend.RESULT_WITHOUT_CALL] += 1
        message = self._message(node, Role.USER, [text_block(WITHOUT_CALL), *content], {"kind": SOURCE_KIND})
        self._copied.append(Copied(Role.USER, message, node.time))

    def _result(self, node: Node | None, call_id: str, content: list[Json], is_error: object, time: int) -> Copied:
        message = self._message(node, Role.TOOL, content, {"kind": "tool", "callId": call_id})
        message["toolCallId"] = call_id
        if isinstance(is_error, bool):
            message["isError"] = is_error
        return Copied(Role.TOOL, message, time)

    def _close_step(self) -> None:
        if self._reply:
            for call_ids in self._unanswered.values():
                for call_id in call_ids:
                    self._mends[Mend.CALL_WITHOUT_RESULT] += 1
                    self._reply.results.append(
                        self._result(None, call_id, [text_block(NO_RESULT)], True, self._reply.time)
                    )
        self._reply = None
        self._unanswered.clear()


def _is_usable(name: str, taken: set[str]) -> bool:
    return bool(name) and name.isprintable() and name not in taken


def _logged_content(node: Node) -> object:
    """None where a plugin or an edit has changed it, since its source may then still hold the old words."""
    return None if node.span or node.projected is not None else node.written_message().get("content")


def _own_source(kind: Kind) -> Json:
    return {"kind": SOURCE_KIND, "copied": kind.value}


def _source_for(node: Node, *, unchanged: bool) -> Json:
    if node.kind in TYPED:
        return {"kind": "user"}
    if node.kind is Kind.SUMMARY and is_own_summary(node.source):
        return _own_source(node.kind) | {OWN_SUMMARY: True}
    if node.kind in (Kind.MARKER, Kind.SUMMARY):
        return _own_source(node.kind)
    source = node.first_source
    kind = whole_characters(string(source.get("kind")))
    if kind in _SOURCES_KEPT_WHOLE:
        return source if unchanged else {"kind": kind}
    if kind in ("", "plugin"):
        kind = whole_characters(string(source.get("plugin"))) or "unknown"
    return {"kind": "plugin:" + kind.removeprefix("plugin:")}
