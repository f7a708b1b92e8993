"""Asks which DSH home to use, when there are two."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from keine_tui.locale import _, ngettext
from keine_tui.locale.units import age, short_path
from keine_tui.log.home import Home, SessionRef
from keine_tui.log.homes import owner_of
from keine_tui.ui.actions import Action, action
from keine_tui.ui.base_app import Notice
from keine_tui.ui.draw import headers
from keine_tui.ui.draw.lines import Block, Line, aside, clip, piece, ready, spread
from keine_tui.ui.screens.base import ListScreen


class _Listed(NamedTuple):
    home: Home
    refs: tuple[SessionRef, ...]

    @property
    def last_used(self) -> int:
        return self.refs[0].updated if self.refs else 0


class HomeChooser(ListScreen[_Listed]):
    CLICK_ACTION = "confirm"

    def __init__(self, homes: list[Home], use: Callable[[Home], Awaitable[object]]) -> None:
        super().__init__()
        self._use = use
        listed = [_Listed(home, tuple(home.sessions())) for home in homes]
        self.rows.show(sorted(listed, key=lambda each: -each.last_used), 0)

    def header(self, width: int) -> list[Line]:
        return headers.header([_("Which DSH home?")], [], width)

    def draw_row(self, item: _Listed, width: int) -> list[Block]:
        count = len(item.refs)
        sessions = ngettext("{n} session", "{n} sessions", count).format(n=count)
        lines = [
            spread([piece(owner_of(item.home.path), "bold")], [piece(sessions, "muted")], width),
            clip([piece(short_path(str(item.home.path)), "tool")], width),
        ]
        if item.refs:
            lines.append(spread([piece(item.refs[0].name[:width])], [piece(age(item.last_used), "muted")], width))
        return [ready(*lines), aside([])]

    def status(self) -> Notice:
        return Notice(_("To skip this question, set `home` in keine's config file, or start keine with --home."))

    def actions(self) -> list[Action]:
        return [action("confirm", self._choose, label=_("open")), *super().actions()]

    def hinted(self) -> list[str]:
        return ["confirm", "quit"]

    async def back(self) -> None:
        """There is nothing to go back to."""

    async def _choose(self) -> None:
        if self.rows.current:
            self.close()
            await self._use(self.rows.current.home)
