"""The prompt for a path, with completion."""

import os
from collections.abc import Callable

from keine_tui.locale import _
from keine_tui.ui.background import in_thread
from keine_tui.ui.base_app import app_of
from keine_tui.ui.paths import completions
from keine_tui.ui.widgets.line_input import LineInput


def _common_start(texts: list[str]) -> str:
    common = texts[0] if texts else ""
    for text in texts:
        while not text.startswith(common):
            common = common[:-1]
    return common


class PathInput(LineInput):
    def __init__(self, placeholder: str, chosen: Callable[[str], None]) -> None:
        super().__init__(placeholder)
        self._chosen = chosen
        self.display = False

    async def action_submit(self) -> None:
        self._chosen(self.value)

    def complete(self) -> None:
        app_of(self).start(self, self._complete, group="completion")

    async def _complete(self) -> None:
        typed = self.value
        found = await in_thread(lambda: completions(typed))
        common = _common_start(found)
        if self.value == typed and len(common) >= len(typed):
            self.put(common)
        if len(found) != 1:
            folder = os.path.dirname(typed)
            names = [path[len(folder) :].lstrip("/\\") for path in found]
            app_of(self).say("  ".join(names) or _("Nothing found."))
