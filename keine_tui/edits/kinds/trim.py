"""Trim: a short note in the place of a tool's output, images, reasoning or large arguments."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from keine_tui.edits import trimming
from keine_tui.edits.extents import whole_step
from keine_tui.edits.kinds.intent import Intent
from keine_tui.edits.prompts import Prompt
from keine_tui.edits.targets import positions_of, targets_from_json
from keine_tui.edits.trimming import LineRange
from keine_tui.errors import Refusal
from keine_tui.history.content import blocks
from keine_tui.history.marks import Op
from keine_tui.history.nodes import Node
from keine_tui.locale import N_, _
from keine_tui.log.events import Role
from keine_tui.log.values import Json
lazy from keine_tui.edits.changes import Reword
lazy from keine_tui.edits.planning import Plan, PlanBuilder, Situation
lazy from keine_tui.edits.signatures import in_same_places, revised_reply


@dataclass(frozen=True)
class Trim(Intent):
    op = Op.TRIM
    title = N_("Trim")

    edges: bool = False
    """Keep an output's first and last lines."""
    images: tuple[int, ...] = ()
    """Take only these attachments, counted from 1."""
    lines: LineRange | None = None
    """Keep these lines of an output."""
    outputs: bool = True
    """Take outputs and images."""
    reasoning: bool = False
    """Take the reasoning of each target's step."""
    calls: bool = False
    """Take the large arguments of a reply's calls, or of the call that a result answers."""

    def arguments(self) -> Json:
        return super().arguments() | {
            "edges": self.edges,
            "images": self.images,
            "lines": self.lines,
            "outputs": self.outputs,
            "reasoning": self.reasoning,
            "calls": self.calls,
        }

    @classmethod
    def from_arguments(cls, stored: Json, prompt: Prompt | None) -> Self:
        return cls(
            targets=targets_from_json(stored["targets"]),
            edges=stored["edges"],
            images=tuple(stored["images"]),
            lines=LineRange(*stored["lines"]) if stored.get("lines") else None,
            outputs=stored.get("outputs", True),
            reasoning=stored.get("reasoning", False),
            calls=stored.get("calls", False),
        )

    def plan(self, situation: Situation) -> Plan:
        nodes = situation.context.nodes()
        positions = positions_of(self.targets, situation.context)
        builder = PlanBuilder(situation, self.op)
        if self.outputs:
            self._trim_outputs(builder, [nodes[position] for position in positions])
        if self.reasoning or self.calls:
            self._trim_replies(builder, nodes, positions)
        if builder.is_empty:
            raise nothing_to_trim()
        return builder.finish(self.arguments())

    def _trim_replies(self, builder: PlanBuilder, nodes: list[Node], positions: list[int]) -> None:
        call_ids_by_reply: defaultdict[Node, set[str]] = defaultdict(set)
        for position in positions:
            node = nodes[position]
            reply = nodes[whole_step(nodes, position)[0]]
            if reply.role is Role.ASSISTANT:
                call_ids_by_reply[reply].update(node.facts.call_ids or [node.facts.answers])
        for reply, call_ids in call_ids_by_reply.items():
            trim_reply(builder, reply, reasoning=self.reasoning, call_ids=call_ids if self.calls else ())

    def _trim_outputs(self, builder: PlanBuilder, nodes: list[Node]) -> None:
        if self.lines and [node.role for node in nodes] != [Role.TOOL]:
            raise Refusal("not-an-output", _("Lines can be kept of one tool's output. Pick one."))
        for node in nodes:
            content = self._trimmed(node)
            if content is None:
                continue
            if len(nodes) > 1 and trimming.weight_of(content) >= trimming.weight_of(blocks(node.message)):
                continue  # Among many, an output that is shorter than its note is better left.
            trim_in_place(builder, node, content)

    def _trimmed(self, node: Node) -> list[Json] | None:
        if self.images and node.role in (Role.USER, Role.TOOL):
            return trimming.without_images(node, self.images)
        if not trimming.has_output_or_images(node):
            return None
        if node.role is Role.USER:
            return trimming.without_images(node)
        if self.lines:
            return trimming.only_lines(node, self.lines)
        if self.edges:
            return trimming.only_edges(node)
        return trimming.only_a_note(node)


def trim_in_place(builder: PlanBuilder, node: Node, content: list[Json]) -> None:
    builder.add(Reword([node], content, quotes=None if trimming.is_only_a_note(content) else node))


def trim_reply(builder: PlanBuilder, reply: Node, *, reasoning: bool, call_ids: Collection[str]) -> None:
    content = []
    for block in blocks(reply.message):
        shorter = None
        if block.get("type") == "reasoning" and reasoning:
            shorter = trimming.shorter_reasoning(block)
        elif block.get("type") == "tool-call" and block.get("id") in call_ids:
            shorter = trimming.shorter_call(block)
        content.append(shorter or block)
    if content != blocks(reply.message):
        builder.revise(reply, revised_reply(reply, in_same_places(content)))


def nothing_to_trim() -> Refusal:
    return Refusal("nothing-to-trim", _("There is nothing of that kind to trim there. Use delete or rewrite instead."))
