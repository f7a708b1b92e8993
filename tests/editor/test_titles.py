"""An edit has one title, in its preview, as it is applied and in the history."""

import pytest

from tests.support.paper_host import host_with_three_calls


@pytest.fixture
def host(home):
    return host_with_three_calls(home)


@pytest.mark.parametrize(
    ("command", "title"),
    [
        (("delete", "Q1", "A3b"), "Delete 2 messages"),
        (("delete", "Q1", "A1a"), "Delete 3 messages"),
        (("delete", "Q1", "A1a", "A1b"), "Delete 1 turn"),
        (("delete", "A1b", "OUT3", "--turn"), "Delete 2 turns"),
        (("delete-from", "Q2"), "Delete 2 turns from the end"),
        (("delete-from", "A2b"), "Delete 5 messages from the end"),
        (("recall", "Q2"), "Recall a prompt as a draft"),
        (("resend", "Q2", "--text", "Q8"), "Resend, in place of 2 turns"),
        (("rewrite", "A2a", "--text", "A8"), "Rewrite a reply"),
        (("rewrite", "OUT2", "--text", "OUT8"), "Rewrite an output"),
        (("trim", "OUT1", "OUT2"), "Trim 2 messages"),
        (("redact", "--text", "filler"), "Redact 3 messages"),
        (("summarize", "Q1", "Q2", "--text", "Done."), "Summarize 2 turns"),
    ],
    ids=str,
)
def test_an_edit_is_titled_by_what_it_does(host, command, title):
    def newest_title():
        return host.keine.json("history", "s")["edits"][0]["title"]

    assert host.queue_edit(*command)["preview"][0] == newest_title() == title
    host.drain()
    assert newest_title() == title
    assert host.edit("undo")["preview"][0] == newest_title() == f"Undo: {title}"


def test_a_preview_says_nothing_of_tokens_where_they_stay_the_same(host):
    preview = host.edit("rewrite", "Q2", "--text", "Q9")["preview"]
    assert "1 message changes" in preview and "tokens" not in " ".join(preview)
