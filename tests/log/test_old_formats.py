"""Formats v0 to v3 and export archives, on small generated logs. test_corpus.py has real ones, where they are."""

import json

import pytest

from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.history.content import text_block
from keine_tui.log.attachments import Attachments
from keine_tui.log.home import Home
from keine_tui.log.lookup import find_session
from tests.support.old_formats import old_rows, save_archive, save_as
from tests.support.tools import frame, opened, picture, seq_of, three_turns

VERSIONS = [0, 1, 2, 3]


@pytest.fixture
def log(home):
    """With a tombstone, a compaction, injected context and a call that failed."""
    log = three_turns(home)
    log.replace(seq_of(log, "A4"), seq_of(log, "A4"), [text_block("x")], {"kind": "plugin:other"})
    log.compact(seq_of(log, "A1"), "short")
    log.prompt("Q4")
    log.inject([text_block("where we are")], "runtime-context")
    log.reply("A5", Tool("bash", {"command": "false"}, "OUT3", failed=True))
    log.reply("A6")
    log.save()
    return log


def read(keine, view):
    """All but the seqs, which differ by format, and the system prompt, which is no message before v3."""
    messages = [message for message in keine.messages("s", view) if message["role"] != "system"]
    return [{name: value for name, value in message.items() if name != "seq"} for message in messages]


@pytest.mark.parametrize("version", VERSIONS)
def test_an_old_log_reads_as_the_same_session_in_v4_does(keine, log, version):
    def everything():
        spans = [(span["kind"], span["by"], span["within"]) for span in keine.json("hidden", "s")["spans"]]
        return [read(keine, view) for view in ("chat", "model", "all")], spans, keine.run("export", "s").out

    expected = everything()
    save_as(log, version)
    assert opened(log.home).history.header.version == version
    assert everything() == expected
    assert keine.json("doctor", "s")["findings"] == []
    assert [hit["id"] for hit in keine.json("search", "out3")["hits"]] == [read(keine, "chat")[-2]["id"]]


@pytest.mark.parametrize("version", VERSIONS)
def test_an_edit_queued_on_an_old_log_finds_its_messages_after_migration(keine, log, version):
    save_as(log, version)
    keine.edit("delete", "s", keine.seq("s", "OUT1"), state="queued")
    log.save()  # The host publishes v4 beside the old file, with other seqs.
    assert [message["text"] for message in keine.messages("s") if message["queued"]] == ["A2", "OUT1", "OUT2"]
    assert keine.edit("undo", "s")["dropped"] and len(keine.edit("redo", "s", state="queued")["removes"]) == 3


def write_v0(log, rows):
    path = save_as(log, 0)
    path.write_bytes(b"".join(frame(json.dumps(row).encode() + b"\n") for row in rows))


def test_the_earliest_logs_have_flat_messages_without_ids(keine, home):
    log = three_turns(home)
    rows = old_rows(log, 0)
    for row in rows[1:]:
        if row["type"] == "user/message":
            del row["data"]["id"], row["data"]["role"]
        elif row["type"] == "assistant/message":
            message = row["data"].pop("message")
            row["data"] |= {"content": message["content"], "provenance": message["source"]}
        elif row["type"] == "tool/result":
            (result,) = row["data"].pop("message")["content"]
            row["data"] |= {"callId": result["toolCallId"], "content": result["content"]}
    write_v0(log, rows)
    messages = keine.messages("s")
    assert [message["text"] for message in messages] == ["Q1", "A1", "Q2", "A2", "OUT1", "OUT2", "A3", "Q3", "A4"]
    assert all(message["id"] == f"legacy-message:s:{message['seq']}" for message in messages)
    assert [message["tool"] for message in messages if message["role"] == "tool"] == ["bash", "write"]


def test_a_v0_log_that_the_host_cannot_migrate_is_read_only(keine, home):
    log = three_turns(home)
    rows = old_rows(log, 0)
    next(row for row in rows if row["type"] == "user/message")["data"]["source"]["producer"] = "some-plugin"
    write_v0(log, rows)
    assert [finding["code"] for finding in keine.json("doctor", "s")["findings"]] == ["cannot-migrate"]
    assert keine.refusal("delete", "s", keine.seq("s", "A1"))["code"] == "read-only"


def test_an_archive_has_its_session_its_subagents_and_its_images_and_is_read_only(keine, tmp_path):
    elsewhere = tmp_path / "elsewhere"
    log = SessionWriter(elsewhere, "parent")
    image = log.image("a.png", picture())
    log.prompt("Q1", [image])
    log.reply("A1")
    attachment_id = image["attachment"]["attachmentId"]
    archive = save_archive(
        tmp_path / "export.zip", log, [three_turns(elsewhere, "child")], [(attachment_id, picture())]
    )

    shown = keine.json("show", archive)
    assert [message["text"] for message in shown["messages"]] == ["Q1", "A1"] and shown["subagents"] == ["child"]
    assert keine.texts(archive / "child")[-1] == "A4"
    assert Attachments(find_session(Home(keine.home), str(archive))).read_image(attachment_id) == picture()
    assert "archive" in keine.refusal("delete", archive, shown["messages"][0]["seq"])["message"]
