"""The clients of the two browser plugins, against servers that follow their documented behaviour."""

import json
import os

import pytest

from keine_tui.cli import queue as queue_command
from keine_tui.cli.main import main
from keine_tui.edits.entries import FORMAT
from keine_tui.history.content import BLANK, text_block
from keine_tui.hosts import finder, plugins
from keine_tui.hosts.bundle import build
from tests.support.plugins import PluginHost, Server
from tests.support.tools import picture, seq_of, three_turns

ALL = ["Q1", "A1", "Q2", "A2", "OUT1", "OUT2", "A3", "Q3", "A4"]


@pytest.fixture
def host(home, monkeypatch):
    monkeypatch.setattr(plugins, "READ_BACK_SECONDS", 0)
    monkeypatch.setattr(plugins, "AGREE_SECONDS", 0)
    with PluginHost(three_turns(home), "recall", "keine") as server:
        yield server


@pytest.fixture
def edit(keine, host):
    def run(name, *words):
        words = [seq_of(host.log, word) if word in ALL else word for word in words]
        result = keine.json(name, "s", *words, "--yes", "--url", host.url)
        return result | {"state": result.get("state") or result["error"]["code"]}

    return run


@pytest.mark.parametrize(
    "command",
    [
        ["rewrite", "A4", "--text", "x"],
        ["rewrite", "OUT1", "--text", "x"],
        ["redact", "--text", "Q3"],
        ["redact", "--text", "Session"],
        ["summarize", "Q3", "--text", "x"],
        ["trim", "OUT1", "--lines", "1"],
    ],
)
def test_neither_route_is_asked_to_do_what_only_the_bridge_can(keine, host, command):
    host.log.events[seq_of(host.log, "OUT1")]["data"]["message"]["content"].append(text_block("more"))
    host.log.save()
    name, *rest = command
    if name != "redact":
        rest[0] = seq_of(host.log, rest[0])
    reason = keine.edit(name, "s", *rest, "--url", host.url, state="queued")["reason"]
    assert reason.count("cannot do this edit exactly as previewed") == 2 and host.edits == []


def flush(keine, host, *options):
    return keine.json("queue", "flush", "--url", host.url, *options)["edits"]


@pytest.mark.parametrize(
    ("plugin", "command", "actions", "left"),
    [
        ("recall", ["recall", "Q2"], ["recall"], ["Q1", "A1", *ALL[3:]]),
        ("recall", ["delete", "OUT2", "A4"], ["delete"] * 2, ["Q1", "A1", "Q2", "A3", "Q3"]),
        ("recall", ["delete", "Q2", "--turn"], ["delete"] * 3, ["Q1", "A1", "Q3", "A4"]),
        ("recall", ["delete-from", "OUT2"], ["deleteFrom"], ALL[:3]),
        ("keine", ["delete-from", "Q2"], ["recall"], ALL[:2]),
        ("keine", ["delete", "Q3", "--turn"], ["recall"], ALL[:-2]),
        ("keine", ["resend", "Q3", "--text", "Q3b"], ["edit"], [*ALL[:-2], "Q3b", "again"]),
    ],
)
def test_an_edit_goes_through_the_route_and_is_read_back(keine, host, edit, plugin, command, actions, left):
    host.plugins = [plugin]
    assert edit(*command)["state"] == "applied"
    assert [sent["action"] for sent in host.edits] == actions
    assert keine.texts("s") == left and keine.queue() == [] and keine.json("doctor")["findings"] == []


def test_a_resend_names_the_kept_images_and_uploads_only_the_new(keine, host, edit, tmp_path):
    seq = host.log.prompt("Q4", [host.log.image(f"{colour}.png", picture(colour)) for colour in ("red", "green")])
    host.log.reply("A5")
    host.log.save()
    added = tmp_path / "blue.png"
    added.write_bytes(picture("blue"))
    assert edit("resend", seq, "--drop", 1, "--image", added)["state"] == "applied"
    assert [image["name"] for image in keine.messages("s")[-2]["attachments"]] == ["green.png", "blue.png"]
    assert len(host.edits[0]["uploads"]) == 1


def with_file(log):
    attached = {"type": "file", "attachment": {"attachmentId": "sha256:" + "0" * 64, "name": "a.csv", "bytes": 1}}
    return ["resend", log.prompt("Q4", [attached])]


def edited_in_mid_history(log):
    log.replace(seq_of(log, "A1"), seq_of(log, "A1"), [text_block(BLANK)], {"kind": "plugin:x"})
    return ["delete-from", "Q3"]


def rewritten(log):
    return [
        "delete",
        log.replace(seq_of(log, "Q3"), seq_of(log, "Q3"), [text_block("x")], {"kind": "user", "editedBy": "x"}),
    ]


@pytest.mark.parametrize(
    ("plugin", "prepare", "why"),
    [
        ("keine", with_file, "drops attached files"),
        ("keine", lambda log: ["resend", log.prompt("", [log.image("a.png", picture())])], "without text"),
        ("keine", edited_in_mid_history, "mid-history"),
        ("keine", lambda log: ["recall", "Q2"], "from a prompt on"),
        ("recall", rewritten, "an earlier edit wrote"),
        ("recall", lambda log: ["resend", "Q3"], "only hide"),
        ("recall", lambda log: ["trim", "OUT1"], "only hide"),
        ("recall", lambda log: ["rewrite", "Q3", "--text", "x"], "only hide"),
    ],
)
def test_nothing_is_sent_that_the_route_would_get_wrong(keine, host, edit, plugin, prepare, why):
    host.plugins = [plugin]
    command = prepare(host.log)
    host.log.save()
    result = edit(*command)
    assert result["state"] == "queued" and why in result["reason"] and "keine connect" in result["reason"]
    assert len(flush(keine, host)) == 1 and host.edits == []


@pytest.mark.parametrize(
    ("plugin", "status", "code", "state"),
    [
        *(
            ("recall", status, code, "queued")
            for status, code in ((423, "AGENT_BUSY"), (409, "SESSION_NOT_LIVE"), (500, "INTERNAL"))
        ),
        *(("recall", 409, code, "conflict") for code in ("TARGET_NOT_FOUND", "NOT_A_USER_MESSAGE", "NOT_DELETABLE")),
        ("recall", 409, "SPAN_NOT_CONTIGUOUS", "conflict"),
        ("recall", 400, "INVALID_REQUEST", "conflict"),
        *(("keine", 409, code, "queued") for code in ("busy", "session-not-live", "agent-unavailable", "internal")),
        *(
            ("keine", 400, code, "conflict")
            for code in ("stale", "not-user-message", "blank-text", "image-refused", "invalid")
        ),
        ("keine", 413, "too-large", "conflict"),
    ],
)
def test_every_error_is_a_wait_or_a_conflict(keine, host, edit, plugin, status, code, state):
    host.plugins = [plugin]
    host.error = (status, code)
    assert edit("delete-from", "Q3")["state"] == state
    host.error = None
    assert [each["state"] for each in flush(keine, host)] == ([] if state == "queued" else ["conflict"])
    assert keine.texts("s") == (ALL[:-2] if state == "queued" else ALL)


def test_edits_wait_for_a_cold_session_and_then_go_out_in_order(keine, host, edit, monkeypatch):
    host.live = False
    assert "model sees the messages until then" in edit("delete", "A3")["reason"]
    assert edit("rewrite", "Q1", "--text", "x")["state"] == edit("delete-from", "Q2")["state"] == "queued"
    assert len(flush(keine, host)) == 3 and host.edits == []
    monkeypatch.setattr(
        queue_command, "pause", lambda: setattr(host, "live", True) or keine.json("queue", "drop", rewrite)
    )
    rewrite = keine.queue()[1]["key"]
    assert flush(keine, host, "--wait") == [] and keine.texts("s") == ["Q1", "A1"]


@pytest.mark.parametrize("command", [["delete", "A1"], ["resend", "Q3", "--text", "Q3b"]])
def test_an_edit_whose_answer_was_lost_is_found_in_the_log_and_not_sent_again(keine, host, edit, command):
    host.loses_answer = True
    assert edit(*command)["state"] == "applied"
    assert flush(keine, host) == [] and len(host.edits) == 1


def test_a_resend_whose_prompt_never_landed_keeps_its_text(keine, host, edit):
    host.loses_prompt = True
    assert edit("resend", "Q3", "--text", "Q3b")["state"] == "conflict"
    assert [each["text"] for each in flush(keine, host)] == ["Q3b"] and len(host.edits) == 1


@pytest.mark.parametrize("fault", ["writes_nothing", "takes_whole_turn"])
def test_an_answer_that_the_log_does_not_bear_out_is_not_called_applied(keine, host, edit, fault):
    setattr(host, fault, True)
    assert "does not show the planned edit" in edit("recall", "Q3")["error"]["message"]
    assert len(flush(keine, host)) == 1 and len(host.edits) == 1


@pytest.mark.parametrize("plugin", ["recall", "keine"])
def test_nothing_is_sent_while_the_host_sees_more_than_the_log_has(keine, host, edit, plugin):
    host.plugins = [plugin]
    host.log.prompt("not on disk")
    assert "differs from the log" in edit("delete-from", "Q3")["reason"]
    host.log.save()
    assert [each["state"] for each in flush(keine, host)] == ["conflict"] and host.edits == []


def test_doctor_uses_migrate_for_message_recalls_empty_tombstones(keine, host):
    host.log.replace(seq_of(host.log, "A1"), seq_of(host.log, "A1"), [], {"kind": "user", "producer": "message-recall"})
    host.log.save()
    for _again in range(2):
        assert keine.run("doctor", "s", "--fix", "--yes", "--url", host.url).status == 0
    assert [sent["action"] for sent in host.edits] == ["migrate"]


def test_hosts_are_guessed_only_without_home_and_never_through_a_proxy(home, keine, host, monkeypatch, capsys):
    with Server() as proxy, PluginHost(host.log, "keine") as default:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        monkeypatch.setenv("DSH_WEB_URL", f"{host.url}/?token=secret")
        monkeypatch.setenv("DSH_HOME", str(home))
        monkeypatch.setattr(finder, "DEFAULT_URLS", (default.url,))
        assert keine.json("status")["hosts"] == [] and host.requests == default.requests == []
        main(["status", "--json"])
        assert {each["url"] for each in json.loads(capsys.readouterr().out)["hosts"]} == {host.url, default.url}
        assert proxy.requests == []


def test_a_redirect_is_not_followed(keine, host):
    with Server() as mover:
        mover.handle = lambda path, body: (307, {}, ("location", host.url + path))
        assert keine.json("status", "--url", mover.url)["hosts"] == [] and host.requests == []


def test_a_program_that_took_over_the_bridges_port_gets_no_token_and_no_text(home, keine, host):
    with Server() as stranger:
        folder = home / "keine-tui/hosts"
        folder.mkdir(parents=True)
        published = {
            "format": FORMAT,
            "build": build(),
            "pid": os.getpid(),
            "url": f"{stranger.url}/x",
            "token": "SECRET",
        }
        (folder / "stale.json").write_text(json.dumps(published))
        keine.edit("resend", "s", seq_of(host.log, "Q3"), "--text", "PRIVATE", state="queued")
        assert stranger.requests and all(body is None for _path, _headers, body in stranger.requests)
        assert "SECRET" not in str(stranger.requests)


def test_an_edit_that_builds_on_one_that_needs_the_bridge_waits_and_others_go_out(keine, host, edit):
    host.plugins = ["recall"]
    for command in (["rewrite", "Q1", "--text", "x"], ["delete", "Q1"], ["trim", "OUT1"], ["delete", "A2"]):
        assert edit(*command)["state"] == "queued"
    assert edit("delete", "A4")["state"] == "applied"
    assert [each["state"] for each in flush(keine, host)] == ["waiting"] * 4 and len(host.edits) == 1


def test_no_edit_overtakes_one_that_waits_for_a_busy_agent(keine, host, edit):
    host.live = False
    edit("delete", "A1")
    edit("delete-from", "Q3")
    host.live = True
    host.error = (423, "AGENT_BUSY")
    assert len(flush(keine, host)) == 2 and [sent["action"] for sent in host.edits] == ["delete"]


def test_a_prompt_that_is_a_day_old_is_not_sent_through_a_plugin(keine, host, edit, monkeypatch):
    host.live = False
    edit("resend", "Q3")
    host.live = True
    monkeypatch.setattr(plugins, "now", lambda: 10**15)
    assert "more than a day" in flush(keine, host)[0]["reason"] and host.edits == []


def test_with_both_plugins_each_edit_goes_through_one(keine, host, edit):
    host.live = False
    edit("delete-from", "Q3")
    edit("delete", "A1")
    host.live = True
    assert flush(keine, host) == [] and [sent["action"] for sent in host.edits] == ["deleteFrom", "delete"]
