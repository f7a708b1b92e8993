"""Real pictures: what the terminal is asked, what is drawn, and that none stays behind."""

import base64
import io
import re

import pytest
from PIL import Image
from textual import events

from keine_tui.demo.writer import SessionWriter
from keine_tui.ui.canvas import Canvas, Placed, graphics_from
from keine_tui.ui.draw.lines import width_of
from keine_tui.ui.draw.pictures import Graphics, Protocol, picture_of
from keine_tui.ui.replies import ReplyParser, TerminalReplied
from tests.support.tools import picture, posix_only

XTERM = "\x1bP>|XTerm(379)\x1b\\\x1b[?1;0;16S\x1b[?2;0;1000;800S\x1b[?63;1;2;4;6;9c"
SIXEL = Graphics(Protocol.SIXEL, 10, 20)
KITTY = Graphics(Protocol.KITTY, 10, 20)


@pytest.mark.parametrize(
    ("replies", "cell_of_window", "expected"),
    [
        (XTERM, (9, 18), Graphics(Protocol.SIXEL, 9, 18, 16, 1000, 800)),
        (XTERM, (0, 0), Graphics()),
        ("\x1b[6;20;10t\x1b[?61;4;6;7c", None, SIXEL),
        ("\x1bP>|kitty(0.26.5)\x1b\\\x1b[6;20;10t\x1b[?62;c", (1, 1), KITTY),
        ("\x1b[6;20;10t\x1b[?62;22;44c", None, Graphics()),
        ("\x1b[6;20;10t\x1b[?4;6c", None, Graphics()),
        ("", (9, 18), Graphics()),
    ],
)
def test_a_terminal_gets_pictures_only_if_it_says_that_it_can_draw_them(replies, cell_of_window, expected):
    assert graphics_from(replies, cell_of_window) == expected


@pytest.mark.parametrize("split", [5, 12, 17, 24, 36, 50, 56])
def test_a_reply_is_never_taken_for_keys_and_takes_none_along(split):
    typed = f"a{XTERM}b\x1b[6;5~"
    parser = ReplyParser()
    messages = [*parser.feed(typed[:split]), *parser.feed(typed[split:])]
    assert [message.key for message in messages if isinstance(message, events.Key)] == ["a", "b", "ctrl+pagedown"]
    assert "".join(message.reply for message in messages if isinstance(message, TerminalReplied)) == XTERM


@pytest.mark.parametrize("size", [(1600, 900), (300, 2000), (7, 5), (4000, 3)])
def test_a_real_picture_stays_inside_its_cells_and_is_never_enlarged(size):
    for graphics in (SIXEL, KITTY):
        drawn = picture_of(picture(size=size), 40, 10, graphics)
        if graphics is SIXEL:
            width, height = map(int, re.search(r'q"1;1;(\d+);(\d+)', drawn.drawing).groups())
        else:
            data = base64.b64decode("".join(re.findall(r";([\w+/=]+)\x1b", drawn.drawing)))
            width, height = Image.open(io.BytesIO(data)).size
        assert width <= min(size[0], 10 * width_of(drawn.lines[0])) <= 400
        assert height <= min(size[1], 20 * len(drawn.lines)) <= 200


def test_each_sixel_colour_is_chosen_after_it_is_defined():
    """xterm does not take a colour to be chosen by its definition."""
    assert re.search(r"#(\d+);2;100;0;0(#\d+;[\d;]+)*#\1[^\d;]", picture_of(picture("red"), 4, 4, SIXEL).drawing)


def test_a_picture_that_is_no_longer_wanted_is_erased_and_the_text_painted_again():
    written = []
    canvas = Canvas(written.append, lambda: written.append("repaint"))
    sixel = Placed(picture_of(picture(size=(30, 30)), 4, 4, SIXEL), 5, 2)
    kitty = Placed(picture_of(picture(), 4, 4, KITTY), 0, 0)
    for wanted in ([sixel, kitty], [sixel, kitty], [], []):
        canvas.show(wanted)
    first, second, erased, repaint = written
    assert kitty.picture.drawing in first and kitty.picture.drawing not in second and sixel.picture.drawing in second
    assert "\x1b[3;6H\x1b[3X\x1b[4;6H\x1b[3X" in erased and kitty.picture.erasing in erased and repaint == "repaint"


@posix_only
@pytest.mark.parametrize("answers", [True, False], ids=["plain", "silent"])
def test_the_terminal_is_asked_only_for_a_picture_and_gets_half_blocks_if_it_can_draw_none(home, keine, answers):
    from tests.bench.timing import KEINE
    from tests.support.ptyprobe import Probe

    log = SessionWriter(home, "s")
    log.prompt("Q1", [log.image("a.png", picture())])
    log.save()
    with Probe([KEINE, "s", "--home", home], answer_queries=answers) as app:
        app.wait_for("▮")
        assert b"\x1b[c" not in app.raw
        app.send("e", "typed")
        app.wait_for("▀▀")
        assert b"\x1b[c" in app.raw and "Q1typed " in app.text()
