"""The edits that send a prompt, and what every edit with typed text has."""

from dataclasses import dataclass, field
from typing import Self

from keine_tui.edits.extents import own_prompt
from keine_tui.edits.kinds.intent import Intent
from keine_tui.edits.prompts import Prompt
from keine_tui.edits.targets import positions_of, targets_from_json
from keine_tui.history.marks import Op
from keine_tui.locale import N_
from keine_tui.log.values import Json
lazy from keine_tui.edits.changes import Send
lazy from keine_tui.edits.hiding import hide_from
lazy from keine_tui.edits.planning import Plan, PlanBuilder, Situation


@dataclass(frozen=True)
class TypedIntent(Intent):
    prompt: Prompt = field(default_factory=Prompt)

    @classmethod
    def from_arguments(cls, stored: Json, prompt: Prompt | None) -> Self:
        return cls(targets_from_json(stored["targets"]), prompt or Prompt())


@dataclass(frozen=True)
class SendNew(TypedIntent):
    """A new prompt after all that is there. It has no target."""

    op = Op.SEND
    title = N_("Send a new prompt")

    steers: bool = False
    """A working agent gets it before its next step. Otherwise it waits for the end of the turn."""

    def arguments(self) -> Json:
        return super().arguments() | {"steers": self.steers}

    @classmethod
    def from_arguments(cls, stored: Json, prompt: Prompt | None) -> Self:
        return cls(prompt=prompt or Prompt(), steers=stored.get("steers", False))

    def plan(self, situation: Situation) -> Plan:
        builder = PlanBuilder(situation, self.op)
        builder.add(Send(self.prompt.content(), steers=self.steers))
        return builder.finish(self.arguments(), self.prompt)


class Resend(TypedIntent):
    """Delete from the target's own prompt on, and send that prompt again."""

    op = Op.RESEND
    title = N_("Edit and resend")

    def plan(self, situation: Situation) -> Plan:
        nodes = situation.context.nodes()
        position = own_prompt(nodes, positions_of(self.targets, situation.context)[0])
        builder = PlanBuilder(situation, self.op)
        hide_from(builder, position)
        marker = builder.context.conversation.surface.last
        original = nodes[position]
        builder.add(Send(self.prompt.content(original.message), after=marker, quotes=original))
        return builder.finish(self.arguments(), self.prompt)
