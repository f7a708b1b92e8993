"""DSH's upload of a session's log, which rides in `dsh_session_log` beside the messages of a DeepSeek request."""

from tests.support.rig import Reply, connected_rig, wait_for
from tests.support.talks import anywhere_in, branch, delegate, held_turn, next_request, output, talk
from tests.support.tools import Keine

UPLOAD = "dsh_session_log"


def test_what_was_typed_under_another_provider_and_deleted_never_reaches_deepseek(rig, keine):
    edited = talk(rig, "pi-ai")
    untouched = talk(rig, "pi-ai")
    keine.edit("delete", edited, keine.seq(edited, "Q2"), "--turn")
    for sid in (edited, untouched):
        rig.select(sid, "deepseek")

    for _run_of_the_host in range(2):
        request = next_request(rig, edited)
        assert anywhere_in(request) == {"Q1", "A1", "Q3", "A4"}
        assert "dsh_plugin_packages" in request
        assert UPLOAD in next_request(rig, untouched)
        rig.restart()
    assert "session-log-deepseek/delivery-accepted" not in [event.type for event in rig.session(edited).events()]


def test_it_is_withheld_from_the_moment_that_an_edit_is_queued(rig, keine):
    sid = talk(rig)
    release = held_turn(rig, sid, Reply("A5", [output(3)]), Reply("A6"))
    assert UPLOAD in rig.model.requests[-1]
    keine.edit("delete-from", sid, keine.seq(sid, "Q3"), state="queued")
    release.set()
    rig.idle(sid)
    assert [edit["state"] for edit in keine.queue(sid)] == ["conflict"]  # So the log has no mark of keine's.
    assert UPLOAD not in rig.model.requests[-1]


def test_it_is_withheld_for_forks_however_old_or_remote_but_not_for_a_fresh_subagent(rig, keine):
    parent = talk(rig)
    grandchild = branch(rig, branch(rig, parent))
    assert UPLOAD in next_request(rig, grandchild)
    keine.edit("delete", parent, keine.seq(parent, "A1"))
    assert UPLOAD not in next_request(rig, grandchild)
    rig.restart()
    assert UPLOAD not in next_request(rig, grandchild)

    _child, request = delegate(rig, parent, "subagent")
    assert UPLOAD in request


def test_a_log_with_keines_marks_is_withheld_without_keines_folder(rig, keine):
    sid = talk(rig)
    keine.edit("delete", sid, keine.seq(sid, "A1"))
    rig.session(sid).queue.folder.rmdir()
    assert UPLOAD not in next_request(rig, sid)


def test_connect_says_so_and_can_turn_it_back_on_with_no_restart(rig, keine):
    sid = talk(rig)
    keine.edit("delete", sid, keine.seq(sid, "A1"))
    assert keine.json("connect", "--upload", "allow")["upload"] == "allowed"
    assert keine.json("connect")["upload"] == "allowed"
    assert UPLOAD in next_request(rig, sid)

    said = keine.run("connect", "--upload", "withhold").out
    assert all(part in said for part in ("withholds", "--upload allow", "sent before", "feedback button"))
    assert UPLOAD not in next_request(rig, sid)


def test_status_says_when_the_host_does_not_let_the_bridge_withhold_it(tmp_path):
    seals = """
        export const inject = ['deepseekLlmApiExtensions']
        export function apply(ctx) {
          const prototype = Object.getPrototypeOf(ctx.deepseekLlmApiExtensions)
          Object.defineProperty(prototype, 'prepare', { writable: false })
        }"""
    with connected_rig(tmp_path, seals) as rig:
        keine = Keine(rig.home)
        keine.json("disconnect")
        sid = talk(rig.start())
        keine.json("connect")
        wait_for(lambda: keine.json("status")["state"] == "connected", "the bridge")
        status = keine.json("status")
        assert status["upload"] == "unguarded"
        assert "does not let the bridge withhold" in status["message"]
        keine.edit("delete", sid, keine.seq(sid, "A1"))
        assert UPLOAD in next_request(rig, sid)

        rig.rows.append({"id": "session-log-deepseek", "config": {"enabled": False}})
        rig.restart()
        assert wait_for(lambda: keine.json("status")["hosts"])
        assert keine.json("status")["upload"] == "off"
