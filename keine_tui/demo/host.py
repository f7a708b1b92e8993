"""Runs the real host on a scratch home: on loopback, with telemetry off and no real key."""

import json
import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

from keine_tui.log.values import Json

_INHERITED = ("PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP")
_ANNOUNCEMENT = re.compile(r"(https?://127\.0\.0\.1:\d+/\?token=[\w-]+)\s")

SKIP_WELCOME_ROW: Json = {"id": "ui-settings-general", "config": {"welcomeNoticeVersion": "2026-09-28.1"}}
WINDOW_ROWS: list[Json] = [
    {"id": "workspace-controller", "disabled": True},
    {"insert": [{"id": "mend-window", "name": str(Path(__file__).with_name("mend-window.mjs"))}]},
    SKIP_WELCOME_ROW,
]
"""With these rows, the pinned host's browser window boots, and skips its welcome notice."""


def host_binary() -> Path | None:
    """None without the `demo` extra."""
    try:
        from deepseek_harness_runtime import bundled_runtime_path

        return Path(bundled_runtime_path())
    except ImportError, FileNotFoundError:
        return None


def host_environment(root: Path, model_port: int) -> dict[str, str]:
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    env |= dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(root))
    env |= {"DSH_HOME": str(root / "home"), "DSH_TELEMETRY_MODE": "DISABLED", "DEEPSEEK_API_KEY": "placeholder"}
    env |= {"DEEPSEEK_BASE_URL": f"http://127.0.0.1:{model_port}"}
    return env


def start_host(
    binary: Path, root: Path, model_port: int, rows: Iterable[Json] = (), env: dict[str, str] | None = None
) -> subprocess.Popen[bytes]:
    """The home is root/home, the project root/shop, and the host's output root/host.log."""
    overlay = root / "overlay.yml"
    overlay.write_text(json.dumps([{"id": "session-title-llm", "disabled": True}, *rows]), encoding="utf-8")
    env = (env or {}) | host_environment(root, model_port)
    command = [str(binary), "web", "--patch", str(overlay), "--no-open", "--port", "0"]
    with (root / "host.log").open("wb") as log:
        return subprocess.Popen(command, cwd=root / "shop", env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)


def window_address(root: Path) -> str | None:
    """The address of the host's browser window, with its login. None until the host has printed it."""
    try:
        found = _ANNOUNCEMENT.search((root / "host.log").read_text(encoding="utf-8", errors="replace"))
    except FileNotFoundError:
        return None
    return found[1] if found else None


def note_end(root: Path) -> None:
    (root / "host.ended").touch()


def has_ended(root: Path) -> bool:
    return (root / "host.ended").exists()


def stop_host(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(10)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
