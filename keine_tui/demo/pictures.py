"""The pictures in the sample sessions, drawn from shapes."""

import io

from PIL import Image, ImageDraw


def _png(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def login_page() -> bytes:
    image = Image.new("RGB", (1280, 720), "#e8edf4")
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, 1280, 90), "#2b4c7e")
    draw.rounded_rectangle((380, 150, 900, 650), 24, "white")
    for top, colour in ((200, "#e5484d"), (310, "#d5dbe5"), (420, "#d5dbe5"), (530, "#3b82f6")):
        draw.rounded_rectangle((430, top, 850, top + 75), 12, colour)
    return _png(image)


def console() -> bytes:
    image = Image.new("RGB", (900, 300), "#1e1e24")
    draw = ImageDraw.Draw(image)
    for row, (width, colour) in enumerate(((520, "#9aa4b2"), (760, "#f5a524"), (640, "#f5a524"), (820, "#e5484d"))):
        draw.rectangle((30, 30 + row * 65, width, 65 + row * 65), colour)
    return _png(image)


def sales_chart() -> bytes:
    image = Image.new("RGB", (960, 540), "#fbfaf7")
    draw = ImageDraw.Draw(image)
    for index, height in enumerate((190, 250, 230, 470, 280, 310)):
        left = 60 + index * 145
        is_april = index == 3
        draw.rectangle((left, 510 - height, left + 105, 510), "#e5484d" if is_april else "#3e9b6e")
    return _png(image)
