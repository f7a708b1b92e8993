"""Times edits on the real host, from the confirming key in a real terminal."""

import json
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

import zstandard

from keine_tui.hosts.install import connect
from keine_tui.log.events import cited_seqs
from keine_tui.log.folders import project_folder
from keine_tui.log.frames import walk
from tests.bench.homes import log_of
from tests.bench.timing import KEINE, ms
from tests.support.ptyprobe import Probe
from tests.support.rig import Reply, Rig, ask_bridge_code, wait_for
from tests.support.tools import frame


def _confirmed(app, *keys):
    app.send(*keys)
    app.wait_for("enter apply")
    return app.time_key("enter", "✓ Applied")


def _until_request(rig, sid, act):
    asked = len(rig.model.times)
    start = time.perf_counter()
    act()
    wait_for(lambda: len(rig.model.times) > asked, "the request")
    rig.idle(sid)
    return rig.model.times[asked] - start


class _Pace:
    """Stands in for the event of a stall, so that a piece comes every 10 ms."""

    def wait(self, _timeout):
        time.sleep(0.01)


def _keys_while_streaming(rig, sid):
    """The outline is open, and the reply is in view and has grown past the bottom of the screen."""
    piece = "Some **words** and `code`, "
    rig.model.script(Reply(piece, repeats=1500, stalls={piece: _Pace()}))
    with Probe([KEINE, sid, "--home", rig.home], size=(180, 50)) as app:
        app.wait_for("tokens", 60)
        app.send("G")
        rig.send(sid, "go on and on")
        app.wait_for("Some words")
        app.send("k")
        time.sleep(4)
        times = [app.time_key("kj"[index % 2]) for index in range(60)]
        assert "The agent is writing" in app.text()
    rig.idle(sid)
    return {
        "cursor key while a reply streams": ms(median(times)),
        "the same, p95": ms(quantiles(times, n=20, method="inclusive")[-1]),
    }


def _last_turn_end(rig, sid):
    return max(event.seq for event in rig.session(sid).events() if event.type == "turn/end")


def _fork(rig, sid, at):
    start = time.perf_counter()
    rig.rpc("session/fork", request={"sessionId": sid, "atSeq": at})
    return time.perf_counter() - start


def _passes_of_the_browser_half(rig, sid):
    """In the host's Node, which has the same engine as Chromium. The page's own drawing is not in it."""
    rows = [event.row() for event in rig.session(sid).events()]
    events = [row | {"sourceEventSeqs": cited_seqs(row)} for row in rows]
    timed = """[given.slice(-1000), given].map(events => {
        const start = performance.now()
        new Showing(events)
        return performance.now() - start
    })"""
    folder = rig.root / "bare"
    folder.mkdir()
    page, whole = ask_bridge_code(folder, {"window/showing.mjs": "Showing"}, timed, events)
    return {"the browser half, on 1,000 loaded events": round(page), "the same, with all loaded": round(whole)}


def _move_project(log, cwd):
    """The host runs no turn in a folder that does not exist."""
    data = log.read_bytes()
    cut = walk(data, 0, 1)[0]
    header = json.loads(zstandard.ZstdDecompressor().decompressobj().decompress(data[:cut])) | {"cwd": str(cwd)}
    log.write_bytes(frame(json.dumps(header).encode() + b"\n") + data[cut:])
    log.parents[1].rename(log.parents[2] / project_folder(str(cwd)))


def on_the_host(home):
    sid = log_of(home).parent.name
    # Without this, the first request would carry the whole log.
    rows = [{"id": "session-log-deepseek", "config": {"enabled": False}}]
    with tempfile.TemporaryDirectory() as folder, Rig(Path(folder), rows) as rig:
        shutil.copytree(home, rig.home, dirs_exist_ok=True)
        _move_project(log_of(rig.home), rig.cwd)
        connect(rig.home)
        assert rig.start().ask(sid, "warm up"), rig.session(sid).history.state.failures[-1].data()
        with Probe([KEINE, sid, "--home", rig.home]) as app:
            app.wait_for("● DSH 0.", 60)
            ordinary = [_until_request(rig, sid, lambda: rig.send(sid, "hello")) for _run in range(5)]
            resends = []
            for _run in range(5):
                app.settle(0.3)
                app.send("G", "e", "x")
                app.wait_for("Resend, in place of")
                app.settle(0.1)
                resends.append(_until_request(rig, sid, lambda: app.send("ctrl+s")))
            app.settle(0.3)
            deletes = [_confirmed(app, "G", "d") for _run in range(7)]
            undo = _confirmed(app, "u")
            last_turn_end = _last_turn_end(rig, sid)
            app.send("w")
            app.wait_for("█")
            app.send("/", "kind:result top:100", "enter", "a")
            app.wait_for("100 messages marked")
            scattered = _confirmed(app, "d")
            undo_of_scattered = _confirmed(app, "u")
            plain_fork = _fork(rig, sid, last_turn_end)
            _confirmed(app, "U")
            fork_with_deletions = _fork(rig, sid, last_turn_end)
            app.send("escape", "escape", "G", "E", "x")
            app.wait_for("1 message changes")
            rewrite = app.time_key("ctrl+s", "✓ Applied")
            app.send("z")
            app.wait_for("[x]")
            shrink = _confirmed(app, "enter")
            app.send("R", "timeout", "enter")
            app.wait_for("enter confirm")
            redact = app.time_key("enter", "none is left", 60)
            found = {
                "delete: confirm to applied": ms(median(deletes)),
                "undo: confirm to applied": ms(undo),
                "100 scattered deletions": ms(scattered),
                "their undo, one replay": ms(undo_of_scattered),
                "ordinary prompt to request": ms(median(ordinary)),
                "resend: ctrl+s to request": ms(median(resends)),
                "a fork, with nothing to carry": ms(plain_fork),
                "a fork, with 100 deletions to carry": ms(fork_with_deletions),
                "rewrite of the last reply": ms(rewrite),
                "shrink to half": ms(shrink),
                "redact a common word, with its count": ms(redact),
                **_passes_of_the_browser_half(rig, sid),
            }
        return found | _keys_while_streaming(rig, sid)
