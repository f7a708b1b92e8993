"""Edits from the keyboard, with no host: they reach the queue, and the screen says so."""

from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.edits.notes import Note, Reason
from keine_tui.history.content import text_block
from keine_tui.hosts.install import installed
from tests.support.app import running
from tests.support.plugins import PluginHost
from tests.support.tools import opened, seq_of, three_turns


def queued(keine):
    return [message["text"] for message in keine.messages("s") if message["queued"]]


async def test_escape_backs_out_and_enter_queues(home, keine):
    three_turns(home)
    async with running(home, "s") as app:
        await app.press("k", "x")
        assert "2 messages go" in app.text
        await app.press("escape")
        assert keine.queue() == []
        await app.press("x", "enter")
        assert "1 queued" in app.text and app.text.count("[queued: delete turn]") == 2
        await app.press("d")
        assert "already removes" in app.text
        await app.press("u", "enter")
        assert "[queued" not in app.text and keine.queue() == []


async def test_marks_and_a_range_make_one_edit(home, keine):
    three_turns(home)
    async with running(home, "s") as app:
        await app.press("g", "space", "G", "v", "k")
        assert "3 messages marked" in app.text
        await app.press("d", "enter")
        assert "marked" not in app.text
    assert len(keine.queue()) == 1 and queued(keine) == ["Q1", "Q3", "A4"]


async def test_the_first_edit_offers_to_connect_and_nothing_connects_unasked(home):
    three_turns(home)
    async with running(home, "s") as app:
        await app.press("D")
        assert "until you run `keine connect`" in app.words and "c connect now" in app.text
        await app.press("enter", "c", "escape")
        assert not installed(home)
        await app.press("g", "d", "c")
        assert installed(home) and "as the session next opens" in app.words


async def test_an_action_that_cannot_run_says_why(home):
    log = three_turns(home)
    log.compact(seq_of(log, "A1"), "short")
    log.save()
    async with running(home, "s") as app:
        for keys, why in (
            ("r", "only on your own prompts"),
            ("t", "Use delete"),
            ("gd", "inside a summary"),
        ):
            await app.press(*keys)
            assert why in app.words
        assert "d delete" not in app.text


async def test_the_twenty_heaviest_results_are_trimmed_in_four_keys(home, keine):
    log = SessionWriter(home, "s")
    log.prompt("heavy " * 9000)
    for n in range(30):
        log.reply("", Tool("bash", {}, f"{n}\n" + "line\n" * 50 * n, failed=n < 2))
    log.save()
    async with running(home, "s") as app:
        await app.press("w", "T", "t", "enter")
        assert [int(text.split()[0]) for text in queued(keine)] == list(range(10, 30))
        await app.press("escape", "/", *"is:failed", "enter", "a", "d")
        assert "4 messages go" in app.text
    assert len(keine.queue()) == 1


async def test_a_problem_is_counted_found_and_fixed(home, keine):
    log = three_turns(home)
    log.replace(seq_of(log, "Q2"), seq_of(log, "Q2"), [text_block("cut \ud83d")], {"kind": "user", "editedBy": "x"})
    log.save()
    async with running(home, "s") as app:
        assert "1 problem" in app.text
        await app.press("!", "enter")
        assert "cut ‹U+D83D›" in app.cursor
        await app.press("!", "f", "enter")
        assert "A fix is queued" in app.words
    assert [edit["op"] for edit in keine.queue()] == ["mend"]


async def test_the_queue_screen_previews_a_conflict_again_and_drops(home, keine):
    log = three_turns(home)
    keine.edit("resend", "s", seq_of(log, "Q3"), "--text", "typed", state="queued")
    queue = opened(home).queue
    queue.hold(queue.entries()[0], Note(Reason.MOVED))
    log.prompt("Q4")
    log.save()
    async with running(home, "s") as app:
        await app.press("Q")
        assert "held" in app.cursor and "has moved" in app.words
        await app.press("enter")
        assert "3 messages go" in app.text
        await app.press("enter")
        assert [edit["state"] for edit in keine.queue()] == ["waiting"]
        await app.press("d", "enter")
        assert keine.queue() == [] and "draft" in app.cursor and "typed" in app.cursor


async def test_through_a_plugin_a_queued_edit_goes_out_by_itself_once_the_session_is_live(home, monkeypatch):
    monkeypatch.setattr("keine_tui.editor.host_link.HOST_SECONDS", 0.02)
    with PluginHost(three_turns(home), "recall") as host:
        host.live = False
        async with running(home, "s", urls=(host.url,)) as app:
            await app.press("d", "enter")
            assert "model sees the messages until then" in app.words
            host.live = True
            await app.until("1 message hidden")
            assert "A4" not in app.text and len(host.edits) == 1


async def test_redo_and_the_history_from_the_keyboard(home, keine):
    three_turns(home)
    async with running(home, "s") as app:
        await app.press("H")
        assert "has not been edited" in app.text
        await app.press("escape", "d", "enter", "H")
        assert "◌ Delete 1 message [queued]" in app.text and "A4" in app.text
        await app.press("u", "enter")
        assert "↶ Delete [undone]" in app.text and keine.queue() == []
        await app.press("U")
        assert "1 message goes" in app.words
        await app.press("enter", "escape", "ctrl+r")
        assert "nothing to redo" in app.words and [edit["op"] for edit in keine.queue()] == ["delete"]


async def test_a_config_that_uses_the_keys_of_redo_and_history_keeps_its_meaning(home, keine):
    three_turns(home)
    async with running(home, "s", keys={"delete": "U", "weight": "H"}) as app:
        await app.press("U", "enter", "u", "enter", "ctrl+r", "enter", "f3")
        assert "◌ Delete 1 message [queued]" in app.text
        await app.press("escape", "H")
        assert "Weight" in app.text
