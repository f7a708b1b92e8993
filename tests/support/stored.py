"""The homes in tests/edits/stored, and what each of their sessions should come to.

Those of EVERY_KIND hold one short conversation many times, edited by the keine of their format on the real host.
"""

import json
import shutil

from keine_tui.edits.entries import checksum_of
from keine_tui.edits.queue import Queue
from keine_tui.locale.units import now
from keine_tui.log.folders import project_folder
from tests.support.plain_model import TRIMMED
from tests.support.tools import ROOT, frame

STORED = ROOT / "tests/edits/stored"
EVERY_KIND = ["1-every-kind", "2"]
WHOLE = ["Q1", "A1", "OUT1", "A2", "Q2", "A3"]

AFTER_THE_QUEUE = {
    "queued-recall": WHOLE[1:],
    "queued-delete": ["Q1", "A2", "Q2"],
    "queued-turn": ["Q2", "A3"],
    "queued-from": WHOLE[:3],
    "queued-rewrite": ["Q1b", *WHOLE[1:]],
    "queued-trim": ["Q1", "A1", TRIMMED, "A2", "Q2", "A3"],
    "queued-resend": [*WHOLE[:4], "Q2b"],
    "queued-send": [*WHOLE, "Q3"],
    "queued-undo": WHOLE,
    "queued-restore": WHOLE,
    "queued-mend": WHOLE,
    "cut-off": WHOLE,
}
UNDONE_STEP_BY_STEP = {
    "applied-chain": [
        ["Q1b", "A1", TRIMMED],
        ["Q1b", "A1", TRIMMED, "Q2", "A3"],
        ["Q1b", "A1", TRIMMED, "A2", "Q2", "A3"],
        ["Q1", "A1", TRIMMED, "A2", "Q2", "A3"],
        WHOLE,
    ],
    "applied-undo-of-restore": [WHOLE[:4], WHOLE[:5], WHOLE],
    "applied-resend": [[*WHOLE[:3], "Q2b", "A4"], [*WHOLE[:3], "Q2", "A3"], WHOLE],
    "applied-undo-of-resend": [[*WHOLE[:3], "Q2", "A3"], WHOLE],
}


def install_stored(name, home, cwd=None):
    """Copy a home from tests/edits/stored. With `cwd`, its sessions move there, in a form that the host opens."""
    shutil.copytree(STORED / name / "keine-tui", home / "keine-tui", dirs_exist_ok=True)
    if cwd is None:
        shutil.copytree(STORED / name / "sessions", home / "sessions", dirs_exist_ok=True)
        return
    for path in (STORED / name).glob("sessions/*/*/*.jsonl"):
        header, rows = path.read_bytes().split(b"\n", 1)
        header = json.dumps(json.loads(header) | {"cwd": str(cwd)}).encode()
        folder = home / "sessions" / project_folder(str(cwd)) / path.parent.name
        folder.mkdir(parents=True)
        (folder / f"{path.name}.zstd").write_bytes(frame(header + b"\n") + frame(rows))


def queue_again_today(home, sid):
    """A stored prompt is long past its day, and would only be held."""
    (entry,) = Queue(home, sid).entries()
    stored = json.loads(entry.path.read_bytes())
    stored["edit"]["created"] = now()
    if "policy" in stored["edit"]:
        stored["edit"]["policy"]["expires"] = now() + 3_600_000
    data = json.dumps(stored).encode()
    entry.path.unlink()
    entry.path.with_name(f"{entry.stem[:-16]}{checksum_of(data)}.json").write_bytes(data)
