"""What every kind of edit has."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from keine_tui.edits.edit import Edit
from keine_tui.edits.prompts import Prompt
from keine_tui.edits.targets import Target, targets_from_json, targets_to_json
from keine_tui.history.fold import History
from keine_tui.history.marks import Op
from keine_tui.log.values import Json
lazy from keine_tui.edits.planning import Plan, Situation


@dataclass(frozen=True)
class Intent(ABC):
    """What a user wants done. It holds no node, so it can be planned again later."""

    op: ClassVar[Op]
    title: ClassVar[str]
    """In English; it is translated where it is shown."""
    can_be_stored: ClassVar[bool] = True
    """Whether `arguments` is enough to plan it again."""

    targets: tuple[Target, ...] = ()

    @abstractmethod
    def plan(self, situation: Situation) -> Plan:
        """Raises Refusal if the edit cannot be done, or would harm the session."""

    def arguments(self) -> Json:
        """All that `from_arguments` needs, but for a typed prompt."""
        return {"targets": targets_to_json(self.targets)}

    @classmethod
    def from_arguments(cls, stored: Json, prompt: Prompt | None) -> Self:
        return cls(targets_from_json(stored["targets"]))

    @classmethod
    def arguments_for_redo(cls, edit: Edit) -> Json:
        """For one that undo takes out of the queue. The conversation may go on before it is made again."""
        return edit.arguments

    def for_retry(self, history: History) -> Self:
        """Without the targets that have been hidden meanwhile, unless that is all of them."""
        left = tuple(target for target in self.targets if not target.in_log(history).latest.hidden_by)
        return replace(self, targets=left or self.targets)
