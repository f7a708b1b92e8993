"""What a copy holds, and what it never does. No host runs, so it is read from the queue."""

import io
import json

import pytest

from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.editor.drafts import Drafts
from keine_tui.edits.copying.events import require_sound
from keine_tui.edits.copying.store import CopyQueue
from keine_tui.errors import Refusal
from keine_tui.history.content import BLANK, text_block, text_of
from keine_tui.log.events import ROLES
from tests.support.damage import REFUSED, WORDS, refused_session, rich_session, write_frames
from tests.support.old_formats import save_archive, save_as
from tests.support.paper_host import PaperHost, message_of
from tests.support.tools import Terminal, files_under, frame, picture, seq_of, three_turns


class Queued:
    def __init__(self, keine, *arguments):
        self.result = keine.edit("copy", *arguments, state="queued")
        self.preview = " ".join(self.result["preview"])
        self.entry = CopyQueue(keine.home).find(self.result["copy"])
        self.raw = self.entry.path.read_text(encoding="utf-8")
        self.events = json.loads(self.raw)["events"]
        self.messages = [message_of(event) for event in self.events if event["type"] in ROLES][1:]
        self.texts = [text_of(message) for message in self.messages]

    def data(self, kind):
        return next((event["data"] for event in reversed(self.events) if event["type"] == kind), None)


@pytest.fixture
def log(home, tmp_path):
    return three_turns(home, cwd=str(tmp_path))


def test_it_has_the_models_messages_and_the_original_is_not_touched(home, keine, log):
    before = files_under(home / "sessions")
    copy = Queued(keine, "s")
    assert copy.messages == [message_of(log.events[seq]) for seq in log.surface[1:]]
    assert copy.data("session/title")["title"] == "Session s"
    assert copy.result["old_text_in"] == [str(log.path)]
    assert files_under(home / "sessions") == before


def test_a_dry_run_and_a_no_queue_nothing(keine, log, monkeypatch):
    assert keine.json("copy", "s", "--dry-run")["state"] == "planned"
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert keine.json("copy", "s")["error"]["code"] == "not-confirmed"
    assert keine.queue() == []


@pytest.mark.parametrize(("until", "count"), [("Q1", 1), ("A1", 2), ("A2", 6), ("OUT1", 6), ("A4", 9)])
def test_until_takes_the_targets_whole_step(keine, log, until, count):
    assert Queued(keine, "s", "--until", seq_of(log, until)).texts == WORDS[:count]


def test_nothing_hidden_rides_along(home, keine, tmp_path):
    """Applied or queued; in a message, its display data, its stream, a source, the title or the todo list."""
    log = SessionWriter(home, "s", cwd=str(tmp_path))
    first = log.prompt("Q1 secret1")
    log.emit("session/title", {"title": "On secret1", "messageSeqs": [first], "source": {"kind": "provider"}})
    log.reply("A1", Tool("read", {}, "OUT1 secret2\n" + "filler\n" * 30))
    log.events[log.surface[-1]]["data"]["meta"] = {"lines": ["secret2"]}
    log.reply("A2")
    slip = log.prompt("Q2 secret3")
    log.replace(slip, log.reply("A3"), [text_block("[gone]")], {"kind": "user", "producer": "x", "preview": "secret3"})
    log.prompt("Q3")
    log.events[log.reply("A4", Tool("bash", {}, "OUT2"))]["data"]["stream"] = [{"text": "secret4"}]
    todos = [{"content": text, "status": "pending"} for text in ("rotate secret3", "go on")]
    log.emit("todo/write", {"todos": todos})
    log.reply("A5 secret5")
    log.save()
    host = PaperHost(log)
    host.queue_edit("trim", "OUT1")
    host.queue_edit("rewrite", "Q1", "--text", "Q1 mended")
    host.queue_edit("delete", "A5")

    copy = Queued(keine, "s")
    assert "secret" not in copy.raw
    assert copy.texts == ["Q1 mended", "A1", "[output trimmed: 32 lines]", "A2", "[gone]", "Q3", "A4", "OUT2", BLANK]
    assert copy.data("session/title")["title"] == "Q1 mended"
    assert copy.data("todo/write") == {"todos": todos[1:]}
    assert "3 queued edits" in copy.preview and "1 todo item is left out" in copy.preview


@pytest.mark.parametrize(("title", "expected"), [("My own name", "My own name"), ("About Q3", "Q1")])
def test_a_chosen_title_stays_unless_it_repeats_hidden_text(keine, log, title, expected):
    log.emit("session/title", {"title": title, "messageSeqs": [], "source": {"kind": "user"}})
    log.replace(seq_of(log, "Q3"), seq_of(log, "A4"), [text_block(BLANK)], {"kind": "plugin:x"})
    log.save()
    assert Queued(keine, "s").data("session/title")["title"] == expected


def test_a_queued_prompt_becomes_a_draft_of_the_copy(home, keine, log):
    keine.edit("resend", "s", seq_of(log, "Q3"), "--text", "Q3b", state="queued")
    copy = Queued(keine, "s")
    assert copy.texts == [*WORDS[:-2], BLANK]
    assert [draft.prompt.text for draft in Drafts(home, copy.result["copy"]).all()] == ["Q3b"]


def test_it_mends_and_says_what(home, keine, log):
    log.events[seq_of(log, "Q2")]["data"]["id"] = log.events[seq_of(log, "Q1")]["data"]["id"]
    log.replace(seq_of(log, "OUT2"), seq_of(log, "OUT2"), [], {"kind": "plugin:x"})
    log.prompt("cut \ud83d", [{"type": "sticker"}])
    reply = log.reply("A5", Tool("bash", {}, "OUT3"))
    log.replace(reply, reply, [text_block(BLANK)], {"kind": "plugin:x"})
    log.reply("", Tool("bash", {}, "OUT4"))
    message_of(log.events[log.surface[-2]])["content"][0]["arguments"] = '{"a": "\\ud83d"}'
    log.emit("plugin:notes", {}, ignorable=True)
    log.save()

    copy = Queued(keine, "s")
    for said in (
        "1 message gets a new id",
        "1 tool call has no result",
        "1 tool result has no call",
        "1 empty message is left out",
        "Half an emoji is replaced in 2 places",
        "1 part of a message",
        "1 event of an unknown type",
    ):
        assert said in copy.preview
    assert "cut \ufffd" in copy.texts and any(text.endswith("\nOUT3") for text in copy.texts)
    assert len({message["id"] for message in copy.messages}) == len(copy.messages)


def test_a_copy_that_would_not_load_is_refused(keine, log):
    events = Queued(keine, "s").events
    require_sound(events)
    next(event for event in events if event["type"] == "tool/call")["data"]["callId"] = "another"
    with pytest.raises(Refusal, match="made none"):
        require_sound(events)


@pytest.mark.parametrize("version", [0, 1, 2, 3])
def test_an_old_log_is_copied_with_its_system_prompt(keine, log, version):
    save_as(log, version)
    copy = Queued(keine, "s")
    assert copy.texts == WORDS
    assert text_of(copy.data("system/message")["message"]) == "You are a coding agent."


FULL = {"sandbox/mode": {"mode": "danger-full-access"}, "approval/policy": {"policy": "never"}}


@pytest.mark.parametrize(
    ("settings", "harm", "mode"),
    [
        ({}, None, None),
        (FULL, None, "danger-full-access"),
        ({"sandbox/mode": {"mode": "read-only"}}, None, "read-only"),
        (FULL | {"permission/preset": {"preset": "auto"}}, None, "workspace-write"),
        ({"sandbox/mode": {"mode": "new-kind"}}, None, "read-only"),
        (FULL, "loose", "workspace-write"),
        (FULL, "lost", "read-only"),
    ],
)
def test_its_permissions_are_the_same_or_stricter(keine, log, tmp_path, settings, harm, mode):
    for kind, data in settings.items():
        log.emit(kind, data)
    narrowed = log.emit("sandbox/mode", {"mode": "read-only"}) if harm == "lost" else None
    log.emit("plan/mode", {"active": True})
    write_frames(log, [frame(line) for row, line in enumerate(log.lines(), -1) if row != narrowed])
    source = "s"
    if harm == "loose":
        source = tmp_path / "loose.jsonl"
        source.write_bytes(b"".join(log.lines()))
    copy = Queued(keine, source)
    assert (copy.data("sandbox/mode") or {}).get("mode") == mode
    assert copy.data("plan/mode") == {"active": True}


def test_it_keeps_the_model_that_was_last_chosen(keine, log):
    chosen = {"provider": "local", "model": "small", "reasoningEffort": "low"}
    log.emit("model/selection", chosen)
    log.save()
    assert Queued(keine, "s").data("model/selection") == chosen


@pytest.mark.parametrize("cwd", ["/nowhere/at/all", "D:\\work\\shop"])
def test_it_needs_a_folder_where_the_old_one_is_not_here(home, keine, tmp_path, cwd):
    three_turns(home, cwd=cwd)
    refusal = keine.refusal("copy", "s")
    assert refusal["code"] == "no-folder" and cwd in refusal["message"] and "--cwd" in refusal["message"]
    assert keine.refusal("copy", "s", "--cwd", tmp_path / "typo")["code"] == "no-folder"
    assert Queued(keine, "s", "--cwd", tmp_path).entry.copy.cwd == str(tmp_path.resolve())


def test_at_a_terminal_the_preview_asks_for_the_folder(home, keine, tmp_path, monkeypatch):
    three_turns(home, cwd="/nowhere")
    monkeypatch.setattr("sys.stdin", Terminal(f'/typo\n"{tmp_path}"\ny\n'))
    ran = keine.run("copy", "s")
    assert ran.out.count("The copy's project folder:") == 2 and "Queued." in ran.out


def test_a_log_without_its_header_finds_its_folder_again(home, keine, tmp_path):
    project = tmp_path / "my-项目" / "a-b"
    project.mkdir(parents=True)
    refused_session(home, "no-header", project)
    assert Queued(keine, "no-header").entry.copy.cwd == str(project)


def test_an_archives_images_go_with_it(home, keine, tmp_path):
    log = rich_session(tmp_path / "elsewhere", "s", tmp_path)
    stored = {f"sha256:{path.name}": data for path, data in files_under(tmp_path / "elsewhere").items()}
    copy = Queued(keine, save_archive(tmp_path / "s.zip", log, images=stored.items()))
    queued_images = {path.read_bytes() for path in copy.entry.path.parent.glob("*.image")}
    assert queued_images == {picture("blue"), picture("teal")}
    assert keine.refusal("copy", tmp_path / "s.zip", "--archive")["code"] == "not-in-home"


def test_the_queue_lists_a_copy_and_drops_it_with_its_files(home, keine, log):
    copy = Queued(keine, "s")
    (listed,) = keine.queue()
    assert (listed["op"], listed["session"], listed["copy"]) == ("copy", "s", copy.result["copy"])
    assert "keine connect" in listed["reason"] and keine.json("status")["queued"] == 1
    assert keine.json("queue", "retry", listed["key"])["state"] == "queued"
    assert keine.json("queue", "drop", listed["key"])["state"] == "dropped"
    assert files_under(home / "keine-tui") == {}


def test_doctor_copies_each_refused_top_level_session_once(home, keine, tmp_path):
    known = [name for name, (_harm, code) in REFUSED.items() if code]
    for name in known:
        refused_session(home, name, tmp_path)
    three_turns(home, "sound", cwd=str(tmp_path))
    subagent = three_turns(home, "subagent", cwd=str(tmp_path))
    subagent.header |= {"origin": "subagent", "parentSession": "sound"}
    subagent.emit("turn/end", {"turn": 99})
    subagent.save()

    assert keine.run("doctor", "--fix", "--dry-run").out.count("sessions that DSH will not open") == 1
    assert keine.queue() == []
    Queued(keine, known[0])
    for _run in range(2):
        keine.run("doctor", "--fix", "--yes")
        assert sorted(listed["session"] for listed in keine.queue()) == sorted(known)
    assert keine.run("doctor", known[1], "--fix", "--yes").status == 0
