"""What an edit is called, by what it does: "Delete 6 turns". Its preview, its outcome and the history all say this."""

from collections.abc import Iterable
from typing import NamedTuple, assert_never

from keine_tui.edits.kinds.registry import title_of
from keine_tui.history.amounts import Amount, amount_of, op_that_wrote, sum_of
from keine_tui.history.marks import Op
from keine_tui.history.nodes import Kind, Node, Span, SpanKind
from keine_tui.history.past_edits import Act, Deed, PastEdit
from keine_tui.history.rows import without_markers
from keine_tui.history.weights import total
from keine_tui.locale import N_, _

_REWRITE_TITLES = {
    Kind.PROMPT: N_("Rewrite a prompt"),
    Kind.STEERING: N_("Rewrite a prompt"),
    Kind.REPLY: N_("Rewrite a reply"),
    Kind.RESULT: N_("Rewrite an output"),
    Kind.SUMMARY: N_("Rewrite a summary"),
    Kind.SYSTEM: N_("Change the system prompt"),
}
_OP_LIKE = {
    SpanKind.REMOVED: Op.DELETE,
    SpanKind.REWRITTEN: Op.REWRITE,
    SpanKind.SUMMARIZED: Op.SUMMARIZE,
    SpanKind.PRUNED: Op.TRIM,
}
"""For a replacement that someone else made."""


class _Work(NamedTuple):
    """What some replacements come to."""

    hidden: Amount
    reworded: list[Node]

    @classmethod
    def of(cls, holders: Iterable[Node]) -> _Work:
        amounts = []
        reworded = []
        for holder in holders:
            if holder.span and holder.span.kind.rewords:
                reworded.append(holder)
            elif holder.span:
                amounts.append(amount_of(without_markers(holder.span.hidden), op_that_wrote(holder)))
        return cls(sum_of(amounts), reworded)

    @property
    def amount(self) -> Amount:
        return sum_of([self.hidden, Amount(len(self.reworded))])


def title_of_deeds(op: Op | None, deeds: list[Deed], reverses: PastEdit | None = None) -> str:
    if reverses:
        return _("{undo_or_redo}: {edit}").format(undo_or_redo=title_of(op), edit=past_edit_title(reverses))
    act = Act.OPENED if op is Op.RESTORE else Act.COVERED
    work = _Work.of(deed.node for deed in deeds if deed.act is act)
    if op is None or not work.amount.messages:
        return title_of(op)
    return _title(op, work)


def unsend_title() -> str:
    """The log has no deed of it."""
    return _("Recall a waiting prompt")


def past_edit_title(edit: PastEdit, reverses: PastEdit | None = None) -> str:
    span = edit.deeds[0].node.span
    if edit.deeds[0].mark is None and span:
        return title_of_spans([span])
    return title_of_deeds(edit.op, edit.deeds, reverses)


def title_of_spans(spans: list[Span]) -> str:
    """For replacements of one kind that DSH or another plugin made."""
    work = _Work.of(span.node for span in spans)
    if spans[0].kind is SpanKind.COMPACTED:
        return _("Compact {amount}").format(amount=work.amount.text)
    if spans[0].kind is SpanKind.REROLLED:
        return _("Reroll an answer")
    return _title(_OP_LIKE[spans[0].kind], work)


def _title(op: Op, work: _Work) -> str:
    return _wording(op, work).format(amount=work.amount.text)


def _wording(op: Op, work: _Work) -> str:
    match op:
        case Op.DELETE | Op.DELETE_TURN:
            return _("Delete {amount}")
        case Op.DELETE_FROM:
            return _("Delete {amount} from the end")
        case Op.RECALL:
            return _("Recall a prompt as a draft")
        case Op.RESEND:
            return _("Resend, in place of {amount}")
        case Op.REWRITE if len(work.reworded) == 1 and work.reworded[0].kind in _REWRITE_TITLES:
            return _(_REWRITE_TITLES[work.reworded[0].kind])
        case Op.REWRITE:
            return _("Rewrite {amount}")
        case Op.TRIM:
            return _("Trim {amount}")
        case Op.SHRINK:
            return _("Shrink by trimming {amount}")
        case Op.REDACT:
            return _("Redact {amount}")
        case Op.SUMMARIZE:
            return _("Summarize {amount}")
        case Op.RESTORE if not work.hidden.messages:
            return _("Restore the old wording of {amount}")
        case Op.RESTORE:
            return _("Restore {amount}")
        case Op.KEEP:
            return _("Keep another version, in place of {amount}")
        case Op.MEND:
            return _("Fix {amount}")
        case Op.SEND | Op.UNDO | Op.REDO | Op.INHERIT:
            return title_of(op)
        case _:
            assert_never(op)


def tokens_freed(deeds: list[Deed]) -> int:
    """It is negative if the context grew."""
    freed = 0
    for deed in deeds:
        span = deed.node.span
        if span and deed.act is Act.COVERED:
            freed += total(span.hidden) - deed.node.facts.tokens
        elif span and deed.act is Act.OPENED:
            freed -= total(span.hidden) - deed.node.facts.tokens
    return freed
