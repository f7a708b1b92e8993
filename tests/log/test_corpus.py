"""keine beside the real host's own reading of real logs."""

import json

import pytest

from keine_tui.log.attachments import Attachments
from keine_tui.log.home import Home
from keine_tui.log.lookup import find_session
from tests.support.tools import CORPUS, Keine, needs_corpus, opened

pytestmark = needs_corpus
HOMES = sorted(path.parent.name for path in CORPUS.glob("*/oracle.jsonl"))
UNKNOWN_TYPE_IDS = ("unknown-type",)
"""DSH 0.2.1 refuses these, and a newer DSH might not."""


def oracle(name, file="oracle.jsonl"):
    return [json.loads(line) for line in (CORPUS / name / file).read_bytes().split(b"\n") if line]


@pytest.mark.parametrize("name", HOMES)
def test_the_models_view_is_the_hosts(name):
    keine = Keine(CORPUS / name)
    assert {row["id"] for row in keine.json("list")["sessions"]} == {row["id"] for row in oracle(name)}
    for row in oracle(name):
        shown = keine.json("show", row["id"], "--view", "model")
        if not row["ok"] and row["id"] not in UNKNOWN_TYPE_IDS:
            assert shown.get("read_only") or shown["error"]["code"] == "newer-format", row
            assert "error" in shown or any(fault["fatal"] for fault in shown["faults"]), row
            continue
        if not row["ok"]:
            assert [(fault["code"], fault["fatal"]) for fault in shown["faults"]] == [("unknown-type", False)]
            continue
        version = opened(keine.home, row["id"]).ref.header.version
        fields = ("seq", "id", "role") if version == 4 else ("id", "role")
        expected = [m for m in row["messages"] if version > 2 or m["role"] != "system"]
        assert [[m[f] for f in fields] for m in shown["messages"]] == [[m[f] for f in fields] for m in expected]
        assert not any(fault["fatal"] for fault in shown["faults"]), row["id"]


def test_whole_messages_are_the_hosts_with_offloading_applied():
    for row in oracle("recorded-v4", "oracle-full.jsonl"):
        nodes = opened(CORPUS / "recorded-v4", row["id"]).history.nodes
        assert [nodes[m["seq"]].message for m in row["messages"]] == [m["message"] for m in row["messages"]]


@pytest.mark.parametrize("name", HOMES)
def test_doctor_knows_which_logs_the_host_opens(name):
    sessions = Keine(CORPUS / name).json("doctor")["sessions"]
    opens = {row["id"]: row["opens"] for row in sessions}
    for row in oracle(name):
        is_old = row["ok"] and opened(CORPUS / name, row["id"]).ref.header.migrates
        assert opens[row["id"]] == (None if is_old or row["id"] in UNKNOWN_TYPE_IDS else row["ok"]), row["id"]


def test_doctor_finds_only_the_faults_that_were_recorded():
    def codes(name):
        return sorted(finding["code"] for finding in Keine(CORPUS / name).json("doctor")["findings"])

    assert codes("recorded-v4") == ["lone-surrogate"]
    assert codes("plugins") == ["false-tombstone", "orphan-call", "provider-error"]


@pytest.mark.parametrize("name", ["recorded-v4", "recorded-v0", "plugins", "edge"])
def test_every_view_of_every_log_prints(name):
    keine = Keine(CORPUS / name)
    for row in oracle(name):
        for command in (
            ["show"],
            ["show", "--view", "all"],
            ["show", "--view", "events"],
            ["hidden"],
            ["export", "--hidden"],
        ):
            ran = keine.run(*command, row["id"])
            assert ran.status == (row["id"] == "future-generation") and "\x1b" not in ran.out


def test_an_archive_reads_like_its_session_and_has_its_images(keine):
    archive = CORPUS / "exports/dsh-session-rec-v4-images.zip"
    shown = keine.json("show", archive, "--view", "model")
    stored = Keine(CORPUS / "recorded-v4").messages("rec-v4-images", "model")
    assert [m["attachments"] for m in shown["messages"]] == [m["attachments"] for m in stored]
    assert "archive" in shown["read_only"]
    image = shown["messages"][1]["attachments"][0]
    assert len(Attachments(find_session(Home(keine.home), str(archive))).read_image(image["id"])) == image["size"]


def test_the_subagents_in_an_archive_are_named_and_can_be_shown(keine):
    archive = CORPUS / "exports/dsh-session-rec-v4-subagents.zip"
    names = keine.json("show", archive)["subagents"]
    assert names and [keine.json("show", archive / name)["session"] for name in names] == names


def test_steering_is_told_from_prompts():
    kinds = [m["kind"] for m in Keine(CORPUS / "recorded-v4").messages("rec-v4-steering")]
    assert "steering" in kinds and kinds[0] == "prompt"
