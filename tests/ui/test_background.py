"""What crosses from a thread is frozen, and no error in the background goes unseen."""

import dataclasses
from collections.abc import Mapping

import pytest

from keine_tui import debug
from keine_tui.editor.lanes import Cancelled, Lane
from keine_tui.history.fold import History
from keine_tui.history.nodes import Node, Span
from tests.support.app import running
from tests.support.plugins import MoodyHost
from tests.support.tools import seq_of, three_turns


def parts_of(value):
    yield value
    if isinstance(value, Mapping):
        inner = value.values()
    elif isinstance(value, tuple | list | set | frozenset):
        inner = value
    elif dataclasses.is_dataclass(value):
        inner = [getattr(value, field.name) for field in dataclasses.fields(value)]
    else:
        inner = ()
    for each in inner:
        yield from parts_of(each)


@pytest.fixture
def debug_log(tmp_path, monkeypatch):
    path = tmp_path / "debug.log"
    monkeypatch.setenv("KEINE_LOG", str(path))
    debug.start_log()
    yield path
    monkeypatch.delenv("KEINE_LOG")
    debug.start_log()


async def test_a_snapshot_holds_nothing_that_the_follower_goes_on_changing(home, keine):
    log = three_turns(home)
    log.replace(seq_of(log, "A1"), seq_of(log, "A1"), [], {"kind": "plugin:other"})
    log.save()
    keine.edit("delete", "s", seq_of(log, "A4"), state="queued")
    async with running(home, "s") as app:
        snapshot = app.app.sessions[-1].snapshot
        assert snapshot.queue and snapshot.problems and snapshot.undo
        assert not [part for part in parts_of(snapshot) if isinstance(part, Node | Span | History)]

        before = [(message.seq, message.hidden_by) for message in snapshot.chat]
        log.compact(seq_of(log, "A3"), "short")
        log.save()
        await app.until("compacted")
        assert [(message.seq, message.hidden_by) for message in snapshot.chat] == before


async def test_a_fault_in_following_the_log_ends_the_app_and_is_logged_without_its_text(home, monkeypatch, debug_log):
    def broken(_session):
        raise ValueError(log.id + "ecret")

    log = three_turns(home)
    with pytest.raises(ValueError, match="secret"):
        async with running(home, "s") as app:
            monkeypatch.setattr("keine_tui.editor.session.Session.changed", broken)
            await app.until_true(lambda: app.app.return_code is not None)
    logged = debug_log.read_text(encoding="utf-8")
    assert "ValueError" in logged and "in broken" in logged and "secret" not in logged


async def test_the_debug_log_tells_what_was_done_and_holds_no_text(home, debug_log):
    with MoodyHost(three_turns(home), "keine") as host:
        host.error = (400, "hush")
        async with running(home, "s", urls=(host.url,)) as app:
            await app.press("/", *"OUT1", "enter", "G", "e", *"hush", "ctrl+s")
            assert "said hush" in app.words
    logged = debug_log.read_text(encoding="utf-8")
    assert "action send" in logged and "Refusal conflict" in logged
    assert not [word for word in ("hush", "OUT1", "Q3", "Session s") if word in logged]


def test_a_command_logs_its_name_and_its_refusal_and_not_its_arguments(home, keine, debug_log):
    three_turns(home)
    keine.refusal("rewrite", "s", "hush", "--text", "hush")
    logged = debug_log.read_text(encoding="utf-8")
    assert "command rewrite" in logged and "Refusal" in logged and "hush" not in logged


def test_a_debug_log_that_cannot_be_opened_is_named(keine, tmp_path, monkeypatch):
    monkeypatch.setenv("KEINE_LOG", str(tmp_path / "missing" / "debug.log"))
    ran = keine.run("list")
    assert ran.status == 1 and "KEINE_LOG" in ran.err and "debug.log" in ran.err


def test_a_lane_logs_an_error_that_nobody_waits_for_and_goes_on(debug_log):
    lane = Lane("test")
    lane.submit(lambda: 1 / 0)
    assert lane.submit(lambda: "next").result() == "next"
    assert "ZeroDivisionError" in debug_log.read_text(encoding="utf-8")


def test_a_closed_lane_finishes_its_jobs_in_order_and_takes_no_more():
    done = []
    lane = Lane("test")
    for number in range(50):
        lane.submit(lambda number=number: done.append(number))
    lane.close()
    assert isinstance(lane.submit(lambda: done.append("late")).exception(), Cancelled)
    lane.join()
    assert done == list(range(50))
