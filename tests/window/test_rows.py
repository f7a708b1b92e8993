"""DSH's own window, in a real browser, against `keine show`."""

import os
import random

import pytest

from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.history.content import text_block
from tests.support.host_story import HostStory
from tests.support.paper_host import TAG
from tests.support.recall_plugin import REROLL_SOURCE, write_plugin_edit
from tests.support.rig import Reply, bash, wait_for
from tests.support.talks import ALL, foreign_write, held_turn, next_request, output, talk
from tests.support.tools import picture
from tests.support.wire import words

# Notes every row that the page ever draws, however briefly.
WATCH = """
window.everDrawn = new Set()
new MutationObserver(() => {
  for (const row of document.querySelectorAll('[data-chat-flow-kind]')) window.everDrawn.add(row.textContent)
}).observe(document, { childList: true, subtree: true, characterData: true })"""


def shown_by_keine(keine, sid, *kinds):
    """The window draws a summary of the user's as a prompt."""
    is_own = "The user has summarized"
    messages = [message for message in keine.messages(sid) if message["kind"] in kinds or is_own in message["text"]]
    return [word for message in messages for word in TAG.findall(message["text"])]


def assert_chat_agrees(window, keine, sid):
    window.expect(window.said, shown_by_keine(keine, sid, "prompt", "steering", "reply"))
    window.expect(window.empty_turns, set())
    calls = [row for row in window.rows() if row["kind"] == "tool-call"]
    assert len(calls) == sum(message["kind"] == "result" for message in keine.messages(sid))
    assert window.errors == window.warnings == []


def assert_agrees(window, keine, sid):
    assert_chat_agrees(window, keine, sid)
    window.tab("Trajectory")
    window.expect(window.trajectory, shown_by_keine(keine, sid, "prompt", "steering", "reply", "result"))
    text = window.page.locator("[data-trajectory-scroll]").inner_text()
    assert not any(trace in text for trace in ("\u200b", "message removed", "[deleted]", "keine-tui"))
    window.tab("Chat")


def test_a_copy_is_drawn_without_its_markers(rig, keine, window):
    sid = talk(rig)
    keine.edit("delete", sid, keine.seq(sid, "A1"))
    copy = keine.edit("copy", sid)["copy"]
    window.open(rig.login, copy)
    assert_agrees(window, keine, copy)


def test_it_follows_every_kind_of_edit_live_and_after_a_reload(rig, keine, window):
    sid = talk(rig, lines=30)
    window.open(rig.login, sid)

    def check(*command, reload=False):
        name, *arguments = command
        if arguments and TAG.fullmatch(str(arguments[0])):
            arguments[0] = next(m["seq"] for m in keine.messages(sid) if arguments[0] in TAG.findall(m["text"]))
        keine.edit(name, sid, *arguments)
        rig.idle(sid)
        assert_agrees(window, keine, sid)
        if reload:
            window.open(rig.login, sid)
            assert_agrees(window, keine, sid)

    check("recall", "Q3")
    check("undo")
    check("rewrite", "Q1", "--text", "Q1b")
    check("trim", "OUT1")
    check("delete", "A1", reload=True)
    check("delete", "A2")
    check("undo")
    check("delete", "Q2", "--turn")
    check("undo", reload=True)
    check("redo")
    check("restore", keine.json("hidden", sid)["spans"][-1]["seq"])
    rig.model.script(Reply("A5"))
    check("resend", "Q3", "--text", "Q3b")
    check("undo")
    check("rewrite", "A2", "--text", "A2b")
    check("summarize", "Q2", "--text", "Q9", reload=True)
    check("rewrite", "Q9", "--text", "Q8")
    check("undo")
    check("undo")
    check("delete-from", "A3", reload=True)


def everything_drawn(window):
    """In both tabs, with every row unfolded that can be."""
    for _level in range(3):
        window.page.evaluate(
            "document.querySelectorAll('[data-chat-flow-kind] [aria-expanded=false]').forEach(it => it.click())"
        )
    chat = window.page.content()
    window.tab("Trajectory")
    window.page.locator("[data-trajectory-row-key]").first.wait_for()
    trajectory = window.page.content()
    window.tab("Chat")
    return chat + trajectory


def test_a_redacted_string_is_nowhere_on_the_page(rig, keine, window):
    sid = rig.create()
    write = ("write", {"file_path": f"{sid}.env", "content": "KEY=hunter2"})
    steps = [Reply("A1 hunter2", [write, bash("echo hunter2")], thinking="It is hunter2")]
    steps += [Reply(tools=[("read", {"file_path": f"{sid}.env"})]), Reply("A2")]
    rig.ask(sid, "Q1 hunter2", *steps)
    window.open(rig.login, sid)
    window.expect(lambda: everything_drawn(window).count("hunter2") > 8, True)

    keine.edit("redact", sid, "--text", "hunter2")
    window.expect(lambda: "hunter2" in everything_drawn(window), False)
    window.open(rig.login, sid)
    assert_agrees(window, keine, sid)
    assert "hunter2" not in everything_drawn(window) and "KEY=[redacted]" in everything_drawn(window)


def test_a_rewritten_summary_of_dshs_is_drawn_with_its_new_words(rig, keine, window):
    sid = talk(rig, lines=300)
    rig.model.script(Reply("A7 is wrong"))
    rig.command(sid, "/compact")
    rig.idle(sid)
    window.open(rig.login, sid)
    window.expect(lambda: "A7 is wrong" in everything_drawn(window), True)
    summary = next(message for message in keine.messages(sid) if message["kind"] == "summary")
    keine.edit("rewrite", sid, summary["seq"], "--text", "A8 is right")
    window.expect(lambda: [text in everything_drawn(window) for text in ("A7 is wrong", "A8 is right")], [False, True])


@pytest.mark.parametrize("seed", range(int(os.environ.get("KEINE_STORIES", 1))))
def test_it_follows_random_edits(rig, keine, window, seed):
    class WatchedStory(HostStory):
        def check_host(self, move):
            if window.page.url == "about:blank":
                window.open(rig.login, self.sid)
            wanted = shown_by_keine(keine, self.sid, "prompt", "reply")
            window.expect(lambda: window.page_back() or window.said(), wanted)
            assert_chat_agrees(window, keine, self.sid)

    story = WatchedStory(rig, keine, random.Random(2000 + seed), restarts=False)
    story.play(20)
    window.page.goto("about:blank")
    story.check_host("reload")


def test_a_hidden_row_is_never_drawn_even_for_a_moment(rig, keine, window):
    sid = talk(rig)
    keine.edit("delete", sid, keine.seq(sid, "Q2"), "--turn")
    window.page.add_init_script(WATCH)
    window.open(rig.login, sid)
    assert_chat_agrees(window, keine, sid)
    drawn = window.page.evaluate("[...everDrawn].join(' ')")
    assert [word for word in ALL if word in drawn] == ["Q1", "A1", "Q3", "A4"]


def test_a_trimmed_read_unfolds_to_its_note(rig, keine, window):
    (rig.cwd / "notes.txt").write_text("OUT7\n" * 40)
    sid = rig.create()
    rig.ask(sid, "Q1", Reply("A1", [("read", {"file_path": "notes.txt"})]), Reply("A2"))

    def unfolded():
        window.open(rig.login, sid)
        window.page.locator("[data-chat-flow-kind=turn-process] button").first.click()
        window.page.locator("[data-chat-flow-kind=tool-call] [aria-expanded]").first.dispatch_event("click")
        return window.page.locator("[data-chat-flow-kind=tool-call]")

    row = unfolded()
    wait_for(lambda: "OUT7" in row.text_content(), "the output")
    keine.edit("trim", sid, "--over", 1)
    row = unfolded()
    wait_for(lambda: "[output trimmed" in row.text_content(), "the note")
    assert "OUT7" not in window.page.content()


def test_an_image_that_a_rewrite_adds_is_drawn_and_goes_with_a_trim(rig, keine, window, tmp_path):
    def images_drawn():
        loaded = "images => images.filter(image => image.naturalWidth > 0).length"
        return window.page.locator("[data-chat-flow-kind=user] img").evaluate_all(loaded)

    (tmp_path / "new.png").write_bytes(picture())
    sid = talk(rig)
    window.open(rig.login, sid)
    keine.edit("rewrite", sid, keine.seq(sid, "Q3"), "--image", tmp_path / "new.png")
    window.expect(images_drawn, 1)
    keine.edit("trim", sid, keine.seq(sid, "Q3"))
    window.expect(images_drawn, 0)


def test_it_follows_other_plugins_edits(rig, keine, window):
    sid = talk(rig)
    window.open(rig.login, sid)
    step = [keine.seq(sid, word) for word in ("A2", "OUT1", "OUT2")]
    foreign_write(rig, sid, step, [text_block("[deleted]")], {"kind": "user", "producer": "message-recall"})
    foreign_write(rig, sid, [keine.seq(sid, "A1")], [], {"kind": "plugin:dsh-delete-turn"})
    turn = [keine.seq(sid, word) for word in ("Q3", "A4")]
    foreign_write(rig, sid, turn, [text_block("Q3b")], {"kind": "plugin:dsh-edit-turn", "editedBy": "edit-turn"})
    assert shown_by_keine(keine, sid, "prompt", "reply") == ["Q1", "Q2", "A3", "Q3b"]
    assert_agrees(window, keine, sid)


def test_an_edit_in_mid_turn_leaves_the_running_turn_on_show(rig, keine, window):
    sid = talk(rig, lines=30)
    window.open(rig.login, sid)
    release = held_turn(rig, sid, Reply("A5", [output(3)]), Reply("A6"))
    keine.edit("trim", sid, keine.seq(sid, "OUT1"), state="queued")
    keine.edit("delete", sid, keine.seq(sid, "Q1"), "--turn", state="queued")
    release.set()
    rig.idle(sid)
    assert_agrees(window, keine, sid)


def test_a_summary_is_no_deletion_until_it_is_deleted(rig, keine, window):
    sid = talk(rig, lines=300)
    keine.edit("delete", sid, keine.seq(sid, "A1"))
    window.open(rig.login, sid)
    rig.model.script(Reply("the gist of it"))
    rig.command(sid, "/compact")
    summary = wait_for(lambda: [m for m in keine.messages(sid) if m["kind"] == "summary"], "the summary")[0]
    rig.ask(sid, "Q4", Reply("A5"))

    def summaries():
        return sum("compaction" in row["kind"] for row in window.rows())

    for edit, wanted in ((None, 1), (("delete", sid, summary["seq"]), 0), (("undo", sid), 1)):
        if edit:
            keine.edit(*edit)
        assert_chat_agrees(window, keine, sid)
        window.expect(summaries, wanted)
        window.tab("Trajectory")
        window.expect(lambda: "the gist of it" in window.page.content(), bool(wanted))
        window.tab("Chat")


def long_session(rig, name, turns):
    log = SessionWriter(rig.home, name, cwd=str(rig.cwd))
    for n in range(1, turns + 1):
        log.prompt(f"Q{n}", title="A long one" if n == 1 else "")
        if n % 10 == 0:
            log.reply(f"A{n}s", Tool("bash", {"command": "true"}, f"OUT{n}"))
        log.reply(f"A{n}")
    log.save()
    return name


def assert_pages_agree(window, keine, sid):
    """At each page, what is on show is the end of what keine shows, and the rail has every turn and no other."""
    wanted = shown_by_keine(keine, sid, "prompt", "reply")
    pages = 0
    while True:
        window.expect(lambda: window.said() and window.said() == wanted[-len(window.said()) :], True)
        window.expect(window.rail, sum(word.startswith("Q") for word in wanted))
        pages += 1
        before = window.said()
        if before == wanted:
            break
        assert window.page_back()
        window.expect(lambda before=before: len(window.said()) > len(before), True)
    assert_chat_agrees(window, keine, sid)
    return pages


def test_it_agrees_while_paging_back_and_the_rail_knows_the_turns_that_are_not_loaded(rig, keine, window):
    sid = long_session(rig, "paged", 100)
    keine.edit("delete", sid, keine.seq(sid, "Q90"), "--turn")
    keine.edit("undo", sid)
    keine.edit("delete", sid, *(keine.seq(sid, f"Q{n}") for n in range(20, 60)), "--turn")
    keine.edit("rewrite", sid, keine.seq(sid, "Q2"), "--text", "Q2b")
    for n in range(101, 128):  # So the first page holds no edit.
        rig.ask(sid, f"Q{n}", Reply(f"A{n}"))
    window.open(rig.login, sid)
    assert assert_pages_agree(window, keine, sid) > 2

    window.open(rig.login, sid)
    keine.edit("delete", sid, keine.seq(sid, "Q3"), "--turn")
    window.expect(window.rail, 86)
    outline = window.page.evaluate("""async () => {
        const asked = performance.getEntriesByType('resource').find(entry => entry.name.includes('api/keine-tui'))
        return [await (await fetch(asked.name)).json(), (await fetch(asked.name, { credentials: 'omit' })).status]
    }""")
    assert [(turn["prompt"], turn["response"]) for turn in outline[0][:3]] == [
        ("Q1", "A1"),
        ("Q2b", "A2"),
        ("Q4", "A4"),
    ]
    assert outline[1] == 401


def test_a_replay_that_is_longer_than_a_page_is_drawn_once_and_in_its_place(rig, keine, window):
    sid = long_session(rig, "replayed", 260)
    keine.edit("delete", sid, keine.seq(sid, "A1"))
    keine.edit("undo", sid)
    window.open(rig.login, sid)
    wanted = shown_by_keine(keine, sid, "prompt", "reply")
    window.expect(lambda: window.said()[-20:], wanted[-20:])
    assert window.said() == wanted[-len(window.said()) :]
    assert len({row["turn"] for row in window.rows()}) >= 10
    assert window.errors == window.warnings == []


def test_text_from_the_log_stays_text(rig, keine, window):
    hostile = '<img src=x onerror="window.ran=1"><script>window.ran=1</script> ${window.ran=1} </script>'
    sid = talk(rig)
    window.open(rig.login, sid)
    keine.edit("rewrite", sid, keine.seq(sid, "Q1"), "--text", f"Q1b {hostile}")
    for _live_then_reloaded in range(2):
        assert_agrees(window, keine, sid)
        assert hostile in window.rows()[0]["text"]
        assert window.page.evaluate("[window.ran, document.querySelectorAll('img[src=x]').length]") == [None, 0]
        window.open(rig.login, sid)


def test_the_branch_button_keeps_the_edits_and_the_title_follows(rig, keine, window):
    sid = talk(rig)
    keine.edit("delete", sid, keine.seq(sid, "A1"))
    window.open(rig.login, sid)
    assert_chat_agrees(window, keine, sid)
    window.page.get_by_role("button", name="Branch into a new conversation").first.dispatch_event("click")

    def children():
        return [each for each in keine.json("list")["sessions"] if each["parent"] == sid]

    child = wait_for(children, "the fork")[0]["id"]
    wait_for(lambda: keine.json("show", child)["title"] == "Q1 (1)", "the fork's title")
    assert_chat_agrees(window, keine, child)
    keine.edit("rewrite", child, keine.seq(child, "Q1"), "--text", "Q1b")
    assert keine.json("show", child)["title"] == "Q1b (1)"
    assert words(next_request(rig, child)) == ["Q1b", "Q2", "A2", "OUT1", "OUT2", "A3"]


def test_edits_of_message_recall_are_drawn_in_place(rig, keine, window):
    sid = talk(rig)
    window.open(rig.login, sid)
    write_plugin_edit(rig, keine, sid, "Q1", "Q1b")
    write_plugin_edit(rig, keine, sid, "A2", "A2b")
    window.expect(window.said, ["Q1b", "A1", "Q2", "A2b", "A3", "Q3", "A4"])
    assert_agrees(window, keine, sid)


def test_reroll_of_message_recall_keeps_its_prompt_and_drops_the_old_answer(rig, keine, window):
    sid = talk(rig)
    covered = [message["seq"] for message in keine.messages(sid, "model") if message["seq"] >= keine.seq(sid, "Q3")]
    foreign_write(rig, sid, covered, [text_block("Q3")], REROLL_SOURCE)
    window.open(rig.login, sid)
    window.expect(window.said, ["Q1", "A1", "Q2", "A2", "A3", "Q3"])
