"""Busy agents, crashes at every stage, races and a second host."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from keine_tui.editor.drafts import Drafts
from keine_tui.editor.queueing import drop, enqueue
from keine_tui.edits.kinds.deletions import Delete
from keine_tui.edits.kinds.typed import Resend
from keine_tui.edits.prompts import Prompt
from keine_tui.errors import Refusal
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
from tests.support.wire import items, words


def test_an_edit_made_while_the_agent_works_is_applied_before_its_next_step(rig, keine):
    sid = talk(rig)
    release = held_turn(rig, sid, Reply("A5", [output(3)]), Reply("A6"))
    assert "working" in keine.edit("delete", sid, keine.seq(sid, "A1"), state="queued")["reason"]
    keine.edit("trim", sid, keine.seq(sid, "OUT1"), state="queued")
    release.set()
    rig.idle(sid)
    assert words(rig.model.requests[-1]) == [*without("A1", "OUT1"), "Q4", "A5", "OUT3"]
    host_loads(rig, sid)


def test_it_is_applied_when_the_agent_goes_idle_and_before_a_prompt_that_was_waiting(rig, keine):
    sid = talk(rig)
    release = held_turn(rig, sid, Reply("A5"))
    keine.edit("delete", sid, keine.seq(sid, "A1"), state="queued")
    release.set()
    wait_for(lambda: "A1" not in keine.texts(sid), "the edit")
    release = held_turn(rig, sid, Reply("A6"))
    rig.send(sid, "Q5")
    keine.edit("delete", sid, keine.seq(sid, "A3"), state="queued")
    release.set()
    rig.idle(sid)
    assert words(rig.model.requests[-1]) == [*without("A1", "A3"), "Q4", "A5", "Q4", "A6", "Q5"]


def test_an_edit_queued_during_a_compaction_is_in_force_for_the_next_request(rig, keine):
    sid = talk(rig, lines=200)
    release = threading.Event()
    asked = len(rig.model.requests)
    rig.model.script(Reply("A9 in short", hold=release))
    with ThreadPoolExecutor() as pool:
        compaction = pool.submit(rig.command, sid, "/compact")
        wait_for(lambda: len(rig.model.requests) > asked, "the summary's request")
        keine.edit("delete", sid, keine.seq(sid, "A4"), state="queued")
        rig.send(sid, "Q4")
        release.set()
        compaction.result()
    wait_for(lambda: len(rig.model.requests) > asked + 1, "the next request")
    rig.idle(sid)
    assert_edit_during_compaction_settled(rig, keine, sid, "A4")


def test_a_moved_conversation_holds_the_edit_keeps_its_text_and_blocks_nothing_else(rig, keine):
    sid = talk(rig)
    release = held_turn(rig, sid, Reply("A5"))
    key = keine.edit("resend", sid, keine.seq(sid, "Q3"), "--text", "Q3b", state="queued")["key"]
    keine.edit("delete", sid, keine.seq(sid, "A1"), state="queued")
    release.set()
    wait_for(lambda: [edit["state"] for edit in keine.queue(sid)] == ["conflict"], "the conflict")
    assert keine.queue(sid)[0]["text"] == "Q3b"
    assert words(next_request(rig, sid)) == [*without("A1"), "Q4", "A5"]
    assert len(keine.edit("queue", "retry", key)["removes"]) == 6
    rig.idle(sid)
    assert words(rig.model.requests[-1]) == ["Q1", "Q2", "A2", "OUT1", "OUT2", "A3", "Q3b"]
    assert keine.queue(sid) == []


def test_edits_queued_after_a_kill_in_mid_turn_take_the_error_results_along(rig, keine, adapter):
    sids = [talk(rig, adapter) for _case in range(3)]
    for sid in sids:
        rig.model.script(Reply("A5", [bash("while [ ! -e done ]; do sleep 0.1; done"), output(3)]))
        rig.send(sid, "Q4")
        wait_for(lambda: "A5" in keine.texts(sid), "the call")  # noqa: B023
    rig.stop(kill=True)
    done = rig.cwd / "done"
    done.touch()
    keine.edit("delete", sids[0], keine.seq(sids[0], "A5"), state="queued")
    keine.edit("delete-from", sids[1], keine.seq(sids[1], "Q3"), state="queued")
    keine.edit("resend", sids[2], keine.seq(sids[2], "Q4"), "--text", "Q4b", state="queued")
    rig.start()
    done.unlink()
    assert [words(next_request(rig, sid)) for sid in sids] == [[*ALL, "Q4"], ALL[:-2], [*ALL, "Q4b"]]
    keine.edit("undo", sids[0])  # the interrupted calls come back with their error results
    assert [kind for kind, _value in items(next_request(rig, sids[0]))].count("result") == 4
    host_loads(rig, sids[0])


def test_a_resend_whose_marker_landed_and_whose_prompt_did_not_is_sent_again(tmp_path):
    plugin = (
        "export const apply = ctx => ctx.on('agent/pre-step', async ({agent, messages}, next) => {"
        "  if (!JSON.stringify(messages).includes('Q3b')) return next();"
        "  await ctx.get('sessions').flush(agent.session); process.kill(process.pid, 'SIGKILL') })"
    )
    with connected_rig(tmp_path, plugin) as rig:
        keine = Keine(rig.home)
        sid = talk(rig.start())
        keine.edit("resend", sid, keine.seq(sid, "Q3"), "--text", "Q3b", state="queued")
        rig.process.wait()
        assert keine.texts(sid)[-1] == "A3"
        rig.rows = []
        rig.restart()
        assert keine.json("queue", "flush") == {"edits": []}
        rig.idle(sid)
        assert words(rig.model.requests[-1]) == [*ALL[:-2], "Q3b"]
        assert len(keine.json("hidden", sid)["spans"]) == 1


@pytest.mark.parametrize("stage", ["Queue.put", "Bridge.drain", "delivery.deliver"])
def test_keine_killed_at_each_stage_of_a_resend_leaves_it_queued_or_applied_once(rig, keine, stage):
    sid = talk(rig)
    program = f"""
import os, sys
from keine_tui.cli.main import main
from keine_tui.editor import delivery
from keine_tui.editor.queueing import drop, enqueue
from keine_tui.edits.queue import Queue
from keine_tui.hosts.bridge import Bridge
real = {stage}
{stage} = lambda *args, **options: (real(*args, **options), os._exit(9))
main(sys.argv[1:])"""
    edit = ["resend", sid, str(keine.seq(sid, "Q3")), "--text", "Q3b", "--yes", "--home", str(rig.home)]
    assert subprocess.run([sys.executable, "-c", program, *edit], capture_output=True).returncode == 9
    keine.json("queue", "flush")
    assert words(next_request(rig, sid)) == [*ALL[:-2], "Q3b"]
    assert len(keine.json("hidden", sid)["spans"]) == 1


def test_a_queued_resend_goes_ahead_of_a_waiting_prompt_unless_it_is_a_day_old(rig, keine):
    fresh = talk(rig)
    stale = talk(rig)
    rig.stop()
    keine.edit("resend", fresh, keine.seq(fresh, "Q3"), "--text", "Q3b", state="queued")
    session = rig.session(stale)
    edit = plan(session, Resend, "Q3", prompt=Prompt("Q3b")).edit
    a_day_earlier = edit.policy._replace(expires=edit.policy.expires - 25 * 3600 * 1000)
    session.queue.put(edit._replace(policy=a_day_earlier))
    rig.start()
    assert words(rig.ask(fresh, "Q4", Reply("A5"), Reply("A6"))) == [*ALL[:-2], "Q3b", "A5", "Q4"]
    assert words(next_request(rig, stale)) == ALL
    assert "more than a day" in keine.queue(stale)[0]["reason"]
    keine.json("queue", "drop", edit.key)
    assert [draft.prompt.text for draft in Drafts(rig.home, stale).all()] == ["Q3b"]


def test_a_drop_that_races_the_bridge_tells_the_truth(rig):
    sid = rig.create()
    for n in range(20):
        rig.ask(sid, f"Q{n}x", Reply(f"A{n}x"))
    with ThreadPoolExecutor() as pool:
        for n in range(20):
            session = rig.session(sid)
            bridge = session.probe_hosts().bridges[0]
            enqueue(session, plan(session, Delete, f"A{n}x"))
            entry = session.entries()[0]
            drained = pool.submit(bridge.drain, sid, wake=True)
            for _delay in range(n // 3):
                session.probe_hosts()
            try:
                dropped = bool(drop(session, entry))
            except Refusal:
                dropped = False
            drained.result()
            assert dropped == (f"A{n}x" in str([node.message for node in session.refresh().surface.nodes()]))


def test_two_keines_that_make_the_same_edit_hide_it_once(rig, keine):
    sid = talk(rig)
    edit = [
        sys.executable,
        "-m",
        "keine_tui",
        "delete",
        sid,
        str(keine.seq(sid, "A1")),
        "--json",
        "--home",
        str(rig.home),
    ]
    both = [subprocess.Popen(edit, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) for _ in "ab"]
    for process in both:
        assert process.stderr.readline().startswith(b"Delete")  # both have previewed
    for process in both:
        process.stdin.write(b"y\n")
        process.stdin.flush()
    results = [json.loads(process.communicate()[0]) for process in both]
    assert [result.get("state") for result in results].count("applied") <= 1
    wait_for(lambda: [edit["state"] for edit in keine.queue(sid)] == ["conflict"], "the loser's conflict")
    assert len(keine.json("hidden", sid)["spans"]) == 1


@posix_only
def test_with_two_hosts_on_one_home_the_one_that_holds_the_session_applies_the_edit(rig, keine, tmp_path):
    sid = talk(rig)
    (tmp_path / "home").symlink_to(rig.home)
    with Rig(tmp_path) as second:
        other = talk(second.start())
        assert len(keine.json("status")["hosts"]) == 2
        for name in (sid, other):
            keine.edit("delete", name, keine.seq(name, "A1"))
        assert words(next_request(rig, sid)) == words(next_request(second, other)) == without("A1")
