"""Behaviour that changed after DSH 0.2.1. A test skips on a host that lacks its feature; see KEINE_DSH."""

import json

import pytest

from tests.support.rig import Reply, connected_rig, wait_for
from tests.support.talks import ALL, branch, delegate, host_loads, next_request, output, talk
from tests.support.tools import Keine, append_events
from tests.support.wire import is_unsound, items, words

DELETES_ON_COMMAND = """
    export const inject = ['webServer', 'workspaceRegistry']
    export const apply = ctx => ctx.effect(() => ctx.webServer.register({
      kind: 'exact', path: '/delete', auth: 'anonymous',
      async handler(request, response) {
        await ctx.workspaceRegistry.deleteSession(request.headers['x-session'])
        response.end()
      },
    }))"""


def skip_before(keine, min_version):
    version = wait_for(lambda: keine.json("status")["dsh_version"], "the host's version")
    if tuple(map(int, version.partition("-")[0].split("."))) < min_version:
        pytest.skip(f"DSH {version} lacks this feature")


def get_instructions(request):
    """Return the text of the system prompt and of each later system message."""
    later = [message for message in request["messages"] if message["role"] == "system"]
    return json.dumps([request.get("system"), later])


def start_plan_mode(rig):
    """Return a session whose turn Q4 began plan mode, and a sentence that only plan mode's instructions have."""
    sid = talk(rig)
    instructions_before = get_instructions(rig.model.requests[-1])
    rig.command(sid, "/plan")
    instructions = get_instructions(rig.ask(sid, "Q4", Reply("A5")))
    sentence = max((part for part in instructions.split(". ") if part not in instructions_before), key=len)[-60:]
    return sid, sentence


@pytest.mark.parametrize("undo_count", [0, 1])
def test_plan_mode_outlasts_an_edit_that_covers_its_system_message(rig, keine, undo_count):
    sid, sentence = start_plan_mode(rig)
    keine.edit("delete-from", sid, keine.seq(sid, "Q3"))
    for _index in range(undo_count):
        keine.edit("undo", sid)
    for _host_run in range(2):
        request = next_request(rig, sid)
        assert get_instructions(request).count(sentence) == 1
        assert words(request) == ([*ALL, "Q4", "A5"] if undo_count else ALL[:-2])
        rig.restart()
    assert keine.json("doctor", sid)["findings"] == []


def test_system_prompt_is_rebuilt_only_once_and_only_after_such_an_edit(rig, keine):
    skip_before(keine, (0, 3))
    sid, _sentence = start_plan_mode(rig)

    def count_system_events_after_a_turn():
        next_request(rig, sid)
        return [event.type for event in rig.session(sid).events()].count("system/message")

    keine.edit("delete", sid, keine.seq(sid, "A1"))
    assert count_system_events_after_a_turn() == 2
    keine.edit("delete-from", sid, keine.seq(sid, "Q3"))
    assert 2 < count_system_events_after_a_turn() == count_system_events_after_a_turn()


def test_retry_message_is_no_fault_and_is_replayed_unchanged(tmp_path, adapter):
    with connected_rig(tmp_path) as rig:
        rig.rows.append({"id": "llm-retry", "disabled": True})
        keine = Keine(rig.start().home)
        skip_before(keine, (0, 2, 2))
        sid = talk(rig, adapter)
        rig.ask(sid, "Q4", Reply(""))  # An empty response is a failure that Retry may follow.
        rig.ask(sid, "", Reply("A5"))
        assert keine.json("doctor", sid)["findings"] == []
        unedited_request = rig.ask(sid, "next")
        expected_items = items(unedited_request)

        keine.edit("delete-from", sid, keine.seq(sid, "A4"))
        keine.edit("undo", sid)
        rig.restart()
        restored_request = rig.ask(sid, "next")
        assert items(restored_request)[: len(expected_items)] == expected_items
        keine.edit("rewrite", sid, keine.seq(sid, "A1"), "--text", "A1b")
        fork_request = rig.ask(branch(rig, sid, "A5"), "next")
        assert items(fork_request)[2:-1] == expected_items[2:-1]
        # The pi-ai adapter of 0.2.2 sends the empty message even without an edit.
        assert is_unsound(restored_request) == is_unsound(fork_request) == is_unsound(unedited_request)


def test_subagent_task_is_its_prompt(rig, keine):
    child, _request = delegate(rig, talk(rig), "subagent")
    (prompt,) = [message for message in keine.messages(child) if message["kind"] == "prompt"]
    assert "the task" in prompt["text"]


def test_ptc_session_is_trimmed_shrunk_and_restored(rig, keine):
    skip_before(keine, (0, 3))
    sid = rig.create_ptc_session()
    write = json.dumps({"file_path": "big.txt", "content": "filler\n" * 400})
    code = f"await tools.write({write})\ninspect(await tools.bash({json.dumps(output(1, 200)[1])}))"
    rig.ask(sid, "Q1", Reply(tools=[("run_code", {"code": code, "description": "work"})]), Reply("A1"))
    (result,) = [message for message in keine.messages(sid) if message["kind"] == "result"]
    assert [call["name"] for call in result["subcalls"]] == ["write", "bash"]

    keine.edit("shrink", sid, "--to", "1")
    rig.restart()
    request = next_request(rig, sid)
    (call,) = [value for kind, value in items(request) if kind == "call"]
    assert words(request) == ["Q1", "A1"]
    assert "big.txt" in call["code"] and "tools.bash" in call["code"] and len(call["code"]) < 600
    keine.edit("undo", sid)
    assert words(next_request(rig, sid)) == ["Q1", "OUT1", "A1"]
    host_loads(rig, sid)


def test_unknown_event_type_is_refused_once_the_host_has_refused_it(rig, keine):
    sid = talk(rig)
    rig.stop()
    append_events(rig.session(sid), {"type": "future/event", "data": {}})
    assert keine.json("doctor", sid)["sessions"][0]["opens"] is None
    rig.start()
    wait_for(lambda: keine.json("status")["hosts"], "the bridge")
    assert [finding["code"] for finding in keine.json("doctor", sid)["findings"]] == ["unknown-type"]
    assert keine.refusal("delete", sid, keine.seq(sid, "A1"))["code"] == "read-only"


def test_session_that_the_host_deletes_is_reported_as_deleted(tmp_path):
    with connected_rig(tmp_path, DELETES_ON_COMMAND) as rig:
        keine = Keine(rig.start().home)
        skip_before(keine, (0, 4))
        sid = talk(rig)
        rig.stop()
        keine.edit("delete", sid, keine.seq(sid, "A1"), state="queued")
        session = rig.start().session(sid)
        rig.get("/delete", {"x-session": sid})
        session.refresh()
        assert "has been deleted" in session.read_only(session.probe_hosts())
        assert "has been deleted" in keine.json("queue", "flush", "--wait")["edits"][0]["reason"]


def test_sqlite_host_gets_no_edit_and_is_not_made_to_import_a_session(tmp_path):
    with connected_rig(tmp_path) as rig:
        keine = Keine(rig.start().home)
        skip_before(keine, (0, 4))
        sid = talk(rig)
        store = {"id": "sqlite", "name": "@deepseek-ai/dsh-session-persistence-sqlite"}
        rig.rows.append({"id": "session-persistence-jsonl", "disabled": True})
        rig.rows.append({"insert": [store | {"config": {"root": str(rig.home / "sessions")}}]})
        rig.restart()
        wait_for(lambda: keine.json("status")["hosts"], "the bridge")
        assert keine.refusal("delete", sid, keine.seq(sid, "A1"))["code"] == "unreadable-store"
        keine.json("doctor")
        assert keine.texts(sid)[-1] == "A4"

        rig.wake(sid)
        assert keine.json("show", sid)["error"]["code"] == "sqlite-store"
