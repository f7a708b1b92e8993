"""What is asked of every message in the context, and is small enough to keep."""

import re
from typing import NamedTuple

from keine_tui.history.content import (
    BLANK,
    Attachment,
    block_text,
    block_tokens,
    blocks,
    escapes_lone_surrogate,
    has_lone_surrogate,
)
from keine_tui.history.signing import is_bound
from keine_tui.log.events import Role
from keine_tui.log.values import Json, obj, string

_EXIT_CODE = re.compile(r"\[exit code: (-?\d{1,10})\]\s*\Z")
_TOKENS_OF_A_MESSAGE = 4
_SENT_EVEN_IF_EMPTY = (Role.USER, Role.TOOL)


class Facts(NamedTuple):
    id: str
    tokens: int
    reasoning_tokens: int
    image_tokens: int
    images: tuple[Attachment, ...]
    calls: tuple[tuple[str, str], ...]
    """The id and tool name of each call."""
    answers: str
    """For a tool result, the id of its call."""
    exit_code: int
    failed: bool
    sent: bool
    """The model gets a message for this node."""
    empty: bool
    """It has no blocks, or only texts of no length."""
    blank: bool
    """It is empty, or has only the text of a marker that says nothing."""
    lone_surrogate: bool
    bound: bool
    """A reply whose signature holds only while all before it stays as it is."""

    @property
    def call_ids(self) -> list[str]:
        return [call_id for call_id, _tool in self.calls]


def facts_of(message: Json, role: Role) -> Facts:
    content = blocks(message)
    tokens = _TOKENS_OF_A_MESSAGE
    reasoning_tokens = 0
    image_tokens = 0
    images: list[Attachment] = []
    calls: list[tuple[str, str]] = []
    empty = True
    blank = True
    lone_surrogate = False
    last_text = ""

    for block in content:
        kind = block.get("type")
        text = block_text(block)
        weight = block_tokens(block)
        tokens += weight
        if kind != "text" or text:
            empty = False
            if kind != "text" or text != BLANK:
                blank = False
        if has_lone_surrogate(text):
            lone_surrogate = True

        if kind == "text":
            last_text = text
        elif kind == "reasoning":
            reasoning_tokens += weight
        elif kind == "image":
            image_tokens += weight
            images.append(Attachment.of(block))
        elif kind == "tool-call":
            calls.append((string(block.get("id")), string(block.get("name"))))
            if escapes_lone_surrogate(text):
                lone_surrogate = True

    sent = bool(content) or role in _SENT_EVEN_IF_EMPTY
    exit_code = _exit_code(last_text) if role is Role.TOOL else 0
    return Facts(
        id=string(message.get("id")),
        tokens=tokens if sent else 0,
        reasoning_tokens=reasoning_tokens,
        image_tokens=image_tokens,
        images=tuple(images),
        calls=tuple(calls),
        answers=string(message.get("toolCallId")),
        exit_code=exit_code,
        failed=message.get("isError") is True or exit_code != 0,
        sent=sent,
        empty=empty,
        blank=blank,
        lone_surrogate=lone_surrogate,
        bound=reasoning_tokens > 0 and is_bound(obj(message.get("source"))),
    )


def _exit_code(output: str) -> int:
    found = _EXIT_CODE.search(output[-40:])
    return int(found[1]) if found else 0
