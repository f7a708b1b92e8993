"""An image as a terminal can draw it: in sixel, in kitty's protocol, or else in half-block characters."""

import base64
import io
import random
from enum import Enum, auto
from math import ceil
from typing import NamedTuple

lazy from PIL import Image, ImageOps

# Its public modules read from the terminal as they are imported, which would take keys from the app.
lazy from textual_image._sixel import SixelOptions, image_to_sixels

from keine_tui.edits.depth import with_8_bits
from keine_tui.edits.images import open_image
from keine_tui.ui.draw.lines import Line

_BEHIND_TRANSPARENCY = "#808080"
_PIXELS_OF_A_SIXEL = 6
_KITTY_CHUNK = 4096


class Protocol(Enum):
    HALF_BLOCKS = auto()
    SIXEL = auto()
    KITTY = auto()


class Graphics(NamedTuple):
    """What a terminal can draw."""

    protocol: Protocol = Protocol.HALF_BLOCKS
    cell_width: int = 1
    cell_height: int = 2
    """In pixels. A half block is one."""
    colours: int = 256
    widest: int = 8192
    tallest: int = 8192


class Picture(NamedTuple):
    lines: list[Line]
    """Half blocks, or blank cells for `drawing` to cover."""
    drawing: str = ""
    """What makes the terminal draw it at the cursor."""
    erasing: str = ""
    """What takes it away again, if writing over its cells does not."""


def picture_of(data: bytes | None, columns: int, rows: int, graphics: Graphics) -> Picture | None:
    """As large as fits into these cells. None if there is no picture to draw."""
    width = min(columns * graphics.cell_width, graphics.widest)
    height = min(rows * graphics.cell_height, graphics.tallest)
    if graphics.protocol is Protocol.SIXEL:  # Its last row of six pixels is drawn whole.
        height = max(1, height - height % _PIXELS_OF_A_SIXEL)
    image = _fitted(data, width, height, enlarge=graphics.protocol is Protocol.HALF_BLOCKS)
    if image is None:
        return None
    if graphics.protocol is Protocol.HALF_BLOCKS:
        return Picture(_half_blocks(image))

    cells_wide = ceil(image.width / graphics.cell_width)
    cells_high = min(rows, ceil((image.height + _PIXELS_OF_A_SIXEL - 1) / graphics.cell_height))
    blank: list[Line] = [[(" " * cells_wide, "")] for _row in range(cells_high)]
    if graphics.protocol is Protocol.SIXEL:
        return Picture(blank, _sixel(image, graphics.colours))
    number = random.randrange(1, 2**31)
    return Picture(blank, _kitty(image, number), f"\x1b_Ga=d,d=I,i={number},q=2\x1b\\")


def _fitted(data: bytes | None, width: int, height: int, *, enlarge: bool) -> Image.Image | None:
    longest = 4 * max(width, height)
    try:
        with open_image(data or b"") as source:
            source.draft("RGB", (longest, longest))
            image = with_8_bits(source)
            image.thumbnail((longest, longest))
            upright = ImageOps.exif_transpose(image).convert("RGBA")
    except OSError, ValueError, SyntaxError, Image.DecompressionBombError:
        return None
    scale = min(width / upright.width, height / upright.height)
    if not enlarge:
        scale = min(1, scale)
    size = (max(1, round(upright.width * scale)), max(1, round(upright.height * scale)))
    fitted = upright.resize(size, Image.Resampling.BOX if enlarge else Image.Resampling.LANCZOS)
    return Image.alpha_composite(Image.new("RGBA", size, _BEHIND_TRANSPARENCY), fitted).convert("RGB")


def _half_blocks(image: Image.Image) -> list[Line]:
    """A character holds two pixels, one above the other."""
    pixels = image.tobytes()

    def colour(x: int, y: int) -> str:
        at = 3 * (min(y, image.height - 1) * image.width + x)
        return "#" + pixels[at : at + 3].hex()

    return [
        [("▀", f"{colour(x, y)} on {colour(x, y + 1)}") for x in range(image.width)] for y in range(0, image.height, 2)
    ]


def _sixel(image: Image.Image, colours: int) -> str:
    return image_to_sixels(image, SixelOptions(colors=min(256, colours)))


def _kitty(image: Image.Image, number: int) -> str:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1)
    encoded = base64.b64encode(file.getvalue()).decode()
    chunks = [encoded[at : at + _KITTY_CHUNK] for at in range(0, len(encoded), _KITTY_CHUNK)]
    commands = []
    for index, chunk in enumerate(chunks):
        # Transmit a PNG and show it, without moving the cursor and without an answer.
        about = f"a=T,f=100,i={number},C=1,q=2," if index == 0 else "q=2,"
        has_more = index < len(chunks) - 1
        commands.append(f"\x1b_G{about}m={int(has_more)};{chunk}\x1b\\")
    return "".join(commands)
