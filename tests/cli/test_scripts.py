"""What scripts rely on: ways to name a session, filters, files, help, and streams that close."""

import contextlib
import gc
import json
import os
import shlex
import subprocess
import sys

import pytest

from keine_tui.cli import context, progress
from keine_tui.cli.commands import COMMANDS
from keine_tui.cli.main import main
from keine_tui.cli.parser import parse
from keine_tui.demo.writer import SessionWriter
from keine_tui.history.content import BLANK, text_block
from keine_tui.history.fold import History
from tests.support.tools import Terminal, files_under, posix_only, run_keine, seq_of, three_turns, windows_only

LATER = 1_900_000_000_000


@pytest.fixture
def shop(tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "shop"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


def test_a_dot_is_the_newest_session_of_this_very_folder(home, keine, shop):
    dotted = SessionWriter(home, "dotted", cwd=str(shop.parent), time=LATER + 9000)
    dotted.prompt("Q", title="Fix main.py")
    dotted.save()
    assert "current folder" in keine.refusal("delete", ".", "last")["message"]

    three_turns(home, "older", cwd=str(shop))
    three_turns(home, "newer", cwd=str(shop), time=LATER)
    helper = SessionWriter(home, "helper", cwd=str(shop), time=LATER + 90_000)
    helper.header |= {"parentSession": "newer", "origin": "subagent", "delegationDepth": 1}
    helper.prompt("Q")
    helper.save()
    assert keine.json("list")["sessions"][0]["subagent"]
    assert keine.json("show", ".")["session"] == "newer"
    assert keine.json("show", "./")["session"] == "newer"

    (home / "storages").mkdir(exist_ok=True)
    (home / "storages/workspace.json").write_text(json.dumps({"global": {"archivedSessionIds": ["newer"]}}))
    assert keine.json("show", ".")["session"] == "older"


def test_list_keeps_one_project(home, keine, shop):
    three_turns(home, "here", cwd=str(shop))
    three_turns(home, "there", cwd=str(shop.parent / "blog"))

    def listed(*project):
        return [session["id"] for session in keine.json("list", "--project", *project)["sessions"]]

    assert listed() == ["here"]
    assert listed("../blog/") == ["there"]
    assert listed("blog") == ["there"]
    assert listed("nowhere") == []


def test_search_keeps_to_one_session_and_takes_a_regular_expression(home, keine):
    three_turns(home, "one")
    three_turns(home, "two")

    def found(*args):
        return sorted((hit["session"], hit["text"]) for hit in keine.json("search", *args)["hits"])

    assert found("Q2", "--session", "two") == [("two", "Q2")]
    assert found("^q[13]$", "--regex", "--session", "one") == [("one", "Q1"), ("one", "Q3")]
    assert found(r"out\d", "--regex") == [("one", "OUT1"), ("one", "OUT2"), ("two", "OUT1"), ("two", "OUT2")]
    assert found("^q[13]$") == []
    assert keine.json("search", "(", "--regex")["error"]["code"] == "bad-regex"


def test_show_can_keep_to_one_line_a_message(home, keine):
    log = three_turns(home)
    log.prompt("first line\nsecond line " + "x" * 500)
    log.save()
    lines = keine.run("show", "s", "--oneline").out.splitlines()
    assert [int(line.split()[0]) for line in lines] == [message["seq"] for message in keine.messages("s")]
    assert "You  first line second line" in lines[-1]
    assert max(map(len, lines)) < 140


def test_hidden_without_a_session_goes_through_the_home(home, keine):
    three_turns(home, "plain")
    three_turns(home, "broken").path.write_bytes(b"no log")
    assert keine.json("hidden") == {"sessions": []}

    log = three_turns(home)
    log.replace(seq_of(log, "Q1"), seq_of(log, "A1"), [text_block(BLANK)], {"kind": "plugin:x"})
    log.save()
    (found,) = keine.json("hidden")["sessions"]
    assert (found["session"], found["spans"]) == ("s", keine.json("hidden", "s")["spans"])
    ran = keine.run("hidden")
    title, span = ran.out.splitlines()
    assert (title, span[-2:]) == ("s  Session s", "Q1")
    assert "broken" in ran.err


@pytest.mark.parametrize("command", [["list", "--counts"], ["hidden"], ["doctor"], ["search", "Q1"]])
def test_a_command_does_not_keep_each_session_that_it_has_read(home, keine, monkeypatch, command):
    for number in range(20):
        log = three_turns(home, f"s{number}")
        log.compact(log.surface[2], "summary")
        log.save()
    monkeypatch.setattr(context, "_WORTH_COLLECTING", 0)
    gc.collect()
    before = sum(isinstance(each, History) for each in gc.get_objects())
    gc.disable()
    try:
        keine.run(*command)
        assert sum(isinstance(each, History) for each in gc.get_objects()) <= before + 3
    finally:
        gc.enable()


def test_export_writes_a_file_in_utf_8_and_replaces_only_an_export(home, keine, shop):
    log = three_turns(home)
    log.prompt("你好")
    log.save()
    for _again in range(2):
        assert keine.json("export", "s", "--output", "chat.md") == {"output": str(shop / "chat.md")}
    markdown = keine.run("export", "s", "--output", "-").out
    assert "你好" in markdown
    assert (shop / "chat.md").read_bytes() == markdown.encode()
    assert keine.json("export", "s") == {"markdown": markdown}

    (shop / "notes.md").write_text("# Mine")
    before = files_under(shop.parent)
    for path in ("notes.md", shop, log.path, log.path.with_name("session.v5.jsonl"), "no/such/folder.md"):
        assert str(path).replace("/", os.sep) in keine.json("export", "s", "--output", path)["error"]["message"]
    assert files_under(shop.parent) == before


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_has_an_example_that_parses(name):
    ran = run_keine("help", name)
    assert ran == run_keine(name, "--help")
    example = shlex.split(ran.out.partition("example:")[2])
    assert example[:2] == ["keine", name]
    if name != "help":
        assert parse(example[1:]).command == name


def test_help_lists_the_commands_and_a_mistyped_one_gets_a_suggestion(keine):
    assert run_keine("help") == run_keine("--help")
    assert "Did you mean `keine list`?" in keine.run("lsit").err
    assert "Did you mean `keine delete`?" in run_keine("help", "delte").err
    mistyped = keine.run("delte", "s", "4", "--yes")
    assert mistyped.status == 2
    assert "Did you mean `keine delete`?" in mistyped.err
    assert "`keine help`" in keine.run("xyzzy", "s").err


def test_the_bar_shows_on_a_terminal_only_and_leaves_nothing_behind(home, keine, monkeypatch):
    for name in "abc":
        three_turns(home, name)
    monkeypatch.setattr(progress, "_FIRST_AFTER_SECONDS", 0)
    monkeypatch.setattr(progress, "_AGAIN_AFTER_SECONDS", 0)
    piped = keine.run("search", "Q1")
    assert piped.err == ""

    terminal = Terminal()
    with contextlib.redirect_stdout(terminal), contextlib.redirect_stderr(terminal):
        main(["search", "Q1", "--home", str(home)])
    assert "[########................]  33%" in terminal.getvalue()
    assert [as_overwritten(line) for line in terminal.getvalue().split("\n")] == piped.out.split("\n")


def as_overwritten(line):
    shown = ""
    for part in line.split("\r"):
        shown = part + shown[len(part) :]
    return shown.rstrip()


@pytest.mark.parametrize("command", [["--help"], ["list"], ["export", "s"], ["status"], ["show", "unknown", "--json"]])
def test_a_pipe_that_has_closed_is_no_traceback(home, command):
    three_turns(home)
    reading, writing = os.pipe()
    os.close(reading)
    program = [sys.executable, "-m", "keine_tui", *command, "--home", home]
    ran = subprocess.run(program, input=b"", stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (ran.returncode, ran.stderr) == (int("unknown" in command), b"")


@posix_only
@pytest.mark.parametrize("closing", [">&-", ">&- 2>&- <&-"])
def test_streams_that_were_closed_from_the_start_are_no_traceback(home, keine, closing):
    three_turns(home)
    for command in (["show", "s", "--json"], ["delete", "s", "last", "--yes"]):
        program = shlex.join([sys.executable, "-m", "keine_tui", *command, "--home", str(home)])
        ran = subprocess.run(f"{program} {closing}", shell=True, stderr=subprocess.PIPE)
        assert (ran.returncode, ran.stderr) == (0, b"")
    assert len(keine.queue()) == 1


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_under_the_output_is_an_error(home):
    three_turns(home)
    with open("/dev/full", "w") as full:
        program = [sys.executable, "-m", "keine_tui", "export", "s", "--home", home]
        ran = subprocess.run(program, stdout=full, stderr=subprocess.PIPE)
    assert (ran.returncode, ran.stderr.splitlines()) == (1, [b"keine: [Errno 28] No space left on device"])


@windows_only
def test_on_windows_json_is_ascii(home, keine):
    three_turns(home, cwd="D:\\项目")
    ran = keine.run("list", "--json")
    assert ran.out.isascii()
    assert ran.json["sessions"][0]["cwd"] == "D:\\项目"
