"""Small helpers that most tests share."""

import contextlib
import io
import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest
import zstandard
from PIL import Image

from keine_tui.cli.main import main
from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.editor.session import Session
from keine_tui.files import write_atomically
from keine_tui.history.content import text_block
from keine_tui.log.home import Home

ROOT = Path(__file__).parents[2]
SHARED = Path(os.environ.get("KEINE_SHARED", ROOT.parent / "shared"))
CORPUS = SHARED / "corpus"
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus of real logs is not here")
windows_only = pytest.mark.skipif(os.name != "nt", reason="needs Windows, or .ci/wine")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX system")


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Terminal(io.StringIO):
    def isatty(self):
        return True


def run_keine(*args, streams=io.StringIO):
    """In this process."""
    out = streams()
    err = streams()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main([str(arg) for arg in args])
        except SystemExit as usage:
            status = usage.code
    return Ran(status, out.getvalue(), err.getvalue())


class Keine:
    """Runs commands on one home, in this process."""

    def __init__(self, home):
        self.home = home

    def run(self, *args):
        return run_keine(*args, "--home", self.home)

    def json(self, *args):
        return self.run(*args, "--json").json

    def edit(self, *args, state="applied"):
        result = self.json(*args, "--yes")
        assert result.get("state") == state, result
        return result

    def refusal(self, *args):
        ran = self.run(*args, "--yes", "--json")
        assert ran.status == 1, ran
        return ran.json["error"]

    def messages(self, sid, view="chat"):
        return self.json("show", sid, "--view", view)["messages"]

    def texts(self, sid, view="chat"):
        return [m["text"] for m in self.messages(sid, view) if m["kind"] not in ("context", "system")]

    def seq(self, sid, text):
        return next(m["seq"] for m in self.messages(sid, "model") if m["text"].strip().startswith(text))

    def queue(self, sid=None):
        return [edit for edit in self.json("queue", "list")["edits"] if sid in (None, edit["session"])]


def picture(colour="red", size=(8, 8), kind="PNG"):
    buffer = io.BytesIO()
    Image.new("RGB", size, colour).save(buffer, kind)
    return buffer.getvalue()


def three_turns(home, name="s", **options):
    """Q1 A1 · Q2 A2(two calls) OUT1 OUT2 A3 · Q3 A4"""
    log = SessionWriter(home, name, **options)
    log.prompt("Q1", title=f"Session {name}")
    log.reply("A1")
    log.prompt("Q2")
    log.reply(
        "A2", Tool("bash", {"command": "one"}, "OUT1"), Tool("write", {"file_path": "a.py", "content": "x"}, "OUT2")
    )
    log.reply("A3")
    log.prompt("Q3")
    log.reply("A4")
    log.save()
    return log


def seq_of(log, text):
    def said(event):
        message = event["data"].get("message", event["data"])
        return [block.get("text") for block in message.get("content", ())]

    return next(event["seq"] for event in log.events if text in said(event))


def opened(home, sid="s", **options):
    home = Home(home)
    session = Session(home, home.with_id(sid)[0], **options)
    session.refresh()
    return session


def publish_stores(home, **stores):
    """As a host's bridge does."""
    write_atomically(home / "keine-tui/stores.json", json.dumps({"format": 1} | stores).encode())


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def frame(data):
    return zstandard.ZstdCompressor(write_checksum=True, write_content_size=False).compress(data)


def append_events(session, *events):
    """Add rows to a log that no host has open."""
    first = session.refresh().events
    rows = [
        {"type": event["type"], "seq": first + n, "time": 1_800_000_000_000} | event for n, event in enumerate(events)
    ]
    with session.ref.path.open("ab") as file:
        file.write(frame("".join(json.dumps(row) + "\n" for row in rows).encode()))


HOSTILE = "evil \x1b]52;c;eA==\x07 \x9b2J \u202egnp \ud83d \x00 [/x] [b]list[int] &#x202e; <String>"


def hostile_session(home):
    """HOSTILE in every place that text can have in a log."""
    log = SessionWriter(home, "evil\x1b[2J[/x]\u202e", cwd="/evil\x1b[2J[/x]")
    log.prompt(HOSTILE, [log.image(HOSTILE, picture())], title=HOSTILE)
    log.inject([text_block(HOSTILE)], HOSTILE)
    log.reply(
        HOSTILE,
        Tool(HOSTILE, {HOSTILE: HOSTILE}, HOSTILE),
        Tool("write", {"file_path": HOSTILE}, ""),
        reasoning=HOSTILE,
    )
    last = log.reply(f"# {HOSTILE}\n\n```{HOSTILE}\n{HOSTILE}\n```\n\n| {HOSTILE} |\n|---|")
    log.replace(last, last, [text_block(HOSTILE)], {"kind": "user", "producer": HOSTILE})
    log.prompt("again")
    log.end({"message": HOSTILE, "code": HOSTILE})
    log.save()
    return log
