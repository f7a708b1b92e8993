"""The host's side of the benchmark: how long it takes to load a log, and where it spends its time."""

import json
import tempfile
import urllib.request
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from keine_tui.demo.host import host_binary
from tests.bench.homes import log_of
from tests.support.rig import run_in_host

_LOADER = """
import fs from 'node:fs'
import { imageOffloadProjection } from '@deepseek-ai/dsh-compaction-image-offload/projection'
import { Session } from '@deepseek-ai/dsh-session'

export const inject = ['sessionPersistence']

async function load(store, id) {
  const start = performance.now()
  const handle = await store.open(id, 'read')
  const { events, eventState } = await handle.read()
  const inherited = handle.inheritedEventCount
  Session.fromRestore(id, events, handle.header, inherited, eventState, [imageOffloadProjection]).deriveMessages()
  const seconds = (performance.now() - start) / 1000
  // maxRSS would count the memory of the process that has started the host.
  const [, kilobytes] = fs.readFileSync('/proc/self/status', 'utf8').match(/VmHWM:\\s*(\\d+)/)
  return { seconds, megabytes: kilobytes >> 10 }
}

export async function apply(ctx) {
  const found = await load(ctx.sessionPersistence, SESSION).catch(() => null)
  fs.writeFileSync(`${process.env.DSH_HOME}/load.json`, JSON.stringify(found))
  process.exit(0)
}"""

PROFILER = """
import { Session } from 'node:inspector/promises'

export const inject = ['webServer']

export async function apply(ctx) {
  const inspector = new Session()
  inspector.connect()
  await inspector.post('Profiler.enable')
  await inspector.post('Profiler.setSamplingInterval', { interval: 200 })
  async function handler(request, response) {
    response.end(JSON.stringify(await inspector.post(request.headers['x-method'])))
  }
  ctx.effect(() => ctx.webServer.register({ kind: 'exact', path: '/profiler', handler }))
}"""


def host_load(home):
    """Seconds and peak megabytes to read the home's log and derive its messages. None if the host will not."""
    log = log_of(home)
    if "v4" not in log.name:  # The host would migrate it.
        return None
    store = {
        "id": "store",
        "name": "@deepseek-ai/dsh-session-persistence-jsonl",
        "config": {"root": str(log.parents[2])},
    }
    with tempfile.TemporaryDirectory() as folder:
        run_in_host(host_binary(), Path(folder), _LOADER.replace("SESSION", json.dumps(log.parent.name)), [store])
        return json.loads(Path(folder, "load.json").read_bytes())


def _ask_profiler(rig, method):
    request = urllib.request.Request(f"{rig.url}/profiler", headers={"x-method": method})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)


def _owner(frame):
    """None for Node's own code, which is charged to whoever has called it."""
    if "/keine-tui/" in frame["url"]:
        return "the bridge"
    package = frame["url"].partition("@deepseek-ai/")[2].partition("/")[0]
    return f"{package}: {frame['functionName']}" if package else None


@contextmanager
def profiled(rig):
    """The rig must have PROFILER. Afterwards the counter has the seconds that each owner of code has run."""
    seconds = Counter()
    _ask_profiler(rig, "Profiler.start")
    yield seconds
    profile = _ask_profiler(rig, "Profiler.stop")["profile"]

    owners = {}
    for node in profile["nodes"]:  # A caller comes before what it calls.
        owner = _owner(node["callFrame"]) or owners.get(node["id"])
        owners[node["id"]] = owner
        owners.update(dict.fromkeys(node.get("children", ()), owner))
    for sample, microseconds in zip(profile["samples"], profile["timeDeltas"], strict=True):
        if owners[sample]:
            seconds[owners[sample]] += microseconds / 1e6
