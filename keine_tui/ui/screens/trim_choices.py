"""The keys of a trim's preview, which choose what it takes."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import cached_property

from keine_tui.edits import trimming
from keine_tui.edits.kinds.intent import Intent
from keine_tui.edits.kinds.trim import Trim
from keine_tui.history.frozen import Message
from keine_tui.locale import _
from keine_tui.log.events import Role
from keine_tui.ui.actions import Action, action, first_reason
from keine_tui.ui.screens.base import BaseScreen
lazy from keine_tui.ui.screens.keeping_lines import KeepingLines


class TrimChoices:
    def __init__(self, screen: BaseScreen, targets: list[Message], change: Callable[[Trim], None]) -> None:
        self._screen = screen
        self._targets = targets
        self._change = change

    @cached_property
    def _has_outputs(self) -> bool:
        return any(map(trimming.has_output_or_images, self._targets))

    @cached_property
    def _has_reasoning(self) -> bool:
        return any(trimming.has_reasoning(message.reply or message) for message in self._targets)

    @cached_property
    def _has_large_arguments(self) -> bool:
        return any(map(trimming.has_large_arguments, self._targets))

    def actions(self, intent: Intent) -> list[Action]:
        trim = intent if isinstance(intent, Trim) else Trim()

        def why_no_trim() -> str | None:
            return None if intent is trim and not trim.images else _("That is only for the preview of a trim.")

        def why_no_output() -> str | None:
            if trim.outputs and any(message.role is Role.TOOL for message in self._targets):
                return None
            return _("That is only for trimming a tool's output.")

        def why_not_one() -> str | None:
            return None if len(self._targets) == 1 else _("Lines can be kept of one tool's output. Pick one.")

        def switch(name: str, switched: Trim, is_there: Callable[[], bool], label: str) -> Action:
            def why_not() -> str | None:
                if not is_there():
                    return _("There is nothing of that kind to trim here.")
                if not (switched.outputs or switched.reasoning or switched.calls):
                    return _("Then the trim would take nothing.")
                return None

            return action(name, lambda: self._change(switched), first_reason(why_no_trim, why_not), label=label)

        return [
            action(
                "keep_edges",
                lambda: self._change(replace(trim, edges=not trim.edges, lines=None)),
                first_reason(why_no_trim, why_no_output),
                label=_("keep only a note") if trim.edges else "",
            ),
            action(
                "keep_lines", lambda: self._choose_lines(trim), first_reason(why_no_trim, why_no_output, why_not_one)
            ),
            switch(
                "trim_outputs",
                replace(trim, outputs=not trim.outputs),
                lambda: self._has_outputs,
                _("keep output") if trim.outputs else "",
            ),
            switch(
                "trim_reasoning",
                replace(trim, reasoning=not trim.reasoning),
                lambda: self._has_reasoning,
                _("keep reasoning") if trim.reasoning else "",
            ),
            switch(
                "trim_arguments",
                replace(trim, calls=not trim.calls),
                lambda: self._has_large_arguments,
                _("keep arguments") if trim.calls else "",
            ),
        ]

    def _choose_lines(self, trim: Trim) -> Awaitable[object]:
        def chosen(lines: trimming.LineRange) -> None:
            self._change(replace(trim, edges=False, lines=lines))

        return self._screen.app.push_screen(KeepingLines(self._targets[0], trim.lines, chosen))
