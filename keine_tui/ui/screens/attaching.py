"""The composer's ways to add an image: by its path, from the clipboard, or dropped on the terminal."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from textual.widget import Widget

from keine_tui.editor.lanes import Lane
from keine_tui.edits.images import NewImage, load_image
from keine_tui.locale import _
from keine_tui.log.stores import ImageLimits
from keine_tui.ui import desktop, paths
from keine_tui.ui.background import result_of
from keine_tui.ui.screens.base import BaseScreen
from keine_tui.ui.widgets.chips import Chips
from keine_tui.ui.widgets.path_input import PathInput


class Attaching:
    def __init__(
        self, screen: BaseScreen, text_area: Widget, chips: Chips, limits: ImageLimits, ended: Callable[[bool], object]
    ) -> None:
        """`ended` is called after each load, with whether it succeeded."""
        self.path = PathInput(_("The image's path; tab completes it"), self._add_typed_path)
        self._screen = screen
        self._text_area = text_area
        self._chips = chips
        self._limits = limits
        self._ended = ended
        self._loads = 0
        self._lane = Lane("images")

    def close(self) -> None:
        self._lane.close()

    @property
    def is_loading(self) -> bool:
        return self._loads > 0

    def open_path(self) -> None:
        self.path.display = True
        self._screen.set_focus(self.path, scroll_visible=False)

    def close_path(self) -> None:
        self.path.display = False
        self._screen.set_focus(self._text_area)

    def _add_typed_path(self, typed: str) -> None:
        def load() -> list[NewImage]:
            images, _rest = paths.dropped(typed)
            return self._load_all(images or [paths.to_path(typed)])

        self.close_path()
        self._add(load, added=lambda: self.path.put(""))

    def paste_image(self) -> None:
        self._add(partial(desktop.clipboard_images, self._screen.keine.first_key("add_image"), self._limits))

    def take_from_paste(self, text: str) -> str:
        """Returns what stays text."""
        if not text:  # Windows Terminal keeps ctrl+v for itself, and sends this for an image.
            self.paste_image()
        images, rest = paths.dropped(text)
        for path in images:  # One at a time, so that a bad one does not keep the others out.
            self._add(partial(self._load_all, [path]))
        return rest

    def _add(self, load: Callable[[], list[NewImage]], added: Callable[[], object] = lambda: None) -> None:
        loading = self._lane.submit(load)
        self._loads += 1

        async def attach() -> None:
            succeeded = False
            try:
                for image in await result_of(loading):
                    self._chips.add_new(image, self._limits)
                added()
                succeeded = True
            finally:
                self._loads -= 1
                self._ended(succeeded)

        self._screen.keine.start(self._screen, attach)

    def _load_all(self, files: list[Path]) -> list[NewImage]:
        return [load_image(path, self._limits) for path in files]
