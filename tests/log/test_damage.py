"""What can be read of a damaged log is read, the damage is marked, and no log gives a traceback."""

import os
import random

import pytest

from keine_tui.editor.follower import Follower, Listener
from keine_tui.editor.lanes import run_alone
from keine_tui.history.content import BLANK, text_block
from keine_tui.history.fold import REPEAT
from keine_tui.log import reader
from keine_tui.ui.draw.message import RowState, message_row
from tests.support.damage import (
    REFUSED,
    WORDS,
    damage_at_random,
    lines_of,
    refused_session,
    rich_session,
    write_frames,
    write_old,
)
from tests.support.old_formats import old_rows
from tests.support.tools import frame, opened, seq_of, three_turns

ENDLESS_FRAME = b"\x28\xb5\x2f\xfd\x00\x58\xf9\xff\x0f"
DAMAGED = ["two-writers", "bad-checksum", "bad-row"]


@pytest.mark.parametrize("name", [name for name in REFUSED if "call" not in name and "field" not in name])
def test_every_message_is_shown_found_and_exported(home, keine, tmp_path, name):
    refused_session(home, name, tmp_path)
    assert keine.texts(name) == WORDS
    assert [hit["text"] for hit in keine.json("search", "A4")["hits"]] == ["A4"]
    assert "A4" in keine.run("export", name).out


@pytest.mark.parametrize("name", DAMAGED)
def test_the_damage_is_marked_where_it_is(home, keine, tmp_path, name):
    refused_session(home, name, tmp_path)
    for command in ("show", "export"):
        printed = keine.run(command, name).out
        assert printed.index("A1") < printed.index("The log is damaged here") < printed.index("A2")
    assert len(keine.json("show", name)["notices"]) == 1


def lose(log, *texts, leaving=b""):
    frames = [frame(line) for line in log.lines()]
    for text in texts:
        frames[seq_of(log, text) + 1] = leaving
    write_frames(log, frames)


@pytest.mark.parametrize("leaving", [b"", bytes(40), ENDLESS_FRAME], ids=["gone", "zeros", "endless"])
def test_a_lost_message_costs_only_itself(home, keine, leaving):
    lose(three_turns(home), "Q2", leaving=leaving)
    assert keine.texts("s") == [word for word in WORDS if word != "Q2"]
    (notice,) = keine.json("show", "s")["notices"]
    assert "1 event is lost" in notice["text"]


def test_a_log_that_dsh_would_cut_short_is_not_edited_and_is_copied(home, keine, tmp_path):
    lose(three_turns(home, cwd=str(tmp_path)), "Q2", leaving=ENDLESS_FRAME)
    assert "cuts off the rest" in keine.refusal("delete", "s", keine.seq("s", "A1"))["message"]
    report = keine.json("doctor", "--fix", "--yes")
    assert report["sessions"][0]["opens"] is None and report["edits"][0]["state"] == "queued"


@pytest.mark.parametrize("lost", ["Q2", "A3"])
def test_what_a_tombstone_hid_stays_hidden_when_an_end_of_it_is_lost(home, keine, lost):
    log = three_turns(home)
    log.replace(seq_of(log, "Q2"), seq_of(log, "A3"), [text_block(BLANK)], {"kind": "plugin:other"})
    lose(log, lost)
    assert keine.texts("s") == ["Q1", "A1", "Q3", "A4"]


def test_two_messages_with_one_seq_are_both_shown_and_a_row_written_twice_once(home, keine):
    log = three_turns(home)
    last_turn = log.events[seq_of(log, "Q3") - 2 :]
    del log.events[-len(last_turn) :]
    log.prompt("Q3b")
    log.reply("A4b")
    log.events += last_turn * 2
    log.save()
    assert keine.texts("s") == [*WORDS[:-2], "Q3b", "A4b", "Q3", "A4"]
    assert keine.seq("s", "Q3b") + REPEAT == keine.messages("s")[-2]["seq"]
    assert len(keine.json("search", "Q3")["hits"]) == 2


def test_a_flip_in_one_big_frame_leaves_the_rows_before_it(home, keine):
    log = three_turns(home)
    noise = random.Random(1)
    for turn in range(40):
        log.prompt(f"P{turn} {noise.randbytes(4000).hex()}")
        log.reply(f"R{turn}")
    packed = frame(b"".join(log.lines()[1:]))
    write_frames(log, [frame(log.lines()[0]), packed[:-2000], bytes(100), packed[-1900:]])
    assert keine.texts("s")[: len(WORDS)] == WORDS and "R25" in keine.texts("s")


def test_endless_damage_is_read_only_up_to_a_limit(home, keine, monkeypatch):
    monkeypatch.setattr(reader, "MOST_DAMAGE", 50)
    log = three_turns(home)
    write_frames(log, [*map(frame, log.lines()), frame(b"x\n" * 1000)])
    shown = keine.json("show", "s")
    assert [fault["code"] for fault in shown["faults"]] == ["bad-row", "too-damaged"]
    assert len(shown["messages"]) == len(WORDS)


def test_an_old_result_with_a_malformed_source_can_be_trimmed(home, keine):
    def change(rows):
        next(row for row in rows if row["type"] == "tool/result")["data"]["message"]["source"] = "tool"

    write_old(three_turns(home), 3, change)
    assert keine.run("trim", "s", keine.seq("s", "OUT1"), "--dry-run").status in (0, 1)


@pytest.mark.parametrize("seed", range(int(os.environ.get("KEINE_STORIES", "40"))))
def test_no_damaged_log_gives_a_traceback(home, keine, tmp_path, seed):
    rng = random.Random(seed)
    damage_at_random(rich_session(home, "s", tmp_path), rng)
    for command in (["list", "--counts"], ["search", "out"], ["doctor"], ["doctor", "--fix", "--dry-run"]):
        assert keine.run(*command).status in (0, 1)
    for command in (["show", "--view", "all"], ["show", "--view", "events"], ["hidden"], ["history"], ["export"]):
        assert keine.run(*command, "s").status in (0, 1)
    shown = keine.json("show", "s", "--view", "model")
    if "error" in shown:
        return

    for message in shown["messages"]:
        for edit in (
            ["trim"],
            ["delete"],
            ["recall"],
            ["resend", "--text", "x"],
            ["rewrite", "--text", "x"],
            ["delete-from"],
        ):
            assert keine.run(*edit, "s", message["seq"], "--dry-run").status in (0, 1)
    for edit in (["trim", "s", "--over", "1"], ["undo", "s"], ["undo", "s"], ["redo", "s"]):
        assert keine.run(*edit, "--yes").status in (0, 1)
    assert keine.json("copy", "s", "--cwd", tmp_path, "--dry-run").get("state") == "planned"

    crashes = []
    follower = Follower(
        opened(home), Listener(lambda: None, lambda: None, crashes.append), run_alone("tail", lambda: None)
    )
    follower.loaded.result()
    follower.close()
    for message in (*follower.snapshot.chat, *follower.snapshot.surface):
        assert all(block.draw() for flipped in (False, True) for block in message_row(message, 76, RowState(flipped)))
    assert crashes == []


@pytest.mark.parametrize("damage", [{}, {"source": [[]]}], ids=["missing", "no object"])
def test_a_reply_with_a_damaged_source_is_not_written_again(home, keine, tmp_path, damage):
    """In an old format, keine leaves most checks of a row to the host, so the session is not read-only."""
    log = rich_session(home, "s", tmp_path)
    rows = old_rows(log, 2)
    reply = next(row for row in rows if row.get("seq") == seq_of(log, "A4"))["data"]["message"]
    del reply["source"]
    reply.update(damage)
    write_frames(log, map(frame, lines_of(rows)), 2)
    assert keine.json("undo", "s", "--yes")["error"]["code"] == "unsafe"
    assert opened(home).queue.entries() == []


def test_a_loose_log_is_read_to_its_very_end_where_dsh_would_drop_that(home, keine, tmp_path):
    log = three_turns(home)
    log.prompt("Q4")
    log.inject([text_block("lost")], "plugin:x")
    log.inject([text_block("Q5")], "user")
    log.replace(seq_of(log, "Q1"), seq_of(log, "Q1"), [text_block(BLANK)], {"kind": "plugin:other"})
    lines = log.lines()
    lines[seq_of(log, "lost") + 1] = b"{\n"
    loose = tmp_path / "saved.jsonl"
    loose.write_bytes(b"".join(lines).rstrip())
    assert keine.texts(loose) == [*WORDS[1:], "Q4", "Q5"]
