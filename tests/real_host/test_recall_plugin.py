"""Forks and repairs of sessions that hold the edits and rerolls of dsh-message-recall 0.3."""

from keine_tui.history.content import text_block
from tests.support.recall_plugin import REROLL_SOURCE, write_plugin_edit
from tests.support.rig import Reply
from tests.support.talks import ALL, branch, foreign_write, host_loads, next_request, talk
from tests.support.wire import is_unsound, items, words


def test_fork_gets_an_edited_prompt_and_an_edited_reply_with_its_calls(rig, keine):
    parent = talk(rig)
    write_plugin_edit(rig, keine, parent, "Q1", "Q1b")
    write_plugin_edit(rig, keine, parent, "A2", "A2b")
    child = branch(rig, parent, "A4")
    rig.restart()
    request = next_request(rig, child)
    assert words(request) == ["Q1b", "A1", "Q2", "A2b", *ALL[4:]]
    assert ("assistant", "A2b") in items(request)
    host_loads(rig, child)


def test_fork_gets_the_answer_that_an_undone_reroll_has_brought_back(rig, keine):
    parent = talk(rig)
    seqs = [keine.seq(parent, word) for word in ("Q3", "A4")]
    covered = [message["seq"] for message in keine.messages(parent, "model") if seqs[0] <= message["seq"] <= seqs[1]]
    foreign_write(rig, parent, covered, [text_block("Q3")], REROLL_SOURCE)
    rig.ask(parent, "Q4", Reply("A5"))
    assert words(next_request(rig, branch(rig, parent, "A5"))) == [*ALL[:-1], "Q4", "A5"]
    keine.edit("undo", parent)
    assert words(next_request(rig, branch(rig, parent, "A5"))) == [*ALL, "Q4", "A5"]


def test_doctor_repairs_an_edited_reply_whose_plugin_is_not_loaded(rig, keine):
    sid = talk(rig)
    write_plugin_edit(rig, keine, sid, "A2", "A2b")
    rig.model.rejects = is_unsound
    rig.ask(sid, "fails")
    assert "plugin-reply" in [finding["code"] for finding in keine.json("doctor", sid)["findings"]]
    keine.run("doctor", sid, "--fix", "--yes")
    rig.restart()
    assert words(next_request(rig, sid)) == ["Q1", "A1", "Q2", "A2b", *ALL[4:]]
    assert keine.json("doctor", sid)["findings"] == []
