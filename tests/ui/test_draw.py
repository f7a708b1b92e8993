"""Layout, without an app."""

import random

import pytest
from rich.cells import cell_len

from keine_tui.safe import UNSAFE
from keine_tui.ui.draw.lines import PART, Block, paragraph, parts, plain, ready, spread, width_of
from keine_tui.ui.draw.markdown import markdown, sections
from keine_tui.ui.draw.viewport import Viewport
from keine_tui.ui.widgets.prompt_area import StandIns

BITS = [
    "word ",
    "汉字",
    "，",
    "😀",
    "👩‍👩‍👧",
    "\n",
    "\n\n",
    "\t",
    "**",
    "`",
    "```py\n",
    "| a | b |\n|---|---|\n",
    "| 1 | 2 | 3 |\n",
]
BITS += ["> ", "- ", "1. ", "# ", "<b>", "[x](y)", "[r]: u\n", "\x1b[2J", "\u202e", "\ud83d", "&amp;", "x" * 70, "    "]


def drawn(text, width=60):
    return "\n".join(map(plain, markdown(text, width)))


def letters(text):
    return "".join(filter(str.isalnum, UNSAFE.sub("", text)))


@pytest.mark.parametrize("seed", range(4))
def test_any_text_fits_its_width_is_harmless_and_loses_no_letter(seed):
    rng = random.Random(seed)
    for _trial in range(150):
        text = "".join(rng.choices(BITS, k=rng.randint(1, 40)))
        width = rng.randint(12, 90)
        for lines in (markdown(text, width), paragraph(text, width)):
            shown = "".join(map(plain, lines))
            assert max(map(width_of, lines), default=0) <= width and not UNSAFE.search(shown)
            assert all(shown.count(char) >= letters(text).count(char) for char in set(letters(text)))
        assert width_of(spread(paragraph(text, 999)[0], [("右 right", "")], width)) == width


@pytest.mark.parametrize(
    "text",
    [
        "List<String>",
        "<!-- note -->",
        "[ref]: http://x",
        "__init__.py",
        "2*3*4",
        r"C:\Users\me\.dsh",
        "&#x202e;",
        "src/**/*.py",
    ],
)
def test_what_markdown_renderers_drop_stays(text):
    assert text in drawn(f"- item\n\n{text}")


def test_bold_ends_at_chinese_punctuation():
    assert ("注意：", " bold") in markdown("**注意：**请看", 40)[0]


def test_mixed_chinese_fills_its_lines_and_no_line_starts_with_a_comma():
    lines = list(
        map(plain, paragraph("先调用 load_orders 读取全部订单，然后按照编号去重，最后写回 database。" * 8, 40))
    )
    assert all(cell_len(line) > 28 for line in lines[:-1]) and not any(line[0] in "，。" for line in lines)


def test_long_text_is_cut_into_parts_that_keep_their_fence():
    text = "```python\n" + "x = 1\n" * PART + "```\nafter"
    assert "\n".join(parts(text)) == text
    assert all(part.startswith("```python") for part in sections(text))


def test_only_what_is_in_the_window_is_laid_out():
    def row(item, _width):
        return [Block("", lambda n=n: laid.append((item, n)) or [[(f"{item}.{n}", "")]] * 3) for n in range(1000)]

    laid = []
    view = Viewport(row, id)
    view.items = range(100_000)
    view.width = 80
    view.height = 10
    view.to_end()
    assert plain(view.frame()[-1][1]) == "99999.999"
    view.select(50_000)
    view.scroll(12)
    assert plain(view.frame()[0][1]) == "50000.4" and len(laid) < 40


def test_paging_passes_every_line_once():
    view = Viewport(lambda item, _width: [ready(*[[(f"{item}.{n}", "")] for n in range(item % 9 + 1)])], id)
    view.items = range(40)
    view.width = 80
    view.height = 5
    seen = {}
    while view.cursor < 39 or not view.at_end():
        seen |= {plain(line): None for _place, line in view.frame()}
        view.scroll(5)
    seen |= {plain(line): None for _place, line in view.frame()}
    assert list(seen) == [f"{item}.{n}" for item in range(40) for n in range(item % 9 + 1)]


def test_stand_ins_can_always_be_reversed():
    rng = random.Random(1)
    alphabet = "a\n\t\r\x1b␛␍①②\u202e\u2028\ud83d\x00😀"
    for _trial in range(300):
        mapping = StandIns()
        texts = ["".join(rng.choices(alphabet, k=5)) for _part in range(4)]
        shown = "".join(map(mapping.show, texts))
        assert not UNSAFE.search(shown) and mapping.mean(shown) == "".join(texts)
