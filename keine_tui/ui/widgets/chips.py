"""The composer's attachments: walked, removed and put back from the keyboard."""

from collections.abc import Callable
from functools import partial

from keine_tui.edits.images import NewImage
from keine_tui.edits.prompts import Prompt
from keine_tui.history.content import Attachment
from keine_tui.locale import _
from keine_tui.locale.units import file_size
from keine_tui.log.stores import ImageLimits
from keine_tui.log.values import Json
from keine_tui.ui.base_app import app_of
from keine_tui.ui.canvas import Placed
from keine_tui.ui.draw.lines import Line, Piece, blank_lines, column, spread
from keine_tui.ui.draw.pictures import Picture
from keine_tui.ui.widgets.lines import Lines

_CARD_WIDTH = 24
_ROOM_FOR_COUNT = 6
_TALL_TERMINAL = 36


class Chips(Lines, can_focus=True):
    def __init__(self, read_stored: Callable[[Json], bytes | None], uploads: dict[str, bytes]) -> None:
        super().__init__(self._draw_cards)
        self.blocks: list[Json] = []
        self.cursor = 0
        self._removed: set[int] = set()
        self._uploads = uploads
        self._read_stored = read_stored
        self._pictures: dict[int, Picture | None] = {}
        """By index, once it has been drawn. None for an image that cannot be read."""

    def prompt(self, text: str) -> Prompt:
        kept = tuple(block for index, block in enumerate(self.blocks) if index not in self._removed)
        return Prompt(text, kept, self._uploads)

    def read(self, block: Json) -> bytes | None:
        if "upload" in block:
            return self._uploads.get(block["upload"])
        return self._read_stored(block)

    def add(self, block: Json, *, removed: bool = False) -> None:
        index = len(self.blocks)
        self.blocks.append(block)
        if removed:
            self._removed.add(index)
        if block.get("type") == "image":
            app_of(self).start(self, lambda: self._draw_picture(index, block))

    async def _draw_picture(self, index: int, block: Json) -> None:
        rows = 6 if self.app.size.height >= _TALL_TERMINAL else 3
        self._pictures[index] = await app_of(self).picture_of(lambda: self.read(block), _CARD_WIDTH - 4, rows)

    def draw_pictures_again(self) -> None:
        """After a resize, a cell may have another size."""
        for index, block in enumerate(self.blocks):
            if index in self._pictures:
                app_of(self).start(self, partial(self._draw_picture, index, block))

    def add_new(self, image: NewImage, limits: ImageLimits) -> None:
        """Raises Refusal if a message cannot take one more."""
        self._uploads = self.prompt("").with_image(image, limits).uploads
        self.add(image.block)
        self.cursor = len(self.blocks) - 1

    def move(self, step: int) -> None:
        self.cursor = (self.cursor + step) % len(self.blocks)

    def toggle(self) -> None:
        self._removed ^= {self.cursor}

    def _detail(self, index: int, attached: Attachment) -> Piece:
        if index in self._removed:
            return (_("removed"), "warning")
        if attached.kind != "image":
            return (file_size(attached.size), "muted")
        if index in self._pictures and self._pictures[index] is None:
            return (f"✗ {_('missing')}", "bad")
        return (f"{attached.width}×{attached.height} {file_size(attached.size)}", "muted")

    def _shown_picture(self, index: int) -> Picture:
        picture = None if index in self._removed else self._pictures.get(index)
        return picture or Picture([])

    @property
    def _picture_rows(self) -> int:
        return max((len(picture.lines) for picture in self._pictures.values() if picture), default=0)

    def _page(self, width: int) -> range:
        per_page = max(1, (width - _ROOM_FOR_COUNT) // _CARD_WIDTH)
        first = self.cursor // per_page * per_page
        return range(first, min(first + per_page, len(self.blocks)))

    def pictures(self) -> list[Placed]:
        """None unless all of the cards are on the screen: a picture that reached its edge would scroll it."""
        area = self.content_region
        if area.height <= self._picture_rows or area.bottom >= self.app.size.height or area.width < _CARD_WIDTH:
            return []
        placed = []
        for place, index in enumerate(self._page(area.width)):
            picture = self._shown_picture(index)
            if picture.drawing:
                above = self._picture_rows - len(picture.lines)
                placed.append(Placed(picture, area.x + place * _CARD_WIDTH + 1, area.y + above))
        return placed

    def _card(self, index: int, picture_rows: int) -> list[Line]:
        block = self.blocks[index]
        attached = Attachment.of(block | {"type": str(block.get("type"))})
        is_removed = index in self._removed
        sign = "▣" if attached.kind == "image" else "▤"
        name = column(f"{sign} {attached.name}", _CARD_WIDTH - 2, "queued" if is_removed else "chip")
        picture = self._shown_picture(index).lines
        lines = [*blank_lines(picture_rows - len(picture)), *picture, name, [self._detail(index, attached)]]

        has_cursor = self.screen.focused is self and index == self.cursor
        edge = ("▌", "key") if has_cursor else (" ", "")
        return [spread([edge, *line], [], _CARD_WIDTH) for line in lines]

    def _draw_cards(self, width: int) -> list[Line]:
        if not self.blocks:
            return []
        cards = [self._card(index, self._picture_rows) for index in self._page(width)]

        lines = [[piece for part in side_by_side for piece in part] for side_by_side in zip(*cards, strict=True)]
        lines[-1] = spread(lines[-1], [(f"{self.cursor + 1}/{len(self.blocks)}", "muted")], width)
        return lines
