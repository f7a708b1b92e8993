"""The bridge's installation, its guards, and its own faults."""

import json
import shutil
from urllib.parse import urlsplit

import pytest

from keine_tui.editor import delivery
from keine_tui.editor.queueing import enqueue
from keine_tui.edits.images import admit, open_image
from keine_tui.edits.kinds.deletions import Delete
from keine_tui.edits.kinds.rewrite import Rewrite
from keine_tui.edits.kinds.typed import Resend
from keine_tui.edits.kinds.undo import Undo
from keine_tui.edits.prompts import Prompt
from keine_tui.hosts import bundle, install
from keine_tui.hosts.http import Connection
from keine_tui.log.stores import ImageLimits
from tests.support.rig import CUSTOM_HOST, Reply, Rig, connected_rig, wait_for
from tests.support.talks import ALL, host_loads, next_request, plan, talk, without
from tests.support.tools import CORPUS, Keine, needs_corpus, picture, posix_only
from tests.support.wire import words


def published(rig):
    return next(path for path in (rig.home / "keine-tui/hosts").glob(f"{rig.process.pid}-*.json"))


def test_it_refuses_a_request_without_its_token_and_one_over_4_mib(rig):
    host = json.loads(published(rig).read_text())

    def status(body, token, claimed_length=None):
        headers = {"authorization": f"Bearer {token}"} if token else {}
        if claimed_length:
            headers["content-length"] = str(claimed_length)
        with Connection(host["url"]) as connection:
            return connection.ask(urlsplit(host["url"]).path, body, headers)[0]

    assert status({"session": "x"}, None) == status({"session": "x"}, "0" * 64) == 401
    assert status({"session": "x"}, host["token"]) == 200
    assert status({"session": "x"}, host["token"], claimed_length=5 << 20) == 413


@posix_only
def test_only_the_user_can_read_its_token(rig):
    assert published(rig).stat().st_mode & 0o077 == 0


def test_connect_upgrade_and_disconnect_in_a_running_host(tmp_path, monkeypatch):
    with Rig(tmp_path) as rig:
        keine = Keine(rig.home)
        patch = rig.home / "cordis.patch.yml"
        mine = "# mine\n- id: session-log-deepseek\n  config:\n    enabled: !!js false\n"
        patch.write_text(mine)
        sid = talk(rig.start())
        assert keine.json("status")["state"] == "not-installed"
        assert "keine connect" in keine.edit("delete", sid, keine.seq(sid, "A1"), state="queued")["reason"]
        with monkeypatch.context() as older:
            older.setattr(install, "build", lambda: "bridge-older")
            install.connect(rig.home)
        wait_for(lambda: "A1" not in keine.texts(sid), "the queue to drain as the bridge loads")
        assert wait_for(lambda: keine.json("status")["hosts"]) and keine.json("status")["state"] == "outdated"
        for _again in range(2):
            keine.json("connect")
            wait_for(lambda: keine.json("status")["state"] == "connected", "the bridge")
            keine.edit("undo", sid) if "A1" not in keine.texts(sid) else keine.edit("delete", sid, keine.seq(sid, "A3"))
            assert [path.name for path in rig.home.glob("keine-tui/bridge-*")] == [bundle.build()]
            keine.json("disconnect")
            wait_for(lambda: not keine.json("status")["hosts"], "the bridge to go")
            assert patch.read_text() == mine
        patch.unlink()
        keine.json("connect")
        keine.json("disconnect")
        rig.restart()
        assert words(next_request(rig, sid)) == without("A3")


def test_a_damaged_queue_stops_nothing_and_writes_nothing(rig, keine):
    sid = talk(rig)
    session = rig.session(sid)
    enqueue(session, plan(session, Delete, "A1"))
    path = session.queue.entries()[0].path
    path.write_bytes(path.read_bytes().replace(b"plugin:keine-tui", b"plugin"))  # this would break every flush
    (session.queue.folder / "junk.json").write_bytes(b"\xff{")
    keine.edit("delete", sid, keine.seq(sid, "A3"))
    assert words(next_request(rig, sid)) == without("A3")
    assert [edit["state"] for edit in keine.queue(sid)] == ["conflict", "conflict"]
    shutil.rmtree(session.queue.folder)
    session.queue.folder.write_text("a file, where the bridge expects a folder")
    rig.restart()
    assert words(next_request(rig, sid)) == without("A3")
    session.queue.folder.unlink()


def test_a_write_that_the_host_refuses_halfway_leaves_nothing_behind(rig, keine):
    sid = talk(rig)
    keine.edit("delete", sid, keine.seq(sid, "A1"))
    session = rig.session(sid)
    before = session.ref.path.read_bytes()
    made = plan(session, Undo)
    result = next(write for write in made.edit.steps[0].writes if write.type == "tool/result")
    result.data["error"] = {"code": "X"}  # The host throws at a result that has an error, and is not marked as one.
    enqueue(session, made)
    outcome = delivery.settle(session, made.edit, session.probe_hosts())
    assert outcome.state == "conflict" and "isError" in outcome.reason
    assert session.probe_hosts().state.events == session.history.events
    assert session.ref.path.read_bytes() == before
    keine.edit("queue", "retry", made.edit.key)
    assert words(next_request(rig, sid)) == ALL


def test_a_failure_that_the_rehearsal_cannot_foresee_leaves_a_log_that_loads_and_can_be_finished(tmp_path):
    plugin = """
        export const apply = ctx => ctx.on('agent/created', ({ agent: { session } }) => {
          const append = session.append.bind(session)
          let failed = false
          session.append = (type, data, ...rest) => {
            if (failed || type !== 'tool/result' || data.turn < 4) return append(type, data, ...rest)
            failed = true
            throw new Error('not now')
          }
        })"""
    with connected_rig(tmp_path, plugin) as rig:
        keine = Keine(rig.home)
        sid = talk(rig.start())
        keine.edit("delete", sid, keine.seq(sid, "A1"))
        assert "Part of it has been applied" in keine.refusal("undo", sid)["message"]
        host_loads(rig, sid)
        assert [finding["code"] for finding in keine.json("doctor", sid)["findings"]] == ["cut-off-edit"]
        rig.ask(sid, "Q4", Reply("A5"))
        keine.edit("queue", "retry", keine.queue(sid)[0]["key"])
        assert words(next_request(rig, sid)) == [*ALL, "Q4", "A5"]
        assert keine.json("hidden", sid)["spans"] == []
        host_loads(rig, sid)


def test_an_image_that_the_host_refuses_hides_nothing(rig, keine):

    sid = talk(rig)
    session = rig.session(sid)
    image = admit("a.png", lambda: open_image(picture()), ImageLimits(), picture())
    image.block["attachment"]["mediaType"] = "image/gif"
    made = plan(session, Resend, "Q3", prompt=Prompt("Q3b").with_image(image, ImageLimits()))
    enqueue(session, made)
    outcome = delivery.settle(session, made.edit, session.probe_hosts())
    assert outcome.state == "conflict" and "a.png" in outcome.reason
    assert words(next_request(rig, sid)) == ALL


def test_a_host_whose_turn_counter_is_not_as_expected_gets_no_turn_of_our_own(tmp_path):
    plugin = (
        "export const apply = ctx => ctx.on('agent/created', ({agent}) => {"
        "  if (agent.session.seq > 20) agent.phase.lastTurn = 99 }, {prepend: true})"
    )
    with connected_rig(tmp_path, plugin) as rig:
        keine = Keine(rig.home)
        sid = talk(rig.start())
        rig.restart()
        for code in ("conflict", "no-own-turn"):  # first the bridge says so, and then keine knows beforehand
            error = keine.refusal("trim", sid, keine.seq(sid, "OUT1"))
            assert error["code"] == code and "This DSH cannot" in error["message"]
        keine.edit("delete", sid, keine.seq(sid, "A1"))
        assert keine.json("doctor", sid)["findings"] == []


@needs_corpus
@pytest.mark.skipif(bool(CUSTOM_HOST), reason="only the pinned wheel fails to migrate a sound log")
def test_an_old_session_that_the_host_fails_to_migrate_stays_queued_with_its_reason(rig, keine):
    source = next((CORPUS / "recorded-v3").glob("sessions/*/rec-v3-chat"))
    folder = rig.home / "sessions" / source.parent.name / source.name
    folder.mkdir(parents=True)
    shutil.copyfile(source / "session.v3.jsonl.zstd", folder / "session.v3.jsonl.zstd")
    result = keine.edit("delete", source.name, keine.messages(source.name)[-1]["id"], state="queued")
    assert "cannot open the session" in result["reason"]
    assert keine.queue(source.name)[0]["reason"] == result["reason"]


def test_repeated_ids_name_the_right_message(rig, keine):
    sid = talk(rig)
    session = rig.session(sid)
    made = plan(session, Rewrite, "Q3", prompt=Prompt("Q3b"))
    made.edit.steps[0].writes[0].data["id"] = session.history.nodes[keine.seq(sid, "Q2")].id
    enqueue(session, made)
    delivery.settle(session, made.edit, session.probe_hosts())
    keine.edit("delete", sid, keine.seq(sid, "Q3b"))
    assert words(next_request(rig, sid)) == without("Q3")
