"""Times keine from outside, through real commands and a real terminal, and its baselines the same way."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

import zstandard

from tests.bench.homes import log_of
from tests.bench.host import host_load
from tests.support.ptyprobe import Probe
from tests.support.tools import frame

KEINE = shutil.which("keine", path=Path(sys.executable).parent)
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self): yield Static("READY")
Empty().run()"""
MEASURING = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print([time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10])"""


def ms(seconds):
    return round(seconds * 1000)


def repeated(measure, times=5):
    return ms(median(measure() for _run in range(times)))


def first_screen(command, text, times=9):
    """In turns with an empty Textual app, so that both meet the machine in the same mood."""

    def once(program, shows):
        with Probe(program) as app:
            return app.wait_for(shows, 60)

    empty = []
    ours = []
    for _run in range(times):
        empty.append(once([sys.executable, "-c", EMPTY_APP], "READY"))
        ours.append(once(command, text))
    return {"an empty Textual app": ms(median(empty)), "first screen": ms(median(ours))}


class Cost(NamedTuple):
    seconds: float
    megabytes: int


def run_command(home, *args):
    """It is started by a small process, since a child's peak memory counts that of the one that has forked it."""
    program = [KEINE, *map(str, args), "--home", str(home)]
    seconds, megabytes = json.loads(subprocess.check_output([sys.executable, "-S", "-c", MEASURING, *program]))
    return Cost(seconds, megabytes)


def command(home, *args, times=3):
    return repeated(lambda: run_command(home, *args).seconds, times)


def first_line(home, *args):
    def once():
        start = time.perf_counter()
        with subprocess.Popen(
            [KEINE, *args, "--home", home], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
            process.stdout.readline()
            elapsed = time.perf_counter() - start
            process.kill()
        return elapsed

    return repeated(once, 3)


def decompression(home):
    start = time.perf_counter()
    context = zstandard.ZstdDecompressor()
    for path in home.glob("sessions/*/*/session*.zstd"):
        with path.open("rb") as file, context.stream_reader(file, read_across_frames=True) as stream:
            while stream.read(1 << 20):
                pass
    return time.perf_counter() - start


def _commands_for(home):
    sid = log_of(home).parent.name
    shown = json.loads(subprocess.check_output([KEINE, "show", sid, "--view", "model", "--json", "--home", home]))
    first_reply = next(message["seq"] for message in shown["messages"] if message["kind"] == "reply")
    return {
        "show --view model --json": ["show", sid, "--view", "model", "--json"],
        "show --view all": ["show", sid, "--view", "all"],
        "hidden": ["hidden", sid],
        "export": ["export", sid],
        "export --json": ["export", sid, "--json"],
        "doctor": ["doctor", sid],
        "copy --dry-run": ["copy", sid, "--dry-run", "--cwd", home],
        "redact a common word --dry-run": ["redact", sid, "--text=timeout", "--dry-run"],
        "delete --dry-run": ["delete", sid, "last", "--dry-run"],
        "rewrite the first reply --dry-run": ["rewrite", sid, first_reply, "--text=x", "--dry-run"],
        "shrink --to 0 --dry-run": ["shrink", sid, "--to=0", "--dry-run"],
        "search, rare word": ["search", "zyzzyva"],
        "search, common word": ["search", "timeout"],
        "search, the commonest word": ["search", "the"],
        "search --regex": ["search", "zyz+yva", "--regex"],
    }


def commands(home, rounds=3):
    """Each round runs the baselines and every command once, so that a slow minute of the machine's hits all alike."""
    seconds = defaultdict(list)
    peaks = {"commands: highest peak MB": 0}
    arguments_by_name = _commands_for(home)
    for _round in range(rounds):
        load = host_load(home)
        if load:
            seconds["host: load"].append(load["seconds"])
            peaks["host: peak MB"] = load["megabytes"]
        seconds["decompression alone"].append(decompression(home))
        for name, arguments in arguments_by_name.items():
            cost = run_command(home, *arguments)
            seconds[name].append(cost.seconds)
            peaks["commands: highest peak MB"] = max(peaks["commands: highest peak MB"], cost.megabytes)
    found = {name: ms(median(times)) for name, times in seconds.items()}
    return found | {"search, first hit": first_line(home, "search", "timeout")} | peaks


def _keys(app, keys, times):
    return [app.time_key(keys[index % len(keys)]) for index in range(times)]


def _new_event(app, home):
    path = log_of(home)
    (row,) = json.loads(subprocess.check_output([KEINE, "list", "--counts", "--json", "--home", home]))["sessions"]
    size = path.stat().st_size
    times = []

    def append(n):
        message = {
            "content": [{"type": "text", "text": f"FRESH{n}"}],
            "source": {"kind": "user"},
            "role": "user",
            "id": f"n{n}",
        }
        event = {"type": "user/message", "seq": row["events"] + n, "time": 1, "data": message, "surfaceOp": "append"}
        with path.open("ab") as file:
            file.write(frame(json.dumps(event).encode() + b"\n"))

    try:
        for n in range(7):
            app.settle(0.3)
            times.append(app.time_action(lambda n=n: append(n), f"FRESH{n}"))
    finally:
        app.quit("ctrl+q")
        os.truncate(path, size)
    return ms(median(times))


def _screen(app, key, until):
    elapsed = app.time_key(key, until, 60)
    app.send("escape")
    app.settle(0.3)
    return ms(elapsed)


def in_the_app(home):
    launch = [KEINE, log_of(home).parent.name, "--home", home]
    found = first_screen(launch, "▌")
    with Probe(launch) as app:
        app.wait_for("▌", 60)
        busy = []
        while "tokens" not in app.text():  # The header has its gauge once the whole log is read.
            busy += _keys(app, "kj", 2)
        if len(busy) > 4:
            found["cursor key while indexing, p95"] = ms(quantiles(busy, n=20, method="inclusive")[-1])
        app.wait_for("tokens", 60)
        app.settle(0.5)
        found["cursor key"] = ms(median(_keys(app, "kkjj", 24)))
        app.send("G")
        found["page"] = ms(median(_keys(app, ["pageup"], 15)))
        found["jump (g, G)"] = ms(median(_keys(app, "gG", 8)))
        sizes = [(119 - n, 40) for n in range(7)]
        found["resize"] = ms(median(app.time_action(lambda size=size: app.resize(*size)) for size in sizes))
        app.settle(0.5)
        while "▌   ! " in app.text():  # The last turn was stopped, or has failed. A notice cannot be edited.
            app.time_key("k")
        found["preview (d)"] = _screen(app, "d", "enter queue it")
        found["composer (e)"] = _screen(app, "e", "ctrl+s")
        found["shrink (z)"] = _screen(app, "z", " → ")
        found["weight view (w)"] = _screen(app, "w", "█")
        found["history (h)"] = _screen(app, "h", "not erased")
        found["outline (tab)"] = _screen(app, "tab", "Type a number")
        found["problems (!)"] = _screen(app, "!", "Problems")
        found["queue (Q)"] = _screen(app, "Q", "queue is empty")
        app.send("/")
        app.settle(0.3)
        found["search as you type, first hit"] = ms(app.time_key("e", None, 60))
        app.send("backspace")
        found["search in the app, no hit"] = ms(app.time_action(lambda: app.send("zyzzyva"), "Nothing found", 60))
        app.send("escape")
        app.settle(0.3)
        before = app.cpu_seconds()
        app.settle(5, 6)
        found["idle, % of a core"] = round((app.cpu_seconds() - before) / 5 * 100, 1)
        found["app: peak MB"] = round(app.peak_rss_mb())
        app.send("G")
        found["new event to the screen"] = _new_event(app, home)
    return found


def on_a_wide_terminal(home):
    launch = [KEINE, log_of(home).parent.name, "--home", home]
    with Probe(launch, size=(250, 70)) as app:
        app.wait_for("tokens", 60)
        app.settle(0.5)
        found = {"250×70: cursor key": ms(median(_keys(app, "kkjj", 24)))}
        app.send("tab")
        app.settle(0.5)
        if "▌ 1 " not in app.text():  # Else it has only one turn.
            found["250×70: a turn up, in the outline"] = ms(median(_keys(app, "kkjj", 24)))
    return found


def on_many(home):
    return {
        **first_screen([KEINE, "--home", home], "project-"),
        "list": command(home, "list", times=5),
        "list --counts": command(home, "list", "--counts", times=1),
        "decompression alone": repeated(lambda: decompression(home), 3),
        "search, rare word": command(home, "search", "zyzzyva"),
        "search, common word": command(home, "search", "timeout", times=1),
        "search, first hit": first_line(home, "search", "timeout"),
        "redact --all, rare word": command(home, "redact", "--all", "--text=zyzzyva", "--dry-run", times=1),
        "hidden": command(home, "hidden", times=1),
        "doctor": command(home, "doctor", times=1),
    }
