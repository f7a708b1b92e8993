"""The blocks of a message: their text, their attachments and their weight."""

import re
from typing import NamedTuple

from keine_tui.log.values import Json, array, number, obj, string

BLANK = "\u200b"
"""The text of a marker that says nothing. Strict providers refuse one that is empty."""

# One escape of JSON text. Its group matches only a surrogate that is not the first half of a pair.
_ESCAPE = re.compile(r"\\(?:u[dD][89abAB]\w\w\\u[dD][c-fC-F]|(u[dD][89a-fA-F]\w?\w?)|.)")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Attachment(NamedTuple):
    kind: str
    id: str
    name: str
    size: int
    width: int
    height: int
    offloaded: bool

    @classmethod
    def of(cls, block: Json) -> Attachment:
        stored = obj(block.get("attachment"))
        return cls(
            kind=block["type"],
            id=string(stored.get("attachmentId")),
            name=string(stored.get("name")) or block["type"],
            size=number(stored.get("bytes")),
            width=number(stored.get("width")),
            height=number(stored.get("height")),
            offloaded="offloaded" in block,
        )


def blocks(message: Json, *kinds: str) -> list[Json]:
    """The message's blocks, or only those of the given types."""
    content = array(message.get("content"))
    if not kinds:
        return [block for block in content if isinstance(block, dict)]
    return [block for block in content if isinstance(block, dict) and block.get("type") in kinds]


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def text_of(message: Json, kind: str = "text") -> str:
    return "\n".join([string(block.get("text")) for block in blocks(message, kind)])


def attachments(message: Json) -> list[Attachment]:
    return [Attachment.of(block) for block in blocks(message, "image", "file")]


def block_text(block: Json) -> str:
    """The words in a block of any type."""
    match block.get("type"):
        case "text" | "reasoning":
            return string(block.get("text"))
        case "tool-call":
            return f"{string(block.get('name'))} {string(block.get('arguments'))}"
        case "image" | "file":
            return Attachment.of(block).name
        case "tool-addition":
            return f"+ {string(block.get('toolName'))}"
        case "tool-removal":
            return f"− {string(block.get('toolName'))}"
        case _:  # Plugins may bring types of their own.
            return str(block)


def has_lone_surrogate(text: str) -> bool:
    if text.isascii():
        return False
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False


def escapes_lone_surrogate(arguments: str) -> bool:
    """In a call's raw JSON. The DeepSeek adapter parses it, and sends what comes out."""
    if "\\u" not in arguments:
        return False
    return any(escape[1] for escape in _ESCAPE.finditer(arguments))


def without_lone_escapes(arguments: str) -> str:
    """A call's raw JSON with U+FFFD for each escaped lone surrogate."""

    def mended(escape: re.Match[str]) -> str:
        return "\\ufffd" if escape[1] else escape[0]

    return _ESCAPE.sub(mended, arguments)


def whole_characters(text: str) -> str:
    """The text with U+FFFD for each lone surrogate."""
    return _SURROGATE.sub("\ufffd", text)


def estimate(text: str) -> int:
    """Tokens: four Latin characters make one, and a Chinese character about 0.65 of one."""
    wide = 0
    if not text.isascii():
        extra_bytes = len(text.encode(errors="replace")) - len(text)
        wide = min(len(text), extra_bytes // 2)  # A Chinese character takes three bytes.
    return (len(text) - wide + 3) // 4 + round(wide * 0.65)


def block_tokens(block: Json) -> int:
    if block.get("type") == "image":
        image = Attachment.of(block)
        if not image.offloaded:
            return max(64, min(1600, image.width * image.height // 750))
    return 4 + estimate(block_text(block))
