"""The files of the bridge, as `keine connect` puts them into a home."""

import hashlib
import json
import re
from functools import cache
from pathlib import Path

from keine_tui import __version__

SOURCE = Path(__file__).parents[1] / "bridge"
MANIFEST = "package.json"
"""It names the browser half to DSH, and DSH does not start if it finds this file without that one."""

_PACKAGE = "keine-tui"
_BROWSER_HALF = "window.js"
_IMPORT = re.compile(r"^import \{[^}]*\} from '(?P<path>[^']+)'\n", re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)


def _sources() -> dict[str, bytes]:
    return {path.relative_to(SOURCE).as_posix(): path.read_bytes() for path in sorted(SOURCE.rglob("*.mjs"))}


@cache
def build() -> str:
    """A running host reloads a plugin only under a new name, so the name comes from the content."""
    digest = hashlib.sha256()
    for name, data in _sources().items():
        digest.update(name.encode())
        digest.update(data)
    return f"bridge-{digest.hexdigest()[:12]}"


def bridge_files(build_name: str) -> dict[str, bytes]:
    """By path, in the order in which to write them."""
    return _sources() | {_BROWSER_HALF: _browser_half(build_name).encode(), MANIFEST: _manifest().encode()}


def _manifest() -> str:
    """Without a version, every turn fails on DSH 0.1.5."""
    manifest = {
        "name": _PACKAGE,
        "version": __version__,
        "exports": {"./client": f"./{_BROWSER_HALF}"},
        "dsh": {"client": {"platform": "web"}},
    }
    return json.dumps(manifest, indent=2)


def _browser_half(build_name: str) -> str:
    """DSH serves one classic script for a plugin, so the modules are set one after another in one function."""
    bodies: dict[Path, str] = {}
    _collect(SOURCE / "window" / "page.mjs", bodies)
    lines = [
        f"window.__ModuleLoader__.load({{ id: '{_PACKAGE}', factory() {{",
        "'use strict'",
        *bodies.values(),
        f"return {{ apply: ctx => applyToPage(ctx, '{build_name}') }}",
        "} })",
    ]
    return "\n".join(lines)


def _collect(module: Path, bodies: dict[Path, str]) -> None:
    """Add the module after those that it imports."""
    if module in bodies:
        return
    text = module.read_text(encoding="utf-8")
    for found in _IMPORT.finditer(text):
        _collect((module.parent / found["path"]).resolve(), bodies)
    bodies[module] = _EXPORT.sub("", _IMPORT.sub("", text))
