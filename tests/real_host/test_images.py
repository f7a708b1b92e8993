"""What the model gets of an image is what keine showed, and edits with images can be undone."""

import base64
import io
import struct

import pytest
from PIL import Image

from keine_tui.ui.draw.pictures import Graphics, picture_of
from tests.support.rig import Reply
from tests.support.talks import ALL, next_request, talk
from tests.support.tools import picture
from tests.support.wire import items, words

SIDE = 32
DARK = 0.25
LIGHT = 0.75


def images_in(request):
    return [Image.open(io.BytesIO(base64.b64decode(data))) for kind, data in items(request) if kind == "image"]


def colours_in(request):
    names = {(True, False, False): "red", (False, True, False): "green", (False, False, True): "blue"}
    return [names[tuple(value > 64 for value in image.convert("RGB").getpixel((4, 4)))] for image in images_in(request)]


def two_greys(code, white):
    """The pixels of an image whose left half is dark. `code` is one for `struct`."""
    number = float if code.endswith("f") else int
    row = [number(DARK * white)] * (SIDE // 2) + [number(LIGHT * white)] * (SIDE // 2)
    return struct.pack(f"{code[0]}{SIDE * SIDE}{code[1]}", *row * SIDE)


def tiff(code, white):
    order, kind = code
    pixels = two_greys(code, white)
    sample_format = {"H": 1, "I": 1, "i": 2, "f": 3}[kind]
    tags = {256: SIDE, 257: SIDE, 258: 8 * struct.calcsize(code), 259: 1, 262: 1, 273: 8, 277: 1, 278: SIDE}
    tags |= {279: len(pixels), 339: sample_format}
    start = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8 + len(pixels))
    entries = b"".join(struct.pack(f"{order}HHIHH", tag, 3, 1, value, 0) for tag, value in tags.items())
    return start + pixels + struct.pack(f"{order}H", len(tags)) + entries + bytes(4)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def turned_jpeg():
    """Its pixels lie on their side, and its EXIF says so."""
    exif = Image.Exif()
    exif[0x0112] = 6
    upright = Image.frombytes("L", (SIDE, SIDE), two_greys("<B", 255))
    return saved(upright.transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif)


FILES = {
    "16-bit big-endian": tiff(">H", 2**16 - 1),
    "16-bit little-endian": tiff("<H", 2**16 - 1),
    "32-bit unsigned": tiff("<I", 2**32 - 1),
    "32-bit signed": tiff("<i", 2**31 - 1),
    "32-bit big-endian, of 16-bit values": tiff(">i", 2**16 - 1),
    "float": tiff("<f", 1),
    "big-endian float to 255": tiff(">f", 255),
    "16-bit PNG": saved(Image.frombytes("I;16", (SIDE, SIDE), two_greys("<H", 2**16 - 1)), "PNG"),
    "CMYK JPEG": saved(Image.frombytes("L", (SIDE, SIDE), two_greys("<B", 255)).convert("CMYK"), "JPEG"),
    "turned JPEG": turned_jpeg(),
}


def test_what_is_sent_is_what_was_seen(rig, keine, tmp_path):
    sid = talk(rig)
    options = []
    for name, data in FILES.items():
        (tmp_path / name).write_bytes(data)
        options += ["--image", tmp_path / name]
    keine.edit("send", sid, *options)
    rig.idle(sid)

    sent = {}
    seen = {}
    for (name, data), image in zip(FILES.items(), images_in(rig.model.requests[-1]), strict=True):
        sent[name] = [image.convert("L").getpixel((x, 4)) / 255 for x in (4, SIDE - 4)]
        row = picture_of(data, 8, 4, Graphics()).lines[0]
        seen[name] = [int(ink[1:3], 16) / 255 for _text, ink in (row[0], row[-1])]
    assert seen == dict.fromkeys(FILES, pytest.approx([DARK, LIGHT], abs=0.02))
    assert sent == dict.fromkeys(FILES, pytest.approx([DARK, LIGHT], abs=0.1))


def test_edits_with_kept_dropped_and_added_images_and_their_undo_outlast_restarts(rig, keine, adapter, tmp_path):
    added = tmp_path / "blue.png"
    added.write_bytes(picture("blue"))
    commands = ["resend", "rewrite", "send"]
    sessions = {name: talk(rig, adapter, images=[picture("red"), picture("green")]) for name in commands}
    for name, sid in sessions.items():
        target = [] if name == "send" else [keine.seq(sid, "Q2"), "--drop", 1]
        rig.model.script(Reply("A9"))
        keine.edit(name, sid, *target, "--text", "Q9", "--image", added)
        rig.idle(sid)

    rig.restart()
    expected = {
        "resend": (["Q1", "A1", "Q9", "A9"], ["green", "blue"]),
        "rewrite": (["Q9" if word == "Q2" else word for word in ALL], ["green", "blue"]),
        "send": ([*ALL, "Q9", "A9"], ["red", "green", "blue"]),
    }
    for name, sid in sessions.items():
        request = next_request(rig, sid)
        assert (words(request), colours_in(request)) == expected[name], name
        keine.edit("undo", sid)

    rig.restart()
    for name, sid in sessions.items():
        for _turn in range(2):
            request = next_request(rig, sid)
            assert (words(request), colours_in(request)) == (ALL, ["red", "green"]), name
