"""Listing and finding sessions, and keeping every name inside its folder."""

import json
import zipfile

from keine_tui.demo.writer import SessionWriter
from keine_tui.edits.queue import Queue
from keine_tui.locale import units
from keine_tui.log.attachments import Attachments
from keine_tui.log.folders import escape, project_folder, unescape
from keine_tui.log.home import Home
from tests.support.tools import frame, three_turns


def test_names_are_escaped_as_dsh_does():
    assert escape("名 ~😀.x") == "~540D~0020~007E~D83D~DE00.x"
    assert escape("..") == "~002E~002E" and unescape(escape("../\ud83d")) == "../\ud83d"
    assert project_folder("C:\\Users\\me") == "--C-Users-me--" and project_folder("/") == "--root--"


def test_one_bad_session_never_spoils_the_list(home, keine):
    three_turns(home, "good")
    three_turns(home, "empty").path.write_bytes(b"")
    three_turns(home, "noise").path.write_bytes(b"\x00\xff" * 50)
    three_turns(home, "newer").path.with_name("session.v5.jsonl.zstd").write_bytes(frame(b"{}\n"))
    problems = {row["id"]: row["problem"] for row in keine.json("list", "--counts")["sessions"]}
    assert problems.pop("good") is None and all(problems.values()) and len(problems) == 3
    assert "Upgrade keine" in keine.json("show", "newer")["error"]["message"]
    assert len(keine.json("search", "Q2")["hits"]) == 1


def test_titles_and_times_come_from_the_hosts_cache_only_if_it_is_this_sessions(home, keine):
    folder = home / "storages/session_projcache/sessions"
    folder.mkdir(parents=True)
    for name, shift in (("same", 0), ("other", 1)):
        header = three_turns(home, name).header
        identity = {"formatVersion": 4, "createdAt": header["createdAt"] + shift, "cwd": header["cwd"]}
        rows = {"title": {"val": "Renamed"}, "sessionListMetadata": {"val": {"lastPromptAt": units.now()}}}
        (folder / f"{name}.json").write_text(json.dumps({"record": {"identity": identity, "rows": rows}}))
    assert [row["title"] for row in keine.json("list")["sessions"]] == ["Renamed", "Session other"]
    assert [row["id"] for row in keine.json("list", "--hours", 1)["sessions"]] == ["same"]


def test_a_session_is_found_by_id_by_part_and_by_path(home, keine):
    log = three_turns(home, "abc")
    three_turns(home, "abcdef")
    for wanted in ("abc", log.path, log.path.parent):
        assert keine.json("show", wanted)["session"] == "abc"
    assert keine.json("show", "SESSION ABCD")["session"] == "abcdef"
    assert keine.json("show", "ab")["error"]["code"] == "ambiguous-session"


def test_a_log_outside_the_home_is_read_only(home, keine, tmp_path):
    elsewhere = three_turns(tmp_path / "other")
    three_turns(home)  # the same id, which must not get the edit
    assert "--home" in keine.refusal("delete", elsewhere.path, elsewhere.surface[1])["message"]
    assert keine.queue() == []


def test_no_id_and_no_entry_names_a_path_outside_its_folder(home, keine, tmp_path):
    (tmp_path / "secret").write_text("secret")
    log = SessionWriter(home, "../../../escape")
    seq = log.prompt("Q1")
    log.reply("A1")
    log.save()
    images = Attachments(Home(home).sessions()[0])
    assert images.read_image("sha256:../../../../../secret") is images.read_image(str(tmp_path / "secret")) is None
    keine.edit("recall", log.id, seq, state="queued")
    assert [queue.session for queue in Queue.all(home)] == [log.id]
    archive = tmp_path / "x.zip"
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("../session.v4.jsonl", b"".join(log.lines()))
    assert keine.json("show", archive)["error"]["code"] == "not-a-log"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home", "secret", "x.zip"]


def test_the_earliest_format_reads_as_v4_and_is_edited_by_id(home, keine):
    at = {"turn": 1, "step": 1}
    call = {"type": "tool-call", "id": "c", "name": "bash", "arguments": "{}"}
    said = {"content": [{"type": "text", "text": "Q1"}], "source": {"kind": "user"}}
    result = at | {"callId": "c", "isError": False, "content": []}
    rows = [
        {"type": "session", "version": 0, "id": "old", "createdAt": 1, "cwd": "/p"},
        {"type": "turn/start", "seq": 0, "data": {"turn": 1}},
        {"type": "step/start", "seq": 1, "data": at},
        {"type": "steering/message", "seq": 2, "data": {"turn": 1, **said}, "surfaceOp": "append"},
        {"type": "text-chunks", "seq0": 3, "time0": 1, "data": {"texts": ["a", "b"]}},
        {
            "type": "assistant/message",
            "seq": 5,
            "data": at | {"content": [call], "provenance": {}},
            "surfaceOp": "append",
        },
        {"type": "tool/call", "seq": 6, "data": at | {"callId": "c", "name": "bash", "arguments": "{}"}},
        {"type": "tool/result", "seq": 7, "data": result, "surfaceOp": "append"},
        {"type": "tool/result", "seq": 8, "data": result, "surfaceOp": {"op": "replace", "start": 7, "end": 7}},
    ]
    folder = home / "sessions/--p--/old"
    folder.mkdir(parents=True)
    (folder / "session.jsonl.zstd").write_bytes(b"".join(frame(json.dumps(row).encode() + b"\n") for row in rows))
    ids = [f"legacy-message:old:{seq}" for seq in (2, 5, 7)]
    assert [(m["id"], m["role"]) for m in keine.messages("old", "model")] == list(
        zip(ids, ("user", "assistant", "tool"), strict=True)
    )
    assert keine.edit("delete", "old", 8, state="queued")["removes"] == ids[1:]
