"""Finds DSH's home when the user has named none: DSH's own, or that of the third-party DSH Desktop."""

import os
import sys
from pathlib import Path

from platformdirs import user_config_path

from keine_tui.locale import _
from keine_tui.log.home import Home


def _dsh_home() -> Path:
    return Path(os.path.expanduser("~/.dsh")).absolute()


def _desktop_home() -> Path:
    """DSH Desktop sets DSH_HOME for its own process only."""
    application_data = user_config_path(roaming=True)
    if sys.platform == "darwin":  # There the library heeds XDG_CONFIG_HOME, and DSH Desktop does not.
        application_data = Path(os.path.expanduser("~/Library/Application Support"))
    return application_data / "dsh-desktop" / "harness"


def owner_of(path: Path) -> str:
    return "DSH Desktop" if path == _desktop_home() else _("DSH itself")


def _is_same(path: Path, other: Path) -> bool:
    """People link one home to the other, so that both programs share their sessions."""
    return os.path.realpath(path) == os.path.realpath(other)


def _existing_homes() -> list[Path]:
    paths = [_dsh_home()]
    if not _is_same(_desktop_home(), _dsh_home()):
        paths.append(_desktop_home())
    return [path for path in paths if os.path.isdir(path)]


def homes_besides(path: Path) -> list[Path]:
    return [other for other in _existing_homes() if not _is_same(other, path)]


def likely_homes() -> list[Home]:
    """One, or two if nothing tells which the user means. Then DSH's own comes first."""
    homes = [Home(path) for path in _existing_homes()]
    if len(homes) > 1:
        return [home for home in homes if home.has_sessions()] or homes
    return homes or [Home(_dsh_home())]
