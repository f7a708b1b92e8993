"""Lines that end in a line of hints. A click on a hint presses its key."""

from collections.abc import Callable

from textual import events

from keine_tui.ui.draw.hints import Hint, hint_at, hint_line
from keine_tui.ui.draw.lines import Line
from keine_tui.ui.widgets.lines import Lines


class Footer(Lines):
    def __init__(self, draw_above: Callable[[int], list[Line]], hints: Callable[[], list[Hint]]) -> None:
        super().__init__(lambda width: [*draw_above(width), hint_line(hints(), width)])
        self._hints = hints

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None or offset.y != self.size.height - 1:
            return
        hint = hint_at(self._hints(), self.size.width, offset.x)
        if hint:
            self.app.post_message(events.Key(hint.key, hint.key if len(hint.key) == 1 else None))
