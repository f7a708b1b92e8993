"""What a preview promises, and refuses, for each state of the hosts."""

from dataclasses import replace

import pytest

from keine_tui.demo.writer import SessionWriter
from keine_tui.editor import delivery
from keine_tui.editor.preview import preview
from keine_tui.edits.entries import FORMAT
from keine_tui.edits.kinds.deletions import Delete, DeleteFrom, Recall
from keine_tui.edits.kinds.trim import Trim
from keine_tui.edits.kinds.typed import Resend, SendNew
from keine_tui.edits.kinds.undo import Redo, Undo
from keine_tui.edits.notes import Note, Reason
from keine_tui.edits.prompts import Prompt
from keine_tui.edits.targets import targets_of
from keine_tui.errors import Refusal
from keine_tui.hosts.bridge import Bridge
from keine_tui.hosts.bundle import build
from keine_tui.hosts.capabilities import HostCapabilities
from keine_tui.hosts.finder import Hosts, OpenRoute
from keine_tui.hosts.message_recall import MessageRecall
from keine_tui.hosts.route import Delivered, SessionState, Waiting
from tests.support.old_formats import save_as
from tests.support.paper_host import PaperHost

BRIDGE = Bridge("http://unused.invalid", 1, build(), FORMAT, "token", 0)
NO_HOST = Hosts(installed=build())
AGAIN = {"prompt": Prompt("again")}


@pytest.fixture
def host(home, tmp_path):
    project = tmp_path / "project"
    project.mkdir()
    host = PaperHost(SessionWriter(home, "s", cwd=str(project)))
    host.talk("Q1", ["A1", "OUT1"], ["A2"])
    host.talk("Q2", ["A3"])
    return host


def build_state(report, **state):
    return SessionState(capabilities=HostCapabilities.from_report(report), **state)


def bridged(running=1, report=None, **state):
    state = build_state(report or {}, **{"live": True} | state)
    return Hosts((OpenRoute(BRIDGE, state),), build(), running)


def shown(host, hosts, kind, *words, **options):
    session = host.session()
    targets = targets_of(session.history.nodes[host.seq(word)] for word in words)
    return preview(session, kind(targets, **options), hosts)


def refusal(*args, **options):
    with pytest.raises(Refusal) as caught:
        shown(*args, **options)
    return caught.value.code


@pytest.mark.parametrize(
    ("hosts", "now", "says"),
    [
        (bridged(), True, ""),
        (bridged(live=False), True, ""),
        (bridged(running=2), True, ""),
        (bridged(running=2, live=False), False, "more than once"),
        (bridged(busy=True), False, "before its next step"),
        (bridged(unsaved="disk full"), False, "disk full"),
        (NO_HOST, False, "DSH is not connected. It is applied as the session next opens"),
        (NO_HOST._replace(running=1), False, "its bridge does not answer"),
        (Hosts(), False, "keine connect"),
        (Hosts(installed="bridge-older"), False, "keine connect"),
        (
            Hosts((OpenRoute(replace(BRIDGE, queue_format=1, build="old"), SessionState(True)),)),
            False,
            "another version",
        ),
    ],
)
def test_when_a_deletion_is_applied(host, hosts, now, says):
    preview = shown(host, hosts, Delete, "A2")
    assert preview.now == now and says in preview.delivery and bool(says) == bool(preview.delivery)


def test_a_busy_agent_is_promised_only_what_the_policy_does(host):
    def says(*args, **options):
        return shown(host, bridged(busy=True), *args, **options).delivery

    assert "sent when its turn ends" in says(SendNew, **AGAIN)
    assert "held for a new preview" in says(DeleteFrom, "Q2")
    assert "held for a new preview" in says(Resend, "Q2", **AGAIN)
    assert "before its next step" in says(Trim, "OUT1")
    host.queue.put(host.plan(SendNew, **AGAIN).edit)
    host.drain()
    assert "applied when it stops. The model sees" in says(Undo)
    host.log.emit("compaction/start", {"compactionId": "c", "turn": None})
    host.log.save()
    assert "summarizing" in says(Delete, "A2")


def test_a_host_of_format_0_gets_no_edit_and_no_call(host, monkeypatch):
    assert (
        refusal(host, bridged(report={"logFormat": 0}), Delete, "A2")
        == refusal(host, bridged(report={"logFormat": 0}), Undo)
        == "old-host"
    )
    edit = host.plan(Delete, "A2").edit
    host.queue.put(edit)
    monkeypatch.setattr(Bridge, "drain", None)
    assert "too old" in delivery.settle(host.session(), edit, bridged(report={"logFormat": 0}, live=False)).reason


@pytest.mark.parametrize(("report", "code"), [({"logFormat": 3}, "old-host"), ({"ownTurn": False}, "no-own-turn")])
def test_a_host_without_turns_of_our_own_refuses_beforehand_and_says_what_it_cannot_undo(host, report, code):
    hosts = bridged(report=report)
    assert refusal(host, hosts, Trim, "OUT1") == code
    assert "cannot be undone on this DSH" in " ".join(shown(host, hosts, Delete, "A2").notes)
    assert "cannot be undone" not in " ".join(shown(host, hosts, Recall, "Q2").notes)
    assert "cannot be undone" not in " ".join(shown(host, bridged(), Delete, "A2").notes)
    host.edit("delete", "A2")
    assert refusal(host, hosts, Undo) == code


def test_without_a_host_the_logs_own_format_is_the_guide(host):
    save_as(host.log, 3)
    assert "cannot be undone on the DSH that wrote" in " ".join(shown(host, NO_HOST, Delete, "A2").notes)
    assert "too old" not in shown(host, NO_HOST, Delete, "A2").delivery
    assert "too old" in shown(host, NO_HOST, Trim, "OUT1").delivery
    assert shown(host, bridged(live=False), Trim, "OUT1").now


def test_no_plugin_is_asked_to_mark_a_log_that_could_then_never_be_migrated(host):
    plugin = Hosts((OpenRoute(MessageRecall("http://unused.invalid"), SessionState(live=True)),))
    assert shown(host, plugin, Delete, "A2").now
    save_as(host.log, 2)
    assert "could no longer open" in shown(host, plugin, Delete, "A2").delivery


def test_no_plugin_is_asked_for_a_redo_whose_tombstone_would_read_as_a_new_edit(host):
    host.edit("delete", "Q2")
    host.edit("undo")
    assert "only hide" in MessageRecall("").objection(host.plan(Redo).edit, host.session().history)


def test_a_prompt_needs_its_project_folder(host, tmp_path):
    assert "is gone" not in " ".join(shown(host, bridged(), Resend, "Q2", **AGAIN).notes)
    host.log.emit("working-directory/change", {"cwd": str(tmp_path / "gone")})
    host.log.save()
    assert shown(host, bridged(), Resend, "Q2", **AGAIN).now  # DSH goes back to the first folder.
    (tmp_path / "project").rmdir()
    assert refusal(host, bridged(), Resend, "Q2", **AGAIN) == "no-folder"
    assert "is gone" in " ".join(shown(host, NO_HOST, SendNew, **AGAIN).notes)
    assert shown(host, bridged(), Delete, "A2").now
    host.log.emit("working-directory/change", {"cwd": str(tmp_path)})
    host.log.save()
    assert shown(host, bridged(), Resend, "Q2", **AGAIN).now


def test_an_archived_session_takes_no_prompt(host):
    folder = host.log.home / "storages"
    folder.mkdir()
    (folder / "workspace.json").write_text('{"global": {"archivedSessionIds": ["s"]}}')
    assert refusal(host, NO_HOST, SendNew, **AGAIN) == "archived"
    assert shown(host, NO_HOST, Delete, "A2").edit


@pytest.mark.parametrize(
    ("running", "answers", "asked", "says"),
    [
        (1, [Waiting(Note(Reason.BUSY))], [True], "before its next step"),
        (1, [Waiting(Note(Reason.CANNOT_OPEN, "broken"))], [True], "broken"),
        (1, [Delivered()], [True], "can be delivered now"),
        (2, [Waiting(Note(Reason.COLD), try_next_route=True)] * 2, [False, False], "more than once"),
        (2, [Waiting(Note(Reason.BUSY))], [False], "before its next step"),
    ],
)
def test_a_session_is_woken_only_where_one_host_runs(host, monkeypatch, running, answers, asked, says):
    woken = []

    def drain(_bridge, _session, *, wake):
        woken.append(wake)
        return answers[len(woken) - 1]

    monkeypatch.setattr(Bridge, "drain", drain)
    edit = host.plan(Delete, "A2").edit
    host.queue.put(edit)
    hosts = bridged(running=running, live=False)
    outcome = delivery.settle(host.session(), edit, hosts._replace(routes=hosts.routes * running))
    assert (outcome.state, woken) == ("queued", asked) and says in outcome.reason
    assert (host.queue.entries()[0].note is not None) == (says == "broken")


def test_nothing_is_delivered_to_a_log_that_will_not_open(host, monkeypatch):
    host.queue_edit("delete", "A2")
    host.log.emit("turn/end", {"turn": 99})
    host.log.save()
    monkeypatch.setattr(Bridge, "drain", None)
    assert delivery.deliver(host.session(), bridged()) is None
    assert refusal(host, bridged(), Delete, "A3") == "read-only"


def test_only_a_bridge_that_reads_the_queue_and_can_edit_is_asked(host, monkeypatch):
    asked = []
    monkeypatch.setattr(Bridge, "drain", lambda bridge, _session, wake: asked.append(bridge.pid) or Delivered())
    host.queue_edit("delete", "A2")
    routes = (
        OpenRoute(MessageRecall("http://unused.invalid"), SessionState()),
        OpenRoute(replace(BRIDGE, pid=1, queue_format=1), SessionState()),
        OpenRoute(replace(BRIDGE, pid=2), build_state({"logFormat": 0})),
        OpenRoute(replace(BRIDGE, pid=3), build_state({"logFormat": 3})),
        OpenRoute(replace(BRIDGE, pid=4), build_state({"logFormat": 4})),
    )
    assert delivery.deliver(host.session(), Hosts(routes, build(), 4)) is None and asked == [3]


def test_a_prompt_that_the_host_has_taken_is_awaited_until_it_is_in_the_log(host, monkeypatch):
    def take(_bridge, _session, wake):
        host.queue.claim(host.queue.entries()[0])
        return Delivered()

    def log_it(_seconds):
        host.apply(edit)
        host.log.save()

    edit = host.plan(SendNew, **AGAIN).edit
    host.queue.put(edit)
    monkeypatch.setattr(Bridge, "drain", take)
    monkeypatch.setattr(delivery.time, "sleep", log_it)
    assert delivery.settle(host.session(), edit, bridged()).state == "applied"


def test_an_edit_that_the_host_holds_unsaved_is_said_to_be_so(host, monkeypatch):
    def keep_unsaved(_bridge, _session, wake):
        host.queue.claim(host.queue.entries()[0])
        return Waiting(Note(Reason.UNSAVED, "disk full"))

    edit = host.plan(Resend, "Q2", **AGAIN).edit
    host.queue.put(edit)
    monkeypatch.setattr(Bridge, "drain", keep_unsaved)
    monkeypatch.setattr(delivery.time, "sleep", None)  # Its prompt is not waited for.
    outcome = delivery.settle(host.session(), edit, bridged())
    assert outcome.state == "queued" and "cannot save it to disk (disk full)" in outcome.reason


def test_a_session_is_not_woken_for_a_queue_that_has_only_held_or_finished_edits(host, monkeypatch):
    host.queue_edit("delete", "A2")
    host.queue.hold(host.queue.entries()[0], Note(Reason.MOVED))
    host.queue_edit("delete", "A3")
    host.apply(host.queue.entries()[1].edit)
    host.log.save()
    monkeypatch.setattr(Bridge, "drain", None)
    assert delivery.deliver(host.session(), bridged(live=False)) is None


@pytest.mark.parametrize(
    ("hosts", "says"),
    [
        (bridged(report={"upload": "withheld"}), []),
        (bridged(report={"upload": "off"}), []),
        (NO_HOST, []),
        (bridged(report={"upload": "allowed"}), ["--upload withhold"]),
        (bridged(report={"upload": "unguarded"}), ["does not let the bridge withhold"]),
        (bridged(report={"upload": "withheld", "failures": {"window-guard": ""}}), ["window does not follow"]),
        (Hosts((OpenRoute(MessageRecall("http://unused.invalid"), SessionState(live=True)),)), ["Without the bridge"]),
    ],
)
def test_a_preview_warns_of_the_window_and_the_upload_only_where_that_holds(host, hosts, says):
    notes = shown(host, hosts, Delete, "A3").notes
    assert len(notes) == len(says)
    assert all(part in note for part, note in zip(says, notes, strict=True))
