"""What a release stored must open in every later one. Never change the files under stored/: add a folder instead."""

import shutil

import pytest

from keine_tui.editor.drafts import Drafts
from keine_tui.edits.notes import Note, Reason
from keine_tui.log.home import Home
from tests.support.stored import AFTER_THE_QUEUE, EVERY_KIND, STORED, UNDONE_STEP_BY_STEP, WHOLE, install_stored
from tests.support.stories import words_of
from tests.support.tools import opened, picture, three_turns


def test_format_1(home, keine):
    """Trim OUT1, rewrite Q1, delete A1, undo, recall Q2; then a resend of Q3 with a new image, queued."""
    install_stored("1", home)
    assert keine.texts("s") == ["Q1b", "A1", "A2", "[output trimmed: 1 line]", "OUT2", "A3", "Q3", "A4"]
    hidden = [(span["kind"], span["by"], span["messages"][0]["text"]) for span in keine.json("hidden", "s")["spans"]]
    assert hidden == [("pruned", "keine", "OUT1"), ("rewritten", "keine", "Q1"), ("removed", "keine", "Q2")]
    assert [m["text"] for m in keine.messages("s") if m["queued"]] == ["Q3", "A4"]
    assert keine.edit("undo", "s")["dropped"]
    drafts = {draft.prompt.text: draft.prompt for draft in Drafts(home, "s").all()}
    assert drafts.keys() == {"Q2", "Q3 草稿"} and [data[:4] for data in drafts["Q3 草稿"].uploads.values()] == [
        picture()[:4]
    ]
    for comes_back in ("Q2", "Q1", "one"):
        assert comes_back in next(row for row in keine.edit("undo", "s", state="queued")["preview"] if " + " in row)


@pytest.mark.parametrize("folder", EVERY_KIND)
def test_each_kind_of_queued_edit_is_read_and_can_be_previewed_again(home, keine, folder):
    install_stored(folder, home)
    for sid, expected in AFTER_THE_QUEUE.items():
        session = opened(home, sid)
        (entry,) = session.entries()
        said = words_of(session.with_queued_edits().nodes())
        assert said == (expected[:-1] if entry.edit.sends else expected), sid
        session.queue.hold(entry, Note(Reason.MOVED))
        keine.edit("queue", "retry", entry.key, state="queued")
        assert words_of(session.with_queued_edits().nodes()) == said, sid


@pytest.mark.parametrize("folder", EVERY_KIND)
def test_what_was_applied_is_undone_one_edit_at_a_time(home, keine, folder):
    install_stored(folder, home)
    for sid, states in UNDONE_STEP_BY_STEP.items():
        session = opened(home, sid)
        for expected in states[:-1]:
            assert words_of(session.with_queued_edits().nodes()) == expected, sid
            keine.edit("undo", sid, state="queued")
        assert words_of(session.with_queued_edits().nodes()) == states[-1], sid
        assert keine.refusal("undo", sid)["code"] == "nothing-to-undo"


@pytest.mark.parametrize("folder", EVERY_KIND)
def test_what_was_undone_is_redone(home, keine, folder):
    install_stored(folder, home)
    for sid, expected in (("applied-undo-of-restore", WHOLE), ("applied-undo-of-resend", [*WHOLE[:3], "Q2b", "A4"])):
        keine.edit("redo", sid, state="queued")
        assert words_of(opened(home, sid).with_queued_edits().nodes()) == expected


def test_a_withdrawn_edit_is_redone(home, keine):
    install_stored("2", home)
    keine.edit("redo", "withdrawn", state="queued")
    assert [edit["text"] for edit in keine.queue("withdrawn")] == ["Q1b"]


def test_two_versions_of_one_draft_are_both_read_with_their_image(home):
    shutil.copytree(STORED / "drafts-in-versions", home, dirs_exist_ok=True)
    drafts = Drafts(home, "s").all()
    assert sorted(draft.prompt.text for draft in drafts) == ["mine", "yours 草稿"]
    assert [len(draft.prompt.used_uploads()) for draft in drafts] == [1, 1]


def test_the_folders_and_limits_that_a_host_published_are_followed(home, keine):
    shutil.copytree(STORED / "stores-1", home, dirs_exist_ok=True)
    assert keine.texts("s")[0] == "Q1"
    assert Home(home).image_limits().side == 9000


def test_fork_record_names_the_parent(home, keine):
    shutil.copytree(STORED / "forks-1", home, dirs_exist_ok=True)
    log = three_turns(home, "fork")
    log.header["isSeeded"] = True
    log.save()
    assert [session["parent"] for session in keine.json("list")["sessions"]] == ["parent"]


def test_a_queued_copy_is_read(home, keine):
    shutil.copytree(STORED / "copies-1", home, dirs_exist_ok=True)
    (listed,) = keine.queue()
    assert (listed["op"], listed["session"], listed["state"]) == ("copy", "s", "waiting")


def test_the_steps_of_format_1_are_read_as_format_2_writes_them(tmp_path):
    def steps(folder, sid):
        install_stored(folder, tmp_path / folder)
        (entry,) = opened(tmp_path / folder, sid).entries()
        stored = entry.edit.to_json()["steps"]
        return [(step["kind"], step["place"] and len(step["place"]["expect"])) for step in stored]

    for sid in AFTER_THE_QUEUE:
        assert steps("1-every-kind", sid) == steps("2", sid), sid


def test_revisions_redactions_and_summaries_are_read_and_undone(home, keine):
    def state(sid):
        future = opened(home, sid).with_queued_edits()
        return future.conversation.title, words_of(future.nodes())

    install_stored("2-any-message", home)
    assert state("queued") == ("On [redacted]", WHOLE)
    assert state("applied") == ("On [redacted]", ["Q1", "A1", "OUT1", "A2b", "Q9"])
    assert "key" not in keine.run("export", "applied", "--hidden").out
    for _edit in range(3):
        keine.edit("undo", "applied", state="queued")
    assert state("applied") == ("On key", WHOLE)
    keine.edit("redo", "drafted", state="queued")
    assert state("drafted")[1] == [*WHOLE[:4], "Q9"]


def test_swaps_of_versions_and_edits_that_stop_steer_and_recall_are_read(home, keine):
    def words(sid):
        return words_of(opened(home, sid).with_queued_edits().nodes())

    def queued(sid):
        return [entry.edit for entry in opened(home, sid).entries()]

    install_stored("2-asking", home)
    assert words("kept") == words("to-keep") == ["Q1", "A1"]
    keine.edit("undo", "kept", state="queued")
    assert words("kept") == ["Q2", "A9"]

    (resend,) = queued("to-stop")
    assert resend.policy.stops and resend.steps[0].place.grows
    recall, send = queued("waiting")
    assert recall.steps[0].id == keine.json("show", "waiting")["waiting"][0]["id"]
    assert send.steps[0].steers
