import time

import pytest

from keine_tui.hosts import finder
from keine_tui.locale import use_language
from tests.support.tools import Keine


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test sees the user's config, language, colours or hosts."""
    for name in (
        "NO_COLOR",
        "DSH_WEB_URL",
        "LC_ALL",
        "LC_MESSAGES",
        "SSH_CONNECTION",
        "DISPLAY",
        "WAYLAND_DISPLAY",
        "VISUAL",
        "EDITOR",
        "KEINE_LOG",
        "PYTHONUNBUFFERED",
    ):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("KEINE_CONFIG", str(tmp_path / "config.toml"))
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "no-home"))
    monkeypatch.setenv("LANGUAGE", "en")
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.setattr(finder, "DEFAULT_URLS", ())
    getattr(time, "tzset", int)()
    use_language("en")


@pytest.fixture
def home(tmp_path):
    path = tmp_path / "home"
    path.mkdir(exist_ok=True)
    return path


@pytest.fixture
def keine(home):
    return Keine(home)
