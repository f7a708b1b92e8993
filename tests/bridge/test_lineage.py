"""The bridge's reading of a log against keine's own, after random edits. KEINE_STORIES makes a longer run."""

import os
import random
from types import SimpleNamespace

import pytest

from keine_tui.demo.writer import SessionWriter
from keine_tui.edits.edit import Edit
from keine_tui.edits.future import FutureContext
from keine_tui.edits.kinds.undo import Undo
from keine_tui.edits.planning import Situation
from keine_tui.edits.policy import Policy, Turn
from keine_tui.edits.steps import step_from_json
from keine_tui.history.authors import DSH
from keine_tui.history.content import text_of
from keine_tui.history.marks import Op
from keine_tui.history.nodes import Kind
from keine_tui.history.problems import unpaired
from keine_tui.history.rows import chat_rows
from keine_tui.log.events import cited_seqs
from keine_tui.log.home import Home
from tests.support.paper_host import PaperHost
from tests.support.paper_story import PaperStory
from tests.support.recall_plugin import edit_as_plugin, reroll_as_plugin
from tests.support.rig import ask_bridge_code
from tests.support.signed_story import SignedStory, assert_signatures_hold
from tests.support.stories import first_seq, word_in, words_of
from tests.support.tools import CORPUS, needs_corpus, opened

DRAWN = """events => {
  const showing = new Showing(events)
  const drawn = events.filter(event => hasMessage(event) && !showing.hidden.has(event))
  const texts = drawn.map(event => [event.seq, textOf(messageOf(showing.reworded.get(event) ?? event))])
  return { plain: showing.isPlain, texts }
}"""
WINDOW = {"window/showing.mjs": "Showing", "events.mjs": "hasMessage, messageOf, textOf"}


@pytest.fixture(scope="module")
def stories(tmp_path_factory):
    told = []
    for seed in range(int(os.environ.get("KEINE_STORIES", 6))):
        story = (PaperStory, SignedStory)[seed % 2](tmp_path_factory.mktemp("story"), random.Random(3000 + seed))
        story.play(30)
        told.append(story)
    told.append(both_versions_after_a_swap(tmp_path_factory.mktemp("story")))
    return [*told, *(build_recall_plugin_story(tmp_path_factory.mktemp("story"), count) for count in range(6))]


def build_recall_plugin_story(home, undo_count):
    """Two edits and two rerolls by dsh-message-recall, a later turn, and then undos, one of which is redone."""
    host = PaperHost(SessionWriter(home, "s"))
    host.talk("Q1", ["A1", "OUT1"], ["A2"])
    host.talk("Q2", ["A3"])
    edit_as_plugin(host, "A1", "A1b")
    reroll_as_plugin(host, "Q2", "A4")
    edit_as_plugin(host, "Q2", "Q2b")
    reroll_as_plugin(host, "Q2b", "A5")
    host.talk("Q3", ["A6"])
    for command in ["undo", "undo", "undo", "undo", "redo"][:undo_count]:
        host.edit(command)
    return SimpleNamespace(host=host, session=host.session, told=f"{undo_count} undos")


def both_versions_after_a_swap(home):
    """A fork that is cut during the swap has the newer version hidden in front of the older one."""
    story = PaperStory(home, random.Random(0))
    for move in ("talk", "talk", "resend", "keep_version", "undo", "restore"):
        assert getattr(story, move)(), move
    return story


def texts_of(nodes):
    return [(node.kind, text_of(node.message)) for node in nodes]


def seqs_of(story, kind):
    return [event["seq"] for event in story.host.log.events if event["type"] == kind]


def test_the_window_shows_what_keine_does_wherever_its_page_starts(stories, tmp_path):
    given = [[story.host.log.events, seqs_of(story, "turn/start") + seqs_of(story, "step/start")] for story in stories]
    answers = ask_bridge_code(
        tmp_path, WINDOW, f"given.map(([log, starts]) => starts.map(seq => log.slice(seq)).map({DRAWN}))", given
    )
    for story, (_log, starts), pages in zip(stories, given, answers, strict=True):
        chat = story.session().history.chat()
        for start, page in zip(starts, pages, strict=True):
            drawn = [word_in(text) for _seq, text in page["texts"] if word_in(text)]
            # A summary that reaches into the page is drawn there, if the page has a row to draw it in.
            straddling = words_of(node for node in chat if node.kind is Kind.SUMMARY and first_seq(node) < start)
            drawn = [word for word in drawn if word not in straddling]
            assert drawn == words_of(node for node in chat if first_seq(node) >= start), (start, story.told)


def test_a_fork_at_any_turn_becomes_its_parent_up_to_there_and_undo_takes_that_back(stories, tmp_path):
    imports = {"forks/paper.mjs": "PaperSession", "forks/planning.mjs": "planInheritance", "events.mjs": "messageOf"}
    plan = """given.map(([log, ends]) => ends.map(end => {
        const options = { key: 'k', inherited: end + 1, ownTurns: true }
        const paper = events => new PaperSession(new Map(), events, messageOf)
        return planInheritance(paper(log), paper(log.slice(0, end + 1)), options)
    }))"""
    given = [[story.host.log.events, seqs_of(story, "turn/end")] for story in stories]
    answers = ask_bridge_code(tmp_path, imports, plan, given)

    ways = set()
    for story, (events, ends), plans in zip(stories, given, answers, strict=True):
        chat = story.session().history.chat()
        for end, planned in zip(ends, plans, strict=True):
            fork = SessionWriter(tmp_path / "home", "fork")
            fork.events = events[: end + 1]
            fork.save()
            history = opened(fork.home, "fork").history
            steps = tuple(map(step_from_json, planned["steps"]))
            policy = Policy.decide(Turn(planned["turn"]), 0, sends=False, to_end=False)
            edit = Edit("k", "fork", Op.INHERIT, 0, end + 1, steps, policy, {})
            future = FutureContext(history, [edit])

            wanted = texts_of(node for node in chat if first_seq(node) <= end)
            assert texts_of(chat_rows(future.nodes())) == wanted, (end, story.told)
            assert unpaired(future.nodes()) == []
            assert_signatures_hold([node.message for node in future.nodes()], story.told)
            assert bool(steps) == (wanted != texts_of(history.chat())) or isinstance(story, SignedStory)
            if wanted != texts_of(history.chat()):
                undo = Undo().plan(Situation(future, lambda _image: False, own_turns=True)).edit
                undone = FutureContext(history, [edit, undo])
                assert texts_of(chat_rows(undone.nodes())) == texts_of(history.chat()), (end, story.told)
            ways.update(step.way for step in steps)
    assert ways == {"hide", "reword", "replay"}


@needs_corpus
def test_on_real_logs_the_window_changes_only_edited_sessions_and_then_as_keine_does(tmp_path):
    sessions = []
    for home in sorted(path.parent for path in CORPUS.glob("*/oracle.jsonl")):
        refs = [ref for ref in Home(home).sessions() if ref.header.version == 4 and not ref.faults]
        sessions += [session for session in (opened(home, ref.id) for ref in refs) if not session.faults()]
    logs = [[row | _spelt_out(row) for row in (event.row() for event in session.events())] for session in sessions]
    answers = ask_bridge_code(tmp_path, WINDOW, f"given.map({DRAWN})", logs)

    edited = 0
    for session, answer in zip(sessions, answers, strict=True):
        history = session.history
        if all(span.by == DSH for span in history.spans):
            assert answer["plain"], session.ref.id
            continue
        edited += 1
        spoken = (Kind.PROMPT, Kind.STEERING, Kind.REPLY)
        drawn = [text for seq, text in answer["texts"] if history.nodes[seq].kind in spoken]
        assert drawn == [text_of(node.message) for node in history.chat() if node.kind in spoken], session.ref.id
    assert edited >= 10


def _spelt_out(row):
    """The page gets the cited seqs one by one."""
    return {"sourceEventSeqs": cited_seqs(row)} if "sourceEventSeqs" in row else {}
