"""A few words for a node or a span, shared by the app, the commands and the export."""

from keine_tui.history.authors import UNKNOWN, producer
from keine_tui.history.content import Attachment, block_text, blocks
from keine_tui.history.frozen import Replacement
from keine_tui.history.nodes import TYPED, Kind, Span, SpanKind
from keine_tui.history.readable import Readable
from keine_tui.history.state import how_it_ended
from keine_tui.history.subcalls import has_failed_call, list_subcalls
from keine_tui.history.summaries import framed, is_own_summary
from keine_tui.history.tools import call_of, tool_name
from keine_tui.locale import N_, _, ngettext, sentences
from keine_tui.locale.units import file_size
from keine_tui.log.events import AGENT_MESSAGE, GAP
from keine_tui.log.header import Header
from keine_tui.log.values import Json, number, obj, string

_SPEAKERS = {
    Kind.PROMPT: N_("You"),
    Kind.STEERING: N_("You (steering)"),
    Kind.REPLY: N_("Assistant"),
    Kind.SYSTEM: N_("System prompt"),
    Kind.SUMMARY: N_("Summary"),
    Kind.MARKER: N_("Placeholder for hidden messages"),
    Kind.NOTICE: N_("Notice"),
}
_SPAN_KINDS = {
    SpanKind.REMOVED: N_("deleted"),
    SpanKind.REWRITTEN: N_("rewritten"),
    SpanKind.SUMMARIZED: N_("summarized"),
    SpanKind.COMPACTED: N_("compacted"),
    SpanKind.PRUNED: N_("trimmed"),
    SpanKind.REROLLED: N_("rerolled"),
}
_ENDINGS = {
    "aborted": N_("The turn was stopped."),
    "max-tokens": N_("The reply was cut off at the token limit."),
    "interrupted": N_("The turn was interrupted: DSH stopped while it ran."),
    "blocked": N_("The turn was blocked before any model call."),
}


def speaker(node: Readable) -> str:
    if node.kind is Kind.RESULT:
        return tool_name(node) or _("tool")
    if node.kind is Kind.CONTEXT:
        return _("context: {source}").format(source=context_source(node))
    if node.kind is Kind.SUMMARY and is_own_summary(node.first_source):
        return _("Your summary")
    return _(_SPEAKERS[node.kind])


def context_source(node: Readable) -> str:
    """Who injected it."""
    return producer({"kind": node.first_source.get("kind")})


def own_blocks(node: Readable) -> list[Json]:
    """Without the frame that stands around a summary's words."""
    if node.kind is Kind.SUMMARY:
        return framed(node.message).words
    return blocks(node.message)


def gist(node: Readable, length: int = 200) -> str:
    """The start of what the node says, on one line."""
    enough = 4 * length  # Runs of white space will shrink.
    words = _opening_text(node, enough)[:enough].split()
    return " ".join(words)[:length]


def _opening_text(node: Readable, enough: int) -> str:
    if node.kind is Kind.NOTICE:
        return notice_text(node)
    if node.kind is Kind.MARKER and node.facts.blank:
        return ""
    if node.kind is Kind.RESULT:
        subcalls = [subcall.call for subcall in list_subcalls(node)]
        subject = ", ".join(f"{call.name} {call.subject[:enough]}" for call in subcalls) or call_of(node).subject
        if subject:
            return subject
    if node.kind is Kind.CONTEXT:
        summary = string(node.source.get("summary"))
        if summary:
            return summary

    texts = blocks(node.message, "text")
    if node.kind in TYPED and node.source.get("kind") == AGENT_MESSAGE:
        texts = texts[1:] or texts  # DSH's own first block only names the sender.
    if node.facts.calls and not texts:
        return "→ " + ", ".join(tool for _call_id, tool in node.facts.calls)
    content = texts if texts and node.kind is not Kind.SUMMARY else own_blocks(node)
    return " ".join(block_text(block)[:enough] for block in content[:20])


def is_failure(node: Readable) -> bool:
    """A tool that failed, or the notice of a turn that did."""
    if node.kind is Kind.NOTICE:
        return how_it_ended(node.data()) == "error"
    return has_failed_call(node)


def turn_error(turn_end: Json) -> Json:
    """The error in the data of a `turn/end`. Older formats keep it elsewhere."""
    reason = obj(turn_end.get("reason"))
    return obj(reason.get("error") or reason.get("failure")) or reason


def failure_text(failure: Json) -> str:
    message = string(failure.get("message"))
    details = " ".join(str(failure[key]) for key in ("status", "code") if failure.get(key))
    return f"{message} ({details})" if details else message


def gap_text(gap: Json) -> str:
    lost = number(gap.get("lost"))
    missing = ngettext("{n} event is lost.", "{n} events are lost.", lost).format(n=lost) if lost else ""
    return sentences(_("The log is damaged here."), string(gap.get("message")), missing)


def notice_text(node: Readable) -> str:
    data = node.data()
    if node.event and node.event.type == GAP:
        return gap_text(data)
    if "retry" in data:
        error = failure_text(obj(data.get("failure")))
        return _("Retry {n} after: {error}").format(n=number(data["retry"]), error=error)
    kind = how_it_ended(data)
    if kind in _ENDINGS:
        return _(_ENDINGS[kind])
    return _("The turn failed: {error}").format(error=failure_text(turn_error(data)) or kind)


def span_kind(span: Span | Replacement) -> str:
    return _(_SPAN_KINDS[span.kind])


def author_name(author: str) -> str:
    return _("an unknown tool") if author == UNKNOWN else author


def span_title(span: Span | Replacement) -> str:
    return _("{kind} by {author}").format(kind=span_kind(span), author=author_name(span.by))


def kinship(header: Header) -> str:
    """Empty for a session that has no parent."""
    if not header.parent and not header.seeded:
        return ""
    return _("subagent") if header.subagent else _("fork")


def chip(attachment: Attachment) -> str:
    if attachment.kind == "file":
        return f"▤ {attachment.name} {file_size(attachment.size)}"
    text = f"▣ {attachment.name} {attachment.width}×{attachment.height}"
    if attachment.offloaded:
        return f"{text} {_('no longer sent')}"
    return text


def not_erased() -> str:
    return _("Hidden is not erased: the text stays in the log and in DSH's exports.")
