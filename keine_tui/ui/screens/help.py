"""Help and the palette: the actions of the screen underneath, to read or to run."""

from typing import NamedTuple, cast

from textual.screen import Screen

from keine_tui.locale import _
from keine_tui.ui.actions import Action, action
from keine_tui.ui.base_app import Notice
from keine_tui.ui.draw import headers
from keine_tui.ui.draw.lines import Block, Line, aside, column, indented, paragraph, ready
from keine_tui.ui.keys import GROUPS, JOBS, KEYS
from keine_tui.ui.screens.base import BaseScreen, ListScreen

_KEYS_WIDTH = 19


class _Listed(NamedTuple):
    name: str
    keys: str
    text: str
    heading: str = ""
    """Of its job, if it is the first under that."""


class Help(ListScreen[_Listed]):
    CLICK_ACTION = "confirm"

    def __init__(self, under: Screen[object], *, palette: bool) -> None:
        super().__init__(_("Type to find an action"))
        self._under = cast(BaseScreen, under)
        self._is_palette = palette
        self._its_actions = {each.name: each for each in self._under.actions()}
        self._listed = [listed for job in JOBS for listed in self._listed_for(job)]
        self.rows.when_empty = _("Nothing found.")
        self.rows.show(self._listed, 0)

    def _listed_for(self, job: str) -> list[_Listed]:
        found: list[_Listed] = []
        for group in JOBS[job]:
            for key in GROUPS[group]:
                if key.name in self._its_actions:
                    keys = " ".join(self._under.usable_keys(key.name))
                    text = self._its_actions[key.name].help or _(key.help)
                    found.append(_Listed(key.name, keys, text, "" if found or self._is_palette else _(job)))
        return found

    def on_mount(self) -> None:
        if self._is_palette:
            self.open_input()

    def header(self, width: int) -> list[Line]:
        return headers.header([_("Palette") if self._is_palette else _("Keys")], [], width)

    def _why_not(self, listed: _Listed) -> str | None:
        if self._under.closed:
            return _("The screen that these keys are for has closed.")
        return self._its_actions[listed.name].why_not()

    def row_state(self, item: _Listed) -> bool:
        return self._why_not(item) is None

    def draw_row(self, item: _Listed, width: int) -> list[Block]:
        can_run = self.row_state(item)
        text = paragraph(item.text, width - _KEYS_WIDTH, "" if can_run else "faded")
        keys = column(item.keys, _KEYS_WIDTH, "key" if can_run else "faded")
        row = ready(*indented(text, [(" " * _KEYS_WIDTH, "")], first=keys))
        return [aside([], [(item.heading, "heading")]), row] if item.heading else [row]

    def status(self) -> Notice | None:
        reason = self._why_not(self.rows.current) if self.rows.current else None
        return Notice(f"⊘ {reason}", "muted") if reason else None

    def input_changed(self, text: str) -> None:
        wanted = text.strip().lower()

        def label_of(listed: _Listed) -> str:
            return _(KEYS[listed.name].label).lower()

        def matches(listed: _Listed) -> bool:
            described = f"{label_of(listed)} {listed.text.lower()} {listed.name}"
            return all(word in described for word in wanted.split())

        def rank(listed: _Listed) -> tuple[bool, bool]:
            return label_of(listed) != wanted, not label_of(listed).startswith(wanted)

        self.rows.show(sorted(filter(matches, self._listed), key=rank), 0)

    def actions(self) -> list[Action]:
        return [action("confirm", self._run_selected, self._why_not_run, label=_("run")), *super().actions()]

    def hinted(self) -> list[str]:
        return ["confirm", "back"]

    def _why_not_run(self) -> str | None:
        return self._why_not(self.rows.current) if self.rows.current else _("Nothing found.")

    async def _run_selected(self) -> None:
        if self.rows.current is None:
            return
        self.close()
        try:
            await self.keine.perform(self._its_actions[self.rows.current.name])
        finally:
            self._under.key_handled()

    async def back(self) -> None:
        self.close()

    def open_help(self, *, palette: bool) -> None:
        self.close()
