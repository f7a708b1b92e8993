"""A fork copies its parent's log up to a turn's end. It must still get the edits that were made after that turn."""

import os
import random

import pytest

from keine_tui.history.content import text_block
from keine_tui.hosts import install
from tests.support.host_story import HostStory
from tests.support.rig import Reply, connected_rig, wait_for
from tests.support.stories import first_seq, words_of
from tests.support.talks import (
    ALL,
    anywhere_in,
    branch,
    delegate,
    foreign_write,
    held_turn,
    host_loads,
    make_twin,
    next_request,
    talk,
    without,
)
from tests.support.tools import Keine, picture
from tests.support.wire import assert_sound, items, words

TURN_2 = ("Q2", "A2", "OUT1", "OUT2", "A3")
EDITED = ["Q1b", "Q2", "A2", "OUT2", "A3", "Q3", "A4"]


def edit_three_ways(keine, sid, state="applied"):
    targets = [keine.seq(sid, word) for word in ("Q1", "A1", "OUT1")]
    keine.edit("rewrite", sid, targets[0], "--text", "Q1b", state=state)
    keine.edit("delete", sid, targets[1], state=state)
    keine.edit("trim", sid, targets[2], state=state)


def assert_gets(request, wanted):
    """In order in the messages, and nothing else anywhere in the body."""
    assert_sound(request)
    assert words(request) == wanted
    assert anywhere_in(request) == set(wanted)


def test_a_branch_gets_the_summary_of_a_prompt_that_was_restored_in_its_place(rig, keine):
    parent = talk(rig)
    keine.edit("delete", parent, keine.seq(parent, "A4"))
    keine.edit("recall", parent, keine.seq(parent, "Q3"))
    rig.ask(parent, "Q4", Reply("A5"))
    keine.edit("restore", parent, keine.json("hidden", parent)["spans"][-1]["seq"])
    keine.edit("summarize", parent, keine.seq(parent, "Q3"), "--text", "Q9")
    assert_gets(next_request(rig, branch(rig, parent, "Q4")), [*without("Q3", "A4"), "Q9", "Q4", "A5"])


def test_a_branch_keeps_deletions_rewrites_and_trims_and_can_undo_them(rig, keine, adapter):
    parent = talk(rig, adapter, lines=30)
    edit_three_ways(keine, parent)
    child = branch(rig, parent, "A4")
    earlier = branch(rig, parent, "A1")
    assert_gets(next_request(rig, child), EDITED)

    rig.restart()
    for sid, wanted in ((parent, EDITED), (child, EDITED), (earlier, ["Q1b"])):
        assert_gets(next_request(rig, sid), wanted)
    assert [edit["title"] for edit in keine.json("history", child)["edits"]] == ["Edits from the parent session"]
    keine.edit("undo", child)
    assert words(next_request(rig, child)) == ALL
    keine.edit("redo", child)
    assert_gets(next_request(rig, child), EDITED)
    host_loads(rig, child)


def test_a_forked_subagent_does_not_get_the_turn_that_was_deleted(rig, keine):
    parent = talk(rig)
    keine.edit("delete", parent, keine.seq(parent, "Q2"), "--turn")
    asked = len(rig.model.requests)
    child, request = delegate(rig, parent)
    assert_gets(request, without(*TURN_2))
    rig.restart()
    next_request(rig, parent)
    assert not anywhere_in(rig.model.requests[asked:]) & set(TURN_2)
    assert keine.json("doctor", child)["findings"] == []


def test_a_forked_subagent_gets_the_edits_that_were_still_queued(rig, keine):
    parent = talk(rig, lines=30)
    child, request = delegate(rig, parent, meanwhile=lambda: edit_three_ways(keine, parent, "queued"))
    assert_gets(request, EDITED)
    assert keine.json("doctor", child)["findings"] == []
    # The parent is told the child's own last words, and nothing that the bridge wrote there.
    assert items(rig.model.requests[-1])[-1] == ("user", keine.texts(child)[-1])


def test_a_branch_of_a_cold_parent_gets_its_logged_and_its_queued_edits(rig, keine):
    parent = talk(rig, lines=30, images=[picture()])
    keine.edit("trim", parent, keine.seq(parent, "Q2"))
    rig.stop()
    edit_three_ways(keine, parent, "queued")
    keine.edit("resend", parent, keine.seq(parent, "Q3"), "--text", "Q3b", state="queued")
    rig.start()
    request = next_request(rig, branch(rig, parent, "A4"))
    assert_gets(request, EDITED[:-2])
    assert "image" not in dict(items(request))
    assert len(keine.queue(parent)) == 4  # The parent stayed cold.
    for edit in reversed(keine.queue(parent)):
        keine.json("queue", "drop", edit["key"], "--yes")


def test_what_was_restored_stays_whether_it_was_hidden_before_the_cut_or_after(rig, keine):
    parent = talk(rig, lines=30)
    keine.edit("delete", parent, keine.seq(parent, "Q2"), "--turn")
    keine.edit("rewrite", parent, keine.seq(parent, "Q1"), "--text", "Q1b")
    rig.ask(parent, "Q4", Reply("A5"))
    keine.edit("undo", parent)
    keine.edit("undo", parent)
    keine.edit("delete", parent, keine.seq(parent, "A3"))

    assert_gets(next_request(rig, branch(rig, parent, "A4")), without("A3"))
    child = branch(rig, parent, "A5")
    rig.restart()
    assert_gets(next_request(rig, child), [*without("A3"), "Q4", "A5"])
    keine.edit("undo", child)
    assert words(next_request(rig, child)) == ["Q1b", "A1", "Q3", "A4", "Q4", "A5"]
    host_loads(rig, child)


def test_nothing_is_written_to_a_fork_that_lacks_nothing(rig, keine):
    parent = talk(rig)
    keine.edit("delete", parent, keine.seq(parent, "A1"))
    keine.edit("undo", parent)
    keine.edit("delete", parent, keine.seq(parent, "Q3"), "--turn")
    child = branch(rig, parent, "A3")
    assert words(next_request(rig, child)) == ALL[:-2]
    assert rig.session(child).history.spans == []


def test_a_summary_is_no_deletion_but_what_was_deleted_before_it_stays_deleted(rig, keine):
    parent = talk(rig, lines=300)
    keine.edit("delete", parent, keine.seq(parent, "A1"))
    rig.model.script(Reply("the summary"))
    rig.command(parent, "/compact")
    summary = wait_for(lambda: [m for m in keine.messages(parent) if m["kind"] == "summary"], "the summary")[0]
    assert_gets(next_request(rig, branch(rig, parent, "A4")), without("A1"))

    keine.edit("delete", parent, summary["seq"])
    assert_gets(next_request(rig, branch(rig, parent, "A4")), words_of(rig.session(parent).history.chat()))
    keine.edit("undo", parent)
    assert_gets(next_request(rig, branch(rig, parent, "A4")), without("A1"))


def test_another_plugins_edits_are_kept_too_and_its_empty_tombstone_is_covered(rig, keine):
    parent = talk(rig)
    foreign_write(rig, parent, [keine.seq(parent, "A1")], [], {"kind": "plugin:other"})
    rig.ask(parent, "Q4", Reply("A5"))
    foreign_write(rig, parent, [keine.seq(parent, "Q2")], [text_block("Q2b")], {"kind": "user", "editedBy": "other"})
    keine.json("doctor", parent, "--fix", "--yes")
    child = branch(rig, parent, "A5")
    assert_gets(next_request(rig, child), ["Q1", "Q2b", *ALL[3:], "Q4", "A5"])
    assert keine.json("doctor", child)["findings"] == []


def test_prompts_that_a_fork_inherits_in_its_inbox_are_edited_too(rig, keine):
    parent = talk(rig)
    release = held_turn(rig, parent, Reply("A5"), Reply("A6"), Reply("A7"))
    rig.send(parent, "Q5")
    rig.send(parent, "Q6")
    release.set()
    wait_for(lambda: "A7" in keine.texts(parent), "the waiting prompts to be answered")
    rig.idle(parent)
    keine.edit("delete", parent, keine.seq(parent, "Q5"), "--turn")
    keine.edit("rewrite", parent, keine.seq(parent, "Q6"), "--text", "Q6b")
    child = branch(rig, parent, "A5")
    assert_gets(next_request(rig, child), [*ALL, "Q4", "A5", "Q6b"])
    host_loads(rig, child)


def test_a_fork_in_mid_step_loses_the_results_that_dsh_made_up_along_with_their_reply(rig, keine):
    parent = talk(rig)
    reply = keine.seq(parent, "A2")
    keine.edit("delete", parent, reply)
    child = rig.rpc("session/fork", request={"sessionId": parent, "atSeq": reply})["sessionId"]
    assert_gets(next_request(rig, child), ["Q1", "A1", "Q2"])
    host_loads(rig, child)


def test_a_fork_is_not_changed_by_what_its_parent_does_later_or_after_its_own_undo(rig, keine):
    parent = talk(rig)
    backup = branch(rig, parent)
    keine.edit("delete", parent, keine.seq(parent, "A1"))
    undone = branch(rig, parent)
    keine.edit("undo", undone)
    rig.restart()
    assert words(next_request(rig, backup)) == words(next_request(rig, undone)) == ALL


def test_a_fork_that_the_bridge_missed_gets_the_edits_as_it_first_reopens(rig, keine):
    parent = talk(rig, lines=30)
    edit_three_ways(keine, parent)
    install.disconnect(rig.home)
    rig.restart()
    child = branch(rig, parent, "A4")  # As if the host had died before the bridge could act.
    assert "A1" in keine.texts(child)
    used = branch(rig, parent, "A4")
    next_request(rig, used)
    install.connect(rig.home)
    rig.restart()
    assert_gets(next_request(rig, child), EDITED)
    assert keine.queue(child) == []
    assert words(next_request(rig, used)) == ALL  # Its conversation has built on what it inherited.


def test_a_host_that_is_killed_while_it_edits_a_fork_finishes_before_the_first_request(tmp_path):
    dies = """
        export const apply = ctx => ctx.on('session/event', (session, event) => {
          if (session.header.isSeeded && event.type === 'compaction/prune') process.kill(process.pid, 'SIGKILL')
        })"""
    with connected_rig(tmp_path, dies) as rig:
        keine = Keine(rig.home)
        parent = talk(rig.start(), lines=30)
        edit_three_ways(keine, parent)
        with pytest.raises(OSError):
            branch(rig, parent, "A4")
        rig.stop()
        (waiting,) = keine.queue()
        assert (waiting["op"], waiting["state"]) == ("inherit", "waiting")

        rig.rows.clear()
        assert_gets(next_request(rig.start(), waiting["session"]), EDITED)
        assert len(rig.session(waiting["session"]).history.spans) == 3


@pytest.mark.parametrize("seed", range(int(os.environ.get("KEINE_STORIES", 1))))
def test_after_random_edits_a_branch_under_any_turn_is_the_parent_up_to_there(rig, keine, seed):
    story = HostStory(rig, keine, random.Random(1000 + seed), restarts=False)
    story.play(25)
    session = story.session()
    ends = [event.seq for event in session.events() if event.type == "turn/end"]
    for end in story.rng.sample(ends, min(8, len(ends))):
        child = rig.rpc("session/fork", request={"sessionId": story.sid, "atSeq": end})["sessionId"]
        inherited = [node for node in session.history.chat() if first_seq(node) <= end]
        rig.idle(child)
        assert words_of(rig.session(child).history.chat()) == words_of(inherited), (end, story.told)
        assert keine.queue(child) == []
        assert keine.json("doctor", child)["findings"] == []
        host_loads(rig, child)
        if any(edit["op"] == "inherit" for edit in keine.json("history", child)["edits"]):
            keine.edit("undo", child)
            at_the_cut = rig.session(make_twin(rig, story.sid, end + 1)).history.chat()
            assert words_of(rig.session(child).history.chat()) == words_of(at_the_cut), (end, story.told)
