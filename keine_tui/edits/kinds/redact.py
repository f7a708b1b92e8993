"""Redact: "[redacted]" in the place of one string, everywhere in the context."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from keine_tui.edits.changes import Hide, Rename, Revision, Reword
from keine_tui.edits.events import REINJECTED_CONTEXT
from keine_tui.edits.future import FutureContext
from keine_tui.edits.kinds.intent import Intent
from keine_tui.edits.planning import Plan, PlanBuilder, Situation
from keine_tui.edits.redacting import Redacted, is_in_content, redacted
from keine_tui.edits.secret import Secret
from keine_tui.errors import Refusal
from keine_tui.history.labels import notice_text
from keine_tui.history.marks import Op
from keine_tui.history.nodes import Kind, Node
from keine_tui.history.rows import read_ahead
from keine_tui.history.signing import is_signed, unsigned
from keine_tui.history.withheld import name_for_mark
from keine_tui.locale import N_, _
from keine_tui.log.events import Role

NOT_FOUND = "not-found"


@dataclass(frozen=True)
class Redact(Intent):
    op = Op.REDACT
    title = N_("Redact")
    can_be_stored = False

    secret: Secret | None = None
    """None for one that was read from the queue."""

    def plan(self, situation: Situation) -> Plan:
        if self.secret is None:
            raise Refusal("no-secret", _("keine never stores the string of a redaction. Drop this, and redact again."))
        context = situation.context
        found = {node: redacted(node, self.secret) for node in context.nodes() if can_redact(node)}
        changing = {node: form for node, form in found.items() if form.changes}
        title, in_title = self.secret.redact(context.conversation.title)
        if not changing and not in_title:
            raise Refusal(NOT_FOUND, _("The string is nowhere in what keine can change of the model's context."))

        builder = PlanBuilder(situation, self.op)
        # Each is named as it is found, while its page is at hand.
        holding = chain(changing, _holding_it_unseen(context, self.secret))
        builder.withholds = tuple(dict.fromkeys(map(name_for_mark, holding)))
        for node, form in changing.items():
            _write(builder, node, form)
        if any(is_in_content(node, self.secret) for node in context.nodes() if not can_redact(node)):
            builder.notes.append(system_prompt_text())
        if any(node.source.get("kind") in REINJECTED_CONTEXT for node in changing):
            builder.notes.append(_("DSH injects some of this from files, such as AGENTS.md. Take it out of those too."))
        if any(is_in_content(node, self.secret) for node in context.history.inbox.waiting()):
            builder.notes.append(_("A prompt that waits in DSH holds it too. Recall that prompt."))
        if in_title:
            builder.notes.append(_("The session's title changes too."))
            builder.add(Rename(title, context.conversation.title))
        return builder.finish(self.arguments())


def system_prompt_text() -> str:
    return _(
        "The system prompt holds it, and keine cannot change that. Take it out of the file or plugin it comes from."
    )


def can_redact(node: Node) -> bool:
    """DSH writes the system prompt and its notes on tools afresh."""
    return node.role not in (Role.SYSTEM, Role.DEVELOPER)


def _holding_it_unseen(context: FutureContext, secret: Secret) -> Iterator[Node]:
    """The hidden and compacted messages that hold it, and the notices."""
    for node in read_ahead(list(context.history.nodes.values())):
        for notice in node.notices:
            if secret.is_in(notice_text(notice)):
                yield notice
        is_unseen = node not in context.conversation.surface and context.conversation.latest(node) is node
        if is_unseen and node.event and secret.may_be_in_log(node.event.line()) and is_in_content(node, secret):
            yield node


def _write(builder: PlanBuilder, node: Node, form: Redacted) -> None:
    if node.kind is Kind.MARKER:
        builder.add(Hide([node], form.content))
    elif node.role is Role.USER:
        builder.add(Reword([node], form.content, quotes=node, source=form.beside_content))
    elif node.role is Role.ASSISTANT:
        # A signature is the reasoning, encrypted. It may say more than the text that is shown.
        may_hold_it = is_signed(node.source) or form.beside_content is not None
        source = unsigned(node.source) if may_hold_it else node.source
        builder.revise(node, Revision(node.message | {"content": form.content, "source": source}, {}))
    elif form.beside_content is None:
        builder.add(Reword([node], form.content, quotes=node))
    else:  # In its place, a result can change nothing but its content.
        builder.revise(node, Revision(node.message | {"content": form.content}, form.beside_content))
