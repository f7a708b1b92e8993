"""A stand-in model on loopback. It answers by saying what it can see."""

import json
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from keine_tui.history.content import BLANK
from keine_tui.locale import _
from keine_tui.log.values import Json

type Responder = Callable[[str, Json], tuple[int, Iterable[Json | str]]]
"""From a request's path and body to a status and the events of the answer."""

_INJECTED = ("Current runtime context", "<system-reminder>", "Image ", "[Image", "Time sampled", BLANK)
"""How the texts start that the user did not type."""
_LONGEST_QUOTE = 70


def _as_text(event: Json | str) -> str:
    return event if isinstance(event, str) else json.dumps(event)


def _server_sent(event: Json | str) -> str:
    data = f"data: {_as_text(event)}\n\n"
    if isinstance(event, dict) and "type" in event:
        return f"event: {event['type']}\n{data}"
    return data


def serve(respond: Responder) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def log_message(self, format: str, *args: object) -> None:
            pass

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            if not self.path.partition("?")[0].endswith(("/messages", "/chat/completions")):
                self.send_error(404)  # Without a Files API, the host sends images inline.
                return
            status, events = respond(self.path, json.loads(body))
            self.send_response(status)
            is_stream = status == 200
            self.send_header("content-type", "text/event-stream" if is_stream else "application/json")
            self.end_headers()
            with suppress(ConnectionError):
                for event in events:
                    text = _server_sent(event) if is_stream else _as_text(event)
                    self.wfile.write(text.encode())

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    return server


def message_events(parts: Iterable[tuple[Json, Json]], input_tokens: int, stop: str = "end_turn") -> Iterator[Json]:
    """An answer in the Messages protocol, from each block's start and its one delta."""
    message = {"id": "msg", "type": "message", "role": "assistant", "model": "stand-in", "content": []}
    yield {"type": "message_start", "message": message | {"usage": {"input_tokens": input_tokens, "output_tokens": 0}}}
    for index, (start, delta) in enumerate(parts):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 5}}
    yield {"type": "message_stop"}


def _what_it_sees(messages: list[Json]) -> str:
    blocks = [block for message in messages if message["role"] == "user" for block in message["content"]]
    kinds = [block["type"] for block in blocks]
    intro = _(
        "I am the demo's stand-in model. Your side of my context holds {images} images, {results} tool results, and:"
    )
    lines = [intro.format(images=kinds.count("image"), results=kinds.count("tool_result")), ""]
    texts = [" ".join(block["text"].split()) for block in blocks if block["type"] == "text"]
    for text in texts:
        if not text or text.startswith(_INJECTED):
            continue
        if len(text) > _LONGEST_QUOTE:
            text = text[:_LONGEST_QUOTE] + "…"
        lines.append(f"- {text}")
    return "\n".join(lines)


def stand_in(path: str, request: Json) -> tuple[int, Iterable[Json]]:
    messages = request["messages"]
    start = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": _what_it_sees(messages)}
    input_tokens = 2400 + len(json.dumps(messages, ensure_ascii=False)) // 4
    return 200, message_events([(start, delta)], input_tokens)
