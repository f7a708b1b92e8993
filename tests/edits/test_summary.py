"""A note of the user's in the place of turns."""

from keine_tui.editor.drafts import Drafts
from keine_tui.editor.intents import intent_of_draft
from keine_tui.editor.preview import plan_for
from keine_tui.hosts.finder import Hosts


def test_it_takes_whole_turns_and_is_shown_as_the_users_and_restored(host):
    before = host.request()
    host.edit("summarize", f"{host.seq('A1')}..{host.seq('OUT1')}", "--text", "Q9")
    assert host.words() == ["Q9", "Q3", "A4"]
    shown = host.keine.run("show", "s").out
    assert "Your summary" in shown and "A3" not in shown
    (span,) = host.keine.json("hidden", "s")["spans"]
    assert (span["kind"], span["by"], len(span["messages"])) == ("summarized", "keine", 7)
    assert [hit["hidden"] for hit in host.keine.json("search", "A3")["hits"]] == [True]
    assert host.refusal("delete", span["messages"][0]["seq"]) == "already-hidden"

    host.edit("restore", span["seq"])
    assert host.request() == before


def test_turns_that_lie_apart_go_and_the_one_between_them_stays(host):
    assert "lie apart" in " ".join(host.edit("summarize", "Q1", "A4", "--text", "Q9")["preview"])
    assert host.words() == ["Q9", "Q2", "A2", "OUT1", "OUT2", "A3"]


def test_the_turn_before_a_summary_ends_there(host):
    host.edit("summarize", "Q2", "--text", "Q9")
    host.edit("delete", "Q1", "--turn")
    assert host.words() == ["Q9", "Q3", "A4"]


def test_a_summary_of_dshs_summary_does_not_bring_its_history_into_the_chat(host):
    host.log.compact(host.seq("A1"), "A7")
    host.log.save()
    host.edit("summarize", "A7", "--text", "Q9")
    assert [m["kind"] for m in host.keine.messages("s")][:2] == ["summary", "prompt"]


def test_a_dropped_summary_becomes_a_draft_for_the_same_turns(host, home):
    host.queue_edit("summarize", "Q1", "Q2", "--text", "Q9")
    host.queue_edit("undo")
    (draft,) = Drafts(home, "s").all()
    session = host.session()
    assert len(plan_for(session, intent_of_draft(session, draft), Hosts()).effects.goes) == 7


def test_it_needs_a_note_and_the_model_needs_a_host(host):
    assert host.refusal("summarize", "Q1") == host.refusal("summarize", "Q1", "--text", " ") == "empty-prompt"
    assert host.refusal("summarize", "Q1", "--ask-model") == "no-host"


def test_it_is_redone_on_top_of_a_queued_edit_that_was_made_anew(host):
    host.queue_edit("rewrite", "A1", "--text", "A1b")
    host.queue_edit("summarize", "Q3", "--text", "Q9")
    for move in ("undo", "undo", "redo"):
        host.queue_edit(move)
    host.edit("redo")
    assert host.words() == ["Q1", "A1b", "Q2", "A2", "OUT1", "OUT2", "A3", "Q9"]
