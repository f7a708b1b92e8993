"""The trims that would bring the context down to a target, each with its reason and a tick."""

from collections.abc import Awaitable

from keine_tui.editor.shrinking import OfferedTrim, Options, options_for, shrink_of
from keine_tui.locale import _
from keine_tui.locale.units import short
from keine_tui.ui.actions import Action, action, first_reason
from keine_tui.ui.base_app import Notice
from keine_tui.ui.draw import headers
from keine_tui.ui.draw.lines import Block, Line, column, paragraph, piece, ready, rule, spread
from keine_tui.ui.draw.message import weight
from keine_tui.ui.open_session import OpenSession
from keine_tui.ui.screens.base import ListScreen
from keine_tui.ui.screens.proposing import propose

_FIRST_SHARE_OF_WINDOW = 0.4
_TURN_WIDTH = 11


class ShrinkScreen(ListScreen[OfferedTrim]):
    CLICK_ACTION = "tick"

    def __init__(self, session: OpenSession) -> None:
        super().__init__(_("The target, like 40k or 40%"))
        self._session = session
        self._options = Options((), 0, 0)
        self._is_ready = False
        self._target = 0
        self._ticked: set[OfferedTrim] = set()
        self._spared: set[OfferedTrim] = set()
        """What the user has unticked stays so under a new target."""

    def on_mount(self) -> None:
        self.keine.start(self, self._load)

    async def _load(self) -> None:
        await self._session.loaded()
        options = await self._session.ask(options_for)
        self._options = options
        self._is_ready = True
        self.rows.when_empty = _("There is nothing left to trim.")
        self.rows.show(options.trims, 0)
        usual = int(options.window * _FIRST_SHARE_OF_WINDOW)
        self._aim_at(usual if 0 < usual < options.tokens else options.tokens // 2)

    def _aim_at(self, target: int) -> None:
        self._target = target
        self._ticked = set(self._options.reaching(target, self._spared))

    # ---- Drawing

    def header(self, width: int) -> list[Line]:
        snapshot = self._session.snapshot
        if not self._is_ready:
            return headers.header([_("Shrink"), snapshot.title], [], width)
        target = short(self._target)
        if self._options.window:
            target += f" ({self._target * 100 // self._options.window}%)"
        aim = headers.Fact([piece(_("target {n}").format(n=target))])
        title = headers.title_line([_("Shrink"), snapshot.title], [aim], width)
        is_reached = self._options.tokens_after(self._ticked) <= self._target
        outcome = self._options.outcome_text(self._ticked, self._target)
        return [title, *paragraph(outcome, width, "good bold" if is_reached else "warning"), rule(width)]

    def row_state(self, item: OfferedTrim) -> bool:
        return item in self._ticked

    def draw_row(self, item: OfferedTrim, width: int) -> list[Block]:
        is_ticked = self.row_state(item)
        left = [
            ("[x] ", "good") if is_ticked else ("[ ] ", "muted"),
            *column(_("turn {n}").format(n=item.turn), _TURN_WIDTH, "muted"),
            piece(item.who, "tool" if is_ticked else "faded"),
            piece(f"  {item.subject}", "" if is_ticked else "faded"),
        ]
        return [ready(spread(left, [piece(f" {item.reason}", "muted"), *weight(item.frees)], width))]

    def status(self) -> Notice | None:
        if not self._is_ready:
            return Notice(_("Working out the preview…"), "muted")
        text = _("{n} of {all} ticked. The words of prompts and replies stay.")
        return Notice(text.format(n=len(self._ticked), all=len(self._options.trims)), "muted")

    # ---- Actions

    def actions(self) -> list[Action]:
        if self.typing:
            enter = action("trim_ticked", self._take_target, self._why_not_ready, label=_("done"))
        else:
            enter = action("trim_ticked", self._propose, first_reason(self._why_not_ready, self._why_none_ticked))
        return [
            enter,
            action("tick", self._tick, first_reason(self._why_not_ready, self._why_no_row)),
            action("set_target", self.open_input),
            *super().actions(),
        ]

    def hinted(self) -> list[str]:
        return ["trim_ticked", "back"] if self.typing else ["trim_ticked", "tick", "set_target", "back"]

    def _why_not_ready(self) -> str | None:
        return None if self._is_ready else _("One moment: the list is not complete yet.")

    def _why_no_row(self) -> str | None:
        return None if self.rows.current else _("There is nothing left to trim.")

    def _why_none_ticked(self) -> str | None:
        return None if self._ticked else _("Nothing is ticked.")

    def _tick(self) -> None:
        line = self._options.trims[self.rows.view.cursor]
        if line in self._ticked:
            self._ticked.remove(line)
            self._spared.add(line)
        else:
            self._ticked.add(line)
            self._spared.discard(line)
        self.rows.view.select(self.rows.view.cursor + 1)

    def _take_target(self) -> None:
        if self.input.value.strip():
            self._aim_at(self._options.target_in_tokens(self.input.value))
        self.close_input()

    def _propose(self) -> Awaitable[object]:
        chosen = [line for line in self._options.trims if line in self._ticked]
        return propose(self._session, shrink_of(chosen), confirmed=self.close)
