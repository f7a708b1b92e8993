"""Runs the real host under its acp profile, and talks to it as a code editor would: JSON-RPC on its stdio."""

import json
import subprocess
from contextlib import contextmanager

from keine_tui.demo.host import host_environment, stop_host


class Acp:
    def __init__(self, process, cwd):
        self._process = process
        self._place = {"cwd": str(cwd), "mcpServers": []}
        self._requests = 0

    def call(self, method, **params):
        self._requests += 1
        request = {"jsonrpc": "2.0", "id": self._requests, "method": method, "params": params}
        self._process.stdin.write(json.dumps(request).encode() + b"\n")
        self._process.stdin.flush()
        for line in self._process.stdout:
            answer = json.loads(line)
            if answer.get("id") == self._requests and "method" not in answer:
                assert "error" not in answer, answer
                return answer["result"]
        raise EOFError("the host has ended")

    def create(self):
        return self.call("session/new", **self._place)["sessionId"]

    def reopen(self, sid):
        self.call("session/close", sessionId=sid)
        self.call("session/resume", sessionId=sid, **self._place)

    def ask(self, sid, text):
        self.call("session/prompt", sessionId=sid, prompt=[{"type": "text", "text": text}])


@contextmanager
def acp_host(rig):
    """On the rig's home, with the rig's model."""
    env = rig.env | host_environment(rig.root, rig.model.server.server_port)
    command = [rig.binary, "--profile", "acp"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=rig.cwd, env=env, stdin=pipe, stdout=pipe) as process:
        try:
            acp = Acp(process, rig.cwd)
            acp.call("initialize", protocolVersion=1, clientCapabilities={})
            yield acp
        finally:
            stop_host(process)
