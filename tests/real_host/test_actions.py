"""Each action, proved by what the model receives next, and again after a restart."""

import base64
import json

import pytest

from tests.support.rig import ADAPTERS, Reply
from tests.support.talks import ALL, next_request, talk, without
from tests.support.tools import picture
from tests.support.wire import items, words

STEP = ("A2", "OUT1", "OUT2")
CASES = {
    "recall": (["recall", "Q2"], without("Q2")),
    "delete a prompt": (["delete", "Q3"], without("Q3")),
    "delete a reply": (["delete", "A1"], without("A1")),
    "delete from a tool row": (["delete", "OUT2"], without(*STEP)),
    "delete several": (["delete", "A1", "OUT1", "A4"], without("A1", *STEP, "A4")),
    "delete a turn": (["delete", "A3", "--turn"], ["Q1", "A1", "Q3", "A4"]),
    "cut at a tool row": (["delete-from", "OUT2"], ["Q1", "A1", "Q2"]),
    "cut everything": (["delete-from", "Q1"], []),
    "resend": (["resend", "A3", "--text", "Q2b"], ["Q1", "A1", "Q2b"]),
    "rewrite": (["rewrite", "Q2", "--text", "Q2b"], [word.replace("Q2", "Q2b") for word in ALL]),
    "trim": (["trim", "OUT1"], without("OUT1")),
}


def command(keine, sid, case):
    name, *rest = CASES[case][0]
    return [name, sid, *(keine.seq(sid, word) if word in ALL else word for word in rest)]


def test_every_action_holds_live_and_after_a_restart(rig, keine):
    sessions = {(case, adapter): talk(rig, adapter) for case in CASES for adapter in ADAPTERS}
    for (case, _adapter), sid in sessions.items():
        keine.edit(*command(keine, sid, case))
        rig.idle(sid)
        assert words(next_request(rig, sid)) == CASES[case][1], case
    rig.restart()
    for (case, _adapter), sid in sessions.items():
        assert words(next_request(rig, sid)) == CASES[case][1], case
        assert keine.json("doctor", sid)["findings"] == []
    assert keine.queue() == []


def test_every_action_queued_with_the_host_stopped_is_in_force_for_the_first_request(rig, keine):
    sessions = {(case, adapter): talk(rig, adapter) for case in CASES for adapter in ADAPTERS}
    rig.stop()
    for (case, _adapter), sid in sessions.items():
        keine.edit(*command(keine, sid, case), state="queued")
        assert [edit["state"] for edit in keine.queue(sid)] == ["waiting"]
    rig.start()
    for (case, _adapter), sid in sessions.items():
        before = len(rig.model.requests)
        next_request(rig, sid)
        assert [words(request) for request in rig.model.requests[before:]] == [CASES[case][1]] * (
            1 + (case == "resend")
        )
    assert keine.queue() == []


def test_a_cold_session_is_woken_without_a_model_call(rig, keine):
    sid = talk(rig)
    rig.restart()
    asked = len(rig.model.requests)
    keine.edit("delete", sid, keine.seq(sid, "A1"))
    assert len(rig.model.requests) == asked
    assert words(next_request(rig, sid)) == without("A1")


def test_queued_edits_apply_in_order_and_later_ones_build_on_earlier_ones(rig, keine):
    sid = talk(rig)
    seq = {word: keine.seq(sid, word) for word in ALL}
    rig.stop()
    keine.edit("trim", sid, seq["OUT1"], state="queued")
    keine.edit("rewrite", sid, seq["Q3"], "--text", "Q3b", state="queued")
    keine.edit("delete", sid, seq["OUT1"], state="queued")
    assert keine.refusal("delete", sid, seq["A2"])["code"] == "already-queued"
    assert len(keine.edit("delete", sid, seq["Q2"], "--turn", state="queued")["removes"]) == 3  # Q2, a marker and A3
    keine.edit("delete-from", sid, seq["Q3"], state="queued")
    assert words(next_request(rig.start(), sid)) == ["Q1", "A1"]
    assert keine.queue(sid) == []


def test_a_large_deletion_lowers_the_hosts_gauge(rig, keine):
    def gauge():
        return rig.get_projections(sid)["contextBreakdown"]["messageTokens"]

    sid = talk(rig, lines=500)
    before = gauge()
    keine.edit("delete", sid, keine.seq(sid, "OUT1"))
    assert 0 < gauge() < before - 2000


def test_a_marker_between_two_replies_is_visible_and_holds_no_hidden_text(rig, keine):
    sid = talk(rig, "pi-ai")
    keine.edit("recall", sid, keine.seq(sid, "Q3"))
    keine.edit("delete", sid, keine.seq(sid, "A1"))
    said = [text for kind, text in items(next_request(rig, sid)) if kind == "user"]
    assert said == ["Q1", "\u200b", "Q2", "[message removed]", "next"]
    markers = [span.node.event.row() for span in rig.session(sid).history.spans]
    assert len(markers) == 2 and "Q3" not in json.dumps(markers) and '"A1' not in json.dumps(markers)


@pytest.mark.parametrize("queued", [False, True], ids=["live", "queued"])
def test_a_resend_carries_exactly_the_kept_and_added_images_and_files(rig, keine, adapter, queued, tmp_path):
    def images(request):
        return [base64.b64decode(data) for kind, data in items(request) if kind == "image"]

    sid = rig.create(adapter)
    upload = {"data": base64.b64encode(b"a,b\n").decode(), "name": "数据.csv"}
    receipt = rig.rpc("fileUploads/upload", agentId=sid, request=upload)["receiptId"]
    first = rig.ask(
        sid, "Q1", images=[picture("red"), picture("green")], extra=[{"type": "file", "receiptId": receipt}]
    )
    added = tmp_path / "新 图.dat"
    added.write_bytes(picture("blue", kind="BMP"))
    if queued:
        rig.stop()
    edit = ["resend", sid, keine.seq(sid, "Q1"), "--text", "", "--drop", 1, "--image", added]
    keine.edit(*edit, state="queued" if queued else "applied")
    added.unlink()  # the queue has its own copy
    rig.start().wake(sid)
    rig.idle(sid)
    request = rig.model.requests[-1]
    assert words(request) == [] and "数据.csv" in str(request["messages"])
    assert images(request) == [images(first)[1], images(rig.ask(rig.create(adapter), "", images=[picture("blue")]))[0]]


def test_a_rewrite_can_drop_one_image_and_keep_the_later_turns(rig, keine, adapter):
    sid = talk(rig, adapter, images=[picture("red"), picture("green")])
    before = [data for kind, data in items(rig.model.requests[-1]) if kind == "image"]
    keine.edit("rewrite", sid, keine.seq(sid, "Q2"), "--drop", 2)
    request = next_request(rig, sid)
    assert words(request) == ALL
    assert [data for kind, data in items(request) if kind == "image"] == before[:1]


def test_images_go_one_by_one_from_a_prompt_and_from_a_tool_result(rig, keine):
    (rig.cwd / "pic.png").write_bytes(picture("blue"))
    sid = rig.create()
    look = Reply(tools=[("read_image", {"file_path": "pic.png"})])
    before = rig.ask(sid, "Q1", look, Reply("A1"), images=[picture("red"), picture("green")])
    shown = [data for kind, data in items(before) if kind == "image"]
    assert len(shown) == 3
    result = next(m["seq"] for m in keine.messages(sid) if m["role"] == "tool")
    keine.edit("trim", sid, keine.seq(sid, "Q1"), "--drop", 1)
    keine.edit("trim", sid, result, "--drop", 1)
    after = next_request(rig, sid)
    assert [data for kind, data in items(after) if kind == "image"] == shown[1:2]
    assert "pic.png" in next(text for kind, text in items(after) if kind == "result")
