"""Rewrite: other words for any message, in its place. Later turns stay, and the model is not called."""

from keine_tui.edits.kinds.typed import TypedIntent
from keine_tui.edits.prompts import Prompt
from keine_tui.edits.targets import positions_of
from keine_tui.errors import Refusal
from keine_tui.history.content import blocks, text_of
from keine_tui.history.marks import Op
from keine_tui.history.nodes import Kind, Node
from keine_tui.history.readable import Readable
from keine_tui.history.summaries import framed
from keine_tui.locale import N_, _
from keine_tui.log.events import Role
from keine_tui.log.values import Json
lazy from keine_tui.edits.changes import Revision, Reword
lazy from keine_tui.edits.planning import Plan, PlanBuilder, Situation
lazy from keine_tui.edits.signatures import NewBlock, in_same_places, revised_reply


class Rewrite(TypedIntent):
    op = Op.REWRITE
    title = N_("Rewrite in place")

    def plan(self, situation: Situation) -> Plan:
        position = positions_of(self.targets, situation.context)[0]
        node = situation.context.nodes()[position]
        require_rewritable(node)
        if self.prompt == words_to_edit(node):
            raise Refusal("unchanged", _("The message is unchanged. Change its text or its attachments."))
        builder = PlanBuilder(situation, self.op)
        if node.role is Role.ASSISTANT:
            builder.revise(node, _with_text(node, self.prompt))
        else:
            builder.add(Reword([node], _content_for(node, self.prompt), quotes=node))
        if node.source.get("kind") == "runtime-context":
            builder.notes.append(_("DSH will inject its own runtime context again with the next prompt."))
        return builder.finish(self.arguments(), self.prompt)


def require_rewritable(node: Readable) -> None:
    if node.role is Role.DEVELOPER:
        message = _("DSH tells the model of its tools here, and would only write this again. Pick another message.")
        raise Refusal("not-rewritable", message)


def words_to_edit(node: Readable) -> Prompt:
    """A reply's reasoning and calls are no part of it, and neither is a summary's frame."""
    if node.role is Role.ASSISTANT:
        return Prompt(text_of(node.message))
    if node.kind is Kind.SUMMARY:
        return Prompt.of({"content": framed(node.message).words})
    return Prompt.of(node.message)


def _content_for(node: Node, prompt: Prompt) -> list[Json]:
    if node.kind is not Kind.SUMMARY:
        return prompt.content()
    frame = framed(node.message)
    return [*frame.before, *prompt.content(), *frame.after]


def _with_text(reply: Node, prompt: Prompt) -> Revision:
    """The text stands where the reply's first did, or else before its calls."""
    if prompt.attachments:
        raise Refusal("bad-image", _("A reply cannot hold an image. Remove it."))
    old = in_same_places(blocks(reply.message))
    content = [each for each in old if each.block.get("type") != "text"]
    if reply.facts.calls and not prompt.text.strip():
        return revised_reply(reply, content)

    (text,) = prompt.content()
    at = next((at for at, each in enumerate(old) if each.block.get("type") in ("text", "tool-call")), len(old))
    replaces_text = at < len(old) and old[at].block.get("type") == "text"
    content.insert(at, NewBlock(text, at if replaces_text else None))
    return revised_reply(reply, content)
