"""Sessions that DSH deletes, or moves to its SQLite store."""

import hashlib
import json
import shutil

import pytest

from keine_tui.editor.preview import preview
from keine_tui.editor.queueing import enqueue
from keine_tui.edits.kinds.deletions import Delete
from keine_tui.edits.targets import targets_of
from keine_tui.errors import Refusal
from keine_tui.files import write_atomically
from keine_tui.hosts.finder import Hosts
from tests.support.app import running
from tests.support.tools import opened, three_turns


def write_routing_record(home, session_id):
    name = hashlib.sha256(session_id.encode()).hexdigest()
    write_atomically(home / f"sessions/.segments/{name}.json", json.dumps({"id": session_id}).encode())


def delete_session(log):
    shutil.rmtree(log.path.parent)


def import_into_sqlite(log):
    write_routing_record(log.home, log.id)


CAUSES = [(delete_session, "deleted", "has been deleted"), (import_into_sqlite, "sqlite-store", "SQLite store")]


@pytest.mark.parametrize("command", [["show"], ["export"], ["delete", "last", "--yes"], ["copy", "--yes"]])
def test_command_refuses_a_stale_jsonl_file_by_id_and_by_path(home, keine, command):
    log = three_turns(home)
    import_into_sqlite(log)
    for session in ("s", log.path):
        assert keine.json(command[0], session, *command[1:])["error"]["code"] == "sqlite-store"


def test_list_names_the_cause_for_a_session_that_is_only_in_sqlite(home, keine):
    write_routing_record(home, "only-sqlite")
    (session,) = keine.json("list")["sessions"]
    assert session["id"] == "only-sqlite" and "SQLite" in session["problem"]


def test_search_reports_the_sessions_that_it_skips(home, keine):
    import_into_sqlite(three_turns(home))
    ran = keine.run("search", "Q1")
    assert ran.out == "" and "1 session is not searched" in ran.err


def test_list_skips_a_directory_that_dsh_is_deleting(home, keine):
    directory = three_turns(home).path.parent
    directory.rename(directory.with_name("s~deleting-1234"))
    assert keine.json("list")["sessions"] == []


@pytest.mark.parametrize(("make_unavailable", "code", "text"), CAUSES)
def test_enqueue_refuses_a_session_that_became_unavailable_after_the_preview(home, make_unavailable, code, text):
    log = three_turns(home)
    session = opened(home)
    shown = preview(session, Delete(targets_of(session.history.chat()[-1:])), Hosts())
    make_unavailable(log)
    with pytest.raises(Refusal, match=text) as error:
        enqueue(session, shown)
    assert (error.value.code, session.queue.entries()) == (code, [])


@pytest.mark.parametrize(("make_unavailable", "_code", "text"), CAUSES)
async def test_app_names_the_cause_and_queues_nothing(home, keine, make_unavailable, _code, text):
    log = three_turns(home)
    async with running(home, "s") as app:
        make_unavailable(log)
        await app.until(text)
        await app.press("d", "enter")
        assert text in app.words and "will not open" not in app.words
    assert keine.queue() == []


async def test_picker_names_the_cause_for_a_session_that_was_deleted_after_it_was_listed(home):
    log = three_turns(home)
    async with running(home) as app:
        delete_session(log)
        await app.press("enter")
        await app.until("has been deleted")


def test_queue_drop_prints_the_typed_text_of_a_deleted_session(home, keine):
    log = three_turns(home)
    key = keine.edit("send", "s", "--text", "typed text", state="queued")["key"]
    delete_session(log)
    assert f"keine queue drop {key}" in keine.run("queue").out
    assert "typed text" in keine.run("queue", "drop", key).out
