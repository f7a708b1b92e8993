"""What previews, `keine status` and the header say for each report of a host's capabilities."""

import json

import pytest

from keine_tui.editor.preview import preview
from keine_tui.editor.snapshot import Snapshot
from keine_tui.edits.entries import FORMAT
from keine_tui.edits.kinds.deletions import Delete, DeleteFrom
from keine_tui.edits.kinds.trim import Trim
from keine_tui.edits.kinds.typed import Resend
from keine_tui.edits.prompts import Prompt
from keine_tui.edits.targets import targets_of
from keine_tui.errors import Refusal
from keine_tui.files import write_atomically
from keine_tui.history.content import text_block
from keine_tui.hosts.bridge import Bridge
from keine_tui.hosts.bundle import build
from keine_tui.hosts.capabilities import GUARDS, HostCapabilities
from keine_tui.hosts.finder import Hosts, OpenRoute
from keine_tui.hosts.install import connect
from keine_tui.hosts.message_recall import MessageRecall
from keine_tui.hosts.route import SessionState
from keine_tui.ui.draw.headers import Fact, standing_facts, title_line
from keine_tui.ui.draw.lines import plain
from tests.support.tools import opened, seq_of, three_turns


@pytest.fixture
def log(home, tmp_path):
    return three_turns(home, cwd=str(tmp_path))


def build_hosts(**report):
    bridge = Bridge("http://unused.invalid", 1, build(), FORMAT, "token", 0)
    state = SessionState(live=True, capabilities=HostCapabilities.from_report({"version": "9.9.9"} | report))
    return Hosts((OpenRoute(bridge, state),), build(), 1)


def preview_edit(log, hosts, kind, word, **options):
    session = opened(log.home)
    return preview(session, kind(targets_of([session.history.nodes[seq_of(log, word)]]), **options), hosts)


def store_report(home, **report):
    connect(home)
    stored = {"format": 1, "build": build(), "version": "9.9.9"} | report
    write_atomically(home / "keine-tui/capabilities.json", json.dumps(stored).encode())


def add_section_update(log):
    """Append a turn whose system message holds only a changed section."""
    log.prompt("Q4")
    message = log.message("system", [text_block("Plan.")], {"kind": "system-prompt", "sections": [{"name": "plan"}]})
    log.surface.append(log.emit("system/message", {"turn": 4, "step": 1, "message": message}, surfaceOp="append"))
    log.reply("A5")
    log.save()


@pytest.mark.parametrize(
    ("report", "kind", "word", "code", "cause"),
    [
        ({"failures": {"edit": "append is gone"}}, Delete, "A1", "unsupported-host", "append is gone"),
        ({"failures": {"own-turn": "no steps"}}, Trim, "OUT1", "unsupported-host", "no steps"),
        ({"failures": {"send": "no followup"}}, Resend, "Q3", "unsupported-host", "no followup"),
        ({"store": "sqlite"}, Delete, "A1", "unreadable-store", "sqlite"),
        ({"logFormat": 5}, Delete, "A1", "unreadable-store", "v5"),
    ],
)
def test_preview_refuses_an_edit_that_the_running_host_cannot_apply(log, report, kind, word, code, cause):
    options = {"prompt": Prompt("again")} if kind is Resend else {}
    with pytest.raises(Refusal, match=cause) as error:
        preview_edit(log, build_hosts(**report), kind, word, **options)
    assert error.value.code == code


def test_preview_allows_an_edit_that_needs_none_of_the_failed_features(log):
    hosts = build_hosts(failures={"own-turn": "", "send": "", "stop": "", "feature-of-a-newer-bridge": ""})
    assert preview_edit(log, hosts, Delete, "A1").now


@pytest.mark.parametrize("guard", GUARDS)
def test_preview_names_each_missing_guard(log, guard):
    expected_word = guard.removesuffix("-guard")
    (note,) = preview_edit(log, build_hosts(upload="withheld", failures={guard: ""}), Delete, "A1").notes
    assert expected_word in note.lower()


def test_preview_refuses_to_cover_a_section_update_if_the_host_cannot_rebuild_its_prompt(log):
    add_section_update(log)
    hosts = build_hosts(failures={"system-prompt": "no rebuild"})
    assert preview_edit(log, hosts, Delete, "A5").now
    with pytest.raises(Refusal, match="no rebuild"):
        preview_edit(log, hosts, DeleteFrom, "Q4")


def test_preview_keeps_an_edit_over_a_section_update_from_other_plugins(log):
    add_section_update(log)
    hosts = Hosts((OpenRoute(MessageRecall("http://unused.invalid"), SessionState(live=True)),))
    shown = preview_edit(log, hosts, DeleteFrom, "Q4")
    assert not shown.now and "would not resend the instructions" in shown.delivery


def test_queued_edit_is_not_promised_if_the_last_host_cannot_apply_it(log, keine):
    store_report(log.home, failures={"edit": "append is gone"})
    reason = keine.edit("delete", "s", "last", state="queued")["reason"]
    assert "DSH 9.9.9, which last ran on this home, cannot apply it" in reason and "is applied" not in reason


def test_status_names_the_last_host_and_its_limitations(home, keine):
    store_report(home, failures={"fork-guard": "no list"})
    status = keine.json("status")
    assert (status["dsh_version"], [each["feature"] for each in status["limitations"]]) == ("9.9.9", ["fork-guard"])
    assert "DSH 9.9.9" in status["message"] and "no list" in status["message"]


def test_status_ignores_the_report_of_another_bridge_build(home, keine):
    store_report(home, build="bridge-older", failures={"edit": ""})
    status = keine.json("status")
    assert (status["dsh_version"], status["limitations"]) == (None, [])


def test_hosts_do_not_offer_a_sqlite_host_as_reader_or_copier():
    hosts = build_hosts(store="sqlite")
    assert (len(hosts.bridges), hosts.readers, hosts.copier) == (1, [], None)


def test_header_names_the_version_and_the_unsupported_features():
    facts = standing_facts(Snapshot("", hosts=build_hosts(upload="unguarded", failures={"fork-guard": ""})))
    assert [plain(fact.line) for fact in facts] == ["● DSH 9.9.9 connected", "! unsupported: forks, upload"]


def test_header_never_cuts_off_the_last_fact_for_the_host():
    hosts = build_hosts(version="0.4.1-alpha.2", failures={"search-guard": ""})
    facts = [*standing_facts(Snapshot("", hosts=hosts)), Fact([("1 queued  1 held  1 draft", "")])]
    assert [width for width in range(60, 140) if "1 draft" not in plain(title_line(["Q"], facts, width))] == []
