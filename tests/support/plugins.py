"""A small server that plays the routes of dsh-message-recall and dsh-keine as they are documented, faults included."""

import base64
import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from keine_tui.history.content import BLANK, text_block


class Server:
    """Records each request, and answers it with `handle`."""

    def __init__(self):
        self.requests = []
        outer = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def log_message(self, *args):
                pass

            def do_GET(self):
                raw = self.rfile.read(int(self.headers.get("content-length", 0)))
                body = json.loads(raw) if raw else None
                outer.requests.append((self.path, dict(self.headers), body))
                answer = outer.handle(urlsplit(self.path).path, body)
                if answer is None:
                    self.close_connection = True
                    return
                status, value, *headers = answer
                self.send_response(status)
                for header in [("content-length", len(data := json.dumps(value).encode())), *headers]:
                    self.send_header(*header)
                with contextlib.suppress(ConnectionError):  # keine may have stopped waiting.
                    self.end_headers()
                    self.wfile.write(data)

            do_POST = do_GET

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def handle(self, path, body):
        return 200, {"ok": True, "proof": "a guess"}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class PluginHost(Server):
    def __init__(self, log, *plugins):
        super().__init__()
        self.log = log
        self.plugins = plugins
        self.edits = []
        self.live = True
        self.takes_whole_turn = False
        self.error = None
        """(status, code) for the next edits."""
        self.loses_answer = self.loses_prompt = self.writes_nothing = False

    def handle(self, path, body):
        if path == "/dsh-message-recall":
            return self._recall(body) if "recall" in self.plugins else (404, {})
        return self._keine(path.rpartition("/")[2], body) if "keine" in self.plugins else (401, {})

    def _event(self, seq):
        return self.log.events[seq]

    def _prompts(self):
        events = map(self._event, self.log.surface)
        return [e["seq"] for e in events if e["surfaceOp"] == "append" and e["data"].get("source") == {"kind": "user"}]

    def _done(self, answer):
        if not self.writes_nothing:
            self.log.save()
        return None if self.loses_answer else (200, {"ok": True} | answer)

    def _recall(self, body):
        def refuse(status, code):
            return status, {"ok": False, "error": {"code": code, "message": f"said {code}"}}

        log = self.log
        source = {"kind": "user", "producer": "message-recall"}
        if body is None:
            return 405, {}
        if body["action"] == "inspect":
            return 200, {
                "ok": True,
                "value": {"live": self.live, "eventCount": len(log.events), "surfaceNodes": log.surface},
            }
        self.edits.append(body)
        if self.error or not self.live:
            return refuse(*self.error or (409, "SESSION_NOT_LIVE"))
        if body["action"] == "migrate":
            for seq in [s for s in log.surface if self._event(s)["data"].get("content") == []]:
                log.replace(seq, seq, [text_block("[已撤回]")], source | {"migratedFrom": seq})
            return self._done({})
        seq = body["seq"]
        target = self._event(body["seq"])
        if seq not in log.surface or target["surfaceOp"] != "append":
            return refuse(409, "TARGET_NOT_FOUND")
        span = [seq]
        takes_replies = body["action"] == "recall" and body.get("includeReply") is not False  # From version 0.3 on.
        if body["action"] == "deleteFrom" or self.takes_whole_turn or takes_replies:
            span = log.surface[log.surface.index(seq) :]  # the fault: from a tool result too
        elif target["type"] != "user/message":
            step = [target["data"][key] for key in ("turn", "step")]
            events = (e for e in map(self._event, log.surface) if e["type"] in ("assistant/message", "tool/result"))
            span = [e["seq"] for e in events if [e["data"]["turn"], e["data"]["step"]] == step]
        log.replace(span[0], span[-1], [text_block("[已撤回]")], source)
        return self._done({})

    def _keine(self, action, body):
        log = self.log
        if not self.live:
            return 409, {"ok": False, "code": "session-not-live", "error": "cold"}
        if action == "messages":
            return 200, {"ok": True, "messages": [{"seq": seq} for seq in self._prompts()], "busy": False}
        self.edits.append(body | {"action": action})
        if self.error:
            return self.error[0], {"ok": False, "code": self.error[1], "error": f"said {self.error[1]}"}
        old = self._event(body["seq"])["data"]["content"]
        by_seq = sorted(seq for seq in log.surface if seq >= body["seq"])  # the fault: not by position
        if log.surface.index(by_seq[0]) > log.surface.index(by_seq[-1]):
            return 500, {"ok": False, "code": "internal", "error": "range"}
        log.replace(by_seq[0], by_seq[-1], [text_block(BLANK)], {"kind": "plugin:dsh-keine", "op": action})
        if action == "edit" and not self.loses_prompt:  # the fault: files are dropped
            kept = [b for b in old if b["type"] == "image" and b["attachment"]["attachmentId"] in body["keep"]]
            added = [log.image(each["name"], base64.b64decode(each["data"])) for each in body["uploads"]]
            log.prompt(body["text"], kept + added)
            log.reply("again")
        return self._done({})


class MoodyHost(PluginHost):
    """It can keep every request waiting, or hang up on them all."""

    def __init__(self, log, *plugins):
        super().__init__(log, *plugins)
        self.gone = False
        self.kept_waiting = threading.Event()
        self._answers = threading.Event()
        self._answers.set()

    def stall(self):
        self.kept_waiting.clear()
        self._answers.clear()

    def recover(self):
        self.gone = False
        self._answers.set()

    def handle(self, path, body):
        if not self._answers.is_set():
            self.kept_waiting.set()
            self._answers.wait()
        return None if self.gone else super().handle(path, body)

    def __exit__(self, *error):
        self.recover()
        super().__exit__(*error)
