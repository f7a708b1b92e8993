"""A message as the commands print it."""

from keine_tui.cli.output import line
from keine_tui.history.content import Attachment, attachments, block_text, blocks, text_of
from keine_tui.history.labels import chip, gist, notice_text, span_title, speaker
from keine_tui.history.nodes import Kind, Node
from keine_tui.history.subcalls import list_subcalls
from keine_tui.history.tools import call_of, calls_of, tool_name
from keine_tui.locale import _
from keine_tui.locale.units import clock, short
from keine_tui.log.events import Role
from keine_tui.log.values import Json
from keine_tui.safe import safe

_INDENT = " " * 8
_LONGEST_SUBJECT = 200
_GIST_LENGTH = 100


def message_text(node: Node, *, queued: bool = False, answered_calls: bool = True) -> str:
    """Without `answered_calls`, a call is left to the result that names it."""
    if node.kind is Kind.NOTICE:
        return f"{_INDENT}! {line(notice_text(node))}\n\n"
    head = line("  ".join(_head(node, queued=queued)))
    body = _body(node, answered_calls=answered_calls)
    if not body:
        return f"{head}\n\n"
    indented = safe("\n".join(body)).replace("\n", "\n" + _INDENT)
    return f"{head}\n{_INDENT}{indented}\n\n"


def message_line(node: Node, *, queued: bool) -> str:
    if node.kind is Kind.NOTICE:
        return f"{_INDENT}! {line(gist(node, _GIST_LENGTH))}"
    parts = [f"{node.seq:>6}", f"~{short(node.facts.tokens)}".rjust(6), speaker(node), *_flags(node, queued=queued)]
    parts.append(gist(node, _GIST_LENGTH))
    return line("  ".join(parts)).rstrip()


def _head(node: Node, *, queued: bool) -> list[str]:
    parts = [f"{node.seq:>6}", speaker(node)]
    if node.kind is Kind.RESULT:
        parts.append(call_of(node).subject[:_LONGEST_SUBJECT])
    parts += [clock(node.time), f"~{short(node.facts.tokens)}", *_flags(node, queued=queued)]
    return [part for part in parts if part]


def _flags(node: Node, *, queued: bool) -> list[str]:
    flags = []
    if node.hidden_by:
        flags.append(span_title(node.hidden_by))
    if node.event is None:
        flags.append(_("waiting"))
    if queued:
        flags.append(_("queued"))
    return [f"[{flag}]" for flag in flags]


def _body(node: Node, *, answered_calls: bool) -> list[str]:
    body = [f"↳ {call.name} {call.subject[:_LONGEST_SUBJECT]}" for call, _result in list_subcalls(node)]
    chips = []
    for block in blocks(node.message):
        kind = block.get("type")
        if kind == "reasoning":
            body.append(f"({_('reasoning')}) {block_text(block)}")
        elif kind in ("image", "file"):
            chips.append(f"[{chip(Attachment.of(block))}]")
        elif kind != "tool-call":
            body.append(block_text(block))
    body += chips

    first_call = 0 if answered_calls else node.results
    if first_call < len(node.facts.calls):
        body += [f"→ {call.name} {call.subject}" for call in calls_of(node)[first_call:]]
    return body


def message_json(node: Node) -> Json:
    message = node.message
    described = {
        "id": node.id,
        "seq": node.seq,
        "role": node.role,
        "kind": node.kind,
        "time": node.time,
        "text": text_of(message),
        "hidden": node.hidden_by is not None,
        "attachments": [attached._asdict() for attached in attachments(message)],
        "tokens": node.facts.tokens,
    }
    if node.role is Role.ASSISTANT:
        described["reasoning"] = text_of(message, "reasoning")
        described["calls"] = [call._asdict() for call in calls_of(node)]
    elif node.role is Role.TOOL:
        described["tool"] = tool_name(node)
        described["call"] = node.facts.answers
        described["failed"] = node.facts.failed
        subcalls = list_subcalls(node)
        if subcalls:
            described["subcalls"] = [subcall.call._asdict() | {"failed": subcall.facts.failed} for subcall in subcalls]
    return described
