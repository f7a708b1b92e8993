"""Work at one size and at ten times that size, to show whether its time grows faster than the work does."""

import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

from keine_tui.demo.writer import SessionWriter
from keine_tui.editor.queueing import enqueue
from keine_tui.editor.snapshot import SnapshotMaker
from keine_tui.edits.future import FutureContext
from keine_tui.edits.kinds.deletions import Delete
from keine_tui.edits.planning import Situation
from keine_tui.edits.targets import targets_of
from keine_tui.history.frozen import Freezer
from keine_tui.hosts.finder import Hosts
from tests.bench.host import PROFILER, profiled
from tests.bench.timing import ms, run_command
from tests.support.rig import connected_rig
from tests.support.tools import frame, opened


def _write_turns(home, name, turns, cwd="/project"):
    """Returns the writer, and the seq of each reply."""
    log = SessionWriter(home, name, cwd)
    replies = []
    for turn in range(turns):
        log.prompt(f"question {turn}", title="" if turn else "A title")
        replies.append(log.reply(f"answer {turn}"))
    log.save()
    return log, replies


def _queue_deletions(home, name, seqs):
    session = opened(home, name)
    situation = Situation(FutureContext(session.history), session.attachments.missing, True, False, False)
    for seq in seqs:
        enqueue(session, Delete(targets_of([session.history.nodes[seq]])).plan(situation))


def _new_turn(home, turns):
    """What the app's follower does for it, up to the snapshot that the screen gets."""
    log, _replies = _write_turns(home, "followed", turns)
    session = opened(home, "followed")
    maker = SnapshotMaker(session.history, Freezer())
    snapshot = maker.complete(session, [], Hosts(), [])
    times = []
    for _turn in range(9):
        written = len(log.events)
        log.prompt("one more")
        log.reply("an answer")
        with log.path.open("ab") as file:
            file.write(frame(b"".join(log.lines()[written + 1 :])))
        start = time.perf_counter()
        session.refresh()
        snapshot = maker.with_rows(snapshot)
        snapshot = maker.complete(session, [], Hosts(), [])
        times.append(time.perf_counter() - start)
    return ms(median(times))


def _with_the_host_stopped(rig, times):
    found = {}
    _log, replies = _write_turns(rig.home, "targets", 250 * times, str(rig.cwd))
    deleting = run_command(rig.home, "delete", "targets", *replies[: 200 * times], "--yes")
    found["delete, with 200 targets"] = ms(deleting.seconds)

    _log, replies = _write_turns(rig.home, "queued", 120 * times, str(rig.cwd))
    _queue_deletions(rig.home, "queued", replies[: 100 * times])
    found["one more edit, behind 100 queued ones"] = ms(
        run_command(rig.home, "delete", "queued", "last", "--yes").seconds
    )
    found["a new turn, in a followed log of 2,000 turns"] = _new_turn(rig.root / "followed", 2000 * times)
    return found


def _undo(rig, times):
    _log, replies = _write_turns(rig.home, "undone", 400 * times, str(rig.cwd))
    run_command(rig.home, "delete", "undone", replies[0], "--yes")
    with profiled(rig) as seconds:
        undoing = run_command(rig.home, "undo", "undone", "--yes")
    assert rig.session("undone").history.listed_spans() == []
    in_the_bridge = seconds.pop("the bridge")
    heaviest = ", ".join(f"{name} {ms(spent):,}" for name, spent in seconds.most_common(4))
    print(f"\nDSH's own code in the undo over {800 * times:,} messages, in ms: {heaviest}.")
    return {
        "undo over 800 messages": ms(undoing.seconds),
        "of that, in the bridge's code": ms(in_the_bridge),
        "of that, in DSH's own code": ms(seconds.total()),
    }


def _bridge_in_a_request(rig, times):
    _write_turns(rig.home, "unedited", 100 * times, str(rig.cwd))
    rig.ask("unedited", "warm up")
    requests = 50
    with profiled(rig) as seconds:
        for _request in range(requests):
            rig.send("unedited", "hello")
            while rig.summary("unedited")["running"]:  # To ask the bridge would add to its time.
                time.sleep(0.02)
    return round(seconds["the bridge"] / requests * 1000, 2)


def at_scale(times):
    rows = [{"id": "session-log-deepseek", "config": {"enabled": False}}]
    folder = Path(tempfile.mkdtemp())
    with connected_rig(folder, PROFILER) as rig:
        rig.rows += rows
        found = _with_the_host_stopped(rig, times)
        rig.start()
        found["their delivery, and that of the 200 targets"] = ms(run_command(rig.home, "queue", "flush").seconds)
        assert rig.session("queued").queue.entries() == []
        found |= _undo(rig, times)
        found["the bridge in a request of an unedited session of 100 turns"] = _bridge_in_a_request(rig, times)
    shutil.rmtree(folder)
    return found
