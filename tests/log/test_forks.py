"""The parents of forks whose headers name none."""

import copy
import json
import shutil

from keine_tui.demo.writer import SessionWriter
from keine_tui.editor.families import family_order
from keine_tui.files import write_atomically
from keine_tui.log.home import Home
from tests.support.tools import three_turns


def write_fork(parent, name, turn_count, created_after):
    """Write a fork of the first `turn_count` turns as DSH 0.4 does, with one more turn of its own."""
    turn_ends = [event for event in parent.events if event["type"] == "turn/end"]
    boundary = turn_ends[turn_count - 1]
    fork = SessionWriter(parent.home, name, time=created_after.time + 1000)
    fork.header["isSeeded"] = True
    fork.events = copy.deepcopy(parent.events[: boundary["seq"] + 1])
    fork.surface = [seq for seq in parent.surface if seq < boundary["seq"]]
    fork.turn = turn_count
    fork.emit("session/end-seed", {"inherited": True})
    fork.events[-1]["time"] = boundary["time"]
    fork.prompt(f"Q {name}")
    fork.reply(f"A {name}")
    fork.save()
    return fork


def get_parents(home):
    return {ref.id: ref.header.parent for ref in Home(home).sessions()}


def test_parent_is_inferred_among_siblings_with_the_same_prefix(home):
    root = three_turns(home, "root")
    three_turns(home, "unrelated")
    first = write_fork(root, "first", 2, created_after=root)
    second = write_fork(root, "second", 2, created_after=first)
    write_fork(second, "grandchild", 3, created_after=second)
    expected = {"root": None, "unrelated": None, "first": "root", "second": "root", "grandchild": "second"}
    assert get_parents(home) == expected


def test_recorded_parent_takes_precedence_over_inference(home):
    root = three_turns(home, "root")
    first = write_fork(root, "first", 2, created_after=root)
    write_fork(first, "second", 1, created_after=first)
    write_atomically(home / "keine-tui/forks/s-second.json", json.dumps({"format": 1, "sources": ["first"]}).encode())
    assert get_parents(home)["second"] == "first"


def test_fork_of_a_deleted_session_has_no_parent(home):
    root = three_turns(home, "root")
    three_turns(home, "unrelated")
    write_fork(root, "fork", 2, created_after=root)
    shutil.rmtree(root.path.parent)
    assert get_parents(home) == {"unrelated": None, "fork": None}


def test_family_order_puts_a_fork_under_its_inferred_parent(home):
    root = three_turns(home, "root")
    unrelated = three_turns(home, "unrelated", time=root.time)
    write_fork(root, "fork", 2, created_after=unrelated)
    rows = [(row.ref.id, row.depth) for row in family_order(Home(home).sessions())]
    assert rows == [("root", 0), ("fork", 1), ("unrelated", 0)]
