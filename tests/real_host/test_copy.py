"""A copy is judged by what the model gets in it, also after a restart. KEINE_STORIES makes the random test longer."""

import json
import os
import random
import shutil
import zipfile

from keine_tui.edits.copying.store import CopyQueue
from keine_tui.log.home import Home
from tests.support.damage import REFUSED, WORDS, damage_at_random, refused_session, rich_session
from tests.support.rig import Reply, connected_rig, wait_for
from tests.support.stored import STORED
from tests.support.talks import ALL, anywhere_in, next_request, talk, without
from tests.support.tools import CORPUS, SHARED, Keine, files_under, needs_corpus, picture, posix_only
from tests.support.wire import RUNTIME_CONTEXT, items, words

MAKES_A_WORKSPACE = """
    export const inject = ['workspaceRegistry']
    export async function apply(ctx) { await ctx.workspaceRegistry.create(process.cwd()) }"""


def connected(keine):
    wait_for(lambda: keine.json("status")["state"] == "connected", "the bridge")


def test_the_copy_gets_the_request_that_the_original_gets(rig, keine, adapter):
    sid = talk(rig, adapter, images=[picture("olive")], lines=40)
    keine.edit("trim", sid, keine.seq(sid, "OUT1"))
    keine.edit("delete", sid, keine.seq(sid, "Q1"), "--turn")
    keine.edit("rewrite", sid, keine.seq(sid, "Q3"), "--text", "Q3b")
    before = rig.session(sid).ref.path.read_bytes()
    copy = keine.edit("copy", sid)["copy"]
    assert rig.session(sid).ref.path.read_bytes() == before
    assert keine.texts(copy) == keine.texts(sid)

    rig.restart()
    in_original = next_request(rig, sid)
    in_copy = next_request(rig, copy)
    assert items(in_copy) == items(in_original) and in_copy["model"] == in_original["model"]
    assert len(RUNTIME_CONTEXT.findall(json.dumps(in_copy["messages"]))) == 1
    logged = [event.row() for event in rig.session(copy).events()]
    assert anywhere_in([in_copy, logged]) == {*without("Q1", "A1", "OUT1", "Q3"), "Q3b"}

    keine.edit("delete", copy, keine.seq(copy, "A3"))
    assert "A3" not in words(next_request(rig, copy))
    keine.edit("undo", copy)
    assert "A3" in words(next_request(rig, copy))


def test_it_keeps_the_todo_list_the_permissions_the_title_and_the_workspace(tmp_path):
    todos = [{"content": "first this", "status": "in_progress"}]
    with connected_rig(tmp_path, MAKES_A_WORKSPACE) as rig:
        keine = Keine(rig.start().home)
        sid = talk(rig)
        rig.command(sid, "/permission workspace-write")
        rig.ask(sid, "Q4", Reply("A5", [("todo_write", {"todos": todos})]), Reply("A6"))
        copy = keine.edit("copy", sid, "--archive")["copy"]
        rig.restart()

        state = json.loads((rig.home / "storages/workspace.json").read_bytes())
        (workspace,) = state["tables"]["workspaces"].values()
        assert copy in workspace["sessionIds"] and state["global"]["archivedSessionIds"] == [sid]
        assert rig.summary(copy)["projections"]["values"]["title"] == "Q1"
        history = rig.session(copy).history
        assert history.state.todos.data() == {"todos": todos}
        assert "file policy: workspace-write" in json.dumps(next_request(rig, copy)["messages"][-6:])
        assert rig.session(copy).history.state.settings["sandbox/mode"].data()["mode"] == "workspace-write"


def test_until_forks_from_a_message_and_cwd_moves_it(rig, keine, tmp_path):
    sid = talk(rig)
    copy = keine.edit("copy", sid, "--until", keine.seq(sid, "A3"), "--cwd", tmp_path)["copy"]
    request = next_request(rig, copy)
    assert words(request) == ALL[:-2] and str(tmp_path) in json.dumps(request["messages"][-2:])


def test_with_no_host_it_is_written_as_dsh_starts_and_only_once_whatever_a_crash_left(rig, keine):
    sid = talk(rig)
    rig.stop()
    keine.edit("delete", sid, keine.seq(sid, "A4"), state="queued")
    copy = keine.edit("copy", sid, state="queued")["copy"]
    entry = CopyQueue(rig.home).find(copy)
    queued = entry.path.read_bytes()
    known = {ref.id for ref in Home(rig.home).sessions()}

    for state in ("host-4194305", "host-4194305", None):  # Claimed by a host that died before or after it wrote.
        entry.path.unlink(missing_ok=True)
        entry.path.with_suffix(f".{state}.json" if state else ".json").write_bytes(queued)
        rig.restart(kill=True)
        wait_for(lambda: not CopyQueue(rig.home).entries(), "the copy")
        assert {ref.id for ref in Home(rig.home).sessions()} == known | {copy}
    assert words(next_request(rig, copy)) == without("A4")


def test_an_archive_brings_its_images_and_files_into_another_home(rig, keine, tmp_path):
    log = rich_session(tmp_path / "elsewhere", "exported", rig.cwd)
    digest = "2c26b46b68ffc68ff99b453c1d30413413422d706483bfa0f98a5e886266e7ae"
    log.prompt(
        "Q5", [{"type": "file", "attachment": {"attachmentId": f"sha256:{digest}", "name": "a.txt", "bytes": 3}}]
    )
    with zipfile.ZipFile(tmp_path / "s.zip", "w") as archive:
        archive.writestr("session.v4.jsonl", b"".join(log.lines()))
        archive.writestr(f"files/2c/{digest}/a.txt", "foo")
        for path, data in files_under(tmp_path / "elsewhere").items():
            if data != picture("teal"):
                archive.writestr(f"media/sha256:{path.name}.png", data)

    result = keine.edit("copy", tmp_path / "s.zip")
    assert "1 attachment" in result["reason"]
    request = next_request(rig, result["copy"])
    assert [kind for kind, _value in items(request)].count("image") == 1
    assert "[attachment lost]" in json.dumps(request["messages"]) and "SECRET" not in json.dumps(request)
    assert (rig.home / "attachments/v1/files/2c" / digest / "a.txt").read_bytes() == b"foo"


@posix_only
def test_a_copy_that_a_release_queued_is_written(rig, keine):
    shutil.copytree(STORED / "copies-1", rig.home, dirs_exist_ok=True)
    (listed,) = keine.queue("s")
    assert keine.json("queue", "retry", listed["key"])["state"] == "applied"
    assert keine.texts(listed["copy"]) == ["in short", "Q3", "A3", "OUT2\n" * 20, "", "A4", "Q4"]


def test_a_copy_whose_folder_has_gone_is_held_and_can_be_retried(rig, keine, tmp_path):
    sid = talk(rig)
    rig.stop()
    folder = tmp_path / "project"
    folder.mkdir()
    queued = keine.edit("copy", sid, "--cwd", folder, state="queued")
    folder.rmdir()
    rig.start()
    wait_for(lambda: [each["state"] for each in keine.queue(sid)] == ["conflict"], "the conflict")
    assert not Home(rig.home).with_id(queued["copy"])
    folder.mkdir()
    assert keine.json("queue", "retry", queued["key"])["state"] == "applied"


def test_the_host_decides_and_each_refused_session_goes_on_as_a_copy(tmp_path):
    with connected_rig(tmp_path) as rig:
        keine = Keine(rig.home)
        for name in REFUSED:
            refused_session(rig.home, name, rig.cwd)
        rig.start()
        connected(keine)

        report = keine.json("doctor")
        assert {each["id"]: each["opens"] for each in report["sessions"]} == dict.fromkeys(REFUSED, False)
        assert {each["session"] for each in report["findings"] if "DSH says" in each["message"]} == set(REFUSED)
        assert all(each["opens"] is False for each in keine.json("list", "--counts")["sessions"])
        refusal = keine.refusal("delete", "preset-gone", keine.seq("preset-gone", "A4"))
        assert "Unknown agent preset" in refusal["message"] and "keine copy" in refusal["message"]

        before = files_under(rig.home / "sessions")
        for _run in range(2):
            assert keine.run("doctor", "--fix", "--yes").status == 0
        after = files_under(rig.home / "sessions")
        assert before.items() <= after.items() and len(Home(rig.home).sessions()) == 2 * len(REFUSED)

        rig.restart()
        copies = {each["id"]: each["copy"] for each in keine.json("doctor")["sessions"] if "copy" in each}
        assert copies.keys() == REFUSED.keys()
        for name, copy in copies.items():
            assert words(next_request(rig, copy)) == WORDS, name


def rescue_all(rig, sources):
    """Each source is a keine and a session. Returns the ids of their copies, after a restart."""
    copies = []
    for keine, session in sources:
        result = keine.json("copy", session, "--cwd", rig.cwd, "--yes")
        assert result.get("state") == "applied", (session, result)
        copies.append(result["copy"])
    rig.restart()
    return copies


def test_randomly_damaged_logs_go_on_as_copies(tmp_path):
    with connected_rig(tmp_path) as rig:
        keine = Keine(rig.home)
        names = [f"damaged-{seed}" for seed in range(int(os.environ.get("KEINE_STORIES", "12")))]
        for seed, name in enumerate(names):
            damage_at_random(rich_session(rig.home, name, rig.cwd), random.Random(seed))
        rig.start()
        connected(keine)
        for name, copy in zip(names, rescue_all(rig, [(keine, name) for name in names]), strict=True):
            rig.select(copy, "deepseek")
            request = next_request(rig, copy)
            assert len(set(words(request)) & {"Q3", "A3", "OUT2", "A4", "Q4"}) >= 2, name
            assert keine.texts(copy)[-1].startswith("reply"), name


@needs_corpus
def test_every_recorded_log_that_the_host_refuses_goes_on_as_a_copy(tmp_path):
    logs = [
        path for name in ("v0-*", "v3-*", "v4-*", "preset-gone") for path in SHARED.glob(f"reports/{name}/sessions/*/*")
    ]
    for oracle in CORPUS.glob("*/oracle.jsonl"):
        for row in map(json.loads, oracle.read_bytes().splitlines()):
            if not row["ok"] and row["id"] != "future-generation":
                logs += oracle.parent.glob(f"sessions/*/{row['id']}")
    assert len(logs) >= 60

    with connected_rig(tmp_path) as rig:
        keine = Keine(rig.start().home)
        connected(keine)
        for log, copy in zip(logs, rescue_all(rig, [(keine, log) for log in logs]), strict=True):
            rig.select(copy, "deepseek")  # The recordings name providers that this host does not have.
            next_request(rig, copy)
            assert keine.texts(copy)[-1].startswith("reply"), log


def test_images_in_a_store_elsewhere_are_not_called_missing_and_never_removed(tmp_path):
    with connected_rig(tmp_path) as rig:
        rig.rows.append({"id": "attachment-local", "config": {"dshHome": str(tmp_path / "store")}})
        keine = Keine(rig.start().home)
        (rig.home / "attachments").mkdir()
        sid = talk(rig, images=[picture("navy")])
        assert files_under(tmp_path / "store") and not files_under(rig.home / "attachments")
        assert keine.json("doctor", sid)["findings"] == []
        rig.stop()
        assert keine.json("doctor", sid)["findings"] == []

        # Where nothing has told keine of that store, it queues a fix, and the host has the last word.
        (rig.home / "keine-tui/stores.json").unlink()
        assert keine.json("doctor", sid, "--fix", "--yes")["edits"][0]["state"] == "queued"
        assert "image" in dict(items(next_request(rig.start(), sid)))
        assert "has the image" in keine.queue(sid)[0]["reason"]
        assert "image" in dict(items(next_request(rig, keine.edit("copy", sid)["copy"])))

        shutil.rmtree(tmp_path / "store/attachments")
        assert [each["code"] for each in keine.json("doctor", sid)["findings"]] == ["missing-image"]
