"""Turns a change into the host's events. No other module knows their shapes.

The host accepts many a write that its next load refuses. Try a new shape across a restart, and with a turn after it.
"""

import uuid
from dataclasses import replace
from typing import assert_never

from keine_tui.edits.changes import BringBack, Change, Hide, Rename, Replay, Revision, Reword, Send, Summarize, Unsend
from keine_tui.edits.locating import Locator
from keine_tui.edits.policy import Turn
from keine_tui.edits.steps import (
    Quote,
    Renaming,
    Replacing,
    Sending,
    Step,
    Unsending,
    Way,
    Write,
    digest_of,
    replay_start_key,
)
from keine_tui.history.authors import PRODUCER, SOURCE_KIND
from keine_tui.history.content import BLANK, blocks, text_block
from keine_tui.history.marks import Mark
from keine_tui.history.nodes import TYPED, Node, Span
from keine_tui.history.problems import is_empty_user_message, is_retry_message
from keine_tui.history.summaries import OWN_SUMMARY, is_own_summary
from keine_tui.log.events import Role
from keine_tui.log.values import Json, obj

REINJECTED_CONTEXT = ("runtime-context", "agent-instructions", "skill-catalog")
"""The host injects these again unless it finds them by their kind. Any other kind may drive a plugin's state."""

_STEP_START = Write("step/start", {})
_STEP_END = Write("step/end", {})


def step_for(change: Change, mark: Mark, locator: Locator) -> Step:
    match change:
        case Hide():
            return _hide(change, _putting_back(mark, change.again), locator)
        case Reword():
            return _reword(change, _putting_back(mark, change.again), locator)
        case Summarize():
            return _summarize(change, _putting_back(mark, change.again), locator)
        case Rename():
            return Renaming(mark.key, change.title, digest_of(change.was), mark)
        case BringBack():
            return _bring_back(change, mark, locator)
        case Replay():
            return _replay(change, mark, locator)
        case Send():
            return _send(change, mark, locator)
        case Unsend():
            return Unsending(mark.key, change.node.id)
        case _:
            assert_never(change)


def turn_for(change: Change) -> Turn:
    """Between turns, the host's next load allows only a user message to replace."""
    match change:
        case Hide():
            return Turn.OWN if change.marker is None else Turn.NONE
        case Reword():
            return Turn.OPEN if change.nodes[0].role is Role.TOOL else Turn.NONE
        case BringBack():
            return Turn.OPEN if change.original.role is Role.TOOL else Turn.NONE
        case Replay():
            return Turn.OWN
        case Summarize() | Rename() | Send() | Unsend():
            return Turn.NONE
        case _:
            assert_never(change)


def content_for_copy(node: Node) -> list[Json]:
    """An empty tombstone never comes back empty."""
    if is_empty_user_message(node):
        return [text_block(BLANK)]
    return blocks(node.message)


def display_of(node: Node) -> Json:
    """What a tool result's event has beside its message."""
    if node.role is not Role.TOOL:
        return {}
    return {name: value for name, value in node.data().items() if name in ("meta", "error")}


def _putting_back(mark: Mark, again: Span | None) -> Mark:
    return replace(mark, again=again.name) if again else mark


def _message(role: Role, content: list[Json], source: Json) -> Json:
    return {"id": str(uuid.uuid4()), "role": role, "content": content, "source": source}


def _marker_source(mark: Mark) -> Json:
    return {"kind": SOURCE_KIND, "keine": mark.to_json()}


def _silent_marker(mark: Mark) -> Write:
    """The host derives no message from an empty developer message."""
    return Write("developer/message", {"message": _message(Role.DEVELOPER, [], _marker_source(mark))})


def _hide(change: Hide, mark: Mark, locator: Locator) -> Replacing:
    writes: tuple[Write, ...]
    if change.marker is None:
        writes = (_STEP_START, _silent_marker(mark), _STEP_END)
    else:
        writes = (Write("user/message", _message(Role.USER, change.marker, _marker_source(mark))),)
    place = locator.place_of(change.nodes, to_end=change.to_end)._replace(grows=change.stops)
    return Replacing(mark.key, Way.HIDE, place, writes, optional=change.along_the_way)


def source_for_copy(node: Node) -> Json:
    """A source that says what a copy of this user message is, and sets nothing else in motion."""
    if node.kind in TYPED:
        return {"kind": "user"}
    if is_retry_message(node):
        return {"kind": "retry"}
    if node.source.get("kind") in REINJECTED_CONTEXT:
        return {name: value for name, value in node.source.items() if name not in ("keine", "editedBy")}
    if is_own_summary(node.source):
        return {"kind": SOURCE_KIND, OWN_SUMMARY: True}
    return {"kind": SOURCE_KIND}


def _edited_user_message(source: Json, content: list[Json], mark: Mark) -> Json:
    return _message(Role.USER, content, source | {"editedBy": PRODUCER, "keine": mark.to_json()})


def _edited_result(content: list[Json], mark: Mark) -> Write:
    return Write("tool/result", {"message": {"content": content}}, mark)


def _reword(change: Reword, mark: Mark, locator: Locator) -> Replacing:
    like = change.again.node if change.again else change.nodes[0]
    if like.role is Role.TOOL:
        write = _edited_result(change.content, mark)
    else:
        source = change.source or source_for_copy(like)
        write = Write("user/message", _edited_user_message(source, change.content, mark))
    if change.again:
        write = write._replace(copy_of=change.again.node.content_seq)
    return Replacing(mark.key, Way.REWORD, locator.place_of(change.nodes), (write,), quotes=_quote(change.quotes))


def _summarize(change: Summarize, mark: Mark, locator: Locator) -> Replacing:
    source = _marker_source(mark) | {OWN_SUMMARY: True}
    write = Write("user/message", _message(Role.USER, change.content, source))
    return Replacing(mark.key, Way.REWORD, locator.place_of(change.nodes, to_end=change.to_end), (write,))


def _quote(node: Node | None) -> Quote | None:
    return Quote.of(node) if node else None


def _bring_back(change: BringBack, mark: Mark, locator: Locator) -> Replacing:
    original = change.original
    on_surface = change.holders[0]
    content = content_for_copy(original)
    # A rewritten result keeps the id of the one that it replaces.
    new_id = on_surface.id if original.role is Role.TOOL else str(uuid.uuid4())
    mark = replace(mark, restores=_ids(change.holders), copies={new_id: original.id})
    if original.role is Role.TOOL:
        write = _edited_result(content, mark)
    else:
        copy = _edited_user_message(source_for_copy(original), content, mark)
        write = Write("user/message", copy | {"id": new_id})
    write = write._replace(copy_of=original.content_seq)
    return Replacing(mark.key, Way.REWORD, locator.place_of([on_surface]), (write,))


def _ids(nodes: list[Node]) -> tuple[str, ...]:
    return tuple(node.id for node in nodes)


def _replay(change: Replay, mark: Mark, locator: Locator) -> Replacing:
    """A silent marker covers the nodes, and the script follows it:

    U1 A1 [marker] U3 A3    ->    U1 A1 [silent] U2' A2' U3' A3'
    """
    copies = [_copy_of(node, change) for node in change.script]
    revises = {}
    for node, copy in zip(change.script, copies, strict=True):
        revision = change.revisions.get(node)
        if revision:
            revises[copy["id"]] = revision.again.name if revision.again else ""
    opening_mark = replace(
        mark,
        restores=_ids(change.holders),
        copies={copy["id"]: node.id for copy, node in zip(copies, change.script, strict=True)},
        revises=revises,
    )
    if copies:  # The step counts as done only when its last message is in the log.
        copies[-1]["source"]["keine"] = Mark(mark.key).to_json()
        opening_mark = replace(opening_mark, key=replay_start_key(mark.key))

    writes = [_STEP_START, _silent_marker(opening_mark)]
    reply: Json | None = None
    for node, copy in zip(change.script, copies, strict=True):
        if node.role is Role.ASSISTANT:
            if reply:  # A step holds one reply.
                writes += [_STEP_END, _STEP_START]
            reply = copy
        if node.role is Role.TOOL:
            writes.append(_call_for(node, reply))
        writes.append(_write_for_copy(node, copy, change.revisions.get(node)))
    writes.append(_STEP_END)
    return Replacing(mark.key, Way.REPLAY, locator.place_of(change.nodes, to_end=True), tuple(writes))


def _copy_of(node: Node, replay: Replay) -> Json:
    """Only the message's own id is new. With its old call ids, the request is the one that the provider has cached."""
    if node.role is Role.USER:
        return _message(Role.USER, content_for_copy(node), source_for_copy(node))
    message = replay.revisions[node].message if node in replay.revisions else node.message
    source = replay.sources.get(node, obj(message.get("source")))
    source = {name: value for name, value in source.items() if name != "keine"}
    return message | {"id": str(uuid.uuid4()), "source": source}


def _call_for(result: Node, reply: Json | None) -> Write:
    calls = {call.get("id"): call for call in blocks(reply or {}, "tool-call")}
    call = calls[result.facts.answers]
    return Write("tool/call", {"callId": call["id"], "name": call.get("name"), "arguments": call.get("arguments")})


def _write_for_copy(node: Node, copy: Json, revision: Revision | None) -> Write:
    if revision is None:
        return _event_for_copy(node, copy, display_of(node))._replace(copy_of=node.content_seq)
    write = _event_for_copy(node, copy, revision.display)
    if revision.again:
        return write._replace(copy_of=revision.again.node.content_seq)
    return write._replace(quotes=Quote.of(node))


def _event_for_copy(node: Node, copy: Json, display: Json) -> Write:
    match node.role:
        case Role.USER:
            return Write("user/message", copy)
        case Role.DEVELOPER:
            return Write("developer/message", {"message": copy})
        case Role.ASSISTANT:
            return Write("assistant/message", {"message": copy, "stream": []})
        case Role.TOOL:
            return Write("tool/result", {"message": copy, **display})
        case Role.SYSTEM | Role.NOTICE:
            raise ValueError(f"{node!r} cannot be replayed")
        case _:
            assert_never(node.role)


def _send(change: Send, mark: Mark, locator: Locator) -> Sending:
    prompt = _message(Role.USER, change.content, {"kind": "user", "keine": mark.to_json()})
    prompt["source"]["rpcId"] = prompt["id"]
    after = locator.place_of([change.after], to_end=True) if change.after else None
    return Sending(mark.key, prompt, after, _quote(change.quotes), change.steers)
