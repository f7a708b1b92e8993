"""JSON over one connection to a host. It uses no proxy and follows no redirect."""

import hashlib
import json
from contextlib import suppress
from types import TracebackType
from typing import NamedTuple
from urllib.parse import urlsplit
lazy import ssl
lazy from http.client import HTTPConnection, HTTPException, HTTPSConnection

from keine_tui.errors import Refusal
from keine_tui.locale import _
from keine_tui.log.values import Json, loads, obj

_CONNECT_SECONDS = 1.0
_MAX_ANSWER = 64 << 20


class Unreachable(Exception):
    """No answer came. A request may have been carried out all the same."""


class Answer(NamedTuple):
    status: int
    body: Json
    """Empty if it is no JSON object."""


def origin(url: str) -> str:
    """The scheme, host and port of what a user typed or pasted. A token in it is left out."""
    with suppress(ValueError):
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    raise Refusal("bad-url", _("{url} is no address of a DSH. Write it like http://127.0.0.1:3080.").format(url=url))


def _connect(url: str, certificate: str) -> HTTPConnection:
    parts = urlsplit(url)
    host = parts.hostname or ""
    if parts.scheme != "https":
        plain = HTTPConnection(host, parts.port, timeout=_CONNECT_SECONDS)
        plain.connect()
        return plain

    context = None
    if certificate:  # A host's own certificate is often self-signed, or for another name than 127.0.0.1.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    secure = HTTPSConnection(host, parts.port, timeout=_CONNECT_SECONDS, context=context)
    secure.connect()
    if certificate and hashlib.sha256(secure.sock.getpeercert(binary_form=True) or b"").hexdigest() != certificate:
        secure.close()
        raise Unreachable(_("another program has the bridge's port"))
    return secure


class Connection:
    """It never reconnects, so whoever has proved itself on it is the one who gets what follows."""

    def __init__(self, url: str, certificate: str = "") -> None:
        """`certificate` is the SHA-256 of the only one to take. Without it, the system's authorities decide."""
        self._failures = (OSError, ValueError, HTTPException)
        try:
            self._http = _connect(url, certificate)
        except self._failures as error:
            raise Unreachable(str(error)) from error
        self._http.auto_open = 0

    def __enter__(self) -> Connection:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._http.close()

    def ask(
        self, path: str, body: Json | None = None, headers: dict[str, str] | None = None, timeout: float = 5
    ) -> Answer:
        """POST `body`, or GET without one."""
        method = "GET"
        data = None
        headers = dict(headers or {})
        if body is not None:
            method = "POST"
            data = json.dumps(body).encode()
            headers["content-type"] = "application/json"
        try:
            if self._http.sock:
                self._http.sock.settimeout(timeout)
            self._http.request(method, path, data, headers)
            response = self._http.getresponse()
            text = response.read(_MAX_ANSWER)
        except self._failures as error:
            raise Unreachable(str(error) or type(error).__name__) from error
        try:
            return Answer(response.status, obj(loads(text)))
        except ValueError:
            return Answer(response.status, {})


def ask(url: str, path: str, body: Json | None = None, timeout: float = 5) -> Answer:
    with Connection(url) as connection:
        return connection.ask(path, body, timeout=timeout)
