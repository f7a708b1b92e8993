"""A command reads a long log once to fold it, and at most once more. It does not keep going back to its pages."""

import random
from collections import Counter
from functools import lru_cache
from statistics import median

import pytest

from keine_tui.cli import reading
from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.history import body, nodes
from keine_tui.history.content import BLANK, text_block
from keine_tui.log import pages
from keine_tui.log.events import Event

_TURNS = 150


@pytest.fixture
def fetched(home, monkeypatch):
    """How often each page has been fetched again, of a log whose turns were deleted in no order."""
    log = SessionWriter(home, "s")
    turns = []
    for _turn in range(_TURNS):
        prompt = log.prompt("Q")
        log.reply("needle", Tool("bash", {"command": "needle"}, "out"))
        turns.append((prompt, log.reply("A")))
    for first, last in random.Random(1).sample(turns, len(turns)):
        log.replace(first, last, [text_block(BLANK)], {"kind": "plugin:x"})
    log.prompt("the last needle")
    log.reply("A")
    log.save()

    counts = Counter()
    inflate_at_once = pages.inflate_at_once

    def counting(frames):
        counts[frames] += 1
        return inflate_at_once(frames)

    few_recent_messages = lru_cache(maxsize=64)(Event.message)
    monkeypatch.setattr(body, "recent_message", few_recent_messages)
    monkeypatch.setattr(nodes, "recent_message", few_recent_messages)
    monkeypatch.setattr(pages, "PAGE", 1000)
    monkeypatch.setattr(pages, "inflate_at_once", counting)
    return counts


def test_hidden_reads_scattered_deletions_in_the_logs_order(keine, fetched):
    spans = keine.json("hidden", "s")["spans"]
    turn = ["Q", "needle", "out", "A"]
    assert [[message["text"] for message in span["messages"]] for span in spans] == [turn] * _TURNS
    assert max(fetched.values()) == 1


def test_hidden_prints_the_same_whatever_is_read_together(keine, fetched, monkeypatch):
    monkeypatch.setattr(reading, "_READ_TOGETHER", 1)
    one_at_a_time = keine.run("hidden", "s")
    monkeypatch.setattr(reading, "_READ_TOGETHER", 100)
    assert keine.run("hidden", "s") == one_at_a_time


def test_a_redaction_names_a_hidden_message_while_its_page_is_at_hand(keine, fetched):
    assert keine.run("redact", "s", "--text=needle", "--dry-run").status == 0
    assert median(fetched.values()) == 1  # The context is at the end, and is read more often.


def test_a_search_settles_a_reply_while_its_page_is_at_hand(keine, fetched):
    assert len(keine.json("search", "needle")["hits"]) == 2 * _TURNS + 1
    assert not fetched
