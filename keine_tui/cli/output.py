"""Prints for people or, with --json, for programs. Text from a log is made harmless on the way."""

import json
import os
import sys
from collections.abc import Iterable
from typing import NamedTuple

import orjson

from keine_tui.log.values import Json
from keine_tui.safe import safe, unsafe_in

# PowerShell 5 decodes a program's output by the console's code page, and only ASCII is the same in all of those.
_ONLY_ASCII = os.name == "nt"
_encode = json.JSONEncoder(ensure_ascii=_ONLY_ASCII, check_circular=False).encode


def say(text: str = "") -> None:
    print(safe(text))


def warn(text: str) -> None:
    print(f"keine: {safe(text, one_line=True)}", file=sys.stderr)


def line(text: str) -> str:
    return safe(text, one_line=True)


def to_json(value: object) -> str:
    text = _encode(value)
    for char in unsafe_in(text):
        text = text.replace(char, f"\\u{ord(char):04x}")
    return text


def emit(value: Json) -> None:
    print(to_json(value))


class LongList(NamedTuple):
    """An object with one more field, a list. That is written an item at a time, and so is never in memory whole."""

    about: Json
    name: str
    items: Iterable[object]
    """They may be long lists themselves."""

    def write(self) -> None:
        sys.stdout.write(to_json(self.about | {self.name: []}).removesuffix("]}"))
        separator = ""
        for item in self.items:
            if isinstance(item, LongList):
                sys.stdout.write(separator)
                item.write()
            else:
                sys.stdout.write(separator + to_json(item))
            separator = ", "
        sys.stdout.write("]}")


def emit_list(about: Json, name: str, items: Iterable[object]) -> None:
    LongList(about, name, items).write()
    print()


def _quoted(text: str) -> str:
    """orjson is far faster with long text, but cannot escape Chinese."""
    if _ONLY_ASCII:
        return to_json(text)
    return orjson.dumps(text).decode()


def emit_text(name: str, safe_parts: Iterable[str]) -> None:
    """An object with one long string, a part at a time. The caller has made each part harmless."""
    sys.stdout.write(f'{{"{name}": "')
    for part in safe_parts:
        sys.stdout.write(_quoted(part)[1:-1])
    print('"}')
