"""The lines that show an edit's new words: a diff, what a trim leaves, or a summary."""

from collections.abc import Iterator

from keine_tui.editor.diffs import SignedLine, short_diff, shortened
from keine_tui.edits.planning import Plan
from keine_tui.edits.secret import REDACTED
from keine_tui.history.content import attachments, block_text, blocks
from keine_tui.history.labels import chip, own_blocks
from keine_tui.history.marks import Op
from keine_tui.history.readable import Readable

_LONGEST_LINE = 400
_BEFORE_A_REDACTION = 30


def excerpt_of(plan: Plan, most: int) -> tuple[SignedLine, ...]:
    rewordings = plan.effects.rewordings
    lines: list[SignedLine] = []
    if plan.edit.op is Op.REWRITE:
        lines = rewording_diff(*rewordings[0])
    elif plan.edit.op is Op.TRIM:
        lines = [SignedLine("=", line) for before, after in rewordings[:2] for line in _new_lines(before, after)]
    elif plan.edit.op is Op.SUMMARIZE and plan.edit.prompt:
        lines = [SignedLine("+", line) for line in plan.edit.prompt.text.split("\n")]
    return tuple(line._replace(text=line.text[:_LONGEST_LINE]) for line in shortened(lines, most))


def rewording_diff(before: Readable, after: Readable) -> list[SignedLine]:
    return short_diff(_lines_of(before), _lines_of(after))


def around_redaction(redacted: Readable) -> str:
    text = " ".join(map(block_text, own_blocks(redacted)))
    start = max(0, text.find(REDACTED) - _BEFORE_A_REDACTION)
    words = " ".join(text[start : start + 200].split())
    return f"…{words}" if start else words


def _lines_of(message: Readable) -> list[str]:
    lines = [f"[{chip(attached)}]" for attached in attachments(message.message)]
    for block in own_blocks(message):
        text = block_text(block)
        if text and block.get("type") not in ("image", "file"):
            lines += text.split("\n")
    return lines


def _new_lines(before: Readable, after: Readable) -> Iterator[str]:
    old = blocks(before.message)
    for block in blocks(after.message):
        if block not in old:
            yield from block_text(block).split("\n")
