"""Stopping, steering, waiting prompts and versions on the real host, each across a restart and one more turn."""

import shutil
import threading

import pytest

from keine_tui.editor import delivery, queueing
from keine_tui.editor.drafts import Drafts
from keine_tui.editor.preview import preview
from keine_tui.edits.kinds.deletions import DeleteFrom
from keine_tui.edits.targets import targets_of
from keine_tui.history.content import text_of
from tests.support.app import running
from tests.support.rig import Reply, bash, connected_rig, wait_for
from tests.support.talks import ALL, next_request, talk
from tests.support.tools import SHARED, Keine, needs_corpus
from tests.support.wire import words


@pytest.fixture
def go_on():
    """What a stalled reply waits for. It is set in the end, so that the model's thread ends."""
    event = threading.Event()
    yield event
    event.set()


def streaming(rig, sid, go_on):
    """The agent is in the middle of its answer to Q4."""
    rig.model.script(Reply("A5 so far", stalls={"A5": go_on}))
    rig.send(sid, "Q4")
    bridge = rig.session(sid).probe_hosts().holder
    wait_for(lambda: (news := bridge.new_pieces(sid, "", 0)) and news.pieces, "the stream")
    logged(rig, sid, "Q4")


def in_a_tool(rig, sid, _go_on):
    rig.model.script(Reply("A5", (bash(f"touch {sid}; until [ -e {sid}.go ]; do sleep 0.02; done"),)))
    rig.send(sid, "Q4")
    wait_for((rig.cwd / sid).exists, "the tool")
    logged(rig, sid, "A5")


def logged(rig, sid, word):
    session = rig.session(sid)
    wait_for(lambda: any(word in text_of(node.message) for node in session.refresh().surface.nodes()), word)


def waiting(keine, sid):
    return [message["text"] for message in keine.json("show", sid)["waiting"]]


def settled(rig, keine, sid):
    wait_for(lambda: not keine.queue(sid), "the queue")
    rig.idle(sid)


def after_a_restart(rig, sid):
    rig.restart()
    return words(next_request(rig, sid))


@pytest.mark.parametrize("working", [streaming, in_a_tool])
def test_a_resend_stops_the_agent_and_takes_its_unfinished_reply(rig, keine, adapter, go_on, working):
    sid = talk(rig, adapter)
    working(rig, sid, go_on)
    without_stop = keine.json("resend", sid, "last-prompt", "--text", "Q4b", "--dry-run")["preview"]
    assert "With --stop" in without_stop[-1]

    rig.model.script(Reply("A6"))
    assert "stops the agent first" in " ".join(
        keine.edit("resend", sid, "last-prompt", "--text", "Q4b", "--stop")["preview"]
    )
    rig.idle(sid)
    assert words(rig.model.requests[-1]) == [*ALL, "Q4b"]
    assert after_a_restart(rig, sid) == [*ALL, "Q4b", "A6"]


@pytest.mark.parametrize("command", [["recall"], ["delete", "--turn"], ["delete-from"]], ids=str)
def test_a_cut_of_the_running_turn_stops_it_and_undo_brings_back_the_partial_reply(rig, keine, go_on, command):
    sid = talk(rig)
    streaming(rig, sid, go_on)
    keine.edit(command[0], sid, "last-prompt", *command[1:], "--stop")
    assert words(next_request(rig, sid)) == ALL
    keine.edit("undo", sid)
    assert words(next_request(rig, sid)) == [*ALL, "Q4", "A5"]


def test_an_edit_does_not_stop_a_turn_that_its_preview_did_not_show(rig, keine, go_on):
    sid = talk(rig)
    first_ends = threading.Event()
    streaming(rig, sid, first_ends)
    session = rig.session(sid)
    prompt = session.history.nodes[keine.seq(sid, "Q4")]
    shown = preview(session, DeleteFrom(targets_of([prompt])), session.probe_hosts(), may_stop=True)
    rig.model.script(Reply("A6", stalls={"A6": go_on}))
    rig.send(sid, "Q5")
    first_ends.set()
    logged(rig, sid, "Q5")

    queueing.enqueue(session, shown)
    delivery.settle(session, shown.edit, session.probe_hosts())
    go_on.set()
    wait_for(lambda: keine.queue(sid)[0]["state"] == "conflict", "the edit to be held")
    rig.idle(sid)
    assert words(next_request(rig, sid)) == [*ALL, "Q4", "A5", "Q5", "A6"]
    assert "turn was stopped" not in keine.run("show", sid).out


def test_stop_leaves_the_partial_reply_and_the_waiting_prompts(rig, keine, go_on):
    sid = talk(rig)
    assert keine.json("stop", sid) == {"session": sid, "stopped": False}
    streaming(rig, sid, go_on)
    rig.send(sid, "Q5")
    assert keine.json("stop", sid) == {"session": sid, "stopped": True}
    assert keine.texts(sid)[-2:] == ["Q4", "A5 so far"] and waiting(keine, sid) == ["Q5"]


def test_a_stop_puts_back_a_prompt_that_the_agent_has_taken_and_not_logged(tmp_path):
    slow_to_start = """
        export function apply(ctx) {
          ctx.on('agent/pre-step', async ({ messages, signal }, next) => {
            if (JSON.stringify(messages).includes('Q9')) {
              await new Promise(resolve => signal.addEventListener('abort', resolve))
            }
            return next()
          })
        }"""
    with connected_rig(tmp_path, slow_to_start) as rig:
        keine = Keine(rig.home)
        sid = talk(rig.start())
        rig.send(sid, "Q9")
        session = rig.session(sid)
        wait_for(lambda: any(map(session.history.inbox.is_taken, [n.id for n in session.refresh().inbox.waiting()])))
        assert keine.json("stop", sid)["stopped"]
        assert waiting(keine, sid) == ["Q9"] and not session.refresh().state.turn_open


def test_one_prompt_steers_the_turn_and_two_wait_for_theirs_in_order(rig, keine, adapter, go_on):
    sid = talk(rig, adapter)
    in_a_tool(rig, sid, go_on)
    rig.model.script(Reply("A6"), Reply("A7"), Reply("A8"))
    keine.edit("send", sid, "--text", "Q6", state="queued")
    keine.edit("send", sid, "--text", "Q7", state="queued")
    assert "before its next step" in keine.edit("send", sid, "--text", "Q5", "--steer", state="queued")["reason"]
    assert waiting(keine, sid) == ["Q5"]
    (rig.cwd / f"{sid}.go").touch()
    settled(rig, keine, sid)
    assert [message["kind"] for message in keine.messages(sid) if message["text"] == "Q5"] == ["steering"]
    assert after_a_restart(rig, sid) == [*ALL, "Q4", "A5", "Q5", "A6", "Q6", "A7", "Q7", "A8"]


@pytest.mark.parametrize("killed", [False, True], ids=["running", "killed"])
def test_recall_takes_waiting_prompts_out_of_the_inbox(rig, keine, go_on, killed):
    sid = talk(rig)
    streaming(rig, sid, go_on)
    rig.send(sid, "Q5", mode="steer")
    rig.send(sid, "Q6")
    keine.edit("send", sid, "--text", "Q7", "--steer", state="queued")
    assert waiting(keine, sid) == ["Q5", "Q7", "Q6"]
    if killed:
        rig.stop(kill=True)
    for message in keine.json("show", sid)["waiting"]:
        assert keine.refusal("delete", sid, message["seq"])["code"] == "waiting"
        keine.edit("recall", sid, message["seq"], state="queued" if killed else "applied")
    go_on.set()
    rig.start().wake(sid)
    settled(rig, keine, sid)
    assert sorted(draft.prompt.text for draft in Drafts(rig.home, sid).all()) == ["Q5", "Q6", "Q7"]
    assert after_a_restart(rig, sid) == [*ALL, "Q4"] + ([] if killed else ["A5"])


def test_a_steering_prompt_outlives_a_kill_and_is_sent_once(rig, keine, go_on):
    sid = talk(rig)
    streaming(rig, sid, go_on)
    keine.edit("send", sid, "--text", "Q5", "--steer", state="queued")
    rig.model.script(Reply("A6"))
    rig.restart(kill=True)
    rig.wake(sid)
    settled(rig, keine, sid)
    assert words(next_request(rig, sid)) == [*ALL, "Q4", "Q5", "A6"]


@needs_corpus
def test_the_reported_prompt_in_the_inbox_is_shown_and_recalled(rig, keine):
    shutil.copytree(SHARED / "reports/inbox-recall/sessions", rig.home / "sessions", dirs_exist_ok=True)
    (message,) = keine.json("show", "inbox-recall")["waiting"]
    assert "OOPS" in message["text"] and "[waiting]" in keine.run("show", "inbox-recall").out
    keine.edit("recall", "inbox-recall", message["seq"])
    rig.select("inbox-recall", "deepseek")
    assert "OOPS" not in str(next_request(rig, "inbox-recall")["messages"])


async def test_a_typo_is_fixed_while_the_answer_streams_and_the_versions_are_swapped(rig, keine, adapter, go_on):
    def has_answered(word):
        """The screen alone cannot tell: the word may only be streamed, and a notice may cover the agent's status."""
        return word in app.text and not app.app.screen.session.snapshot.turn_open

    sid = talk(rig, adapter)
    async with running(rig.home, sid, size=(150, 40)) as app:
        rig.model.script(Reply("A5 so far", stalls={"A5": go_on}), Reply("A6"), Reply("A7"))
        await app.press("i", *"Q4", "ctrl+s")
        await app.until("A5 so far")
        await app.press("e", "b")
        assert "stops the agent first" in app.words
        await app.press("ctrl+s")
        await app.until_true(lambda: has_answered("A6"))
        await app.press("e", "ctrl+s")  # Unchanged, it asks again.
        await app.until_true(lambda: has_answered("A7"))
        assert "‹ 3/3 ›" in app.text and words(rig.model.requests[-1]) == [*ALL, "Q4b"]

        await app.press("<")
        await app.until_true(lambda: "A6" in app.text and "A7" in app.text)  # The second pane waits for a layout.
        await app.press("u", "enter")
        assert "‹ 2/3 ›" in app.text and "A6" in app.text and "A7" not in app.text
    assert after_a_restart(rig, sid) == [*ALL, "Q4b", "A6"]
    keine.edit("undo", sid)
    assert words(next_request(rig, sid)) == [*ALL, "Q4b", "A7"]


async def test_a_reply_streams_in_and_the_logged_one_takes_its_place_with_no_jump(rig, go_on):
    def transcript():
        return app.text.split("\n")[2:-3]

    sid = talk(rig)
    answers = threading.Event()
    reply = Reply("A5 **bold**\n\n- one\n- two", thinking="pondering", stalls={"pondering": answers, "A5": go_on})
    async with running(rig.home, sid, size=(100, 60)) as app:
        rig.model.script(reply)
        await app.press("i", *"Q4", "ctrl+s")
        await app.until("pondering")
        assert "The agent is reasoning · 0:" in app.words
        answers.set()
        await app.until("• two")
        assert "The agent is writing" in app.words and "S stop" in app.text
        await app.press("d")
        assert "still being written" in app.words
        await app.press("G")
        streamed = transcript()
        go_on.set()
        await app.until_true(lambda: "The agent is" not in app.text)
        assert transcript()[: len(streamed)] == streamed


async def test_a_running_tool_and_waiting_prompts_are_rows_and_one_key_stops_it(rig, keine, go_on):
    sid = talk(rig)
    in_a_tool(rig, sid, go_on)
    rig.send(sid, "Q5")
    async with running(rig.home, sid, size=(120, 50)) as app:
        await app.until("You [waits for its turn]")
        assert "The agent is running bash" in app.words and "running · 0:" in app.words
        await app.press("i", *"Q6")
        assert "ctrl+s send after this turn" in app.text
        await app.press("ctrl+s", "r", "enter")
        await app.until("1 draft")
        await app.press("i", "ctrl+n")
        await app.until("[waits for the next step]")
        for text in ("Q5", "Q6"):
            await app.press("G")
            assert text in app.cursor
            await app.press("r", "enter", "escape")
            await app.until_true(lambda text=text: text not in app.text)
        await app.press("S")
        assert "The agent is stopped." in app.text
    assert keine.queue(sid) == [] and words(next_request(rig, sid)) == [*ALL, "Q4", "A5"]
