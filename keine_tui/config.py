"""The optional config file."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
lazy import tomllib

lazy from platformdirs import user_config_path

from keine_tui.errors import Refusal
from keine_tui.locale import LANGUAGES, _

_SETTINGS = ("language", "theme", "home", "url")


@dataclass(frozen=True, slots=True)
class Config:
    language: str = ""
    theme: str = ""
    home: str = ""
    url: str = ""
    keys: dict[str, str] = field(default_factory=dict)
    path: Path = Path()
    text: str = ""

    def error(self, name: str, problem: str) -> Refusal:
        """A refusal that names the line on which `name` is set."""
        found = re.search(rf"""^[^#\n]*?(?<![\w-])["']?{re.escape(name)}["']?\s*[=\].]""", self.text, re.MULTILINE)
        line = self.text.count("\n", 0, found.start()) + 1 if found else 1
        message = _("{path}, line {line}: {problem}").format(path=self.path, line=line, problem=problem)
        return Refusal("bad-config", message)


def config_path() -> Path:
    named = os.environ.get("KEINE_CONFIG")
    if named:
        return Path(named)
    return user_config_path("keine", appauthor=False, roaming=True) / "config.toml"


def load_config() -> Config:
    path = config_path()
    if not path.exists():
        return Config(path=path)
    try:
        text = path.read_text(encoding="utf-8-sig")
        data = tomllib.loads(text)
    except UnicodeDecodeError as error:
        raise Refusal("bad-config", _("{path} is not UTF-8 text. Save it again as UTF-8.").format(path=path)) from error
    except tomllib.TOMLDecodeError as error:
        last_line = text.rstrip().count("\n") + 1
        problem = str(error).replace("end of document", f"line {last_line}")
        hint = _("Write text in straight quotes, and a Windows path in single ones: home = 'C:\\Users\\me\\.dsh'.")
        raise Refusal("bad-config", f"{path}: {problem}. {hint}") from error
    return _checked(data, Config(path=path, text=text))


def _checked(data: dict[str, Any], blank: Config) -> Config:
    """`blank` has only the file's path and text, with which it names the line of an error."""
    keys = data.pop("keys", {})
    if not isinstance(keys, dict):
        raise blank.error("keys", _("keys must be a table, such as [keys]."))
    for name in data:
        if name not in _SETTINGS:
            problem = _("{name} is no setting. Use language, theme, home, url or [keys].")
            raise blank.error(name, problem.format(name=name))
    for name, value in (data | keys).items():
        if not isinstance(value, str):
            raise blank.error(name, _("{name} must be text in quotes.").format(name=name))
    language = data.pop("language", "").lower().replace("_", "-").partition("-")[0]
    if language not in ("", "auto", *LANGUAGES):
        raise blank.error("language", _('language must be "en", "zh" or "auto".'))
    if language == "auto":
        language = ""
    return replace(blank, language=language, keys=keys, **data)
