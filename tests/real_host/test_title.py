"""DSH takes a title from the first prompt. It must not go on showing text that was hidden."""

import json

from tests.support.rig import Reply, connected_rig, wait_for
from tests.support.talks import branch, host_loads, next_request, talk
from tests.support.tools import Keine, picture

# A title model that answers when the test lets it, by making the file `go`.
TITLE_MODEL = """
import fs from 'node:fs'
import { setTimeout } from 'node:timers/promises'
export const inject = ['sessionTitle']
export const apply = ctx => ctx.sessionTitle.register({ id: 'test', automatic: 'first-prompt',
  async generate({ messages: [first] }) {
    while (!fs.existsSync(`${process.env.DSH_HOME}/go`)) await setTimeout(10)
    return { title: `About ${first.text}`, messageSeqs: [first.seq] }
  } })"""


def title(rig, sid):
    """As DSH lists it, once the log agrees."""
    listed = rig.summary(sid)["projections"]["values"]["title"]
    wait_for(lambda: rig.session(sid).history.title == listed, "the title to be saved")
    return listed


def test_it_follows_a_rewrite_a_deletion_and_their_undo(rig, keine):
    sid = talk(rig)
    assert "title" not in " ".join(keine.edit("delete", sid, keine.seq(sid, "A1"))["preview"])
    assert title(rig, sid) == "Q1"
    long = "Q1b \x1b[31mone\x1b[0m\u202e two\nthree four five"
    assert "title" in " ".join(keine.edit("rewrite", sid, keine.seq(sid, "Q1"), "--text", long)["preview"])
    assert title(rig, sid) == "Q1b one two three four"
    keine.edit("delete", sid, keine.seq(sid, "Q1b"), "--turn")
    assert title(rig, sid) == "Q2"
    assert keine.json("export", sid)["markdown"].startswith("# `Q2`")
    keine.edit("undo", sid)
    keine.edit("undo", sid)
    assert title(rig, sid) == "Q1"
    keine.edit("rewrite", sid, keine.seq(sid, "Q1"), "--text", "字" * 30)
    rig.restart()
    next_request(rig, sid)
    assert title(rig, sid) == "字" * 13


def test_with_no_prompt_left_it_is_the_projects_name_until_the_next_prompt(rig, keine):
    sid = talk(rig)
    rig.model.script(Reply("A5"))
    keine.edit("resend", sid, keine.seq(sid, "Q1"), "--text", "Q1b")
    rig.idle(sid)
    assert title(rig, sid) == "Q1b"
    keine.edit("delete-from", sid, keine.seq(sid, "Q1b"))
    assert title(rig, sid) == "shop"
    rig.ask(sid, "Q4")
    assert title(rig, sid) == "Q4"
    host_loads(rig, sid)


def test_trimming_the_prompts_image_leaves_it(rig, keine):
    sid = rig.create()
    rig.ask(sid, "Q1", images=[picture()])
    assert "title" not in " ".join(keine.edit("trim", sid, keine.seq(sid, "Q1"))["preview"])
    assert title(rig, sid) == "Q1"


def test_a_title_that_a_person_chose_stays(rig, keine):
    sid = talk(rig)
    rig.rpc("session/rename", request={"sessionId": sid, "title": "Q1 (2)"})
    assert title(rig, sid) == "Q1 (2)"
    assert "title" not in " ".join(keine.edit("recall", sid, keine.seq(sid, "Q1"))["preview"])
    assert title(rig, sid) == "Q1 (2)"


def test_it_follows_a_queued_edit_and_in_a_fork(rig, keine):
    sid = talk(rig)
    rig.stop()
    keine.edit("delete", sid, keine.seq(sid, "Q1"), "--turn", state="queued")
    child = branch(rig.start(), sid)
    assert title(rig, child) == "Q2"
    rig.wake(sid)
    assert title(rig, sid) == "Q2"
    host_loads(rig, child)


def test_a_models_title_goes_with_its_prompt_even_if_it_comes_late_and_returns_with_it(tmp_path):
    with connected_rig(tmp_path, TITLE_MODEL) as rig:
        keine = Keine(rig.home)
        sid = talk(rig.start())
        keine.edit("recall", sid, keine.seq(sid, "Q1"))
        (rig.home / "go").touch()

        def titles():
            return [event.data()["title"] for event in rig.session(sid).events() if event.type == "session/title"]

        wait_for(lambda: titles() == ["Q1", "Q2", "About Q1", "Q2"], "the late title, and the one after it")
        keine.edit("undo", sid)
        keine.edit("delete", sid, keine.seq(sid, "A1"))
        assert title(rig, sid) == "About Q1"
        rig.restart()
        assert "About Q1" not in json.dumps(next_request(rig, sid))
