"""Translations. Every string that a user reads passes through `_` or `ngettext`."""

import gettext
import locale
import os
import sys
from pathlib import Path

DOMAIN = "keine"
FOLDER = Path(__file__).parent
LANGUAGES = {"en": "en", "zh": "zh_CN"}

_catalog = gettext.NullTranslations()


def system_language() -> str:
    """The key in LANGUAGES that the user's locale asks for."""
    name = next(filter(None, map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))), "")
    if not name and sys.platform == "win32":
        name = locale.getlocale()[0] or ""
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"


def use_language(language: str) -> None:
    global _catalog
    _catalog = gettext.translation(DOMAIN, FOLDER, [LANGUAGES[language]], fallback=True)


def _(message: str) -> str:
    return _catalog.gettext(message)


def ngettext(singular: str, plural: str, n: int) -> str:
    """The form for `n`. Like `_`, it leaves `{placeholders}` to the caller."""
    return _catalog.ngettext(singular, plural, n)


def sentences(*parts: str) -> str:
    """Joined as their language would: Chinese has no space after a full stop."""
    return " ".join(filter(None, parts)).replace("。 ", "。")


def N_(message: str) -> str:
    """Marks a string in a table for extraction; it is translated where it is shown."""
    return message
