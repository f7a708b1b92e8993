"""What is left of a message once a part of it is trimmed. None stands for a message with nothing to trim."""

import json
import re
from collections.abc import Collection
from typing import NamedTuple

from keine_tui.edits.arguments import changed_arguments
from keine_tui.edits.prompts import require_attachments
from keine_tui.errors import Refusal
from keine_tui.history.content import block_tokens, blocks, text_block, text_of, whole_characters
from keine_tui.history.nodes import Node
from keine_tui.history.readable import Readable
from keine_tui.locale import _
from keine_tui.log.events import Role
from keine_tui.log.values import Json, string

IMAGE_NOTE = "[image removed]"
REASONING_NOTE = "[reasoning trimmed]"
"""DeepSeek refuses a step that has calls and no reasoning, so some is always left."""

_EDGE_LINES = 10
_EDGE_CHARACTERS = 1000
_WORTH_CUTTING = 60
"""Characters. The note itself takes about half as many."""
_TOKENS_OF_A_NOTE = 50
"""At most. A heavier output is known to be no note without reading it."""
_ONLY_A_NOTE = re.compile(r"\[output trimmed: \d+ (?:lines?|characters)\](?:\n\[exit code: -?\d+\])?")
_ARGUMENT_NOTE = "[argument trimmed: "
_LARGE_ARGUMENT = 300
_START_OF_ARGUMENT = 80
_MAX_PROGRAM_LENGTH = 1000
_STRING_LITERAL = re.compile(r"""\\.|'(?:\\.|[^'\\\n])*+'|"(?:\\.|[^"\\\n])*+"|`(?:\\.|[^`\\])*+`""", re.DOTALL)
"""In JavaScript. The first alternative skips a stray escape, which keeps the search linear."""


class LineRange(NamedTuple):
    """Counted from 1, and both ends are in it."""

    first: int
    last: int


def weight_of(content: list[Json]) -> int:
    return sum(block_tokens(block) for block in content)


def is_only_a_note(content: list[Json]) -> bool:
    return _ONLY_A_NOTE.fullmatch(text_of({"content": content})) is not None


def has_output_or_images(node: Readable) -> bool:
    if node.facts.images:
        return node.role in (Role.USER, Role.TOOL)
    if node.role is not Role.TOOL:
        return False
    return node.facts.tokens > _TOKENS_OF_A_NOTE or not is_only_a_note(blocks(node.message))


# ---- Outputs and images


def _lines_note(count: int) -> str:
    unit = "line" if count == 1 else "lines"
    return f"[output trimmed: {count} {unit}]"


def _exit_code_note(result: Node) -> list[str]:
    return [f"[exit code: {result.facts.exit_code}]"] if result.facts.exit_code else []


def only_a_note(result: Node) -> list[Json]:
    whole = result.first_wording  # The note tells of the whole output, not of what an earlier trim left.
    lines = text_of(whole.message).count("\n") + 1
    return [text_block("\n".join([_lines_note(lines), *_exit_code_note(whole)]))]


def only_edges(result: Node) -> list[Json] | None:
    text = text_of(result.message)
    head = "\n".join(text[:_EDGE_CHARACTERS].split("\n")[:_EDGE_LINES])
    tail = "\n".join(text[-_EDGE_CHARACTERS:].split("\n")[-_EDGE_LINES:])
    cut = len(text) - len(head) - len(tail)
    if cut < _WORTH_CUTTING:
        return without_images(result)
    return [text_block(whole_characters(f"{head}\n[output trimmed: {cut} characters]\n{tail}"))]


def output_lines(result: Readable) -> list[str]:
    return text_of(result.message).removesuffix("\n").split("\n")


def only_lines(result: Node, keep: LineRange) -> list[Json] | None:
    lines = output_lines(result)
    if keep.first > len(lines):
        message = _("There is no line {line}: the output has {n}.")
        raise Refusal("no-such-line", message.format(line=keep.first, n=len(lines)))
    before = keep.first - 1
    after = max(0, len(lines) - keep.last)
    if not before and not after:
        return without_images(result)

    left = lines[before : keep.last]
    if before:
        left.insert(0, _lines_note(before))
    if after:
        left += [_lines_note(after), *_exit_code_note(result)]
    return [text_block(whole_characters("\n".join(left)))]


def without_images(node: Node, numbers: Collection[int] = ()) -> list[Json] | None:
    """Without the attachments that have these numbers, or without any image if none is given."""
    content = []
    attachments_seen = 0
    for block in blocks(node.message):
        if block.get("type") in ("image", "file"):
            attachments_seen += 1
        chosen = not numbers or attachments_seen in numbers
        if chosen and block.get("type") == "image":
            content.append(text_block(IMAGE_NOTE))
        else:
            content.append(block)
    require_attachments(numbers, attachments_seen)
    return None if content == blocks(node.message) else content


# ---- The blocks of a reply


def shorter_reasoning(block: Json) -> Json | None:
    if block.get("type") != "reasoning" or len(string(block.get("text"))) <= len(REASONING_NOTE):
        return None
    return block | {"text": REASONING_NOTE}


def shorter_call(block: Json) -> Json | None:
    raw = string(block.get("arguments"))
    if block.get("type") != "tool-call" or len(raw) <= _LARGE_ARGUMENT:
        return None
    arguments = changed_arguments(raw, _shorten_program if block.get("name") == "run_code" else _start_of)
    if arguments is None:
        arguments = json.dumps({"arguments": _start_of(raw)}, ensure_ascii=False)
    if len(raw) - len(arguments) < _WORTH_CUTTING:
        return None
    return block | {"arguments": whole_characters(arguments)}


def _start_of(value: str) -> str:
    if len(value) <= _LARGE_ARGUMENT:
        return value
    start = value[:_START_OF_ARGUMENT].partition("\n")[0]
    return f"{start}\n{_ARGUMENT_NOTE}{len(value) - len(start)} more characters]"


def _shorten_program(code: str) -> str:
    """Trim the large string literals of `code`, so that its calls and paths stay as those of a plain call do.

    A program without such literals, or one that is still long without them, is trimmed like any other argument.
    """

    def shorten_literal(match: re.Match[str]) -> str:
        literal = match[0]
        if len(literal) <= _LARGE_ARGUMENT:
            return literal
        start = literal[:_START_OF_ARGUMENT].partition("\n")[0].rstrip("\\")
        return f"{start} {_ARGUMENT_NOTE}{len(literal) - len(start) - 1} more characters]{literal[-1]}"

    shortened = _STRING_LITERAL.sub(shorten_literal, code)
    return shortened if shortened != code and len(shortened) <= _MAX_PROGRAM_LENGTH else _start_of(code)


def is_trimmed_argument(value: str) -> bool:
    return value.rpartition("\n")[2].startswith(_ARGUMENT_NOTE)


def has_reasoning(reply: Readable) -> bool:
    return reply.facts.reasoning_tokens > 0 and any(map(shorter_reasoning, blocks(reply.message)))


def calls_meant(node: Readable) -> list[Json]:
    """A reply's calls, or the one that a result answers."""
    if node.role is Role.ASSISTANT:
        return blocks(node.message, "tool-call")
    if node.reply is None:
        return []
    return [call for call in blocks(node.reply.message, "tool-call") if call.get("id") == node.facts.answers]


def has_large_arguments(node: Readable) -> bool:
    return any(map(shorter_call, calls_meant(node)))
