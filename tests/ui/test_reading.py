"""Finding one's way: the picker, the transcript, search, and the reviews."""

import random

import pytest

from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.errors import Refusal
from keine_tui.history.content import BLANK, text_block
from keine_tui.history.frozen import Freezer
from keine_tui.log.home import Home
from keine_tui.safe import UNSAFE
from keine_tui.ui.draw.message import RowState, message_row
from keine_tui.ui.keys import KEYS
from tests.support.app import make_app, running
from tests.support.tools import CORPUS, hostile_session, needs_corpus, opened, picture, seq_of, three_turns


def with_hidden_turn(home):
    log = three_turns(home)
    log.replace(seq_of(log, "Q2"), seq_of(log, "A3"), [text_block(BLANK)], {"kind": "plugin:other"})
    log.save()
    return log


async def test_the_picker_filters_as_you_type_and_puts_children_under_their_parent(home):
    three_turns(home, "parent", time=1_790_000_000_000)
    three_turns(home, "query", time=1_790_001_000_000)
    child = three_turns(home, "child", time=1_790_002_000_000)
    child.header |= {"origin": "subagent", "parentSession": "parent"}
    child.save()
    async with running(home) as app:
        assert [line[2:].split("  ")[0] for line in app.text.split("\n")[2:5]] == [
            "Session parent",
            "└ Session child",
            "Session query",
        ]
        await app.until("subagent")
        await app.type("query")
        assert "Session parent" not in app.text
        await app.press("enter")
        assert "A4" in app.cursor
        await app.press("escape")
        assert "Session parent" in app.text and "Session query" in app.cursor


async def test_keys_and_the_mouse_move_and_fold(home):
    three_turns(home)
    async with running(home, "s", size=(80, 14)) as app:
        for keys, text in (("g", "Q1"), ("]", "Q2"), ("jj", "bash  one"), ("[", "Q2"), ("G", "A4"), ("k", "Q3")):
            await app.press(*keys)
            assert text in app.cursor
        assert "OUT2" not in app.text
        await app.pilot.click(offset=(12, next(y for y, line in enumerate(app.text.split("\n")) if "write" in line)))
        await app.settle()
        assert "OUT2" in app.cursor and "+ x" in app.cursor
        await app.press("enter", "pageup", "pageup", "pageup")
        assert "Q1" in app.cursor


async def test_new_events_appear_and_do_not_move_a_reader(home):
    log = three_turns(home)
    async with running(home, "s") as app:
        log.prompt("Q4")
        log.save()
        await app.until("Q4")
        assert "Q4" in app.cursor
        await app.press("g")
        log.reply("A5")
        log.replace(seq_of(log, "A1"), seq_of(log, "A1"), [text_block(BLANK)], {"kind": "plugin:other"})
        log.save()
        await app.until("1 message hidden")
        assert "Q1" in app.cursor and "A1" not in app.text and "A5" in app.text


async def test_a_long_log_opens_at_its_end_and_is_searched_whole(home):
    log = SessionWriter(home, "s")
    rng = random.Random(1)
    for turn in range(200):
        log.prompt(f"Q{turn}")
        log.reply("", Tool("bash", {}, rng.randbytes(3000).hex("\n", 40) + "\nNeedle" * (turn in (3, 150))))
        log.reply(f"A{turn}")
    log.save()
    async with running(home, "s") as app:
        assert "A199" in app.cursor
        await app.press("/", *"needle", "enter")
        assert "Needle" in app.cursor
        await app.press("N", "[")
        assert "Q3" in app.cursor
        await app.press("n", "n", "[")
        assert "Q150" in app.cursor
        await app.press("、", *"nothing", "enter")
        assert "Nothing found" in app.text


async def test_a_key_straight_after_a_search_never_acts_on_the_row_before(home):
    three_turns(home)
    async with running(home, "s") as app:
        await app.type(["/", "A", "1", "enter", "d"])
        assert "− Assistant  A4" not in app.text and "A1" in app.cursor


async def test_the_models_view_has_the_system_prompt_and_the_markers(home):
    with_hidden_turn(home)
    async with running(home, "s") as app:
        assert "Q2" not in app.text and "Placeholder" not in app.text
        await app.press("m")
        assert "System prompt" in app.text and "one invisible character" in app.text and "U+200B" not in app.text
        await app.press("g", "d")
        assert "system prompt always stays" in app.text


async def test_the_review_shows_searches_copies_and_reuses_what_was_hidden(home, keine):
    with_hidden_turn(home)
    async with running(home, "s") as app:
        await app.press("h")
        assert "Delete 1 turn by other" in app.cursor and app.words.count("Hidden is not erased") == 1
        await app.press("/", *"out2", "enter", "y")
        assert app.app.clipboard == "OUT2"
        await app.press("escape", "[", "j", "e")
        assert "Send a new prompt" in app.text and "Q2" in app.text
        await app.press("escape", "u")
        assert "5 messages come back" in app.words
        await app.press("enter")
    assert [edit["op"] for edit in keine.queue()] == ["restore"]


async def test_a_rewrite_shows_before_and_after(home):
    log = three_turns(home)
    log.replace(seq_of(log, "Q3"), seq_of(log, "Q3"), [text_block("Q3b")], {"kind": "user", "editedBy": "x"})
    log.save()
    async with running(home, "s") as app:
        await app.press("h")
        assert "Rewrite a prompt by x" in app.words and "− Q3 + Q3b" in app.words.replace("┃ ", "").replace("▌ ", "")


async def test_search_across_sessions_leads_to_hidden_text(home):
    with_hidden_turn(home)
    async with running(home) as app:
        await app.press("/", *"OUT1", "enter")
        assert "[hidden]" in app.cursor
        await app.press("enter")
        await app.until("Delete 1 turn by other")
        assert "OUT1" in app.cursor


async def test_a_damaged_log_opens_up_to_the_damage_and_says_why_it_is_read_only(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log = three_turns(home)
    log.path.write_bytes(log.path.read_bytes() + bytes(8))
    async with running(home, "s") as app:
        assert "A4" in app.text and "read-only" in app.text and "d delete" not in app.text
        await app.press("d")
        assert "no zstd frame at byte" in app.words
        await app.press("!", "S")
    assert "A4" in (tmp_path / "keine-s.md").read_text(encoding="utf-8")


async def test_without_a_viewer_an_image_opens_in_keines_own_preview(home, monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "x")
    log = SessionWriter(home, "s")
    log.prompt("Q1", [log.image("a.png", picture())])
    log.save()
    async with running(home, "s") as app:
        await app.press("o")
        assert "▀▀▀" in app.text and "no image viewer here" in app.words


async def test_text_from_a_log_is_harmless_and_whole_on_every_screen(home):
    hostile_session(home)
    async with running(home, size=(160, 60)) as app:
        tour = [
            "/",
            *"evil",
            "enter",
            "escape",
            "enter",
            "g",
            "p",
            "escape",
            "e",
            "tab",
            "ctrl+s",
            "escape",
            "j",
            "enter",
            "j",
        ]
        tour += [
            "enter",
            "j",
            "enter",
            "D",
            "enter",
            "Q",
            "escape",
            "h",
            "escape",
            "w",
            "escape",
            "!",
            "escape",
            "m",
            "y",
        ]
        for key in tour:
            await app.press(key)
            assert not UNSAFE.search(app.text), key
        assert "evil ␛]52;c;eA==␇ ‹U+009B›2J ‹U+202E›gnp ‹U+D83D› ␀ [/x] [b]list[int] &#x202e; <String>" in app.text


async def test_help_and_the_palette_follow_the_users_keys(home):
    three_turns(home)
    async with running(home, "s", size=(100, 50), keys={"delete": "X,delete"}) as app:
        assert "X delete" in app.text
        await app.press("d")
        assert "confirm" not in app.text
        await app.press("？")
        assert f"X delete {KEYS['delete'].help}" in app.words and KEYS["restore"].help not in app.words
        await app.press("escape", "X")
        assert "1 message goes" in app.text
        await app.press("escape", "ctrl+p", *"by weight", "enter")
        assert "Weight" in app.text
        await app.press("ctrl+t")
        assert app.app.theme == "light"


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"keys": {"delet": "x"}}, "no action"),
        ({"keys": {"delete": "ctl+x"}}, "no key"),
        ({"keys": {"delete": "x"}}, "delete_turn"),
    ],
)
def test_a_key_that_cannot_work_is_refused_with_its_line(home, config, cause):
    with pytest.raises(Refusal, match=f"line 3: .*{cause}"):
        make_app(home, text=f'theme = "dark"\n[keys]\n{next(iter(config["keys"]))} = "x"\n', **config)


@pytest.mark.parametrize("size", [(80, 24), (20, 6), (150, 8)])
async def test_no_run_of_keys_crashes_the_app(home, size):
    rng = random.Random(1)
    keys = [key.keys.split(",")[0] for action, key in KEYS.items() if action != "quit"]
    keys = [key for key in keys if key not in ("ctrl+g", "P", "o", "c", "S", "ctrl+v")] + ["escape", "enter"] * 6
    with_hidden_turn(home)
    SessionWriter(home, "blank").save()
    async with running(home, size=size) as app:
        await app.press(*rng.choices(keys, k=250))
        assert app.app.is_running


@needs_corpus
@pytest.mark.parametrize("name", ["recorded-v4", "plugins"])
def test_every_recorded_message_draws_folded_and_unfolded(name):
    for ref in Home(CORPUS / name).sessions():
        history = opened(CORPUS / name, ref.id).history
        for message in Freezer().messages([*history.nodes.values(), *history.chat()]):
            assert all(block.draw() for flip in (False, True) for block in message_row(message, 76, RowState(flip)))
