"""Boots the real DSH host against a scripted model on loopback, and records what that model receives."""

import base64
import http.cookiejar
import json
import os
import shutil
import subprocess
import threading
import time
import urllib.request
import uuid
from collections import deque
from dataclasses import dataclass
from pathlib import Path

import pytest

from keine_tui.demo.host import host_binary, start_host, stop_host, window_address
from keine_tui.demo.model import message_events, serve
from keine_tui.editor.session import Session
from keine_tui.hosts.bundle import SOURCE
from keine_tui.hosts.install import connect
from keine_tui.log.home import Home
from keine_tui.log.reader import VERIFY_ALL

COMPILED = Path(__file__).parents[2] / ".pytest_cache" / "host"
"""The host starts sooner if Node keeps its compiled code."""
CUSTOM_HOST = os.environ.get("KEINE_DSH")
DEEPSEEK = ("deepseek-official", "deepseek-flash")
PI_AI = ("mock-openai", "mock")
CLAUDE_GATEWAY = ("mock-anthropic", "claude-mock")
ADAPTERS = {"deepseek": DEEPSEEK, "pi-ai": PI_AI}


def wait_for(check, what="a condition", timeout=60):
    """Poll another process's state. The timeout only ends a test that has already failed."""
    deadline = time.monotonic() + timeout
    while not (result := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"timed out waiting for {what}")
        time.sleep(0.01)
    return result


@dataclass
class Reply:
    """One scripted answer. With `hold`, it does not start until the event is set."""

    text: str = ""
    tools: tuple = ()
    thinking: str = ""
    signature: str = ""
    hold: threading.Event | None = None
    status: int = 200
    stalls: dict | None = None
    """After the piece that holds one of these words, the stream waits for its event."""
    repeats: int = 1
    """How often the text is sent, each time as a piece of its own."""


def bash(command):
    return "bash", {"command": command, "description": "test"}


def _call_id():
    return f"call_{uuid.uuid4().hex[:8]}"


def _messages_stream(reply, tokens):
    parts = []
    if reply.thinking:
        start = {"type": "thinking", "thinking": ""} | ({"signature": reply.signature} if reply.signature else {})
        parts.append((start, {"type": "thinking_delta", "thinking": reply.thinking}))
    if reply.text:
        parts.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}))
    for name, arguments in reply.tools:
        start = {"type": "tool_use", "id": _call_id(), "name": name, "input": {}}
        parts.append((start, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}))
    return message_events(parts, tokens, "tool_use" if reply.tools else "end_turn")


def _completions_stream(reply, tokens):
    delta = {"role": "assistant", "content": reply.text}
    if reply.thinking:
        delta["reasoning_content"] = reply.thinking
    if reply.tools:
        delta["tool_calls"] = [
            {
                "index": i,
                "id": _call_id(),
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(args)},
            }
            for i, (name, args) in enumerate(reply.tools)
        ]
    finish = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if reply.tools else "stop"}
    usage = {"prompt_tokens": tokens, "completion_tokens": 5}
    return [
        {"id": "m", "choices": [{"index": 0, "delta": delta}]},
        {"id": "m", "choices": [finish], "usage": usage},
        "[DONE]",
    ]


class Model:
    """Answers from the script, then with "reply N". `rejects` plays a strict provider."""

    def __init__(self):
        self.requests = []
        self.times = []
        self._script = deque()
        self.rejects = None
        self.server = serve(self._respond)

    def script(self, *replies):
        self._script = deque(replies)

    def _respond(self, path, body):
        self.times.append(time.perf_counter())
        reply = self._script.popleft() if self._script else Reply(f"reply {len(self.requests) + 1}")
        self.requests.append(body)
        if reply.hold:
            reply.hold.wait(60)
        status = 400 if self.rejects and self.rejects(body) else reply.status
        if status != 200:
            return status, [{"error": {"type": "invalid_request_error", "message": "the provider refuses this"}}]
        stream = _completions_stream if path.endswith("/completions") else _messages_stream
        events = stream(reply, len(json.dumps(body["messages"])) // 4)
        return 200, _stalling(_repeating(events, reply.repeats), reply.stalls or {})


def _repeating(events, repeats):
    for event in events:
        yield from [event] * (repeats if "text_delta" in json.dumps(event) else 1)


def _stalling(events, stalls):
    for event in events:
        yield event
        for word, go_on in stalls.items():
            if word in json.dumps(event):
                go_on.wait(60)


def find_host():
    """Return the executable that KEINE_DSH names, else the pinned wheel's, else None."""
    if not CUSTOM_HOST:
        return host_binary()
    executable = shutil.which(CUSTOM_HOST)
    assert executable, f"KEINE_DSH={CUSTOM_HOST} is not an executable"
    return Path(executable).absolute()


def host_or_skip():
    return find_host() or pytest.skip("DSH has no wheel for this system")


class Rig:
    def __init__(self, root, rows=(), env=None):
        self.root = root.resolve()
        self.rows = list(rows)
        self.binary = host_or_skip()
        self.tls_context = None
        self.pi_ai_limits = {}
        self.process = None
        self.env = {
            "DSH_PERMISSION_MODE": "danger-full-access",
            "NODE_COMPILE_CACHE": str(COMPILED),
            # From 0.3 on, DSH uploads only to deepseek.com, so tests of the upload would pass vacuously.
            "DSH_SESSION_LOG_ALLOW_CUSTOM_ENDPOINTS": "127.0.0.1",
        } | (env or {})
        self.home = self.root / "home"
        self.cwd = self.root / "shop"
        self.home.mkdir(parents=True, exist_ok=True)
        self.cwd.mkdir(exist_ok=True)
        self.model = Model()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self.model.server.shutdown()
        self.model.server.server_close()

    def start(self):
        if self.process:
            return self
        port = self.model.server.server_port
        model = {"id": PI_AI[1]} | self.pi_ai_limits
        provider = {"api": "openai-completions", "baseURL": f"http://127.0.0.1:{port}/v1"}
        provider |= {"apiKeyEnv": "DEEPSEEK_API_KEY", "defaultInput": ["text", "image"], "models": [model]}
        gateway = provider | {"api": "anthropic-messages", "baseURL": f"http://127.0.0.1:{port}"}
        providers = {PI_AI[0]: provider, CLAUDE_GATEWAY[0]: gateway | {"models": [{"id": CLAUDE_GATEWAY[1]}]}}
        rows = [{"id": "llm-pi-ai", "config": {"providers": providers}}, *self.rows]
        self.process = start_host(self.binary, self.root, port, rows, self.env)

        def announced():
            assert self.process.poll() is None, (self.root / "host.log").read_text(encoding="utf-8")
            return window_address(self.root)

        self.login = wait_for(announced, "the host's URL", 120)
        self.url = self.login.partition("/?")[0]
        cookies = urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
        tls = urllib.request.HTTPSHandler(context=self.tls_context)
        self._http = urllib.request.build_opener(urllib.request.ProxyHandler({}), cookies, tls)
        try:
            self._http.open(self.login).close()  # trades the token for a cookie
        except urllib.error.HTTPError as error:
            error.close()
        return self

    def stop(self, kill=False):
        if self.process:
            if kill:
                self.process.kill()
            stop_host(self.process)
            self.process = None

    def restart(self, kill=False):
        self.stop(kill)
        self.start()

    def rpc(self, method, **args):
        envelope = {"type": "client-request", "rpcId": str(uuid.uuid4()), "method": method, "payload": {"args": args}}
        headers = {"content-type": "application/json"}
        request = urllib.request.Request(f"{self.url}/api/{method}", json.dumps(envelope).encode(), headers)
        with self._http.open(request, timeout=120) as response:
            result = json.load(response)["result"]
        assert result["ok"], result
        return result.get("value")

    def get(self, path, headers):
        self._http.open(urllib.request.Request(self.url + path, headers=headers), timeout=120).close()

    def create(self, adapter="deepseek"):
        sid = self.rpc("session/create", request={"cwd": str(self.cwd), "agentPreset": "standard"})["sessionId"]
        self.select(sid, adapter)
        return sid

    def select(self, sid, adapter):
        provider, model = (ADAPTERS | {"gateway": CLAUDE_GATEWAY})[adapter]
        self.rpc("session/selectModel", request={"sessionId": sid, "provider": provider, "model": model})

    def summary(self, sid):
        return next(s for s in self.rpc("session/list", _request={})["items"] if s["sessionId"] == sid)

    def get_projections(self, sid):
        """Newer hosts put only a few of a session's projections into their list."""
        return self.rpc("session/projections", request={"sessionId": sid})["values"]

    def create_ptc_session(self):
        return self.rpc("session/create", request={"cwd": str(self.cwd), "agentPreset": "ptc"})["sessionId"]

    def wake(self, sid):
        self.rpc("commands/list", agentId=sid)

    def command(self, sid, line):
        return self.rpc("commands/execute", agentId=sid, line=line, submittedAttachments=[])

    def send(self, sid, text, images=(), extra=(), mode="queue"):
        content = [
            {
                "type": "image",
                "mediaType": "image/png",
                "name": f"image{i}.png",
                "data": base64.b64encode(data).decode(),
            }
            for i, data in enumerate(images)
        ]
        content += [*extra, *([{"type": "text", "text": text}] if text else [])]
        self.rpc(
            "session/prompt",
            request={"sessionId": sid, "requestId": str(uuid.uuid4()), "mode": mode, "content": content},
        )

    def session(self, sid):
        """The session as keine reads it, with every rule checked."""
        home = Home(self.home)
        session = Session(home, wait_for(lambda: home.with_id(sid), "the log")[0], verify=VERIFY_ALL)
        session.refresh()
        return session

    def idle(self, sid):
        """Wait until the turn has ended, and the log has all of it."""
        session = self.session(sid)

        def settled():
            hosts = session.probe_hosts()
            if hosts.routes:
                state = hosts.state
                return not state.busy and session.refresh().events >= state.events
            return not self.summary(sid)["running"] and not session.refresh().state.turn_open

        wait_for(settled, "the turn to end")

    def ask(self, sid, text, *replies, images=(), extra=()):
        """Run one turn. Returns its last request, or None if the host failed before it sent any."""
        before = len(self.model.requests)
        self.model.script(*replies)
        self.send(sid, text, images, extra)
        self.idle(sid)
        return self.model.requests[-1] if len(self.model.requests) > before else None


def plugin_row(folder, source):
    """The row that loads a plugin with this source."""
    folder.mkdir(exist_ok=True)
    path = folder / f"plugin-{uuid.uuid4().hex[:8]}.mjs"
    path.write_text(source, encoding="utf-8")
    return {"insert": [{"id": path.stem, "name": str(path)}]}


def run_in_host(binary, folder, source, beside=()):
    """Run a plugin in a host that has nothing else loaded, but the plugins `beside` it. It must end the process."""
    profile = folder / "profiles/bare"
    profile.mkdir(parents=True)
    (profile / "package.json").write_text(json.dumps({"private": True, "dsh": {"profile": {"bundles": []}}}))
    (profile / "cordis.patch.yml").write_text(json.dumps([{"insert": [*beside]}, plugin_row(profile, source)]))
    env = os.environ | {"DSH_HOME": str(folder), "DSH_TELEMETRY_MODE": "DISABLED"}
    ran = subprocess.run([binary, "--profile", "bare"], env=env, capture_output=True, encoding="utf-8", timeout=120)
    assert ran.returncode == 0, ran.stderr


def ask_bridge_code(folder, imports, expression, given):
    """The JSON of a JavaScript expression over the bridge's own modules and `given`, run by the host's own Node."""
    (folder / "given.json").write_text(json.dumps(given))
    lines = [f"import {{ {names} }} from '{(SOURCE / module).as_uri()}'" for module, names in imports.items()]
    plugin = f"""
        import fs from 'node:fs'
        export function apply() {{
          const given = JSON.parse(fs.readFileSync(`${{process.env.DSH_HOME}}/given.json`))
          try {{
            fs.writeFileSync(`${{process.env.DSH_HOME}}/answer.json`, JSON.stringify({expression}))
          }} catch (error) {{
            console.error(error)
            process.exit(1)
          }}
          process.exit(0)
        }}"""
    source = "\n".join([*lines, plugin])
    if find_host() is None and shutil.which("node"):  # As under Wine.
        (folder / "asking.mjs").write_text(f"{source}\napply()", encoding="utf-8")
        env = os.environ | {"DSH_HOME": str(folder)}
        ran = subprocess.run(["node", folder / "asking.mjs"], env=env, input="", capture_output=True, encoding="utf-8")
        assert ran.returncode == 0, ran.stderr
    else:
        run_in_host(host_or_skip(), folder, source)
    return json.loads((folder / "answer.json").read_text(encoding="utf-8"))


def connected_rig(root, *plugins, **options):
    """A rig with the bridge, not yet started. Each plugin is the source of one more to load."""
    rig = Rig(root, [plugin_row(root, source) for source in plugins], **options)
    connect(rig.home)
    return rig
