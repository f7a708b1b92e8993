"""Rewriting any message, and what that does to a reply's signatures."""

import pytest

from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.editor.diffs import short_diff
from keine_tui.edits.kinds.deletions import Delete
from keine_tui.history.content import text_block
from keine_tui.history.summaries import framed
from keine_tui.history.weights import gauge
from tests.support.paper_host import PaperHost
from tests.support.tools import picture

THOUGHT = "a thought that is long enough to trim"
CHAT_FORMAT = {"kind": "pi-ai", "api": "openai-completions", "provider": "p", "model": "m"}
GATEWAY = {"kind": "pi-ai", "api": "anthropic-messages", "provider": "mine", "model": "claude-x"}


def thinking_host(home, response, signature="sealed"):
    """Q1 A1 · Q2 A2 OUT1 (no text) OUT2 A3, each reply with reasoning and a replayState."""
    log = SessionWriter(home, "s")
    log.prompt("Q1")
    log.reply("A1", reasoning=THOUGHT)
    log.prompt("Q2")
    log.reply("A2", Tool("bash", {}, "OUT1"), reasoning=THOUGHT)
    log.reply("", Tool("bash", {}, "OUT2"), reasoning=THOUGHT)
    log.reply("A3", reasoning=THOUGHT)
    for event in log.events:
        if event["type"] == "assistant/message":
            message = event["data"]["message"]
            entries = [{"type": block["type"]} for block in message["content"]]
            entries[0]["thinkingSignature"] = signature
            message["source"]["replayState"] = {"response": response, "blocks": entries}
    log.save()
    return PaperHost(log)


def replies(host):
    return [message for message in host.messages() if message["role"] == "assistant"]


def signed(host):
    return ["replayState" in reply["source"] for reply in replies(host)]


def test_a_rewritten_reply_is_one_row_with_its_calls_and_can_be_restored(host):
    before = host.request()
    chat = host.keine.messages("s")
    assert host.edit("rewrite", "A2", "--text", "A2b")["preview"][3:5] == ["       − A2", "       + A2b"]
    after = host.keine.messages("s")
    assert [m["text"] for m in after] == [m["text"].replace("A2", "A2b") for m in chat]
    assert [(m["time"], m.get("calls")) for m in after] == [(m["time"], m.get("calls")) for m in chat]
    (span,) = host.keine.json("hidden", "s")["spans"]
    assert (span["kind"], span["by"], span["messages"][0]["text"]) == ("rewritten", "keine", "A2")
    assert host.keine.json("history", "s")["edits"][0]["changed"] == 1

    host.edit("restore", span["seq"])
    assert host.request() == before and host.keine.json("hidden", "s")["spans"] == []


def test_a_rewritten_output_is_called_rewritten_after_a_redo_too(host):
    for command in (["rewrite", "OUT1", "--text", "OUT1b"], ["undo"], ["redo"]):
        host.edit(*command)
    assert [span["kind"] for span in host.keine.json("hidden", "s")["spans"]] == ["rewritten"]


def test_the_gauge_counts_a_rewritten_reply_once(host):
    def tokens():
        history = host.session().history
        return gauge(history, history.surface.nodes()).tokens

    before = tokens()
    freed = host.edit("rewrite", "A1", "--text", "A1b " + "word " * 80)["freed"]
    assert freed < -90 and tokens() == before - freed


def test_what_cannot_be_rewritten_says_why(host, tmp_path):
    (tmp_path / "red.png").write_bytes(picture())
    assert host.refusal("rewrite", host.log.surface[0], "--text", "x") == "system-prompt"
    assert host.refusal("rewrite", "A1", "--text", "A1") == "unchanged"
    assert host.refusal("rewrite", "A1", "--text", "") == "empty-prompt"
    assert host.refusal("rewrite", "A1", "--image", tmp_path / "red.png") == "bad-image"
    assert host.refusal("rewrite", f"{host.seq('Q1')}..last", "--text", "x") == "ambiguous-target"


def test_a_summary_keeps_its_frame_and_its_history(host):
    seq = host.log.compact(host.seq("A1"), "A7")
    frame = [text_block("preamble <summary>"), text_block("</summary>")]
    host.log.events[seq]["data"]["content"] = [frame[0], text_block("A7"), frame[1]]
    host.log.save()
    host.edit("rewrite", "A7", "--text", "A8")
    assert host.messages()[1]["content"] == [frame[0], text_block("A8"), frame[1]]
    assert [m["kind"] for m in host.keine.messages("s")][:3] == ["prompt", "reply", "summary"]


def test_the_replay_state_follows_a_text_block_that_comes_or_goes(home):
    host = thinking_host(home, CHAT_FORMAT)
    host.edit("rewrite", "A2", "--text", "")
    textless = [m["seq"] for m in host.keine.messages("s") if m["kind"] == "reply"][2]
    host.edit("rewrite", textless, "--text", "A9")
    kinds = [[block["type"] for block in reply["content"]] for reply in replies(host)]
    assert kinds[1:3] == [["reasoning", "tool-call"], ["reasoning", "text", "tool-call"]]
    assert kinds == [[entry["type"] for entry in reply["source"]["replayState"]["blocks"]] for reply in replies(host)]


@pytest.mark.parametrize(("signature", "stays"), [("sealed", False), ("reasoning_content", True)])
def test_trimmed_reasoning_loses_its_signature_but_not_the_name_of_its_field(home, signature, stays):
    host = thinking_host(home, CHAT_FORMAT, signature)
    host.edit("trim", "OUT1", "--reasoning")
    assert replies(host)[1]["content"][0] == {"type": "reasoning", "text": "[reasoning trimmed]"}
    assert signed(host) == [True, stays, True, True] and "OUT1" in host.words()


@pytest.mark.parametrize(
    ("response", "later_ones_stay"),
    [
        (GATEWAY, False),
        (GATEWAY | {"model": "my-alias"}, False),
        (GATEWAY | {"provider": "anthropic"}, True),
        (GATEWAY | {"providerThinkingLevel": "high"}, True),
        (GATEWAY | {"model": "kimi-k2"}, True),
        (CHAT_FORMAT, True),
    ],
)
def test_later_signatures_go_only_where_the_route_would_not_drop_them(home, response, later_ones_stay):
    host = thinking_host(home, response)
    host.edit("trim", "OUT1")
    assert signed(host) == [True, True, later_ones_stay, later_ones_stay]
    assert len(host.keine.json("hidden", "s")["spans"]) == 1
    host.edit("undo")
    assert signed(host) == [True] * 4


def test_a_redacted_reply_loses_its_signature_which_may_hold_the_string_encrypted(home):
    host = thinking_host(home, CHAT_FORMAT)
    host.edit("redact", "--text", "A2")
    assert signed(host) == [True, False, True, True]


def test_a_host_that_cannot_replay_gets_the_edit_and_a_warning(home):
    plan = thinking_host(home, GATEWAY).plan(Delete, "Q1", own_turns=False)
    assert plan.edit.policy.turn == "none" and "may refuse the signed reasoning" in plan.notes[0]


def test_doctor_finishes_a_rewrite_whose_queue_entry_is_lost(host):
    host.queue_edit("rewrite", "A1", "--text", "A1b")
    host.cut_off(7)
    host.reopen()
    host.queue.remove(host.queue.entries()[0])
    assert "Q3" not in host.words()
    host.keine.run("doctor", "s", "--fix", "--yes")
    host.drain()
    assert host.words() == ["Q1", "A1b", "Q2", "A2", "OUT1", "OUT2", "A3", "Q3", "A4"]


def test_a_diff_has_only_what_changed_and_shows_a_long_line_where_it_changes():
    old = [f"line {n}" for n in range(100)] + ["x" * 200 + " wrong"]
    new = [*old[:10], "new", *old[11:100], "x" * 200 + " right"]
    assert [(line.sign, line.text) for line in short_diff(old, new)] == [
        ("−", "line 10"),
        ("+", "new"),
        ("…", "89 lines"),
        ("−", "…" + "x" * 23 + " wrong"),
        ("+", "…" + "x" * 23 + " right"),
    ]


@pytest.mark.parametrize("quote_index", [0, 2])
def test_words_to_edit_of_a_summary_include_the_messages_that_its_frame_quotes(quote_index):
    frame = ["Preamble.\n\n<compacted-summary>", "Summary.", "</compacted-summary>"]
    quote = "<recent-messages>\n[User] Q1\n</recent-messages>"
    texts = frame.copy()
    texts[quote_index] = (
        f"Preamble.\n\n{quote}\n\n<compacted-summary>" if quote_index == 0 else f"{frame[2]}\n\n{quote}"
    )
    parts = framed({"content": [text_block(text) for text in texts]})
    assert (parts.before, parts.after) == ([text_block(frame[0])], [text_block(frame[2])])
    assert sorted(block["text"] for block in parts.words) == [quote, "Summary."]
