"""Brings grey images of 16 or 32 bits down to 8. Pillow itself would cut them off at 255, which leaves them white."""

import math
import sys
from typing import cast

lazy from PIL.Image import Image, frombytes

_SAMPLE_FORMAT = 339
"""A TIFF's tag. Its values are unsigned unless this says otherwise."""
_WHITES_OF_INTEGERS = (2**8 - 1, 2**16 - 1, 2**24 - 1, 2**31 - 1)
_WHITES_OF_FLOATS = (1.0, 2**8 - 1, 2**16 - 1)


def is_deep(image: Image) -> bool:
    return image.mode.startswith(("I", "F"))


def with_8_bits(image: Image) -> Image:
    if not is_deep(image):
        return image
    if image.mode.startswith("I;16"):
        return _scaled(image.convert("I"), 0, 2**16 - 1)

    darkest, lightest = cast(tuple[float, float], image.getextrema())
    is_unsigned = image.mode == "I" and getattr(image, "tag_v2", {}).get(_SAMPLE_FORMAT, (1,))[0] == 1
    if is_unsigned and (darkest < 0 or lightest >= 2**24):
        return _highest_bytes(image)
    if not (math.isfinite(darkest) and math.isfinite(lightest)):
        return _scaled(image, 0, 1)

    # The file does not say what white is, so it is the first usual value that no pixel exceeds.
    whites = _WHITES_OF_FLOATS if image.mode == "F" else _WHITES_OF_INTEGERS
    white = next((white for white in whites if lightest <= white), lightest)
    if darkest < 0:
        return _scaled(image, darkest, lightest)
    return _scaled(image, 0, white)


def _scaled(image: Image, black: float, white: float) -> Image:
    factor = 255 / (white - black) if white > black else 0
    return image.convert("F").point(lambda value: value * factor + (0.5 - black * factor)).convert("L")


def _highest_bytes(image: Image) -> Image:
    """Pillow reads unsigned values as signed ones, so the lighter half of them are negative."""
    return frombytes("RGBA", image.size, image.tobytes()).getchannel(3 if sys.byteorder == "little" else 0)
