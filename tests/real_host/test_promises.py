"""What keine says of an edit is what becomes of it, on hosts that are busy, full, starting or guarded."""

import os
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from keine_tui.editor import delivery
from keine_tui.editor.queueing import enqueue
from keine_tui.edits.kinds.deletions import Delete
from keine_tui.edits.kinds.typed import SendNew
from keine_tui.edits.prompts import Prompt
from keine_tui.hosts.bridge import Bridge
from tests.support.rig import Reply, Rig, bash, connected_rig, wait_for
from tests.support.talks import (
    ALL,
    assert_edit_during_compaction_settled,
    held_turn,
    host_loads,
    next_request,
    output,
    plan,
    talk,
    without,
)
from tests.support.tools import Keine, posix_only
from tests.support.wire import words

WAITS_FOR_GO = bash("while [ ! -e go ]; do sleep 0.02; done; rm go; echo OU''T3")


def states(keine, sid):
    return [edit["state"] for edit in keine.queue(sid)]


def test_a_running_turn_goes_whole_or_not_at_all(rig, keine):
    sid = talk(rig)
    release = held_turn(rig, sid, Reply("A5"))
    queued = keine.edit("delete", sid, keine.seq(sid, "Q4"), "--turn", state="queued")
    assert "held for a new preview" in queued["reason"]
    release.set()
    wait_for(lambda: states(keine, sid) == ["conflict"], "the conflict")
    assert keine.texts(sid)[-2:] == ["Q4", "A5"]
    keine.edit("queue", "retry", queued["key"])
    assert words(next_request(rig, sid)) == ALL


def test_a_turn_is_not_cut_away_between_two_of_its_steps(tmp_path):
    pauses = """
        import fs from 'node:fs'
        import { join } from 'node:path'
        export const apply = ctx => ctx.on('agent/pre-step', async ({ agent, step }, next) => {
          const pause = join(agent.session.header.cwd, 'pause')
          await ctx.get('sessions').flush(agent.session)
          while (step > 1 && fs.existsSync(pause)) await new Promise(resolve => setTimeout(resolve, 10))
          return next()
        })"""
    with connected_rig(tmp_path, pauses) as rig:
        keine = Keine(rig.home)
        sid = talk(rig.start())
        (rig.cwd / "pause").touch()
        rig.model.script(Reply("A5", [output(3)]), Reply("A6"))
        rig.send(sid, "Q4")
        wait_for(lambda: "OUT3\n" in keine.texts(sid), "the result")
        keine.edit("delete", sid, keine.seq(sid, "Q4"), "--turn", state="queued")
        # This one is queued while a later listener holds the step up, as DSH's own compaction does.
        assert "before its next step" in keine.edit("delete", sid, keine.seq(sid, "A1"), state="queued")["reason"]
        (rig.cwd / "pause").unlink()
        rig.idle(sid)
        assert words(rig.model.requests[-1]) == [*without("A1"), "Q4", "A5", "OUT3"]
        assert states(keine, sid) == ["conflict"]


def test_a_prompt_for_a_busy_agent_is_sent_when_its_turn_ends(rig, keine):
    sid = talk(rig)
    release = held_turn(rig, sid, Reply("A5", [output(3)]), Reply("A6"), Reply("A7"))
    session = rig.session(sid)
    made = plan(session, SendNew, prompt=Prompt("Q5"))
    enqueue(session, made)
    reason = delivery.settle(session, made.edit, session.probe_hosts()).reason
    assert "when its turn ends" in reason and "next step" not in reason
    release.set()
    wait_for(lambda: "A7" in keine.texts(sid), "the answer")
    assert words(rig.model.requests[-1]) == [*ALL, "Q4", "A5", "OUT3", "A6", "Q5"]


def test_a_step_whose_tool_still_runs_is_said_to_be_held(rig, keine):
    sid = talk(rig)
    rig.model.script(Reply("A5", [WAITS_FOR_GO]), Reply("A6"))
    rig.send(sid, "Q4")
    wait_for(lambda: "A5" in keine.texts(sid), "the call")
    reason = keine.edit("delete", sid, keine.seq(sid, "A5"), state="queued")["reason"]
    assert "held for a new preview" in reason and "next step" not in reason
    (rig.cwd / "go").touch()
    rig.idle(sid)
    assert words(next_request(rig, sid)) == [*ALL, "Q4", "A5", "OUT3", "A6"]
    assert states(keine, sid) == ["conflict"]


def test_during_a_compaction_an_edit_is_said_to_depend_on_the_summary(rig, keine):
    sid = talk(rig, lines=200)
    release = threading.Event()
    asked = len(rig.model.requests)
    rig.model.script(Reply("A9 in short", hold=release))
    with ThreadPoolExecutor() as pool:
        compaction = pool.submit(rig.command, sid, "/compact")
        wait_for(lambda: len(rig.model.requests) > asked, "the summary's request")
        reason = keine.edit("delete", sid, keine.seq(sid, "A1"), state="queued")["reason"]
        release.set()
        compaction.result()
    assert "summarizing" in reason and "next step" not in reason
    wait_for(lambda: states(keine, sid) == ["conflict"], "the conflict")


def test_an_edit_made_during_dshs_own_compaction_is_in_force_for_the_step_that_waited(tmp_path):
    with connected_rig(tmp_path) as rig:
        rig.pi_ai_limits = {"contextWindow": 120_000, "maxTokens": 1000}
        keine = Keine(rig.home)
        sid = rig.start().create("pi-ai")
        rig.ask(sid, "Q1", Reply("A1 " + "filler " * 22_000))
        for index in range(2, 8):  # The threshold differs between hosts.
            release = threading.Event()
            reply = Reply("A9 in short", hold=release)
            request_count = len(rig.model.requests)
            rig.model.script(reply, Reply("A8"))
            rig.send(sid, "Q4")
            wait_for(lambda request_count=request_count: len(rig.model.requests) > request_count, "the request")
            if rig.session(sid).history.state.compacting:
                break
            last_word = f"A{index}"
            reply.text = f"{last_word} " + "filler " * 14_000
            release.set()
            rig.idle(sid)
        assert "summarizing" in keine.edit("delete", sid, keine.seq(sid, last_word), state="queued")["reason"]
        release.set()
        rig.idle(sid)
        assert_edit_during_compaction_settled(rig, keine, sid, last_word)


def test_a_trim_and_a_replay_keep_the_todo_list(rig, keine):
    todos = [{"content": "write the test", "status": "in_progress"}]
    sid = talk(rig, lines=50)
    rig.ask(sid, "Q4", Reply(tools=[("todo_write", {"todos": todos})]), Reply("A5"))
    for command in (["trim", sid, keine.seq(sid, "OUT1")], ["delete", sid, keine.seq(sid, "A1")], ["undo", sid]):
        keine.edit(*command)
        assert rig.get_projections(sid)["todos"] == todos
    next_request(rig, sid)  # A real turn empties it, and an edit must not bring it back.
    keine.edit("undo", sid)
    assert not rig.get_projections(sid)["todos"]
    host_loads(rig, sid)


def test_a_resend_hides_nothing_while_the_project_folder_is_gone(tmp_path):
    with connected_rig(tmp_path) as rig:
        keine = Keine(rig.home)
        project = tmp_path / "project"
        project.mkdir()
        sid = rig.start().rpc("session/create", request={"cwd": str(project)})["sessionId"]
        rig.ask(sid, "Q1", Reply("A1"))
        shutil.rmtree(project)
        assert keine.refusal("resend", sid, keine.seq(sid, "Q1"))["code"] == "no-folder"

        rig.stop()
        queued = keine.edit("resend", sid, keine.seq(sid, "Q1"), "--text", "Q1b", state="queued")
        assert "is gone" in " ".join(queued["preview"])
        rig.start().wake(sid)
        assert states(keine, sid) == ["conflict"] and str(project) in keine.queue(sid)[0]["reason"]
        assert keine.texts(sid) == ["Q1", "A1"]

        project.mkdir()
        keine.edit("queue", "retry", queued["key"])
        rig.idle(sid)
        assert words(rig.model.requests[-1]) == ["Q1b"]


@pytest.mark.skipif(sys.platform != "linux", reason="limits the file size of another process")
@pytest.mark.parametrize("restart", [False, True], ids=["space is freed", "the host is killed"])
def test_an_edit_that_the_host_cannot_save_cannot_be_dropped_and_applies_once(rig, keine, restart):
    import resource

    sid = talk(rig)
    limit = resource.prlimit(rig.process.pid, resource.RLIMIT_FSIZE)
    full = (rig.session(sid).ref.path.stat().st_size, limit[1])
    resource.prlimit(rig.process.pid, resource.RLIMIT_FSIZE, full)
    try:
        queued = keine.edit("delete", sid, keine.seq(sid, "A1"), state="queued")
        assert "cannot save it to disk" in queued["reason"]
        assert keine.queue(sid)[0]["reason"] == queued["reason"]
        assert keine.refusal("queue", "drop", queued["key"])["code"] == "in-progress"
        assert keine.refusal("undo", sid)["code"] == "in-progress"
        if restart:
            rig.restart(kill=True)
            rig.wake(sid)
    finally:
        resource.prlimit(rig.process.pid, resource.RLIMIT_FSIZE, limit)
    wait_for(lambda: not rig.session(sid).queue.entries(), "the bridge to save it")
    assert words(next_request(rig, sid)) == without("A1")
    assert len(rig.session(sid).history.spans) == 1


def test_the_route_declares_that_it_guards_itself(tmp_path):
    login_gate = """
        export const inject = ['webServer']
        export function apply({ webServer: { exact } }) {
          const routeFor = exact.get.bind(exact)
          const refuse = (request, response) => response.writeHead(401).end()
          exact.get = path => {
            const route = routeFor(path)
            const needsLogin = route && path.startsWith('/keine-tui') && route.auth !== 'anonymous'
            return needsLogin ? { ...route, handler: refuse } : route
          }
        }"""
    with connected_rig(tmp_path, login_gate) as rig:
        keine = Keine(rig.home)
        sid = talk(rig.start())
        assert keine.json("status")["state"] == "connected"
        keine.edit("delete", sid, keine.seq(sid, "A1"))


def test_the_bridge_is_found_only_once_the_starting_host_can_do_an_edit(rig, keine):
    sid = talk(rig)
    rig.stop()
    keine.edit("delete", sid, keine.seq(sid, "A1"), state="queued")
    with ThreadPoolExecutor() as pool:
        starting = pool.submit(rig.start)
        (bridge,) = wait_for(lambda: Bridge.published(rig.home), "the bridge")
        answer = bridge.drain(sid, wake=True)
        starting.result()
    assert not hasattr(answer, "note"), answer
    assert "A1" not in keine.texts(sid)


@posix_only
def test_with_two_hosts_a_cold_session_is_left_for_the_user_to_open(rig, keine, tmp_path):
    sid = talk(rig)
    rig.restart()
    (tmp_path / "home").symlink_to(rig.home)
    with Rig(tmp_path) as newer:
        newer.start()
        assert "more than once" in keine.edit("delete", sid, keine.seq(sid, "A1"), state="queued")["reason"]
        assert words(next_request(rig, sid)) == without("A1")


def test_a_dead_keines_claim_is_void_for_the_bridge_when_its_process_id_is_reused(rig):
    sid = talk(rig)
    session = rig.session(sid)
    enqueue(session, plan(session, Delete, "A1"))
    claimed = session.queue.claim(session.queue.entries()[0])
    with session.queue.renewing(claimed):
        assert words(next_request(rig, sid)) == ALL
    os.utime(claimed.path, (1e9, 1e9))  # It was made long before this process began.
    assert words(next_request(rig, sid)) == without("A1")
