"""What the commands print, refuse and exit with."""

import errno
import io
import json
import os
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

from keine_tui import __version__
from keine_tui.cli.main import main
from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.history.content import BLANK, text_block, text_of
from keine_tui.safe import UNSAFE
from tests.support.tools import (
    HOSTILE,
    files_under,
    hostile_session,
    opened,
    picture,
    posix_only,
    publish_stores,
    seq_of,
    three_turns,
)


@pytest.fixture
def log(home):
    return three_turns(home)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["delete", "nope", "1"], "No session matches “nope”"),
        (["delete", "s", "m"], "matches 10 messages"),
        (["delete", "s", "999"], "No message matches"),
        (["delete", "s", "2"], "system prompt"),
        (["recall", "s", "A1"], "only on your own prompts"),
        (["rewrite", "s", "Q1"], "unchanged"),
        (["resend", "s", "Q1", "--text", " "], "empty"),
        (["resend", "s", "Q1", "--text", "half \ud83d"], "half an emoji"),
        (["resend", "s", "Q1", "--drop", "1"], "no attachment 1"),
        (["resend", "s", "Q1", "--image", __file__], "test_commands.py cannot be read as an image"),
        (["resend", "s", "Q1", "--image", "nope.png"], "no image file at nope.png"),
        (["trim", "s", "A1"], "Use delete"),
        (["trim", "s", "--over", "5k"], "more than 5000"),
        (["undo", "s"], "nothing to undo"),
        (["queue", "drop", "nope"], "`keine queue` lists them"),
        (["delete", "s", "Q1", "--url", "ftp://x"], "no address of a DSH"),
    ],
)
def test_a_refusal_is_one_line_and_changes_nothing(home, keine, log, command, cause):
    before = files_under(home)
    ran = keine.run(*(seq_of(log, word) if word in ("Q1", "A1") else word for word in command), "--yes")
    assert (ran.status, ran.out, ran.err.count("\n")) == (1, "", 1) and cause in ran.err
    assert files_under(home) == before


@pytest.mark.parametrize(
    "command", [["delete", "s"], ["trim", "s"], ["show", "s", "--view", "x"], ["list", "--hours", "nan"]]
)
def test_wrong_usage_exits_with_2(keine, command):
    assert keine.run(*command).status == 2


def test_with_no_home_it_says_where_it_looked_and_points_to_the_demo(capsys):
    assert main([]) == 1
    said = capsys.readouterr().err
    assert os.environ["DSH_HOME"] in said and "keine demo" in said


def test_an_edit_asks_first_and_a_dry_run_writes_nothing(home, keine, log, monkeypatch):
    before = files_under(home)
    edit = ("delete", "s", seq_of(log, "OUT1"))
    assert keine.json(*edit, "--dry-run")["state"] == "planned"
    for answer in ("", "n\n"):
        monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
        assert keine.run(*edit).status == 1
    assert files_under(home) == before
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    ran = keine.run(*edit)
    assert (
        ran.status == 0
        and "3 messages go" in ran.out
        and "stay changed: a.py" in ran.out
        and "keine connect" in ran.out
    )
    assert [m["text"] for m in keine.messages("s") if m["queued"]] == ["A2", "OUT1", "OUT2"]
    assert keine.run("queue", "flush").status == 0 and len(keine.queue()) == 1


def test_a_target_is_an_exact_id_before_it_is_a_seq(home, keine, log):
    first, last = (log.events[seq_of(log, text)] for text in ("Q1", "Q3"))
    last["data"]["id"] = str(first["seq"])
    log.save()
    assert keine.json("delete", "s", first["seq"], "--dry-run")["removes"] == [last["data"]["id"]]
    assert keine.json("delete", "s", first["data"]["id"][:9], "--dry-run")["removes"] == [first["data"]["id"]]


def test_a_subagent_and_an_archived_session_say_why_they_cannot_be_edited(home, keine, log):
    (home / "storages").mkdir()
    (home / "storages/workspace.json").write_text('{"global": {"archivedSessionIds": ["s"]}}')
    assert keine.refusal("resend", "s", seq_of(log, "Q3"))["code"] == "archived"
    log.header |= {"origin": "subagent", "parentSession": "p"}
    log.save()
    assert "only while" in keine.refusal("delete", "s", seq_of(log, "Q3"))["message"]


def test_a_trimmed_failure_still_says_that_it_failed(home, keine):
    log = SessionWriter(home, "s")
    log.prompt("Q1")
    log.reply("", Tool("bash", {}, "one\ntwo\n[exit code: 2]"))
    log.save()
    keine.edit("trim", "s", log.surface[-1], state="queued")
    assert text_of(opened(home).with_queued_edits().nodes()[-1].message) == "[output trimmed: 3 lines]\n[exit code: 2]"
    assert keine.refusal("trim", "s", log.surface[-1])["code"] == "nothing-to-trim"


def test_trim_over_takes_every_heavy_result_once(home, keine):
    log = SessionWriter(home, "s")
    log.prompt("Q1")
    log.reply("", *(Tool("bash", {}, "line\n" * lines) for lines in (10, 2000, 3000)))
    log.save()
    assert "2 messages change" in " ".join(keine.edit("trim", "s", "--over", 500, "--edges", state="queued")["preview"])
    assert keine.refusal("trim", "s", "--over", 500)["code"] == "nothing-to-trim"


@pytest.mark.parametrize("case", ["truncated", "too wide", "too heavy", "twenty-first"])
def test_an_image_past_a_limit_is_named_and_hides_nothing(home, keine, log, tmp_path, case):
    publish_stores(home, image_limits={"image_bytes": 5000})
    data = {
        "truncated": picture(size=(99, 99))[:-40],
        "too wide": picture(size=(8193, 1)),
        "too heavy": picture() + bytes(5000),
    }
    bad = tmp_path / "bad.png"
    bad.write_bytes(data.get(case, picture()))
    good = tmp_path / "good.png"
    good.write_bytes(picture())
    earlier = ["--image", good] * (20 if case == "twenty-first" else 1)
    assert "bad.png" in keine.refusal("resend", "s", seq_of(log, "Q3"), *earlier, "--image", bad)["message"]
    assert keine.queue() == []


@posix_only
def test_what_keine_stores_is_private_and_versioned(home, keine, log):
    keine.edit("recall", "s", seq_of(log, "Q3"), state="queued")
    stored = [home / "keine-tui", *(home / "keine-tui").rglob("*")]
    assert all(path.stat().st_mode & 0o077 == 0 for path in stored)
    assert sorted(json.loads(path.read_text())["format"] for path in stored if path.is_file()) == [1, 2]


def test_a_full_disk_leaves_no_half_written_edit(home, keine, log, tmp_path, monkeypatch):
    def fsync(_file, written=[]):  # noqa: B006 - the image fits, and the entry does not
        written.append(1)
        if len(written) > 1:
            raise OSError(errno.ENOSPC, "No space left on device")

    image = tmp_path / "a.png"
    image.write_bytes(picture())
    monkeypatch.setattr(os, "fsync", fsync)
    assert "No space left" in keine.refusal("resend", "s", seq_of(log, "Q3"), "--image", image)["message"]
    assert files_under(home / "keine-tui") == {}


def test_a_queue_file_that_cannot_be_read_is_held_and_never_deleted(home, keine, log):
    key = keine.edit("resend", "s", seq_of(log, "Q3"), "--text", "precious", state="queued")["key"]
    (path,) = (home / "keine-tui").rglob("*.json")
    path.write_text(path.read_text().replace('"format":2', '"format":3'))
    assert "newer keine" in keine.queue()[0]["reason"]
    keine.json("queue", "drop", key)
    assert keine.queue() == [] and b"precious" in b"".join(files_under(home / "keine-tui").values())


def test_an_edit_outlives_its_session_and_can_be_dropped(home, keine, log):
    key = keine.edit("delete", "s", seq_of(log, "Q3"), state="queued")["key"]
    log.path.unlink()
    assert "has been deleted" in keine.queue()[0]["reason"] and keine.json("queue", "drop", key)["state"] == "dropped"


def test_search_and_counts_know_what_is_hidden_and_the_export_leaves_it_out(home, keine, log):
    three_turns(home, "plain")
    log.emit("session/title", {"title": "About Q1", "messageSeqs": [], "source": {"kind": "user"}})
    log.replace(seq_of(log, "Q1"), seq_of(log, "A1"), [text_block(BLANK)], {"kind": "plugin:x"})
    log.save()
    assert {(hit["session"], hit["hidden"]) for hit in keine.json("search", "q1")["hits"]} == {
        ("s", True),
        ("plain", False),
    }
    assert "[hidden] Q1" in keine.run("search", "q1").out
    (row,) = keine.json("list", "--hidden")["sessions"]
    assert (row["id"], row["tombstones"], row["events"]) == ("s", 1, len(log.events))
    assert "Q1" not in keine.run("export", "s").out and "OUT2" in keine.run("export", "s").out
    assert "Q1" in keine.run("export", "s", "--hidden").out


def test_nothing_in_a_message_is_active_in_the_export(home, keine):
    log = SessionWriter(home, "s")
    log.prompt("<img src=x onerror=alert(1)>\n## Assistant", title="<script>`")
    log.reply("```\nunclosed", Tool("<b>", {"a": "```"}, "````\n![x](http://example.invalid/x.png)"))
    log.reply("![leak][r]\n\n[r]: http://example.invalid/")
    log.save()
    html = MarkdownIt().render(keine.run("export", "s").out)
    assert html.count("<h2>") == 3 and not any(tag in html for tag in ("<img", "<script", "<b>"))


@pytest.mark.parametrize("json", [[], ["--json"]])
def test_no_control_character_from_a_log_reaches_the_terminal(home, keine, json):
    log = hostile_session(home)
    commands = [
        ["list"],
        ["search", "evil"],
        ["doctor"],
        ["show", HOSTILE + "x"],
        ["hidden", log.id],
        ["export", log.id],
    ]
    commands += [["show", log.id, "--view", view] for view in ("chat", "model", "all", "events")]
    for command in [*commands, ["delete-from", log.id, log.surface[1], "--yes"], ["queue"]]:
        ran = keine.run(*command, *json)
        assert "evil" in ran.out + ran.err and not UNSAFE.search(ran.out + ran.err), command
    assert keine.texts(log.id)[0] == HOSTILE


def test_output_is_utf_8_on_a_gbk_console(home):
    log = SessionWriter(home, "s")
    log.prompt("你好 😀")
    log.save()
    command = [sys.executable, "-m", "keine_tui", "show", "s", "--home", home]
    assert "你好 😀" in subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "gbk"}).decode()


def test_version_and_completion(keine):
    assert keine.run("--version").out == f"keine {__version__}\n"
    assert "delete-from" in keine.run("completion", "bash").out


@posix_only
@pytest.mark.parametrize(
    ("command", "answer", "status", "queued"),
    [
        (["delete", "s", "4"], b"y\n", 0, 1),
        (["delete", "s", "4", "--yes", "--json"], b"", 0, 1),
        (["delete", "s", "4"], b"n\n", 1, 0),
        (["delete", "s", "2", "--json"], b"y\n", 1, 0),
        (["show", "s"], b"", 0, 0),
    ],
)
def test_the_exit_status_is_true_when_nobody_reads_the_output(home, keine, log, command, answer, status, queued):
    reading, writing = os.pipe()
    os.close(reading)
    program = [sys.executable, "-m", "keine_tui", *command, "--home", home]
    ran = subprocess.run(program, input=answer, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (ran.returncode, len(keine.queue())) == (status, queued) and b"Error" not in ran.stderr
