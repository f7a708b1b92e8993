"""The surface, and what lies under it."""

import json
import random

import pytest

from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.editor import searching
from keine_tui.editor.loading import read_tail
from keine_tui.history.content import BLANK, estimate, text_block
from keine_tui.history.conversation import open_holders
from keine_tui.history.fold import History
from keine_tui.history.outline import Outliner
from keine_tui.history.rows import all_rows
from keine_tui.history.search import Query
from keine_tui.history.shares import Part, shares
from keine_tui.history.weights import Gauge, gauge, select, total
from keine_tui.log import pages
from tests.support.tools import opened, seq_of, three_turns

STONE = [text_block(BLANK)]


def random_log(home, rng):
    log = SessionWriter(home, "s")
    for turn in range(25):
        log.prompt(f"Q{turn}")
        log.reply("A", *[Tool("bash", {}, "out")] * rng.randrange(1, 3))
        log.reply("done")
        for _edit in range(rng.choice([0, 0, 1, 3])):
            first = rng.randrange(1, len(log.surface))
            last = min(len(log.surface) - 1, first + rng.choice([0, 1, 4, 30]))
            log.replace(log.surface[first], log.surface[last], STONE, {"kind": "plugin:x"})
    log.save()
    return log


@pytest.mark.parametrize("seed", range(10))
def test_the_fold_of_any_tail_is_the_end_of_the_whole_fold(home, seed):
    rng = random.Random(seed)
    log = random_log(home, rng)
    session = opened(home)
    assert [node.seq for node in session.history.surface.nodes()] == log.surface and session.faults() == []
    assert {node.seq for node in all_rows(session.history.surface.nodes())} == session.history.nodes.keys()
    events = list(session.events())
    for start in rng.sample(range(len(events)), 25):
        tail = History(session.ref.header, partial=True)
        tail.apply(events[start:])
        seqs = [node.seq for node in tail.surface.nodes()]
        assert seqs == log.surface[len(log.surface) - len(seqs) :]


def test_the_first_screen_of_a_long_log_comes_from_its_end(home):
    log = SessionWriter(home, "s")
    rng = random.Random(1)
    for _turn in range(300):
        log.prompt(rng.randbytes(2000).hex())
        log.reply("A")
    log.save()
    session = opened(home)
    tail = [node.seq for node in read_tail(session.ref.file()).chat()]
    assert 10 < len(tail) < 200 and tail == log.surface[-len(tail) :]


@pytest.mark.parametrize(
    ("source", "kind", "by"),
    [
        ({"kind": "user", "producer": "message-recall"}, "removed", "message-recall"),
        ({"kind": "plugin:never-heard-of"}, "removed", "never-heard-of"),
        ({"kind": "dsh-rewind"}, "removed", "dsh-rewind"),
        ({"kind": "user"}, "removed", "unknown"),
        ({"kind": "user", "editedBy": "edit-turn"}, "rewritten", "edit-turn"),
        ({"kind": "plugin:keine-tui", "producer": "message-recall", "keine": {"key": "k"}}, "removed", "keine"),
    ],
)
def test_one_rule_names_the_kind_and_the_author(home, keine, source, kind, by):
    log = three_turns(home)
    log.replace(seq_of(log, "Q3"), seq_of(log, "Q3"), [text_block("instead")], source)
    log.save()
    (span,) = keine.json("hidden", "s")["spans"]
    assert (span["kind"], span["by"], [m["text"] for m in span["messages"]]) == (kind, by, ["Q3"])
    assert keine.texts("s")[-2:] == (["instead", "A4"] if kind == "rewritten" else ["A3", "A4"])


@pytest.mark.parametrize(
    ("first", "last", "kind", "keeps_time"),
    [("Q2", "A3", "prompt", True), ("A2", "A3", "prompt", False), ("note", "note", "context", True),
     ("note", "A5", "prompt", False), (BLANK, BLANK, "prompt", True), ("A4", "A4", "context", False)],
)  # fmt: skip
def test_another_plugins_rewording_is_shown_as_what_it_stands_for(home, first, last, kind, keeps_time):
    log = three_turns(home)
    log.replace(seq_of(log, "Q1"), seq_of(log, "Q1"), STONE, {"kind": "plugin:x"})
    log.prompt("Q4")
    log.inject([text_block("note")], "goal")
    log.reply("A5")
    seq = log.replace(seq_of(log, first), seq_of(log, last), [text_block("new")], {"kind": "user", "editedBy": "x"})
    log.save()
    node = opened(home).history.nodes[seq]
    assert (node.kind, node.time == log.events[seq_of(log, first)]["time"]) == (kind, keeps_time)


def test_chains_resolve_under_a_compaction(home, keine):
    log = three_turns(home)
    edited = {"kind": "user", "editedBy": "x"}
    first = log.replace(seq_of(log, "Q1"), seq_of(log, "Q1"), [text_block("Q1b")], edited)
    log.replace(first, first, [text_block("Q1c")], edited)
    log.replace(seq_of(log, "Q2"), seq_of(log, "A3"), STONE, {"kind": "plugin:x"})
    summary = log.compact(seq_of(log, "Q3"), "short")
    log.save()
    assert [(m["text"], m["hidden"]) for m in keine.messages("s")] == [
        ("Q1c", True), ("A1", True), ("Q3", True), ("short", False), ("A4", False)
    ]  # fmt: skip
    assert keine.texts("s", "model") == ["short", "A4"]
    assert keine.texts("s", "all") == [
        "Q1",
        "Q1b",
        "Q1c",
        "A1",
        "Q2",
        "A2",
        "OUT1",
        "OUT2",
        "A3",
        BLANK,
        "Q3",
        "short",
        "A4",
    ]
    assert [span["within"] for span in keine.json("hidden", "s")["spans"]] == [first + 1, summary, summary, None]


def test_a_chain_of_thousands_needs_no_recursion(home):
    log = three_turns(home)
    for _edit in range(3000):
        log.replace(log.surface[-1], log.surface[-1], STONE, {"kind": "plugin:x"})
    log.save()
    history = opened(home).history
    outermost = history.surface.last
    assert len(all_rows(history.surface.nodes())) == 3010
    assert [gap.amount.messages for gap in Outliner().follow(history.chat_with_markers()).gaps.values()] == [1]
    assert [node.seq for node in open_holders([outermost], lambda node: node is outermost).contents] == [
        seq_of(log, "A4")
    ]


def test_the_gauge_is_the_providers_count_until_an_edit_makes_it_an_estimate(home):
    def read():
        history = opened(home).history
        return gauge(history, history.surface.nodes())

    log = SessionWriter(home, "s")
    heavy = log.prompt("x" * 4000)
    usage = log.events[log.reply("A1")]["data"]["usage"]
    log.save()
    assert read() == (sum(usage.values()), 128_000, False, 0)
    log.replace(heavy, heavy, STONE, {"kind": "plugin:x"})
    log.save()
    assert read().estimated and sum(usage.values()) - read().tokens == pytest.approx(1000, abs=5)


def test_a_search_of_a_long_log_tells_each_hit_once_newest_first(home, monkeypatch):
    monkeypatch.setattr(searching, "_TAILS_IN_A_LONG_LOG", 1)
    monkeypatch.setattr(pages, "PAGE", 1)  # so that a call and its result are on different pages
    log = SessionWriter(home, "s")
    rng = random.Random(1)
    results = []
    for _turn in range(60):
        log.prompt(rng.randbytes(4000).hex())
        results.append(log.reply("", Tool("bash", {"command": "needle"}, "out")) + 2)
        log.reply("A")
    log.replace(results[0] - 2, results[0], STONE, {"kind": "plugin:x"})
    log.save()
    hits = list(searching.search_session(opened(home).ref, Query("needle")))
    assert [hit.message.seq for hit in hits] == results[::-1] and [hit.removed for hit in hits] == [False] * 59 + [True]


def test_chinese_weighs_more_a_character_than_english():
    assert estimate("a" * 100) == 25 and estimate("字" * 100) == 65


def test_weights_add_up_and_filters_narrow(home):
    log = SessionWriter(home, "s")
    log.prompt("Q1")
    log.reply("", Tool("bash", {}, "x" * 9000 + "\n[exit code: 2]"), Tool("read", {}, "needle"), reasoning="hmm " * 100)
    log.reply("A1")
    log.save()
    nodes = opened(home).history.surface.nodes()
    for counted in (total(nodes) // 3, total(nodes) + 70, total(nodes) + 170):
        found = {share.part: share for share in shares(nodes, Gauge(counted, 0, estimated=False, tool_list=70))}
        assert sum(share.tokens for share in found.values()) == counted
        assert next(iter(found)) is Part.OUTPUTS and [tool for tool, _n in found[Part.OUTPUTS].tools] == [
            "bash",
            "read",
        ]
    assert (found[Part.TOOLS].tokens, found[Part.OTHER].tokens) == (70, 100)
    for terms, found in {
        ">2k": [3],
        "is:failed": [3],
        "tool:READ": [4],
        "kind:tool <99": [4],
        "NEEDLE": [4],
        "top:1": [0],
    }.items():
        assert select(nodes, terms) == [nodes[at] for at in found], terms


@pytest.mark.parametrize("text", ['say "Hi"', "C:\\Users", "你好", "ÉCOLE", "a\tb", "😀", "src/app.py"])
def test_search_finds_text_however_json_spells_it(home, text):
    log = SessionWriter(home, "s")
    prompt = log.prompt(f"before {text} after")
    reply = log.reply("", Tool("bash", {"command": text}, "out"))
    call = log.events[reply]["data"]["message"]["content"][0]
    call["arguments"] = log.events[reply + 1]["data"]["arguments"] = json.dumps({"command": text})  # with \u escapes
    log.save()
    assert [node.seq for node in opened(home).history.chat() if Query(text.lower()).matches(node)] == [
        prompt,
        reply + 2,
    ]
