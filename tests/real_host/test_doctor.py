"""Each fix turns a failing session into one whose next request is sound, and running it again changes nothing."""

import pytest

from keine_tui.editor import doctor
from keine_tui.history.content import BLANK, text_block
from tests.support.rig import Reply, bash, wait_for
from tests.support.talks import ALL, foreign_write, host_loads, next_request, talk, without
from tests.support.tools import append_events, picture
from tests.support.wire import is_unsound, words

OTHER = {"kind": "plugin:other"}


def empty_tombstone(rig, keine, sid):
    rig.select(sid, "pi-ai")
    foreign_write(rig, sid, [keine.seq(sid, "A1")], [], {"kind": "user", "producer": "message-recall"})
    return "empty-message", without("A1")


def call_without_result(rig, keine, sid):
    foreign_write(rig, sid, [keine.seq(sid, "OUT2")], [text_block(BLANK)], OTHER)
    return "orphan-call", without("A2", "OUT1", "OUT2")


def result_without_call(rig, keine, sid):
    foreign_write(rig, sid, [keine.seq(sid, "A2")], [text_block(BLANK)], OTHER)
    return "orphan-result", without("A2", "OUT1", "OUT2")


def half_an_emoji(rig, keine, sid):
    foreign_write(rig, sid, [keine.seq(sid, "Q3")], [text_block("Q3 \udd16")], OTHER | {"editedBy": "other"})
    return "lone-surrogate", ALL


def missing_image(rig, keine, sid):
    stored = next(image["id"] for m in keine.messages(sid) for image in m["attachments"]).removeprefix("sha256:")
    (rig.home / "attachments/v1/objects" / stored[:2] / stored).unlink()
    rig.restart()
    return "missing-image", ALL


@pytest.mark.parametrize(
    "fault", [empty_tombstone, call_without_result, result_without_call, half_an_emoji, missing_image]
)
def test_a_fix_makes_the_next_request_sound(rig, keine, fault):
    sid = talk(rig, images=[picture("teal")] if fault is missing_image else [])
    code, expected = fault(rig, keine, sid)
    rig.model.rejects = is_unsound
    rig.send(sid, "fails")
    if fault is missing_image:  # The host takes this for a network error, and would retry for a long time.
        wait_for(lambda: keine.json("show", sid)["notices"], "the first failure")
        rig.rpc("session/cancel", request={"sessionId": sid})
    rig.idle(sid)
    host_omits_empty_message = fault is empty_tombstone and not is_unsound(rig.model.requests[-1])  # As DSH 0.4 does.
    assert keine.texts(sid)[-1] == "fails" or host_omits_empty_message
    ran = keine.run("doctor", sid, "--json")
    assert ran.status == 1 and (code, True) in [(each["code"], each["fixable"]) for each in ran.json["findings"]]
    assert keine.run("doctor", sid, "--fix", "--yes").status == 0
    log = rig.session(sid).ref.path.read_bytes()
    assert keine.run("doctor", sid, "--fix", "--yes").status == 0
    assert rig.session(sid).ref.path.read_bytes() == log
    assert words(next_request(rig, sid)) == expected
    keine.run("undo", sid, "--yes")
    next_request(rig, sid)  # undo has not brought the fault back
    host_loads(rig, sid)


def test_a_tombstone_that_cites_more_than_it_covers_is_mended_from_the_queue(rig, keine):
    sid = talk(rig)
    covered = keine.seq(sid, "A1")
    cited = [keine.seq(sid, word) for word in ("Q3", "A4")]
    rig.stop()
    message = {"id": "stone", "role": "user", "content": [text_block(BLANK)], "source": OTHER}
    operation = {"op": "replace", "startSeq": covered, "endSeq": covered}
    stone = {"type": "user/message", "data": message, "sourceEventSeqs": [covered, *cited], "surfaceOp": operation}
    append_events(rig.session(sid), stone)
    for _again in range(2):
        assert keine.run("doctor", sid, "--fix", "--yes").status == 0
        assert len(keine.queue(sid)) == 1
    assert words(next_request(rig.start(), sid)) == without("A1", "Q3", "A4")
    assert keine.json("doctor", sid)["findings"] == []


def test_any_edit_also_covers_empty_tombstones_and_its_undo_leaves_them_covered(rig, keine):
    sid = talk(rig)
    empty_tombstone(rig, keine, sid)
    assert "empty message that a plugin left" in " ".join(keine.edit("recall", sid, keine.seq(sid, "Q3"))["preview"])
    assert words(next_request(rig, sid)) == without("A1", "Q3")
    keine.edit("undo", sid)
    assert words(next_request(rig, sid)) == without("A1")


def test_the_message_that_trips_a_filter_is_named_first_and_a_bad_key_is_not_blamed_on_any(rig, keine):
    sid = talk(rig)
    rig.model.rejects = lambda request: "forbidden" in str(request["messages"])
    rig.ask(sid, "Q4", Reply("A5", [bash("for i in $(seq 99); do echo forb''idden; done")]))
    rig.ask(sid, "again")
    (finding,) = keine.json("doctor", sid)["findings"]
    assert finding["code"] == "provider-error" and "the provider refuses this" in finding["message"]
    assert [each["who"] for each in finding["messages"]] == ["bash", "Assistant"]
    keine.edit("trim", sid, finding["seq"])
    rig.ask(sid, "Q5", Reply("A6"))
    assert keine.texts(sid)[-1] == "A6" and keine.json("doctor", sid)["findings"] == []
    rig.ask(sid, "Q6", Reply(status=401))
    (finding,) = keine.json("doctor", sid)["findings"]
    assert finding["code"] == "provider-unavailable" and finding["messages"] == []


def test_events_that_a_host_cannot_flush_are_reported(rig, keine, monkeypatch):
    sid = talk(rig)
    assert keine.json("doctor", sid)["findings"] == []
    try:
        with pytest.raises(AssertionError):  # After a source of this kind, every flush fails.
            foreign_write(rig, sid, [keine.seq(sid, "A1")], [text_block("x")], {"kind": "plugin", "plugin": "old"})
        monkeypatch.setattr(doctor, "FLUSH_SECONDS", 0)
        assert [each["code"] for each in keine.json("doctor", sid)["findings"]] == ["unflushed"]
    finally:
        rig.stop(kill=True)
