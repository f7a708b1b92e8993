"""The installed command, in a real pseudo-terminal."""

import os
import re
import shutil
import signal
import sys
import urllib.request
from pathlib import Path

import psutil
import pytest

from keine_tui.demo.writer import SessionWriter
from keine_tui.editor.drafts import Drafts
from keine_tui.edits.claims import process_runs
from tests.support.rig import wait_for
from tests.support.tools import hostile_session, picture, three_turns

pytest.importorskip("termios")
from tests.support.ptyprobe import Probe

KEINE = shutil.which("keine", path=Path(sys.executable).parent) or shutil.which("keine")
NO_PROXY = urllib.request.ProxyHandler({})
MOUSE_ON = b"\x1b[?1000h"
MOUSE_OFF = b"\x1b[?1000l"
COMMIT = "这是一次很长的输入法上屏，包含标点、English 和表情😀。"


def test_a_burst_of_keys_an_ime_commit_and_a_dropped_path_arrive_whole(home, keine, tmp_path):
    three_turns(home)
    image = tmp_path / "截 图.png"
    image.write_bytes(picture())
    with Probe([KEINE, "s", "--home", home], size=(80, 24)) as app:
        app.wait_for("▮")
        assert b"\x1b[>" not in app.raw  # the kitty protocol stays off
        app.send(f"e{COMMIT}x\x7f")
        app.paste(str(image).replace(" ", "\\ "))
        app.send("ctrl+s")
        app.wait_for("1 queued")
        assert app.quit("q") == 0
    assert [edit["text"] for edit in keine.queue()] == [f"Q3{COMMIT}"]
    assert [path.read_bytes() for path in home.glob("keine-tui/queue/*/*.image")] == [picture()]


def test_the_wheel_scrolls_and_o_hands_a_copy_of_the_image_to_the_viewer(home, tmp_path):
    log = SessionWriter(home, "s")
    log.prompt("Q1", [log.image("../$(touch x).exe", picture())], title="Pictures")
    log.reply("\n\n".join(f"line {n}" for n in range(12)))
    log.save()
    for name in ("xdg-open", "open"):
        (tmp_path / name).write_text(f'#!/bin/sh\ncp "$1" "{tmp_path}/seen.${{1##*.}}"\n')
        (tmp_path / name).chmod(0o755)
    desktop = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "DISPLAY": ":0"}
    with Probe([KEINE, "s", "--home", home], size=(80, 24), env=desktop) as app:
        app.wait_for("▮")
        assert "Q1" not in app.text()
        app.send("\x1b[<64;10;10M" * 5)
        app.wait_for("Q1")
        app.send("g", "o")
        app.wait_for("Opened in the viewer")
    assert (tmp_path / "seen.png").read_bytes() == picture()


def test_a_draft_survives_a_kill(home):
    three_turns(home)
    with Probe([KEINE, "s", "--home", home]) as app:
        app.wait_for("A4")
        app.send("i", COMMIT)
        wait_for(lambda: app.settle(0) or [d.prompt.text for d in Drafts(home, "s").all()] == [COMMIT], "the draft")
        app.process.kill()
    with Probe([KEINE, "s", "--home", home]) as app:
        app.wait_for("1 draft")
        app.send("i")
        app.wait_for(COMMIT)


def test_no_escape_from_a_log_reaches_the_terminal_and_no_colour_is_needed(home):
    hostile_session(home)
    with Probe([KEINE, "evil", "--home", home], env={"NO_COLOR": "1"}) as app:
        app.wait_for("problems")
        app.send("g", "space")
        app.wait_for("● You")
        app.send("e")
        app.wait_for("ctrl+s")
        assert b"\x1b]52" not in app.raw and "\u202e".encode() not in app.raw and "\x9b".encode() not in app.raw


def test_all_of_an_enlarged_terminal_is_repainted_after_another_screen(home):
    log = SessionWriter(home, "s")
    for n in range(30):
        log.prompt(f"Q{n} " + "word " * 20)
        log.reply(f"A{n} " + "text " * 20)
    log.save()
    with Probe([KEINE, "--home", home], size=(80, 24)) as app:
        app.wait_for("1 session")
        app.send("enter")
        app.wait_for("▮")
        app.send("w")
        app.wait_for("Weight")
        app.resize(120, 36)
        app.settle()
        app.send("escape")
        app.wait_for("w weight")
        app.settle()
        app.send("g")
        app.wait_for("A5 text")
        app.settle()
        assert "A29" not in app.text()


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP], ids=lambda ending: ending.name)
def test_a_signal_ends_the_app_with_the_terminal_as_it_was_and_the_draft_kept(home, ending):
    three_turns(home)
    with Probe([KEINE, "s", "--home", home]) as app:
        app.wait_for("A4")
        app.send("i", "typed")
        app.wait_for("typed")
        app.settle()
        app.process.send_signal(ending)
        assert app.wait_for_exit() == 128 + ending
        assert app.raw.rfind(MOUSE_OFF) > app.raw.rfind(MOUSE_ON) >= 0
    assert [draft.prompt.text for draft in Drafts(home, "s").all()] == ["typed"]


@pytest.mark.parametrize("hears_hangup", [True, False])
def test_the_app_ends_when_its_terminal_is_closed(home, hears_hangup):
    """Where it is not the session's terminal, no signal tells of it."""
    three_turns(home)
    with Probe([KEINE, "s", "--home", home], controls_terminal=hears_hangup) as app:
        app.wait_for("A4")
        app.send("i", "typed")
        app.wait_for("typed")
        app.hang_up()
        assert app.wait_for_exit() == 128 + signal.SIGHUP
    assert [draft.prompt.text for draft in Drafts(home, "s").all()] == ["typed"]


def test_a_byte_that_is_not_utf8_is_one_wrong_character(home):
    three_turns(home)
    with Probe([KEINE, "s", "--home", home]) as app:
        app.wait_for("A4")
        app.send("i")
        app.send_bytes(b"caf\xe9 au lait")
        app.wait_for("caf\ufffd au lait")
        assert app.quit() == 0


def test_sigterm_ends_the_demo_and_it_leaves_nothing_behind(tmp_path):
    with Probe([KEINE, "demo"], env={"TMPDIR": str(tmp_path)}) as app:
        app.wait_for("Fix the login redirect")
        app.process.terminate()
        assert app.wait_for_exit() == 128 + signal.SIGTERM
    assert not list(tmp_path.glob("keine-demo-*"))


@pytest.mark.parametrize(
    ("package", "says"),
    [
        ("raise ImportError", "install keine's demo extra"),
        ("def bundled_runtime_path(): return '/no/such/program'", "does not run on this system"),
        ("def bundled_runtime_path(): return 'false'", "does not run on this system"),
    ],
    ids=["no wheel", "cannot start", "ends at once"],
)
def test_the_demo_runs_without_a_host(tmp_path, package, says):
    (tmp_path / "deepseek_harness_runtime.py").write_text(package)
    with Probe([KEINE, "demo"], size=(160, 40), env={"TMPDIR": str(tmp_path), "PYTHONPATH": str(tmp_path)}) as app:
        app.wait_for(says)
        app.send("enter")
        app.wait_for("not connected")
        app.send("[", "x")
        app.wait_for("enter queue")
        app.send("enter")
        app.wait_for("1 queued")
        assert app.quit() == 0


@pytest.mark.parametrize("ending", [None, signal.SIGKILL], ids=["quit", "killed"])
def test_the_demo_shows_a_deletion_take_effect_and_leaves_nothing_behind(tmp_path, ending):
    with Probe([KEINE, "demo"], size=(100, 40), env={"TMPDIR": str(tmp_path)}) as app:
        app.wait_for("Fix the login redirect")
        app.wait_for("/?token=", 90)
        address = re.search(r"http://\S+", app.text())[0]
        with urllib.request.build_opener(NO_PROXY, urllib.request.HTTPCookieProcessor()).open(address) as page:
            assert b"keine-tui/client.js" in page.read()
        app.send("enter")
        app.wait_for("● DSH 0.2.1", 90)
        if not ending:
            app.send("[", "x")
            app.wait_for("enter apply")
            app.send("enter")
            app.wait_for("Applied", 60)
            app.send("i", "What do you see?", "ctrl+s")
            app.wait_for("• What do you see?", 60)
            assert "• Why does this page loop?" in app.text() and "Python 2" not in app.text()
        children = psutil.Process(app.process.pid).children(recursive=True)
        if ending:
            os.kill(app.process.pid, ending)
        assert app.quit("q", 30) == (-ending if ending else 0) and len(children) >= 2
    wait_for(lambda: not any(process_runs(child.pid) for child in children), "the demo's host to stop")
    assert not list(tmp_path.glob("keine-demo-*"))


def test_redact_asks_for_its_string_without_echo(home, keine):
    log = SessionWriter(home, "s")
    log.prompt("use hunter2 here")
    log.reply("A1")
    log.save()
    with Probe([KEINE, "redact", "s", "--home", home]) as command:
        command.wait_for("not shown")
        command.send("hunter2", "enter")
        command.wait_for("Go ahead")
        command.send("y", "enter")
        command.wait_for("still in these files")
        assert "use [redacted] here" in command.text() and "hunter2" not in command.text()
    assert [edit["op"] for edit in keine.queue()] == ["redact"]


@pytest.mark.parametrize(("answer", "queued", "drafts"), [("y", ["A4 mended"], []), ("n", [], ["A4 mended"])])
def test_rewrite_opens_the_editor_and_keeps_a_declined_text_as_a_draft(
    home, keine, monkeypatch, answer, queued, drafts
):
    three_turns(home)
    monkeypatch.setenv("EDITOR", """sh -c 'echo " mended" >> "$0"'""")
    with Probe([KEINE, "rewrite", "s", "last", "--home", home]) as command:
        command.wait_for("Go ahead")
        assert "+ A4 mended" in command.text()
        command.send(answer, "enter")
        command.wait_for("Queued as" if queued else "Nothing was changed")
    assert [edit["text"] for edit in keine.queue()] == queued
    assert [draft.prompt.text for draft in Drafts(home, "s").all()] == drafts
