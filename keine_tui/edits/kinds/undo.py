"""Undo and redo: one step back, or forward, in the list of edits."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

from keine_tui.edits.kinds.intent import Intent
from keine_tui.edits.prompts import Prompt
from keine_tui.errors import Refusal
from keine_tui.history.marks import Op
from keine_tui.history.past_edits import PastEdit, PastEdits, Reversible
from keine_tui.locale import N_, _
from keine_tui.log.values import Json
lazy from keine_tui.edits.planning import Plan, PlanBuilder, Situation
lazy from keine_tui.edits.reversing import reverse


@dataclass(frozen=True)
class Reversal(Intent):
    edit: str = ""
    """Once it has been planned: the only edit that it may be about."""

    def arguments(self) -> Json:
        return {"edit": self.edit}

    @classmethod
    def from_arguments(cls, stored: Json, prompt: Prompt | None) -> Self:
        return cls(edit=stored["edit"])

    @abstractmethod
    def candidates(self, edits: PastEdits) -> list[Reversible]:
        """The next one first."""

    @abstractmethod
    def nothing_left(self) -> Refusal: ...

    def plan(self, situation: Situation) -> Plan:
        edits = situation.context.past_edits()
        passed_over: list[Refusal] = []
        for candidate in self.candidates(edits):
            try:
                plan = self._plan_for(candidate, situation)
            except Refusal as refusal:
                # A mend can make an edit impossible to take back. That must not bar the way to the ones before it.
                mended_since = candidate.deeds[-1].seq < edits.last_mend
                if not mended_since or refusal.code not in ("unsafe", "not-restorable"):
                    raise
                passed_over.append(refusal)
                continue
            if plan:
                self._require_same_edit(candidate.edit)
                return plan
        if passed_over:
            raise passed_over[0]
        self._require_same_edit(None)
        raise self.nothing_left()

    def _plan_for(self, candidate: Reversible, situation: Situation) -> Plan | None:
        """None if nothing of the edit is left to reverse."""
        builder = PlanBuilder(situation, self.op, reverses=candidate.edit.key)
        reverse(builder, candidate.deeds, candidate.edit.op)
        if builder.is_empty:
            return None
        plan = builder.finish(replace(self, edit=candidate.edit.key).arguments())
        return plan._replace(reverses=candidate.edit)

    def _require_same_edit(self, found: PastEdit | None) -> None:
        if self.edit and (found is None or found.key != self.edit):
            message = _("The edit that this was for is no longer the newest. Drop it.")
            raise Refusal(self.nothing_left().code, message)


class Undo(Reversal):
    op = Op.UNDO
    title = N_("Undo")

    def candidates(self, edits: PastEdits) -> list[Reversible]:
        return edits.undoable()

    def nothing_left(self) -> Refusal:
        return Refusal("nothing-to-undo", _("There is nothing to undo in this session."))


class Redo(Reversal):
    op = Op.REDO
    title = N_("Redo")

    def candidates(self, edits: PastEdits) -> list[Reversible]:
        return edits.redoable()

    def nothing_left(self) -> Refusal:
        return Refusal("nothing-to-redo", _("There is nothing to redo: no edit has been undone since the last one."))
