"""The homes that the benchmark runs on. Each is made once, from a seed."""

import json
import random
import shutil
import subprocess
import sys

import zstandard

from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.history.content import BLANK, text_block
from tests.support.tools import frame


def realistic(turns, sessions=1):
    def make(home, seed):
        options = ["--turns", str(turns), "--sessions", str(sessions), "--seed", str(seed)]
        command = [sys.executable, "-m", "tests.bench.make_log", home, *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    return make


def log_of(home):
    return next(home.glob("sessions/*/*/session*.zstd"))


def one_huge_frame(home, seed):
    realistic(600)(home, seed)
    text = zstandard.ZstdDecompressor().stream_reader(log_of(home).read_bytes(), read_across_frames=True).read()
    header, rows = text.split(b"\n", 1)
    log_of(home).write_bytes(frame(header + b"\n") + frame(rows))


def written(fill):
    def make(home, _seed):
        log = SessionWriter(home, "session-shape")
        log.prompt("first")
        fill(log)
        log.save()

    return make


def tiny_frames(log):
    log.reply("A")
    while len(log.events) < 115_000:
        log.prompt(f"question {len(log.events)}")
        log.reply("a short answer")


def long_line(log):
    line = random.Random(1).randbytes(2_500_000).hex()
    log.reply("", Tool("bash", {"command": "cat blob"}, line))
    log.reply(line)


def long_turn(log):
    for step in range(2000):
        log.reply("next", Tool("bash", {"command": f"step {step}"}, "output\n" * 40))
    log.reply("done")


def tombstones(log):
    replies = [log.reply("A")]
    for turn in range(5000):
        log.prompt(f"question {turn}")
        replies.append(log.reply("an answer"))
    for seq in random.Random(1).sample(replies[:-1], 5000):
        log.replace(seq, seq, [text_block(BLANK)], {"kind": "plugin:other"})


def v0_chunks(home, _seed):
    """200,000 streamed pieces, each an event of its own."""
    log = SessionWriter(home, "session-shape")
    for turn in range(1000):
        log.prompt(f"question {turn}")
        for piece in range(200):
            chunk = {"type": "text-delta", "index": 0, "text": f" w{piece}"}
            log.emit("assistant/chunk", {"turn": log.turn, "step": log.step, "chunk": chunk})
        log.reply("an answer " * 80)
    log.header = {key: log.header[key] for key in ("type", "id", "createdAt", "cwd")} | {"version": 0}
    header, *rows = log.lines()
    log.path.parent.mkdir(parents=True)
    frames = (frame(b"".join(rows[at : at + 20])) for at in range(0, len(rows), 20))
    log.path.with_name("session.jsonl.zstd").write_bytes(frame(header) + b"".join(frames))


SIZES = {
    "2k events": realistic(60),
    "20k events": realistic(600),
    "200k events": realistic(6000),
}
SHAPES = {
    "115k tiny frames": written(tiny_frames),
    "one 58 MB frame": one_huge_frame,
    "5 MB lines": written(long_line),
    "2,000 steps": written(long_turn),
    "5,000 tombstones": written(tombstones),
    "v0, 200k chunks": v0_chunks,
}
MANY = {"1,000 sessions": realistic(3, 1000)}


def home_for(root, name, seed):
    home = root / str(seed) / "".join(filter(str.isalnum, name))
    done = home / "made.json"
    if not done.exists():
        shutil.rmtree(home, ignore_errors=True)
        (SIZES | SHAPES | MANY)[name](home, seed)
        done.write_text(json.dumps(name))
    shutil.rmtree(home / "keine-tui", ignore_errors=True)
    return home
