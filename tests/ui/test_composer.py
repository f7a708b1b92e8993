"""The composer loses nothing."""

import errno
import os
import shutil
import sys

import pytest
from PIL import Image, ImageGrab

from keine_tui.demo.writer import SessionWriter
from keine_tui.editor.drafts import Drafts
from keine_tui.edits.steps import Sending
from keine_tui.history.content import attachments, text_of
from tests.support.app import running
from tests.support.tools import opened, picture

ODD = "  two\tspaces \r\n\x1b[1m ␛ \u2028 👩‍👩‍👧\n\n"


@pytest.fixture
def log(home):
    log = SessionWriter(home, "s")
    file = {"type": "file", "attachment": {"attachmentId": "sha256:" + "0" * 64, "name": "data.csv", "bytes": 8}}
    log.prompt(ODD, [log.image("red.png", picture()), log.image("green.png", picture("green")), file])
    log.reply("A1")
    log.save()
    return log


def sent(home):
    step = opened(home).queue.entries()[-1].edit.steps[-1]
    message = step.prompt if isinstance(step, Sending) else step.writes[0].message
    return text_of(message), [each.name for each in attachments(message)]


def drafts(home):
    return [(d.prompt.text, [b["attachment"]["name"] for b in d.prompt.attachments]) for d in Drafts(home, "s").all()]


async def test_text_comes_back_exactly_and_chips_are_removed_and_put_back(home, log):
    async with running(home, "s") as app:
        await app.press("e")
        assert "2 messages go" in app.text and "▀▀" in app.text and "data.csv" in app.text
        await app.type("你好，␛\u3000q")
        await app.press("enter", "x", "backspace", "tab", "d", "right", "d", "d", "ctrl+s")
        assert "[queued: edit and resend]" in app.text
    assert sent(home) == (ODD + "你好，␛\u3000q\n", ["green.png", "data.csv"]) and drafts(home) == []


async def test_a_draft_with_its_new_image_survives_escape_and_quit(home, log, tmp_path):
    path = tmp_path / "blue one.tiff"
    path.write_bytes(picture("blue", kind="TIFF"))
    async with running(home, "s") as app:
        await app.press("k", "E", "escape")
        assert drafts(home) == []
        await app.press("E", "!", "ctrl+o")
        await app.paste(str(tmp_path / "blu"))
        await app.press("tab", "enter")
        assert drafts(home) == [(ODD + "!", ["red.png", "green.png", "data.csv", "blue one.png"])]  # a kill is safe now
        await app.press("escape")
        assert "1 draft" in app.text
    path.unlink()
    async with running(home, "s") as app:
        await app.press("i", "ctrl+s")
    assert sent(home) == (ODD + "!", ["red.png", "green.png", "data.csv", "blue one.png"])
    queue = opened(home).queue
    (entry,) = queue.entries()
    assert entry.edit.op == "rewrite" and next(iter(queue.uploads(entry).values())).startswith(b"\x89PNG")


async def test_a_recalled_prompt_is_a_draft_until_it_is_sent_or_discarded(home, keine, log):
    async with running(home, "s") as app:
        await app.press("k", "r")
        assert "Its reply stays" in app.text and "e edit and resend instead" in app.text
        await app.press("enter", "escape")
        assert drafts(home) == [(ODD, ["red.png", "green.png", "data.csv"])]
        await app.press("i", "f8", "escape", "ctrl+s")
        assert [edit["op"] for edit in keine.queue()] == ["recall", "send"] and drafts(home) == []
        await app.press("u", "enter", "i", "f8", "enter")
        assert drafts(home) == []


@pytest.mark.parametrize("case", ["corrupt", "oversized", "twenty-first"])
async def test_a_bad_image_is_named_hides_nothing_and_keeps_the_draft(home, keine, log, tmp_path, case):
    data = {"corrupt": picture(size=(99, 99))[:-40], "oversized": picture(size=(9000, 1))}.get(case, picture())
    bad = tmp_path / "bad.png"
    bad.write_bytes(data)
    good = tmp_path / "good.png"
    good.write_bytes(picture())
    async with running(home, "s") as app:
        await app.press("e", "!")
        await app.paste(" ".join([f'"{good}"'] * (18 if case == "twenty-first" else 0) + [f'"{bad}"']))
        assert "✗ bad.png" in app.text
    assert keine.queue() == [] and drafts(home)[0][0] == ODD + "!" and "bad.png" not in drafts(home)[0][1]


async def test_a_draft_that_cannot_be_saved_keeps_the_composer_open(home, log, monkeypatch):
    def full(_file):
        raise OSError(errno.ENOSPC, "No space left on device")

    async with running(home, "s") as app:
        monkeypatch.setattr(os, "fsync", full)
        await app.press("i", "!")
        assert "No space left" in app.words
        await app.press("escape")
        assert "not saved" in app.words and "ctrl+s" in app.text


async def test_a_key_straight_after_sending_does_not_make_the_prompt_a_draft_again(home, log):
    async with running(home, "s") as app:
        await app.press("i", "x")
        await app.type(["ctrl+s", "enter"])
    assert sent(home) == ("x", []) and drafts(home) == []


async def test_a_missing_stored_image_is_marked_and_must_go_before_sending(home, keine, log):
    shutil.rmtree(home / "attachments/v1/objects")
    async with running(home, "s") as app:
        await app.press("e", "ctrl+s")
        assert app.text.count("✗ missing") == 2 and "red.png is missing" in app.words and keine.queue() == []
        await app.press("tab", "enter")
        assert "missing or damaged" in app.text
        await app.press("escape", "d", "right", "d", "ctrl+s")
    assert sent(home) == (ODD, ["data.csv"])


async def test_the_clipboard_gives_an_image_or_a_pointer_to_the_path_prompt(home, log, monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "x")
    monkeypatch.setattr(ImageGrab, "grabclipboard", lambda: Image.new("RGB", (5, 5)))
    async with running(home, "s") as app:
        await app.press("i", "ctrl+v")
        assert "no clipboard here" in app.words and "ctrl+o" in app.text
        monkeypatch.setenv("DISPLAY", ":0")
        await app.press("ctrl+v", "alt+v")
        await app.paste("")  # as Windows Terminal sends an image
        await app.press("ctrl+s")
    assert sent(home) == ("", ["clipboard.png"] * 3)


async def test_what_the_users_editor_saved_is_kept_however_it_ends(home, log, monkeypatch, tmp_path):
    script = tmp_path / "editor.py"
    script.write_text(
        "import sys; open(sys.argv[1], 'ab').write('更多'.encode()); sys.exit(1)",
        encoding="utf-8",
    )
    async with running(home, "s") as app:
        monkeypatch.setenv("EDITOR", "no-such-editor")
        await app.press("e", "ctrl+g")
        assert "no-such-editor" in app.text
        monkeypatch.setenv("EDITOR", f"{sys.executable} {script}")
        await app.press("ctrl+g", "ctrl+s")
    assert sent(home)[0] == ODD + "更多"
