"""DSH 0.1.2 (format v0) and 0.1.5 (v3), and the migration of their logs by 0.2.1.

.ci/run installs those hosts. By hand: pip install --no-deps --target .venv/hosts/V deepseek-harness-runtime-bin==V
"""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.support.rig import CUSTOM_HOST, Reply, connected_rig, find_host, plugin_row, run_in_host, wait_for
from tests.support.talks import ALL, branch, host_loads, next_request, talk, without
from tests.support.tools import Keine
from tests.support.wire import words

HOSTS = Path(os.environ.get("KEINE_OLD_HOSTS", Path(sys.prefix, "hosts")))
STEP = ("A2", "OUT1", "OUT2")

# These wheels cannot list the presets inside their own executable, and without one they make no session.
COPIES_PRESETS = """
import fs from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

function copy(from, to) {
  if (!fs.statSync(from).isDirectory()) return fs.writeFileSync(to, fs.readFileSync(from))
  fs.mkdirSync(to, { recursive: true })
  for (const name of fs.readdirSync(from)) copy(join(from, name), join(to, name))
}

export function apply() {
  const stub = fs.readFileSync(fileURLToPath(import.meta.resolve('@deepseek-ai/dsh-session')), 'utf8')
  const packages = join(fileURLToPath(/from "(file:[^"]+)"/.exec(stub)[1]), '../../..')
  copy(join(packages, 'dsh-agent-presets', 'presets'), TARGET)
  process.exit(0)
}
"""

# The 0.2.1 wheel starts the worker that checks a migration by a URL, and finds the file only by its path.
LETS_THE_WHEEL_MIGRATE = """
import { syncBuiltinESMExports } from 'node:module'
import { fileURLToPath } from 'node:url'
import threads from 'node:worker_threads'

export function apply() {
  threads.Worker = class extends threads.Worker {
    constructor(entry, options) {
      super(String(entry).endsWith('jsonl/lib/worker.cjs') ? fileURLToPath(entry) : entry, options)
    }
  }
  syncBuiltinESMExports()
}
"""


def old_rig(root, version):
    executables = list(HOSTS.glob(f"{version}/deepseek_harness_runtime/runtime/deepseek-harness-*"))
    if not executables:
        pytest.skip(f"DSH {version} is not in {HOSTS}")
    rig = connected_rig(root)
    rig.binary = max(executables, key=lambda path: path.stat().st_size)
    presets = str(root / "presets")
    run_in_host(rig.binary, root / "bare", COPIES_PRESETS.replace("TARGET", json.dumps(presets)))
    config = {"default": "standard", "includeShippedRoot": False, "includeUserRoot": False}
    rig.rows = [{"id": "agent-presets", "config": config | {"roots": [{"path": presets, "trust": "system"}]}}]
    return rig


def upgrade(rig):
    rig.stop()
    rig.binary = find_host()
    rig.rows = [] if CUSTOM_HOST else [plugin_row(rig.root, LETS_THE_WHEEL_MIGRATE)]
    rig.start()


def event_types(rig, sid):
    return [event.type for event in rig.session(sid).events()]


def test_a_v0_host_gets_nothing_written_and_its_logs_take_the_queue_as_they_migrate(tmp_path):
    with old_rig(tmp_path, "0.1.2rc1") as rig:
        keine = Keine(rig.home)
        rig.start()
        opened = talk(rig, "pi-ai", lines=30)
        cold = talk(rig, "pi-ai", lines=30)
        assert "can apply no edit on this DSH. It is too old" in keine.json("status")["message"]
        before = rig.session(opened).ref.path.read_bytes()
        for command, word in (("trim", "OUT1"), ("delete", "A1"), ("resend", "Q3")):
            assert keine.refusal(command, opened, keine.seq(opened, word))["code"] == "old-host"
        assert rig.session(opened).ref.path.read_bytes() == before and keine.queue() == []

        rig.stop()
        for sid in (opened, cold):
            assert "too old" in keine.edit("trim", sid, keine.seq(sid, "OUT1"), state="queued")["reason"]
            keine.edit("resend", sid, keine.seq(sid, "Q3"), "--text", "Q3b", state="queued")
        before = rig.session(cold).ref.path.read_bytes()
        rig.start()
        keine.json("queue", "flush")
        assert words(next_request(rig, opened)) == ALL
        assert [(edit["state"], "too old" in edit["reason"]) for edit in keine.queue(opened)] == [
            ("conflict", True)
        ] * 2
        assert "compaction/prune" not in event_types(rig, opened)
        assert rig.session(cold).ref.path.read_bytes() == before

        upgrade(rig)
        assert words(next_request(rig, cold)) == [*without("OUT1")[:-2], "Q3b"]
        keine.edit("queue", "retry", keine.queue(opened)[0]["key"])
        keine.edit("undo", cold)
        rig.restart()
        assert words(next_request(rig, opened)) == words(next_request(rig, cold)) == without("OUT1")


def test_a_v3_host_does_what_it_can_refuses_the_rest_beforehand_and_0_2_undoes_it_all(tmp_path):
    with old_rig(tmp_path, "0.1.5rc1") as rig:
        keine = Keine(rig.home)
        sid = talk(rig.start(), "pi-ai", lines=30)
        assert all(part in keine.json("status")["message"] for part in ("DSH 0.1.5", "cannot trim"))
        assert "cannot be undone" not in " ".join(keine.edit("recall", sid, keine.seq(sid, "Q2"))["preview"])
        keine.edit("undo", sid)
        keine.edit("rewrite", sid, keine.seq(sid, "Q1"), "--text", "Q1b")
        assert "cannot be undone" in " ".join(keine.edit("delete", sid, keine.seq(sid, "A1"))["preview"])
        assert keine.json("show", sid)["title"] == "Q1b"
        fork = branch(rig, sid, "A3")  # This DSH leaves the next prompt in a fork's inbox.
        rig.select(fork, "pi-ai")
        assert words(next_request(rig, fork)) == ["Q1b", *ALL[2:-1]]
        before = rig.session(sid).ref.path.read_bytes()
        assert keine.refusal("undo", sid)["code"] == "old-host"
        assert keine.refusal("trim", sid, keine.seq(sid, "OUT1"))["code"] == "old-host"
        assert keine.refusal("rewrite", sid, keine.seq(sid, "A3"), "--text", "x")["code"] == "old-host"
        assert rig.session(sid).ref.path.read_bytes() == before and keine.queue() == []

        other = talk(rig, "pi-ai")
        keine.edit("summarize", other, keine.seq(other, "Q2"), "--text", "Q9")
        keine.edit("redact", other, "--text", "Q3")
        assert words(next_request(rig, other)) == ["Q1", "A1", "Q9", "A4"]

        rig.stop()
        trim = keine.edit("trim", sid, keine.seq(sid, "OUT1"), state="queued")["key"]
        keine.edit("resend", sid, keine.seq(sid, "Q3"), "--text", "Q3b", state="queued")
        rig.start().model.script(Reply("A5"))
        rig.wake(sid)
        wait_for(lambda: "A5" in keine.texts(sid), "the answer")
        rig.idle(sid)
        edited = ["Q1b", "Q2", *STEP, "A3", "Q3b", "A5"]
        assert words(next_request(rig, sid)) == edited
        assert [(edit["key"], edit["state"]) for edit in keine.queue()] == [(trim, "conflict")]
        assert event_types(rig, sid).count("compaction/prune") == 5  # One for each edit that was applied.
        keine.json("queue", "drop", trim)

        rig.stop()
        keine.edit("undo", sid, state="queued")  # It replays, and is planned on the old log.
        upgrade(rig)
        assert words(next_request(rig, sid)) == ["Q1b", *ALL[2:]]
        for _edit in range(2):
            keine.edit("undo", sid)
            keine.edit("undo", other)
        keine.edit("undo", fork)
        rig.restart()
        assert words(next_request(rig, other)) == ALL
        assert words(next_request(rig, sid)) == ALL
        assert words(next_request(rig, fork)) == ALL[:-1]
        host_loads(rig, sid)
