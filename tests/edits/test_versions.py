"""Swapping the versions of a resent prompt."""

import random

import pytest

from keine_tui.demo.writer import SessionWriter
from keine_tui.editor.preview import plan_for
from keine_tui.editor.queueing import enqueue
from keine_tui.editor.versions import versions_of
from keine_tui.edits.kinds.keep import KeepVersion
from keine_tui.errors import Refusal
from keine_tui.history.content import text_of
from keine_tui.history.frozen import Freezer
from keine_tui.history.outline import Outliner
from keine_tui.hosts.finder import Hosts
from tests.support.app import running
from tests.support.paper_host import PaperHost


@pytest.fixture
def host(home):
    """Q2 has been resent as Q2b, and that as Q2c. The first version has a tool's output, and a turn after it."""
    host = PaperHost(SessionWriter(home, "s"))
    host.talk("Q1", ("A1",))
    host.talk("Q2", ("A2", "OUT2"), ("A3",))
    host.talk("Q4", ("A4",))
    for old, new in (("Q2", "b"), ("Q2b", "c")):
        host.answer = f"A2{new}"
        host.edit("resend", old, "--text", f"Q2{new}")
    return host


def versions(host):
    session = host.session()
    prompt = [node for node in session.history.chat() if node.kind == "prompt"][1]
    return versions_of(session, Freezer(), prompt.base.seq)


def keep(host, number):
    session = host.session()
    enqueue(session, plan_for(session, KeepVersion((versions(host)[number - 1].holder,)), Hosts()))
    host.drain()


def badges(host):
    return [number.text for number in Outliner().follow(host.session().history.chat_with_markers()).versions.values()]


def test_a_kept_version_comes_back_with_its_answers_as_one_edit_and_leaves_no_second_copy(host):
    assert badges(host) == ["‹ 3/3 ›"]
    keep(host, 1)
    assert host.words() == ["Q1", "A1", "Q2", "A2", "OUT2", "A3", "Q4", "A4"] and badges(host) == ["‹ 1/3 ›"]
    assert [text_of(version.rows[0].message) for version in versions(host)] == ["Q2", "Q2b", "Q2c"]
    everything = host.keine.texts("s", "all")
    assert [everything.count(text) for text in ("Q2", "Q2b", "Q2c", "A4")] == [1, 1, 1, 1]
    assert [edit["op"] for edit in host.keine.json("history", "s")["edits"]] == ["keep-version", "resend", "resend"]


def test_what_was_said_since_goes_with_its_version_and_a_new_resend_is_the_next_one(host):
    keep(host, 2)
    host.talk("Q5", ("A5",))
    host.edit("resend", "Q2b", "--text", "Q2d")
    assert badges(host) == ["‹ 4/4 ›"]
    keep(host, 2)
    assert host.words() == ["Q1", "A1", "Q2b", "A2b", "Q5", "A5"]


def test_a_deleted_turn_is_no_version_and_ends_the_family(host):
    first = versions(host)[0].holder
    host.edit("delete", "Q2c", "--turn")
    host.talk("Q5", ("A5",))
    assert badges(host) == []
    with pytest.raises(Refusal, match="no longer a version"):
        plan_for(host.session(), KeepVersion((first,)), Hosts())


@pytest.mark.parametrize("seed", range(6))
def test_undo_and_redo_of_any_swaps_give_exactly_the_earlier_requests(host, seed):
    rng = random.Random(seed)
    host.edit("undo")
    before_resend = host.request()
    host.edit("redo")
    requests = [before_resend, host.request()]
    for _swap in range(4):
        keep(host, rng.choice([number for number, each in enumerate(versions(host), 1) if each.holder]))
        requests.append(host.request())
    for request in reversed(requests[:-1]):
        host.edit("undo")
        assert host.request() == request
    for request in requests[1:]:
        host.edit("redo")
        assert host.request() == request and badges(host)[0].endswith("/3 ›")


def test_a_newer_version_is_not_restored_in_front_of_the_older_one_that_was_kept(host):
    keep(host, 1)
    before = host.words()
    assert host.keine.refusal("restore", "s", host.span("Q2c"))["code"] == "out-of-order"
    assert host.words() == before


def test_an_older_version_is_restored_in_front_of_the_one_that_was_kept(host):
    keep(host, 2)
    host.keine.json("restore", "s", host.span("Q2"), "--yes")
    host.drain()
    assert host.words() == ["Q1", "A1", "Q2", "A2", "OUT2", "A3", "Q4", "A4", "Q2b", "A2b"]


async def test_the_versions_on_screen_follow_what_the_agent_adds(host):
    async with running(host.log.home, "s", size=(150, 30)) as app:
        await app.press("<")
        assert "A2b" in app.text and "A2c" in app.text
        host.talk("Q5", ("A5",))
        await app.until("A5")
        assert "A2b" in app.text
