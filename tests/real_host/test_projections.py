"""A plugin masks a word through the host's message projections. keine must show the mask, and keep it."""

import json

import pytest

from tests.support.app import running
from tests.support.rig import Reply, bash, connected_rig, plugin_row, wait_for
from tests.support.talks import branch, host_loads, next_request

MASKS = """
export const inject = ['sessions', 'commands']
export async function apply(ctx) {
  const exported = await import('@deepseek-ai/dsh-session')
  const { appendPluginRecord } = exported.appendPluginRecord ? exported : await import('@deepseek-ai/dsh-session-store')
  const type = 'plugin:mask'
  ctx.sessions.registerMessageProjection({ type, project: event => new Map(event.data.masked) })
  ctx.commands.register({ name: 'mask', description: 'test', async handler({ agent: { session } }) {
    const masked = []
    for (const seq of session.surface.nodes) {
      const text = JSON.stringify(session.deriveEventMessage(session.eventAt(seq)))
      if (text.includes('hunter2')) masked.push([seq, JSON.parse(text.replaceAll('hunter2', 'XXXXXXX'))])
    }
    appendPluginRecord(session, type, { masked })
    await ctx.sessions.flush(session)
    return { kind: 'success' }
  } })
}"""
WARNING = "A plugin's records"


@pytest.fixture(scope="module")
def module_rig(tmp_path_factory):
    with connected_rig(tmp_path_factory.mktemp("host")) as rig:
        rig.start().stop()  # Only a plugin inside a profile's folder can import from DSH.
        rig.rows.append(plugin_row(rig.home / "profiles" / "web", MASKS))
        yield rig


@pytest.fixture
def sid(rig):
    """The word is in a prompt, a reply, a call and an output, and masked in each."""
    sid = rig.create()
    rig.ask(sid, "Q1", Reply("A1"))
    rig.ask(sid, "Q2 hunter2", Reply("A2 hunter2", [bash("echo OUT1 hunter2; seq 100")]), Reply("A3"))
    rig.command(sid, "/mask")
    wait_for(lambda: rig.session(sid).history.state.last_plugin_record > 0, "the record")
    return sid


def assert_masked(rig, sid, times=4):
    request = json.dumps(next_request(rig, sid))
    assert "hunter2" not in request
    assert request.count("XXXXXXX") == times


def test_a_copy_has_the_mask_and_one_planned_without_a_host_is_held(rig, keine, sid):
    copy = keine.edit("copy", sid)["copy"]
    assert json.dumps(next_request(rig, copy)["messages"]).count("XXXXXXX") == 4
    assert "hunter2" not in json.dumps([event.row() for event in rig.session(copy).events()])

    rig.stop()
    blind = keine.edit("copy", sid, state="queued")
    rig.start()
    wait_for(lambda: [each["state"] for each in keine.queue(sid)] == ["conflict"], "the conflict")
    assert "masks text" in keine.queue(sid)[0]["reason"]
    assert keine.json("queue", "drop", blind["key"])["state"] == "dropped"
    assert "error" in keine.json("show", blind["copy"])


def test_the_models_view_has_the_mask_with_a_host_and_a_warning_without(rig, keine, sid):
    for _live_then_cold in range(2):
        ran = keine.run("show", sid, "--view", "model")
        assert "Q2 XXXXXXX" in ran.out and "hunter2" not in ran.out and not ran.err
        assert keine.json("show", sid, "--view", "model")["plugin_changes"] == "shown"
        rig.restart()
        wait_for(lambda: keine.json("status")["hosts"], "the bridge")
    assert not rig.session(sid).probe_hosts().state.live

    rig.stop()
    ran = keine.run("show", sid, "--view", "model")
    assert "hunter2" in ran.out and WARNING in ran.err
    assert keine.json("show", sid)["plugin_changes"] == "unknown"
    assert WARNING in " ".join(keine.json("delete", sid, keine.seq(sid, "A1"), "--dry-run")["preview"])


async def test_the_app_warns_until_a_host_can_tell_and_then_shows_the_mask(rig, sid):
    rig.stop()
    async with running(rig.home, sid, (120, 50)) as app:
        await app.press("m")
        await app.until(WARNING)
        assert "hunter2" in app.text
        rig.start()
        await app.until("XXXXXXX")
        assert "hunter2" not in app.text and WARNING not in app.text


def test_undoing_an_unrelated_deletion_keeps_the_mask(rig, keine, sid):
    keine.edit("delete", sid, keine.seq(sid, "A1"))
    keine.edit("undo", sid)
    assert_masked(rig, sid)
    rig.restart()
    assert_masked(rig, sid)


def test_copies_that_were_planned_with_no_host_get_the_mask_as_they_are_written(rig, keine, sid):
    keine.edit("trim", sid, keine.seq(sid, "OUT1"))
    keine.edit("recall", sid, keine.seq(sid, "Q2"))
    keine.edit("delete", sid, keine.seq(sid, "A1"))
    keine.edit("delete", sid, keine.seq(sid, "A3"))
    assert "hunter2" not in str([draft.prompt for draft in rig.session(sid).drafts.all()])
    rig.stop()
    for _edit in range(4):  # Each builds on the copies of the one before.
        keine.edit("undo", sid, state="queued")
    assert_masked(rig.start(), branch(rig, sid))
    assert_masked(rig, sid)
    assert keine.queue(sid) == []
    host_loads(rig, sid)


def test_a_replay_of_a_replay_that_is_still_queued_keeps_the_mask(rig, keine, sid):
    keine.edit("delete", sid, keine.seq(sid, "Q1"), "--turn")
    keine.edit("undo", sid)
    rig.ask(sid, "Q3 hunter2", Reply("A4"))
    rig.command(sid, "/mask")
    keine.edit("delete", sid, keine.seq(sid, "A1"))
    keine.edit("delete", sid, keine.seq(sid, "A3"))
    rig.stop()
    for _edit in range(2):
        keine.edit("undo", sid, state="queued")
    assert_masked(rig.start(), sid, times=5)


@pytest.mark.parametrize("command", [("trim", "OUT1", "--edges"), ("resend", "Q2")], ids=["trim", "resend"])
def test_an_edit_that_took_its_words_from_the_log_is_held_and_takes_the_mask_with_a_host(rig, keine, sid, command):
    name, word, *options = command
    target = keine.seq(sid, word)
    rig.stop()
    key = keine.edit(name, sid, target, *options, state="queued")["key"]
    assert_masked(rig.start(), sid)
    (held,) = keine.queue(sid)
    assert held["state"] == "conflict"
    if name == "trim":
        keine.edit("queue", "retry", key)
    else:  # A retry would send the stored words.
        assert keine.refusal("queue", "retry", key)["code"] == "projected"
        keine.json("queue", "drop", key, "--yes")
        keine.edit(name, sid, target)
    rig.idle(sid)
    assert_masked(rig, sid, times=4 if name == "trim" else 1)


def test_a_reply_that_was_revised_from_the_log_is_held_and_keeps_the_mask_with_a_host(rig, keine, sid):
    rig.stop()
    key = keine.edit("redact", sid, "--text", "A2", state="queued")["key"]
    assert_masked(rig.start(), sid)
    assert [edit["state"] for edit in keine.queue(sid)] == ["conflict"]
    keine.json("queue", "drop", key)
    keine.edit("redact", sid, "--text", "A2")
    assert_masked(rig, sid)


def test_a_trim_that_keeps_no_word_is_not_held(rig, keine, sid):
    rig.stop()
    keine.edit("trim", sid, keine.seq(sid, "OUT1"), state="queued")
    assert_masked(rig.start(), sid, times=3)
