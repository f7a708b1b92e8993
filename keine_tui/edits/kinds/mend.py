"""Mend: the remedies for what `keine doctor` finds."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self, assert_never

from keine_tui.edits.changes import Hide, Reword
from keine_tui.edits.hiding import hide_steps
from keine_tui.edits.kinds.intent import Intent
from keine_tui.edits.markers import marker_for
from keine_tui.edits.planning import Plan, PlanBuilder, Situation
from keine_tui.edits.prompts import Prompt
from keine_tui.edits.restoring import finish_replay
from keine_tui.edits.targets import targets_from_json, targets_of
from keine_tui.edits.trimming import IMAGE_NOTE
from keine_tui.history.content import Attachment, blocks, text_block, whole_characters
from keine_tui.history.fold import History
from keine_tui.history.marks import Op
from keine_tui.history.nodes import Node
from keine_tui.history.problems import Finding, ImageMissing, Remedy, context_findings, is_empty_user_message
from keine_tui.locale import N_
from keine_tui.log.values import Json


@dataclass(frozen=True)
class Mend(Intent):
    """Whatever is still wrong with the targets, of the given codes. With no codes, all that an edit can mend."""

    op = Op.MEND
    title = N_("Fix")

    codes: tuple[str, ...] = ()

    @classmethod
    def of(cls, findings: Iterable[Finding]) -> Self:
        fixable = [finding for finding in findings if finding.remedy]
        nodes = [node for finding in fixable for node in finding.nodes]
        return cls(targets_of(nodes), tuple(sorted({finding.code for finding in fixable})))

    def arguments(self) -> Json:
        return super().arguments() | {"codes": self.codes}

    @classmethod
    def from_arguments(cls, stored: Json, prompt: Prompt | None) -> Self:
        return cls(targets_from_json(stored["targets"]), tuple(stored["codes"]))

    def for_retry(self, history: History) -> Self:
        return self

    def plan(self, situation: Situation) -> Plan:
        builder = PlanBuilder(situation, self.op)
        for remedy in (Remedy.FINISH, Remedy.REMOVE, Remedy.REPLAY, Remedy.MEND):  # Each may make the next needless.
            nodes = self._nodes_needing(remedy, builder)
            match remedy:
                case Remedy.FINISH:
                    _finish(builder, nodes)
                case Remedy.REMOVE:
                    _remove(builder, nodes)
                case Remedy.REPLAY:
                    builder.write_revisions({node: node.source for node in nodes})
                case Remedy.MEND:
                    _put_sound_copies(builder, nodes)
                case _:
                    assert_never(remedy)
        return builder.finish(self.arguments())

    def _nodes_needing(self, remedy: Remedy, builder: PlanBuilder) -> list[Node]:
        """In the order of the context as the plan has it so far."""
        context = builder.context
        nodes = context.nodes()
        needing: set[Node] = set()
        for finding in context_findings(context.history, nodes, builder.situation.image_missing):
            if finding.remedy is remedy and (finding.code in self.codes or not self.codes):
                needing.update(node.base for node in finding.nodes)
        if self.codes:
            needing &= {target.in_log(context.history).base for target in self.targets}
        return [node for node in nodes if node.base in needing]


def _finish(builder: PlanBuilder, holders: list[Node]) -> None:
    for holder in reversed(holders):  # Finishing one replays all that comes after it.
        if holder.span:
            finish_replay(builder, holder, holder.span)


def _remove(builder: PlanBuilder, nodes: list[Node]) -> None:
    with_content = {node for node in nodes if not is_empty_user_message(node)}
    hide_steps(builder, [at for at, node in enumerate(builder.context.nodes()) if node in with_content])
    for node in nodes:
        if node not in with_content:  # Each gets a marker of its own, so that what it hides can still be restored.
            builder.add(Hide([node], marker_for([node], [node], builder.context.conversation.surface)))


def _put_sound_copies(builder: PlanBuilder, nodes: list[Node]) -> None:
    for node in nodes:
        content = [_sound_block(block, builder.situation.image_missing) for block in blocks(node.message)]
        builder.add(Reword([node], content, quotes=node))


def _sound_block(block: Json, image_missing: ImageMissing) -> Json:
    """The block without lone surrogates, or a note if it is an image that is gone."""
    if block.get("type") in ("image", "file"):
        attached = Attachment.of(block)
        if attached.kind == "image" and not attached.offloaded and image_missing(attached.id):
            return text_block(IMAGE_NOTE)
        name = whole_characters(attached.name)
        if name != attached.name:
            return block | {"attachment": block["attachment"] | {"name": name}}
    elif isinstance(block.get("text"), str):
        return block | {"text": whole_characters(block["text"])}
    return block
