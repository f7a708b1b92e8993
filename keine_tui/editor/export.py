"""The conversation as Markdown. Nothing in a message can break out of its place, load an image or run as HTML."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path

lazy from markdown_it import MarkdownIt

from keine_tui.editor.session import Session
from keine_tui.history.content import attachments, block_text, blocks, text_of
from keine_tui.history.fold import History
from keine_tui.history.labels import chip, notice_text, span_title, speaker
from keine_tui.history.nodes import Kind, Node
from keine_tui.history.rows import all_rows, read_ahead
from keine_tui.history.tools import Call, call_of, calls_of, spell
from keine_tui.history.withheld import Withheld
from keine_tui.locale import _
from keine_tui.locale.units import clock
from keine_tui.log.folders import escape
from keine_tui.safe import safe

EXPORT_STARTS = "# `"
"""With its title, as code."""

_MAY_BE_ACTIVE = re.compile(r"<[A-Za-z/!?]|!\[|\]:")
_ACTIVE_TOKENS = ("html_block", "html_inline", "image")
_LONGEST_TO_PARSE = 50_000
_NOT_PROSE = (Kind.RESULT, Kind.CONTEXT)
_SHOWN_APART = ("reasoning", "tool-call", "image", "file")


def _backticks(text: str, least: int) -> str:
    """More of them than the text has in a row."""
    fewest = "`" * least
    if "`" not in text or fewest not in text:  # One character is found far more quickly.
        return fewest
    longest = max(len(run) for run in re.findall("`+", text))
    return "`" * (longest + 1)


def _code(text: str) -> str:
    text = safe(text, one_line=True)
    if "`" not in text:
        return f"`{text}`"
    edge = _backticks(text, 1)
    return f"{edge} {text} {edge}"


def _fenced(text: str) -> str:
    fence = _backticks(text, 3)
    return f"{fence}\n{safe(text)}\n{fence}"


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark")


def _is_active(markdown: str) -> bool:
    """Whether it holds HTML or an image, or defines a link that another message could use."""
    environment: dict[str, object] = {}
    for token in _parser().parse(markdown, environment):
        if any(part.type in _ACTIVE_TOKENS for part in (token, *(token.children or ()))):
            return True
    return bool(environment.get("references"))


def _prose(text: str) -> str:
    quoted = "> " + safe(text).replace("\n", "\n> ")
    if _MAY_BE_ACTIVE.search(text) and (len(text) > _LONGEST_TO_PARSE or _is_active(quoted)):
        return _fenced(text)
    return quoted


def _arguments(call: Call) -> str:
    return _fenced("\n".join(f"{name}: {spell(value)}" for name, value in call.arguments.items()))


def _heading(node: Node) -> str:
    level = "###" if node.kind is Kind.RESULT else "##"
    who = _code(speaker(node)) if node.kind in _NOT_PROSE else speaker(node)
    heading = f"{level} {who} · {clock(node.time)}"
    if node.hidden_by:
        heading += f" · {_code(span_title(node.hidden_by))}"
    return heading


def _left_out() -> str:
    return _code(_("left out: it holds a redacted string"))


def _paragraphs(node: Node, withheld: Withheld) -> Iterator[str]:
    if node.kind is Kind.NOTICE:
        yield _left_out() if node in withheld else _code(notice_text(node))
        return
    yield _heading(node)
    if node.kind is Kind.RESULT:
        yield _left_out() if node.reply and node.reply in withheld else _arguments(call_of(node))
    if node in withheld:
        yield _left_out()
        return

    message = node.message
    reasoning = text_of(message, "reasoning")
    if reasoning:
        yield f"*{_('reasoning')}*\n\n{_prose(reasoning)}"
    text = "\n".join(block_text(block) for block in blocks(message) if block.get("type") not in _SHOWN_APART)
    if text:
        yield _fenced(text) if node.kind in _NOT_PROSE else _prose(text)
    for attached in attachments(message):
        yield _code(chip(attached))
    if node.awaits_results:  # A call that has its result is shown with that.
        for call in calls_of(node)[node.results :]:
            yield f"### {_code(call.name)}\n\n{_arguments(call)}"


def _title_may_be_hidden_text(history: History) -> bool:
    """Without the bridge, DSH keeps a title whose prompt is hidden. One that cites none may repeat the first prompt."""
    sources = [history.nodes[seq] for seq in history.state.title_sources if seq in history.nodes]
    if not sources:
        prompts = (node for node in history.nodes.values() if node.kind is Kind.PROMPT)
        sources = list(islice(prompts, 1))
    chat = history.chat()
    return any(node.latest not in chat for node in sources)


def export(
    session: Session, *, hidden: bool = False, going_through: Callable[[list[Node]], Iterable[Node]] = read_ahead
) -> Iterator[str]:
    """`going_through` can show the progress."""
    history = session.history
    title = session.title
    withheld = Withheld(history.conversation)
    if (withheld.in_force or not hidden) and _title_may_be_hidden_text(history):
        title = session.ref.id
    yield f"# {_code(title)}\n"
    for fault in session.faults():
        yield f"\n{_code(fault.message)}\n"

    nodes = list(all_rows(history.surface.nodes())) if hidden else history.chat()
    for node in going_through(nodes):
        if node.kind not in (Kind.MARKER, Kind.SYSTEM):
            yield "".join(f"\n{paragraph}\n" for paragraph in _paragraphs(node, withheld))


def export_to_new_file(session: Session, written: Callable[[int], None]) -> Path:
    """In the current folder. `written` is told how many messages are done, and if it raises, no file is left."""
    path = _unused_path(f"keine-{escape(session.ref.id)[:80]}")
    file = path.open("x", encoding="utf-8")
    try:
        with file:
            for done, part in enumerate(export(session)):
                file.write(part)
                written(done)
    except BaseException:
        path.unlink()
        raise
    return path


def _unused_path(stem: str) -> Path:
    path = Path(f"{stem}.md")
    number = 1
    while path.exists():
        number += 1
        path = Path(f"{stem}-{number}.md")
    return path.absolute()
