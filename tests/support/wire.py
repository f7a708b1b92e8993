"""Reads a request as the provider gets it, on either adapter."""

import json
import re

INJECTED = ("Current runtime context", "<system-reminder>", "Time sampled")
RUNTIME_CONTEXT = re.compile("Current runtime context|The following information describes your current session")
_QUOTE = re.compile(r"\n\n<recent-messages>\n.*\n</recent-messages>", re.DOTALL)


def _parts(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def items(request):
    """(kind, value) for everything but the system prompt and what the host injects. Call ids are left out."""
    found = []
    for message in request["messages"]:
        role = message["role"]
        if role == "tool":
            found.append(("result", "".join(part.get("text", "") for part in _parts(message["content"]))))
        elif role in ("user", "assistant"):
            if message.get("reasoning_content"):
                found.append(("thinking", message["reasoning_content"]))
            for part in _parts(message["content"]):
                found += _block(role, part)
            found += [("call", json.loads(c["function"]["arguments"])) for c in message.get("tool_calls", ())]
    return found


def _block(role, part):
    match part["type"]:
        case "text":
            return [] if part["text"].startswith(INJECTED) or not part["text"] else [(role, part["text"])]
        case "thinking":
            if part.get("signature"):
                return [("thinking", part["thinking"]), ("signature", part["signature"])]
            return [("thinking", part["thinking"])]
        case "tool_use":
            return [("call", part["input"])]
        case "tool_result":
            inner = _parts(part["content"])
            images = [item for image in inner if image["type"] == "image" for item in _block(role, image)]
            return [("result", "".join(p.get("text", "") for p in inner)), *images]
        case "image":
            return [("image", part["source"]["data"])]
        case "image_url":
            return [("image", part["image_url"]["url"].partition(",")[2])]
    return []


def words(request):
    """The tagged words (Q1, A1, OUT1…) that the model reads, in order."""
    kinds = ("user", "assistant", "result")
    return [
        word for kind, value in items(request) if kind in kinds for word in re.findall(r"\b(?:Q|A|OUT)\d+\w*", value)
    ]


def without_quotes(request):
    """Return `request` without the last messages that the summaries of newer hosts quote."""

    def strip_part(part):
        return part | {"text": _QUOTE.sub("", part["text"])} if part["type"] == "text" else part

    def strip_message(message):
        return message | {"content": [strip_part(part) for part in _parts(message["content"])]}

    return request | {"messages": [strip_message(message) for message in request["messages"]]}


def assert_sound(request):
    """What a strict provider checks: calls and results pair up, and no user message is empty."""
    assert request is not None, "the host failed before it sent a request"
    waiting = set()
    for message in request["messages"]:
        parts = _parts(message["content"])
        answers = [part["tool_use_id"] for part in parts if part["type"] == "tool_result"]
        for call in [message["tool_call_id"]] if message["role"] == "tool" else answers:
            assert call in waiting, "a result without its call"
            waiting.remove(call)
        assert message["role"] == "tool" or not waiting, "a call without its result"
        if message["role"] == "user":
            assert parts and all(part.get("text") != "" for part in parts), "an empty user message"
        if message["role"] == "assistant":
            waiting = {part["id"] for part in (*parts, *message.get("tool_calls", ())) if "id" in part}
    assert not waiting, "a call without its result"
    json.dumps(request["messages"], ensure_ascii=False).encode()  # raises on a lone surrogate


def is_unsound(request):
    try:
        assert_sound(request)
    except AssertionError, UnicodeEncodeError:
        return True
    return False
