"""What a terminal would show of a headless app: every update is drawn on top of those before it."""

import re

import pyte

from keine_tui.ui.widgets.lines import Lines
from keine_tui.ui.widgets.rows import Rows

_NOT_DRAWN = re.compile(r"\x1b\[[\d;]*m|\u200b")
"""Colours, and a character at which pyte would give up on the rest of the line."""


class Glass:
    def __init__(self, app, size):
        self._app = app
        self._screen = pyte.Screen(*size)
        self._stream = pyte.Stream(self._screen)
        self._display = app._display
        app._display = self._draw

    def _draw(self, screen, update):
        if update is not None and not self._app._batch_count:
            self._stream.feed(_NOT_DRAWN.sub("", update.render_segments(self._app.console)))
        self._display(screen, update)

    def resize(self, width, height):
        self._screen.resize(height, width)

    @property
    def text(self):
        return _text_of(self._screen)

    def is_painted(self):
        """Textual paints what lies under a dialog on that screen's own timer."""
        screens = [*self._app._background_screens, self._app.screen]
        return not any(screen._update_timer._active.is_set() for screen in screens)

    def assert_true(self):
        shown = self.text
        fresh = self._fresh_paint()
        assert shown == fresh, f"The terminal shows:\n{shown}\nA fresh paint gives:\n{fresh}"

    def _fresh_paint(self):
        """What the app draws when it keeps nothing from before."""
        app = self._app
        for screen in [*app._background_screens, app.screen]:
            for widget in screen.query("*"):
                if isinstance(widget, Rows):
                    widget.view._cache.clear()
                if isinstance(widget, Lines | Rows):
                    widget.redraw()
                widget._set_dirty()
            screen._set_dirty()
            screen._refresh_layout(app.size)
        update = app.screen._compositor.render_update(full=True, screen_stack=app._background_screens)
        blank = pyte.Screen(*app.size)
        pyte.Stream(blank).feed(_NOT_DRAWN.sub("", update.render_segments(app.console)))
        return _text_of(blank)


def _text_of(screen):
    rows = ("".join(screen.buffer[y][x].data for x in range(screen.columns)) for y in range(screen.lines))
    return "\n".join(row.rstrip() for row in rows)
