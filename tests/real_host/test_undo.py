"""An edit and its undo leave the model with the request that it had before."""

import json
import re

from keine_tui.edits.notes import Note, Reason
from keine_tui.history.content import text_block
from keine_tui.history.subcalls import list_subcalls
from keine_tui.hosts.install import connect
from tests.real_host.test_actions import CASES, command
from tests.support.rig import ADAPTERS, Reply, Rig
from tests.support.talks import ALL, foreign_write, host_loads, make_twin, next_request, output, talk, without
from tests.support.tools import Keine, append_events, picture
from tests.support.wire import assert_sound, items, words


def continued(request, reply):
    """What the request after this one holds, if nothing was edited."""
    return [*items(request), ("assistant", reply), ("user", "next")]


def call_ids(messages):
    return re.findall(r"call_\w+", json.dumps(messages))


def restore(rig, sid, index):
    keine = Keine(rig.home)
    return keine.edit("restore", sid, keine.json("hidden", sid)["spans"][index]["seq"])["preview"]


def test_undo_of_every_action_survives_a_restart_another_turn_and_a_compaction(rig, keine):
    sessions = {}
    for case in CASES:
        for adapter in ADAPTERS:
            sid = talk(rig, adapter, images=[picture()], lines=60)
            sessions[sid] = expected = continued(rig.model.requests[-1], "A4")
            before = rig.model.requests[-1]["messages"]
            chat = [(m["text"], m["time"]) for m in keine.messages(sid)]
            keine.edit(*command(keine, sid, case))
            rig.idle(sid)
            keine.edit("undo", sid)
            assert [(m["text"], m["time"]) for m in keine.messages(sid)] == chat, case
            hidden = [m["text"] for span in keine.json("hidden", sid)["spans"] for m in span["messages"]]
            assert hidden[:1] == (["Q2b"] if case == "resend" else [])
            assert keine.refusal("undo", sid)["code"] == "nothing-to-undo"
            request = next_request(rig, sid)
            assert items(request) == expected, (case, adapter)
            assert call_ids(request["messages"]) == call_ids(before) != []
    assert ("signature", "signed") in next(iter(sessions.values()))
    rig.restart()
    for sid, expected in sessions.items():
        assert items(next_request(rig, sid))[: len(expected)] == expected
        rig.model.script(Reply("A9 in short"))
        rig.command(sid, "/compact")
        assert "A9" in words(next_request(rig, sid))
        assert keine.json("doctor", sid)["findings"] == []
        host_loads(rig, sid)


def test_after_an_undo_the_request_is_byte_for_byte_the_one_that_no_edit_would_give(rig, keine, adapter):
    def sent_next(sid):
        messages = json.dumps(next_request(rig, sid)["messages"]).replace(sid, "SESSION")
        return re.sub(r"Time sampled[^\"]*", "", messages)

    original = talk(rig, adapter, lines=60)
    twins = {case: make_twin(rig, original) for case in CASES}
    unedited = sent_next(make_twin(rig, original))
    for case, sid in twins.items():
        keine.edit(*command(keine, sid, case))
        rig.idle(sid)
        for move in ("undo", "redo", "undo"):
            keine.edit(move, sid)
        assert sent_next(sid) == unedited, case


def test_undo_after_a_restore_goes_back_one_edit_at_a_time(rig, keine):
    def two_turns():
        sid = rig.create()
        rig.ask(sid, "Q1", Reply("A1"))
        rig.ask(sid, "Q2", Reply("A2"))
        return sid

    cut = two_turns()
    keine.edit("delete", cut, keine.seq(cut, "A2"))
    keine.edit("delete-from", cut, keine.seq(cut, "Q2"))
    restore(rig, cut, 0)

    resent = two_turns()
    keine.edit("delete", resent, keine.seq(resent, "A1"))
    rig.model.script(Reply("A2b"))
    keine.edit("resend", resent, keine.seq(resent, "Q2"), "--text", "Q2b")
    rig.idle(resent)
    keine.edit("undo", resent)
    restore(rig, resent, 1)
    assert keine.texts(resent) == ["Q1", "Q2", "A2", "Q2b", "A2b"]

    for sid, expected in ((cut, ["Q1", "A1", "Q2"]), (resent, ["Q1", "A1", "Q2", "A2"])):
        keine.edit("undo", sid)
        keine.edit("undo", sid)
        assert words(next_request(rig, sid)) == expected
        host_loads(rig, sid)


def test_undo_goes_back_one_edit_at_a_time_also_from_the_queue(rig, keine, adapter):
    sid = talk(rig, adapter)
    expected = continued(rig.model.requests[-1], "A4")
    keine.edit("trim", sid, keine.seq(sid, "OUT2"))
    keine.edit("delete", sid, keine.seq(sid, "A3"))
    keine.edit("recall", sid, keine.seq(sid, "Q3"))
    keine.edit("delete-from", sid, keine.seq(sid, "Q2"))
    rig.stop()
    keine.edit("delete", sid, keine.seq(sid, "A1"), state="queued")
    assert keine.edit("undo", sid)["dropped"] and keine.queue(sid) == []
    for _edit in range(4):
        keine.edit("undo", sid, state="queued")
    assert keine.refusal("undo", sid)["code"] == "nothing-to-undo"
    assert items(next_request(rig.start(), sid)) == expected
    assert keine.json("hidden", sid)["spans"] == []


def test_another_plugins_span_is_restored_in_mid_history_and_undo_hides_it_again(rig, keine):
    sid = talk(rig)
    foreign_write(rig, sid, [keine.seq(sid, "A1")], [text_block("[deleted]")], {"kind": "plugin:unheard-of"})
    keine.edit("delete", sid, keine.seq(sid, "A3"))
    assert "1 message comes back" in " ".join(restore(rig, sid, 0))
    assert words(next_request(rig, sid)) == without("A3")
    assert [span["by"] for span in keine.json("hidden", sid)["spans"]] == ["keine"]
    keine.edit("undo", sid)
    assert words(next_request(rig, sid)) == without("A1", "A3")
    keine.edit("undo", sid)
    assert words(next_request(rig, sid)) == without("A1")
    keine.edit("undo", sid)
    assert words(next_request(rig, sid)) == ALL
    host_loads(rig, sid)


def test_a_span_under_a_later_edit_comes_back_with_it(rig, keine):
    sid = talk(rig, lines=200)
    for option in (["--edges"], []):
        keine.edit("trim", sid, next(m["seq"] for m in keine.messages(sid) if m["role"] == "tool"), *option)
    keine.edit("delete", sid, keine.seq(sid, "A3"))
    keine.edit("delete-from", sid, keine.seq(sid, "Q2"))
    assert "A later edit covers this one" in " ".join(restore(rig, sid, 2))
    assert words(next_request(rig, sid)) == without("OUT1")
    restore(rig, sid, 0)
    assert str(next_request(rig, sid)["messages"]).count("\\nfiller") == 199
    assert keine.json("hidden", sid)["spans"] == []
    for left in (without("OUT1"), ["Q1", "A1"]):
        keine.edit("undo", sid)
        assert words(next_request(rig, sid)) == left
    host_loads(rig, sid)


def test_a_deleted_summary_comes_back_and_the_log_still_loads(rig, keine):
    sid = talk(rig, lines=200)
    rig.model.script(Reply("A9 in short"))
    rig.command(sid, "/compact")
    before = words(next_request(rig, sid))
    assert (
        keine.refusal("delete", sid, next(m["seq"] for m in keine.messages(sid) if m["text"] == "Q1"))["code"]
        == "compacted"
    )
    summary = next(m["seq"] for m in keine.messages(sid) if m["kind"] == "summary")
    assert "all the history before it" in " ".join(keine.edit("delete", sid, summary)["preview"])
    assert "A9" not in words(next_request(rig, sid)) and "Q1" not in keine.texts(sid)
    keine.edit("undo", sid)
    assert words(next_request(rig, sid)) == before and "Q1" in keine.texts(sid)
    host_loads(rig, sid)


def test_project_instructions_are_not_doubled_by_a_replay(rig, keine):
    notes = rig.cwd / "AGENTS.md"
    notes.write_text("Always say marmalade.")
    try:
        sid = talk(rig)
        keine.edit("delete-from", sid, keine.seq(sid, "Q1"))
        keine.edit("undo", sid)
        assert str(next_request(rig, sid)["messages"]).count("marmalade") == 1
        host_loads(rig, sid)
    finally:
        notes.unlink()


def test_offloaded_images_stay_offloaded(rig, keine):
    sid = talk(rig, images=[picture("red"), picture("blue")])
    prompt = keine.seq(sid, "Q2")
    rig.stop()
    append_events(
        rig.session(sid), {"type": "image/offload", "data": {"targets": [{"seq": prompt, "imageIndexes": [0]}]}}
    )
    before = rig.start().ask(sid, "Q4", Reply("A5"))
    assert [kind for kind, _value in items(before)].count("image") == 1
    keine.edit("delete", sid, prompt, "--turn")
    keine.edit("undo", sid)
    assert items(next_request(rig, sid)) == continued(before, "A5")
    host_loads(rig, sid)


def test_calls_made_inside_run_code_are_restored(tmp_path):
    with Rig(tmp_path) as rig:
        connect(rig.home)
        keine = Keine(rig.home)
        sid = rig.start().create_ptc_session()
        code = f"console.log(await tools.bash({json.dumps(output(1)[1])}))"
        before = rig.ask(sid, "Q1", Reply(tools=[("run_code", {"code": code, "description": "x"})]), Reply("A1"))
        assert "tool/ptc-dispatch" in [event.type for event in rig.session(sid).events()]
        keine.edit("delete-from", sid, keine.seq(sid, "Q1"))
        keine.edit("undo", sid)
        rig.restart()
        after = next_request(rig, sid)
        assert_sound(after)
        assert items(after) == continued(before, "A1")
        result = next(node for node in rig.session(sid).history.chat() if node.role == "tool")
        assert [call.name for call, _outcome in list_subcalls(result)] == ["bash"]


def test_queued_undos_take_a_resent_turn_away_as_live_ones_do(rig, keine):
    sid = talk(rig)
    keine.edit("resend", sid, keine.seq(sid, "Q3"), "--text", "Q9")
    rig.idle(sid)
    keine.edit("delete", sid, keine.seq(sid, "Q9"), "--turn")
    rig.stop()
    for _edit in range(2):
        keine.edit("undo", sid, state="queued")
    assert words(next_request(rig.start(), sid)) == ALL


def test_a_mend_does_not_bar_the_way_to_earlier_edits(rig, keine):
    sid = talk(rig)
    keine.edit("delete", sid, keine.seq(sid, "A1"))
    foreign_write(rig, sid, [keine.seq(sid, "OUT2")], [text_block("x")], {"kind": "plugin:other"})
    assert keine.run("doctor", sid, "--fix", "--yes").status == 0
    keine.edit("undo", sid)
    assert words(next_request(rig, sid)) == without("A2", "OUT1", "OUT2")


def test_a_held_undo_is_not_retried_on_an_older_edit(rig, keine):
    sid = talk(rig)
    for word in ("A1", "A3"):
        keine.edit("delete", sid, keine.seq(sid, word))
    rig.stop()
    key = keine.edit("undo", sid, state="queued")["key"]
    queue = rig.session(sid).queue
    queue.hold(queue.entries()[0], Note(Reason.MOVED))
    rig.start()
    keine.edit("undo", sid)
    assert "no longer the newest" in keine.refusal("queue", "retry", key)["message"]
    keine.json("queue", "drop", key)
