"""New images: known by their content, and checked against the host's limits before anything is hidden."""

import hashlib
import io
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

lazy import PIL.Image
lazy from PIL import UnidentifiedImageError
lazy from PIL.Image import DecompressionBombError, Image
lazy from PIL.ImageOps import exif_transpose

from keine_tui.edits.depth import is_deep, with_8_bits
from keine_tui.errors import Refusal
from keine_tui.locale import _
from keine_tui.locale.units import mebibytes
from keine_tui.log.stores import ImageLimits
from keine_tui.log.values import Json

_MAX_FILE = 300 << 20
_MOST_THAT_PILLOW_OPENS = 178_000_000
_MEDIA_TYPES = {"PNG": "image/png", "JPEG": "image/jpeg", "MPO": "image/jpeg", "WEBP": "image/webp", "GIF": "image/gif"}
"""The formats that the host takes. MPO is Pillow's name for a camera's JPEG that holds several pictures."""


class NewImage(NamedTuple):
    block: Json
    """An image block whose `upload` names the data, until the host has stored it."""
    data: bytes


def open_image(source: bytes | Path) -> Image:
    """Reads the header only. Raises OSError, ValueError or Pillow's DecompressionBombError."""
    PIL.Image.init()
    formats = [name for name in PIL.Image.ID if name != "EPS"]  # reading EPS would run it in Ghostscript
    file = io.BytesIO(source) if isinstance(source, bytes) else source
    with warnings.catch_warnings(action="ignore"):
        return PIL.Image.open(file, formats=formats)


def is_image(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        open_image(path).close()
    except DecompressionBombError:
        return True
    except OSError, ValueError:
        return False
    return True


def load_image(path: Path, limits: ImageLimits) -> NewImage:
    try:
        if not path.is_file():
            raise Refusal("bad-image", _("There is no image file at {path}. Check the path.").format(path=path))
        if path.stat().st_size > max(_MAX_FILE, limits.image_bytes):
            raise _too_heavy(path.name, limits)
        data = path.read_bytes()
    except (OSError, ValueError) as error:
        raise _unreadable(path.name, error) from error
    return admit(path.name, lambda: open_image(data), limits, data)


def admit(name: str, opener: Callable[[], Image], limits: ImageLimits, data: bytes = b"") -> NewImage:
    """The image as the host will take it: `data` itself where it can, else converted to PNG."""
    most_pixels = min(limits.pixels, _MOST_THAT_PILLOW_OPENS)
    message = _("{name} is larger than DSH takes ({side} px a side, {pixels} megapixels). Scale it down.")
    too_large = Refusal("bad-image", message.format(name=name, side=limits.side, pixels=f"{most_pixels / 1e6:.3g}"))
    try:
        with opener() as image:
            width, height = image.size
            if max(width, height) > limits.side or width * height > most_pixels:
                raise too_large
            media_type = _MEDIA_TYPES.get(image.format or "")
            image.load()
            if media_type is None or not data or is_deep(image):
                media_type = "image/png"
                data = _as_png(image)
                name = f"{Path(name).stem}.png"
    except DecompressionBombError as error:
        raise too_large from error
    except UnidentifiedImageError as error:
        raise _unreadable(name, _("its content is in no known image format")) from error
    except (OSError, ValueError, SyntaxError) as error:
        raise _unreadable(name, error) from error
    if len(data) > limits.image_bytes:
        raise _too_heavy(name, limits)
    name = name.encode(errors="replace").decode()
    attachment = {"name": name, "mediaType": media_type, "width": width, "height": height, "bytes": len(data)}
    return NewImage({"type": "image", "upload": hashlib.sha256(data).hexdigest(), "attachment": attachment}, data)


def _as_png(image: Image) -> bytes:
    image = exif_transpose(with_8_bits(image))
    if image.mode not in ("1", "L", "LA", "P", "RGB", "RGBA"):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return buffer.getvalue()


def _too_heavy(name: str, limits: ImageLimits) -> Refusal:
    message = _("{name} is over DSH's limit of {limit} MiB an image. Compress it or scale it down.")
    return Refusal("bad-image", message.format(name=name, limit=mebibytes(limits.image_bytes)))


def _unreadable(name: str, why: object) -> Refusal:
    message = _("{name} cannot be read as an image: {why}. Save it again as PNG or JPEG.")
    return Refusal("bad-image", message.format(name=name, why=why))
