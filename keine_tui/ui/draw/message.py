"""One message as a row of the transcript."""

from collections.abc import Iterator
from functools import partial
from pathlib import PurePath
from typing import NamedTuple

from keine_tui.history.authors import DSH
from keine_tui.history.content import BLANK, attachments, block_text, blocks, text_of
from keine_tui.history.frozen import Message
from keine_tui.history.labels import chip, gist, is_failure, notice_text, span_kind, speaker
from keine_tui.history.nodes import TYPED, Kind, SpanKind
from keine_tui.history.subcalls import find_subagent_call, list_subcalls
from keine_tui.history.summaries import framed, is_own_summary
from keine_tui.history.tools import call_of, calls_of
from keine_tui.locale import _
from keine_tui.locale.units import short, stamp
from keine_tui.log.events import Role
from keine_tui.ui.draw.calls import argument_blocks, build_subcall_blocks, call_line, line_count, outcome
from keine_tui.ui.draw.code import code
from keine_tui.ui.draw.lines import (
    INDENT,
    UNDER_A_FOLD,
    Block,
    Line,
    indented,
    lazy_block,
    lazy_blocks,
    paragraph,
    parts,
    piece,
    plain,
    ready,
    spread,
    text_blocks,
    wrap,
)
from keine_tui.ui.draw.markdown import markdown, sections

_SPEAKER_INKS = {Kind.PROMPT: "you", Kind.STEERING: "you", Kind.REPLY: "assistant", Kind.SUMMARY: "warning bold"}
_FOLDED_KINDS = (Kind.RESULT, Kind.CONTEXT, Kind.SYSTEM)
_HEAVY_TOKENS = 5000


class RowState(NamedTuple):
    """All that a row's layout depends on, besides its message and the width."""

    flipped: bool = False
    """Folded the other way than it starts."""
    tint: str = ""
    tag: str = ""
    version: str = ""
    running_for: str = ""
    """For a reply whose tools are running: how long they have."""
    always_named: bool = True
    """If not, a reply that only calls tools has no line with its speaker."""


def starts_folded(message: Message) -> bool:
    if message.kind is Kind.REPLY:
        return message.facts.reasoning_tokens > 0
    return message.kind in _FOLDED_KINDS


def weight(tokens: int) -> Line:
    ink = "warning" if tokens >= _HEAVY_TOKENS else "muted"
    return [(f"~{short(tokens)}".rjust(7), ink)]


def unfolded_row(message: Message, width: int) -> list[Block]:
    return message_row(message, width, RowState(flipped=starts_folded(message)))


def message_row(message: Message, width: int, state: RowState) -> list[Block]:
    """It may be empty for a step that only calls tools, since the rows of their results say it all."""
    if message.kind is Kind.NOTICE:
        found = _notice(message, width)
    elif message.kind is Kind.RESULT:
        found = _result(message, width, state)
    elif message.kind in _FOLDED_KINDS:
        found = _background(message, width, state)
    else:
        found = _speech(message, width, state)
    if state.tint:
        return [_tinted(block, state.tint) for block in found]
    return list(found)


def brief_row(message: Message, width: int, lead: Line, ink: str = "") -> Line:
    """The message on one line."""
    is_result = message.role is Role.TOOL
    speakers_ink = "tool" if is_result else _SPEAKER_INKS.get(message.kind, "muted")
    left = [*lead, piece(speaker(message), ink or speakers_ink), ("  ", ""), piece(gist(message, width), ink)]
    right = [("".join(f"▣ {image.width}×{image.height} " for image in message.facts.images[:3]), "chip")]
    if is_result:
        right += outcome(message, call_of(message))
    return spread(left, right + weight(message.facts.tokens), width)


# ---- The kinds of row


def _result(message: Message, width: int, state: RowState) -> Iterator[Block]:
    call = call_of(message)
    right = [*_tags(message, state), (" ", ""), *outcome(message, call), *weight(message.facts.tokens)]
    sign = "↗" if not state.flipped and find_subagent_call(message) else _arrow(state)
    yield _fold_line(call_line(call, sign, right, width))._replace(source=call.name)
    if state.flipped:
        yield from argument_blocks(call, width)
    yield from build_subcall_blocks(list_subcalls(message), width, unfolded=state.flipped)
    if not state.flipped:
        return
    language = PurePath(call.path).suffix[1:] if call.name == "read" else ""
    yield from lazy_blocks(_words(message), UNDER_A_FOLD, partial(code, language=language, width=width - 4))
    yield from _chips(message, width)


def _background(message: Message, width: int, state: RowState) -> Iterator[Block]:
    """The system prompt, or injected context."""
    left = [(f"  {_arrow(state)} ", "muted"), piece(f"{speaker(message)}  {gist(message, width)}", "muted")]
    yield _fold_line(spread(left, [*_tags(message, state), *weight(message.facts.tokens)], width))
    if state.flipped:
        yield from text_blocks(_words(message), width, UNDER_A_FOLD, "muted")
        yield from _chips(message, width)


def _speech(message: Message, width: int, state: RowState) -> Iterator[Block]:
    text = _words(message)
    only_calls_tools = bool(message.facts.calls) and not (text.strip() or message.facts.images)
    is_named = state.always_named or not only_calls_tools or bool(_tags(message, RowState()))
    if is_named:
        yield _speakers_line(message, width, state)
    if starts_folded(message):
        yield from _reasoning(message, [] if is_named else weight(message.facts.tokens), width, state)
    elif state.flipped and text.strip():
        left = [("  ▸ ", "muted"), piece(gist(message, width), "muted")]
        yield _fold_line(spread(left, [(line_count(text), "muted")], width))
        return

    if message.kind is Kind.MARKER:
        said = _("(one invisible character)") if text == BLANK else text or _("(empty)")
        yield from text_blocks(said, width, INDENT, "muted")
    elif message.kind in TYPED and text:
        yield from text_blocks(text, width, INDENT, "prompt")
    elif text.strip():
        draw = partial(markdown, width=width - 2)
        yield from (lazy_block(section, INDENT, draw) for section in sections(text))
    yield from _chips(message, width)

    if message.results < len(message.facts.calls):
        waiting = [(state.running_for, "good")] if state.running_for else [(_("no result yet"), "muted")]
        for call in calls_of(message)[message.results :]:
            line = call_line(call, "◌", waiting, width)
            yield ready(line)._replace(source=plain(line))


def _speakers_line(message: Message, width: int, state: RowState) -> Block:
    left = [piece(speaker(message), _SPEAKER_INKS.get(message.kind, "muted")), *_tags(message, state)]
    right = weight(message.facts.tokens)
    if message.kind is not Kind.REPLY:
        right = [(stamp(message.time), "muted"), *right]
    if state.version:
        right = [(f"{state.version}  ", "key"), *right]
    line = spread(left, right, width)
    begins_turn = message.kind in (*TYPED, Kind.SUMMARY)
    return ready([], line) if begins_turn else ready(line)


def _reasoning(message: Message, right: Line, width: int, state: RowState) -> Iterator[Block]:
    reasoning = text_of(message.message, "reasoning")
    label = _("reasoning, {lines}").format(lines=line_count(reasoning))
    yield _fold_line(spread([(f"  {_arrow(state)} {label}", "muted")], right, width))
    if state.flipped:
        yield from text_blocks(reasoning, width, UNDER_A_FOLD, "muted italic")


def _notice(message: Message, width: int) -> Iterator[Block]:
    sign, ink = ("✗", "bad") if is_failure(message) else ("!", "warning")
    for part in parts(notice_text(message)):
        lines = indented(paragraph(part, width - 4, ink), [("    ", "")], first=[(f"  {sign} ", ink)])
        yield Block(part, lines.copy)


# ---- Their parts


def _arrow(state: RowState) -> str:
    return "▾" if state.flipped else "▸"


def _fold_line(line: Line) -> Block:
    return ready(line)._replace(folds=True)


def _words(message: Message) -> str:
    if message.kind is Kind.SUMMARY and is_own_summary(message.source):
        return text_of({"content": framed(message.message).words})
    drawn_apart = ["image", "file"]
    if message.kind is Kind.REPLY:
        drawn_apart += ["reasoning", "tool-call"]
    return "\n".join(block_text(block) for block in blocks(message.message) if block.get("type") not in drawn_apart)


def _tags(message: Message, state: RowState) -> Line:
    tags = []
    replaces = message.replaces
    is_reworded = replaces and replaces.kind.rewords and replaces.kind is not SpanKind.REROLLED
    if replaces and is_reworded and (replaces.by != DSH or message.role is Role.TOOL):
        tags.append(span_kind(replaces))
    if state.tag:
        tags.append(state.tag)

    line: Line = []
    for tag in tags:
        line += [(" ", ""), piece(f"[{tag}]", "tag")]
    return line


def _chips(message: Message, width: int) -> Iterator[Block]:
    line: Line = []
    for attached in attachments(message.message):
        line += [piece(f"[{chip(attached)}]", "chip"), (" ", "")]
    if line:
        yield Block(plain(line), lambda: indented(wrap(line, width - 2), INDENT))


def _tinted(block: Block, tint: str) -> Block:
    def tinted(line: Line) -> Line:
        return [(text, ink if ink == "tag" or text.isspace() else f"{ink} {tint}") for text, ink in line]

    return block._replace(draw=lambda: [tinted(line) for line in block.draw()])
