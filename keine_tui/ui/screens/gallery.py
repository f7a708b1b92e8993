"""A large preview of a message's images, one at a time."""

from collections.abc import Awaitable, Callable, Iterable
from typing import NamedTuple

from textual.widget import Widget

from keine_tui.history.content import Attachment
from keine_tui.history.labels import chip
from keine_tui.locale import _
from keine_tui.locale.units import file_size
from keine_tui.log.values import Json
from keine_tui.ui.actions import Action, action
from keine_tui.ui.background import in_thread
from keine_tui.ui.canvas import Placed
from keine_tui.ui.desktop import view_image
from keine_tui.ui.draw import headers
from keine_tui.ui.draw.lines import Line, width_of
from keine_tui.ui.draw.pictures import Picture
from keine_tui.ui.screens.base import BaseScreen
from keine_tui.ui.widgets.lines import Lines

_ROWS_AROUND = 6


class NumberedImage(NamedTuple):
    number: int
    """Among its message's attachments, from 1."""
    block: Json


class ImageSet(NamedTuple):
    images: list[NumberedImage]
    read: Callable[[Json], bytes | None]
    trim: Callable[[int], Awaitable[object]] | None = None
    """It takes an image's number."""

    @classmethod
    def among(cls, attached: list[Json], read: Callable[[Json], bytes | None]) -> ImageSet:
        numbered = [NumberedImage(number, block) for number, block in enumerate(attached, 1)]
        return cls([each for each in numbered if each.block.get("type") == "image"], read)

    def why_none(self) -> str | None:
        return None if self.images else _("There is no image here.")


class _Wanted(NamedTuple):
    position: int
    columns: int
    rows: int


class Gallery(BaseScreen):
    HAS_SECOND_PANE = True
    """It has none, but a picture can use the room."""

    def __init__(self, images: ImageSet) -> None:
        super().__init__()
        self._set = images
        self._position = 0
        self._pictures: dict[_Wanted, Picture | None] = {}
        """One has no lines while it is being drawn, and is None if it cannot be."""
        self._pane = Lines(self._lines, id="picture")

    @property
    def _image(self) -> NumberedImage:
        return self._set.images[self._position]

    def header(self, width: int) -> list[Line]:
        image = Attachment.of(self._image.block)
        place = f"{self._position + 1}/{len(self._set.images)}"
        facts = [headers.Fact([(text, "muted")]) for text in (file_size(image.size), place)]
        return headers.header([chip(image)], facts, width)

    def body(self) -> Iterable[Widget]:
        return [self._pane]

    def _wanted(self, width: int) -> _Wanted:
        return _Wanted(self._position, max(1, width), max(1, self.app.size.height - _ROWS_AROUND))

    def _lines(self, width: int) -> list[Line]:
        wanted = self._wanted(width)
        if wanted not in self._pictures:
            self._pictures[wanted] = Picture([])
            self.keine.start(self, lambda: self._draw(wanted))
        picture = self._pictures[wanted]
        if picture is None:
            return [[(f"✗ {_('The stored image is missing or damaged.')}", "bad")]]
        return [[(" " * ((width - width_of(line)) // 2), ""), *line] for line in picture.lines]

    def pictures(self) -> list[Placed]:
        area = self._pane.content_region
        picture = self._pictures.get(self._wanted(area.width))
        if picture is None or not picture.drawing or len(picture.lines) > area.height:
            return []
        return [Placed(picture, area.x + (area.width - width_of(picture.lines[0])) // 2, area.y)]

    async def _draw(self, wanted: _Wanted) -> None:
        block = self._set.images[wanted.position].block
        self._pictures[wanted] = await self.keine.picture_of(lambda: self._set.read(block), wanted.columns, wanted.rows)

    def actions(self) -> list[Action]:
        return [
            action("previous_chip", lambda: self._move(-1), self._why_not_move),
            action("next_chip", lambda: self._move(1), self._why_not_move),
            action("open_chip", lambda: _view(self, self._set, self._image, show_instead=False)),
            action("trim_image", self._trim, self._why_not_trim),
            *super().actions(),
        ]

    def hinted(self) -> list[str]:
        return ["next_chip", "open_chip", "trim_image", "back"]

    def _why_not_move(self) -> str | None:
        return _("This is the only image.") if len(self._set.images) == 1 else None

    def _move(self, step: int) -> None:
        self._position = (self._position + step) % len(self._set.images)

    def _why_not_trim(self) -> str | None:
        return None if self._set.trim else _("This image cannot be trimmed from here.")

    async def _trim(self) -> None:
        if self._set.trim:
            self.close()
            await self._set.trim(self._image.number)


def show_gallery(screen: BaseScreen, images: ImageSet) -> Awaitable[object]:
    return screen.app.push_screen(Gallery(images))


async def open_outside(screen: BaseScreen, images: ImageSet) -> None:
    """The first image goes to the system's viewer, and the gallery offers any others."""
    is_alone = len(images.images) == 1
    _view(screen, images, images.images[0], show_instead=is_alone)
    if not is_alone:
        await show_gallery(screen, images)


def _view(screen: BaseScreen, images: ImageSet, image: NumberedImage, *, show_instead: bool) -> None:
    app = screen.keine

    async def show_if_still_there() -> None:
        if app.screen is screen:
            await show_gallery(screen, images)

    async def view() -> None:
        if await in_thread(lambda: view_image(images.read(image.block) or b"")):
            app.say(_("Opened in the viewer."))
            return
        if show_instead:
            app.call_later(show_if_still_there)
        app.say(_("There is no image viewer here, so this is keine's own preview."))

    app.start(screen, view)
