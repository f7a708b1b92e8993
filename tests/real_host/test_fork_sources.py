"""Forks whose headers name no parent, as from DSH 0.2.2 on. A plugin makes the pinned host write them too."""

import pytest

from keine_tui.hosts import install
from tests.support.rig import CUSTOM_HOST, connected_rig
from tests.support.talks import ALL, anywhere_in, branch, next_request, talk, without
from tests.support.wire import words

OMITS_PARENT = """
    export const inject = ['agents']
    export function apply(ctx) {
      const prototype = Object.getPrototypeOf(ctx.agents)
      const create = prototype.create
      prototype.create = function (options) {
        if (options.meta?.isSeeded && !options.meta.origin) delete options.meta.parentSession
        return create.apply(this, arguments)
      }
      // The pinned host refuses to load an inherited delivery marker unless header.parentSession is set.
      ctx.on('session/created', (session) => {
        const append = session.append
        session.append = function (type) {
          if (type !== 'session-log-deepseek/delivery-accepted') return append.apply(this, arguments)
        }
      })
    }"""
UPLOAD = "dsh_session_log"


@pytest.fixture(scope="module")
def module_rig(tmp_path_factory):
    plugins = () if CUSTOM_HOST else (OMITS_PARENT,)
    with connected_rig(tmp_path_factory.mktemp("host"), *plugins) as rig:
        yield rig


def get_parent(keine, sid):
    return next(session["parent"] for session in keine.json("list")["sessions"] if session["id"] == sid)


def restart_without_bridge(rig):
    install.disconnect(rig.home)
    rig.restart()


def restart_with_bridge(rig):
    install.connect(rig.home)
    rig.restart()


def test_fork_gets_the_edits_of_the_session_that_was_forked_and_not_of_its_sibling(rig, keine):
    root = talk(rig)
    sibling = branch(rig, root)
    keine.edit("delete", root, keine.seq(root, "A1"))
    keine.edit("delete", sibling, keine.seq(sibling, "A3"))
    child = branch(rig, root, "A4")
    grandchild = branch(rig, sibling, "A4")
    assert rig.session(child).history.header.parent is None
    assert (get_parent(keine, child), get_parent(keine, grandchild)) == (root, sibling)
    for _host_run in range(2):
        assert anywhere_in(next_request(rig, child)) == set(without("A1"))
        assert anywhere_in(next_request(rig, grandchild)) == set(without("A3"))
        rig.restart()


def test_forks_made_without_the_bridge_are_edited_and_withheld_only_in_an_edited_family(rig, keine):
    edited = talk(rig)
    unedited = talk(rig)
    keine.edit("delete", edited, keine.seq(edited, "A1"))
    restart_without_bridge(rig)
    unused = branch(rig, edited, "A4")
    used = branch(rig, edited, "A4")
    next_request(rig, used)
    fork_of_used = branch(rig, used)
    unrelated = branch(rig, unedited)
    restart_with_bridge(rig)

    assert anywhere_in(next_request(rig, unused)) == set(without("A1"))
    for sid in (used, fork_of_used):
        request = next_request(rig, sid)
        assert UPLOAD not in request and words(request) == ALL
    assert UPLOAD in next_request(rig, unrelated)
    assert [get_parent(keine, sid) for sid in (unused, fork_of_used, unrelated)] == [edited, used, unedited]
