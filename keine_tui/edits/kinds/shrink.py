"""Shrink: the trims of a proposal, as one edit. edits/shrinking.py ranks them."""

from dataclasses import dataclass, replace
from typing import Self

from keine_tui.edits.kinds.intent import Intent
from keine_tui.edits.kinds.trim import trim_in_place, trim_reply
from keine_tui.edits.planning import Plan, PlanBuilder, Situation
from keine_tui.edits.prompts import Prompt
from keine_tui.edits.shrinking import Part, content_without
from keine_tui.edits.targets import targets_from_json
from keine_tui.history.content import blocks
from keine_tui.history.fold import History
from keine_tui.history.marks import Op
from keine_tui.locale import N_
from keine_tui.log.values import Json


@dataclass(frozen=True)
class Shrink(Intent):
    op = Op.SHRINK
    title = N_("Shrink")

    parts: tuple[Part, ...] = ()
    """What is trimmed of each target."""

    def arguments(self) -> Json:
        return super().arguments() | {"parts": self.parts}

    @classmethod
    def from_arguments(cls, stored: Json, prompt: Prompt | None) -> Self:
        return cls(targets_from_json(stored["targets"]), tuple(map(Part, stored["parts"])))

    def for_retry(self, history: History) -> Self:
        targets = super().for_retry(history).targets
        part_by_target = dict(zip(self.targets, self.parts, strict=True))
        return replace(self, targets=targets, parts=tuple(part_by_target[target] for target in targets))

    def plan(self, situation: Situation) -> Plan:
        builder = PlanBuilder(situation, self.op)
        for target, part in zip(self.targets, self.parts, strict=True):
            node = target.in_context(situation.context)
            if part is Part.ARGUMENTS:
                trim_reply(builder, node, reasoning=False, call_ids=node.facts.call_ids)
                continue
            content = content_without(node, part)
            if content != blocks(node.message):
                trim_in_place(builder, node, content)
        return builder.finish(self.arguments())
