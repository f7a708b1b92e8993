"""Reading a long conversation: search, scrolling, folding, the pager, and a subagent's session."""

import shlex
import sys
import zipfile

import pytest

from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.editor.subagents import find_subagent
from keine_tui.history.nodes import Kind
from keine_tui.history.tools import call_of
from keine_tui.log.home import Home
from keine_tui.safe import UNSAFE
from tests.support.app import NARROW, running
from tests.support.tools import CORPUS, HOSTILE, needs_corpus, opened, posix_only


@pytest.fixture
def log(home):
    log = SessionWriter(home, "s")
    log.prompt("Q1 needle")
    lines = [f"line {n}" for n in range(2000)]
    lines[100] += " needle and NEEDLE"
    lines[1900] += " needle"
    log.reply("", Tool("bash", {"command": "make"}, "\n".join(lines)))
    log.reply("A1")
    log.prompt("Q2")
    log.reply("A2", reasoning="pondering")
    log.save()
    return log


def current_hit(app):
    """The line that has it, with the hit in brackets."""
    lines = (painted.line for painted in app.app.screen.rows._painted)
    (line,) = (line for line in lines if any(ink == "current_hit" for _text, ink in line))
    return "".join(f"[{text}]" if ink == "current_hit" else text for text, ink in line).strip(" │")


async def test_every_hit_inside_a_message_is_visited_and_counted(home, log):
    in_order = ["Q1 [needle]", "line 100 [needle] and NEEDLE", "line 100 needle and [NEEDLE]", "line 1900 [needle]"]
    async with running(home, "s", size=NARROW) as app:
        await app.press("/", *"needle", "enter")
        for key, number in (("n", 1), ("n", 2), ("n", 3), ("n", 4), ("N", 3), ("N", 2), ("N", 1), ("N", 4)):
            await app.press(key)
            assert current_hit(app) == in_order[number - 1] and f"“needle” {number}/4" in app.text
        await app.type("nnn")
        assert "3/4" in app.text
        log.prompt("Q3 needle")
        log.save()
        await app.until("3/5")


async def test_a_hit_that_is_broken_over_two_lines_keeps_its_turn(home):
    log = SessionWriter(home, "s")
    log.prompt("x" * 68 + " red fox\nand another red fox")
    log.save()
    async with running(home, "s", size=NARROW) as app:
        await app.press("/", *"red fox", "enter")
        assert current_hit(app).endswith("x [red]")
        await app.press("n")
        assert current_hit(app) == "and another [red fox]"


async def test_the_search_follows_the_keys_and_escape_goes_back_to_where_it_began(home, log):
    async with running(home, "s", size=NARROW) as app:
        await app.press("k")
        before = app.text
        await app.press("/", *"line 77")
        assert current_hit(app) == "[line 77]"
        await app.press("7")
        assert current_hit(app) == "[line 777]"
        await app.press("x")
        assert "Nothing found" in app.text and "Q2" in app.cursor
        await app.press("backspace", "escape")
        assert app.text == before


async def test_lines_and_half_pages_scroll_inside_a_long_row_and_one_key_folds_all(home, log):
    def first_line():
        return app.text.split("\n")[2].split("│")[-1].strip()

    async with running(home, "s", size=NARROW) as app:
        await app.press("g", "j", "right", "}")
        assert first_line() == "line 8"
        await app.press("J", "J", "J", "K")
        assert first_line() == "line 10"
        await app.press("}", "}", "{")
        assert first_line() == "line 20"
        await app.press("Z")
        assert "line 20" not in app.text and "make" in app.cursor
        await app.press("Z", "G")
        assert "pondering" in app.text and "line 1999" in app.text


@posix_only
async def test_the_pager_gets_the_whole_message_and_no_control_character(home, tmp_path, monkeypatch):
    log = SessionWriter(home, "s")
    log.prompt("Q1")
    log.reply("", Tool("bash", {"command": "make"}, f"{HOSTILE}\nlast line"))
    log.save()
    paged = tmp_path / "paged text"
    program = f"import sys; open({str(paged)!r}, 'wb').write(sys.stdin.buffer.read())"
    async with running(home, "s") as app:
        monkeypatch.setenv("PAGER", shlex.join([sys.executable, "-c", program]))
        await app.press("P")
        text = paged.read_text(encoding="utf-8")
        assert "make" in text and text.endswith("last line\n") and not UNSAFE.search(text)
        monkeypatch.setenv("PAGER", "no-such-pager")
        await app.press("P")
        assert "did not start. Set PAGER" in app.words


async def test_a_write_shows_its_size_and_a_diff_marks_only_what_changed(home):
    log = SessionWriter(home, "s")
    log.prompt("Q1")
    change = {"file_path": "a.py", "old_string": "one\ntwo\nthree", "new_string": "one\n2\n2.5\nthree"}
    log.reply("", Tool("write", {"file_path": "b.py", "content": "x = 1\n" * 400}, "ok"), Tool("edit", change, "ok"))
    log.save()
    async with running(home, "s") as app:
        assert "wrote 400 lines, 2 KB" in app.text and "✓ +2 −1" in app.cursor
        await app.press("enter")
        assert [line.split("│ ")[1] for line in app.cursor.split("\n")[2:7]] == [
            "  one",
            "− two",
            "+ 2",
            "+ 2.5",
            "  three",
        ]


def with_subagents(home):
    """Two that ran at once, in the foreground, so that no result names them."""
    log = SessionWriter(home, "s")
    log.prompt("Q1")
    calls = [
        Tool("subagent", {"description": task, "prompt": f"Do {task}."}, "done") for task in ("this", "that", "lost")
    ]
    log.reply("", *calls)
    log.save()
    children = []
    for task in ("that", "this"):
        child = SessionWriter(home, f"child-{task}", time=log.time)
        child.header |= {"origin": "subagent", "parentSession": "s", "delegationDepth": 1}
        child.prompt(f"Do {task}.")
        child.reply(f"I did {task}.")
        child.save()
        children.append(child)
    return log, children


@pytest.mark.parametrize("archived", [False, True])
async def test_enter_opens_a_subagent_and_escape_comes_back(home, tmp_path, archived):
    log, children = with_subagents(home)
    name = "s"
    if archived:
        name = str(tmp_path / "export.zip")
        with zipfile.ZipFile(name, "w") as archive:
            archive.writestr("session.v4.jsonl", b"".join(log.lines()))
            for child in children:
                archive.writestr(f"subagents/{child.id}/session.v4.jsonl", b"".join(child.lines()))
    async with running(home, name) as app:
        await app.press("enter")
        assert "session is not here" in app.words and "prompt: Do lost." in app.cursor
        for task in ("that", "this"):
            await app.press("k", "enter")
            assert f"I did {task}." in app.text and "[subagent]" in app.text.split("\n")[0]
            await app.press("escape")
            assert f"subagent  {task}" in app.cursor


@needs_corpus
@pytest.mark.parametrize("version", [0, 3, 4])
def test_each_recorded_subagent_is_found_from_its_call(version):
    home = CORPUS / f"recorded-v{version}"
    parent = opened(home, f"rec-v{version}-subagents")
    results = [node for node in parent.history.chat() if node.kind is Kind.RESULT and call_of(node).starts_subagent]
    found = [find_subagent(parent.ref, result, result.reply.time) for result in results]
    children = [ref for ref in Home(home).sessions() if ref.header.parent == parent.ref.id]
    assert len(found) == 2 and found == sorted(children, key=lambda ref: ref.header.created)
