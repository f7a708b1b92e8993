"""The bridge's report of what works, on a sound host and on hosts that a plugin has broken."""

import re

from tests.support.rig import connected_rig, wait_for
from tests.support.talks import ALL, next_request, talk, without
from tests.support.tools import Keine
from tests.support.wire import words

REJECTS_REPLACEMENTS = """
    export const apply = ctx => ctx.on('agent/created', ({ agent: { session } }) => {
      const prototype = Object.getPrototypeOf(session)
      const append = prototype.append
      prototype.append = function (type, data, placement) {
        if (placement?.surfaceOp?.op === 'replace' && type === 'user/message') throw new Error('no replacements')
        return append.apply(this, arguments)
      }
    }, { prepend: true })"""
LACKS_STEER = "export const apply = ctx => ctx.on('agent/created', ({ agent }) => { agent.steer = undefined })"


def get_connected_status(keine):
    wait_for(lambda: keine.json("status")["hosts"], "the bridge")
    return keine.json("status")


def test_status_names_the_version_and_no_failed_probe(rig, keine):
    talk(rig)
    status = get_connected_status(keine)
    assert re.match(r"\d+\.\d+\.\d+", status["dsh_version"]) and f"DSH {status['dsh_version']}" in status["message"]
    assert [each for each in status["limitations"] if each["feature"] != "search-guard"] == []


def test_status_names_the_version_after_the_host_has_stopped(rig, keine):
    version = get_connected_status(keine)["dsh_version"]
    wait_for((rig.home / "keine-tui/capabilities.json").exists, "the stored report")
    rig.stop()
    assert keine.json("status")["dsh_version"] == version


def test_probes_store_no_session(tmp_path):
    with connected_rig(tmp_path) as rig:
        keine = Keine(rig.start().home)
        get_connected_status(keine)
        assert keine.json("list")["sessions"] == rig.rpc("session/list", _request={})["items"] == []


def test_host_that_rejects_replacements_gets_no_edit(tmp_path):
    with connected_rig(tmp_path, REJECTS_REPLACEMENTS) as rig:
        keine = Keine(rig.home)
        keine.json("disconnect")
        sid = talk(rig.start())
        keine.edit("delete", sid, keine.seq(sid, "A3"), state="queued")
        keine.json("connect")
        assert [each["feature"] for each in get_connected_status(keine)["limitations"]] == ["edit"]
        error = keine.refusal("delete", sid, keine.seq(sid, "A1"))
        assert error["code"] == "unsupported-host" and "no replacements" in error["message"]
        assert words(next_request(rig, sid)) == ALL
        assert [(edit["state"], "no replacements" in edit["reason"]) for edit in keine.queue()] == [("conflict", True)]


def test_host_that_cannot_take_a_prompt_hides_nothing_for_a_resend(tmp_path):
    with connected_rig(tmp_path, LACKS_STEER) as rig:
        keine = Keine(rig.home)
        sid = talk(rig.start())
        error = keine.refusal("resend", sid, keine.seq(sid, "Q3"), "--text", "Q3b")
        assert error["code"] == "unsupported-host" and "agent.steer" in error["message"]
        keine.edit("delete", sid, keine.seq(sid, "A1"))
        assert words(next_request(rig, sid)) == without("A1")
