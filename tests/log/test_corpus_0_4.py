"""keine on the sessions that DSH 0.4.0-rc.2 recorded."""

import json
import shutil

import pytest

from tests.support.tools import CORPUS, Keine, needs_corpus

pytestmark = needs_corpus
FORK = "session-9d7d2768-a2ca-42c6-ab4b-dbb0f7aec2e6"
FORK_OF_FORK = "session-ace4f544-c691-41f0-b368-542660114644"
SUBAGENT = "877b0dd8-9e48-4ab4-937f-be7384c75199"
FORKED_SUBAGENT = "44cb6e27-d761-4b7c-8503-0f2cc7659157"


@pytest.fixture
def keine(tmp_path):
    return Keine(shutil.copytree(CORPUS / "recorded-0.4", tmp_path / "corpus", copy_function=shutil.copyfile))


def load_expected_ids(home_name):
    rows = map(json.loads, (CORPUS / home_name / "expected.jsonl").read_bytes().splitlines())
    return {row["id"]: row["message_ids"] for row in rows}


def test_model_view_equals_the_messages_that_the_host_derives(keine):
    expected_ids = load_expected_ids("recorded-0.4")
    assert len(expected_ids) == 15
    assert {sid: [message["id"] for message in keine.messages(sid, "model")] for sid in expected_ids} == expected_ids


def test_doctor_confirms_every_session(keine):
    report = keine.json("doctor")
    assert report["findings"] == []
    assert [session["opens"] for session in report["sessions"]] == [True] * 15


def test_delete_can_be_planned_in_every_top_level_session(keine):
    sessions = [session for session in keine.json("list")["sessions"] if not session["subagent"]]
    states = [keine.json("delete", session["id"], "last", "--dry-run").get("state") for session in sessions]
    assert states == ["planned"] * 13


def test_list_names_the_parents_of_forks(keine):
    parents = {session["id"]: session["parent"] for session in keine.json("list")["sessions"]}
    assert (parents["rec04-chat"], parents[FORK], parents[FORK_OF_FORK]) == (None, "rec04-chat", FORK)


@pytest.mark.parametrize("sid", [SUBAGENT, FORKED_SUBAGENT])
def test_subagent_task_is_a_prompt(keine, sid):
    prompts = [message["text"] for message in keine.messages(sid) if message["kind"] == "prompt"]
    assert "Say one word." in prompts[-1]


def test_copy_leaves_out_section_updates_and_keeps_the_whole_system_prompt(keine, tmp_path):
    keine.edit("copy", "rec04-plan", "--cwd", tmp_path, state="queued")
    (path,) = keine.home.glob("keine-tui/copies/*.json")
    events = json.loads(path.read_bytes())["events"]
    (system,) = [event["data"]["message"] for event in events if event["type"] == "system/message"]
    assert system["id"] == keine.messages("rec04-plan", "model")[0]["id"]


def test_sqlite_home_lists_every_session_and_shows_only_the_one_in_jsonl():
    keine = Keine(CORPUS / "recorded-0.4-sqlite")
    expected_ids = load_expected_ids("recorded-0.4-sqlite")
    assert {session["id"] for session in keine.json("list")["sessions"]} == set(expected_ids)
    assert [m["id"] for m in keine.messages("rec04-jsonl-only", "model")] == expected_ids.pop("rec04-jsonl-only")
    assert {keine.json("show", sid)["error"]["code"] for sid in expected_ids} == {"sqlite-store"}
