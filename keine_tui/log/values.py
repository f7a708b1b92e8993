"""JSON from a log, read without trusting its shape."""

import json
from pathlib import Path
from typing import Any

import orjson

type Json = dict[str, Any]


def _integer(digits: str) -> int | float:
    """As orjson reads it, so that a value is the same whichever parser met it."""
    return int(digits) if len(digits) <= 20 and -(1 << 63) <= int(digits) < 1 << 64 else float(digits)


def loads(data: bytes | str) -> Any:
    """Parse as the host does. Raises ValueError."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        # orjson refuses the lone surrogates that the host writes.
        try:
            return json.loads(data if isinstance(data, str) else data.decode(errors="replace"), parse_int=_integer)
        except RecursionError as error:
            raise ValueError("nested too deeply") from error


def read_json(path: str | Path) -> Json:
    """Empty if the file is missing, or holds no JSON object."""
    try:
        with open(path, "rb", buffering=0) as file:
            return obj(loads(file.read()))
    except OSError, ValueError:
        return {}


def obj(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def array(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def whole_number(value: object) -> int:
    """0 for anything else, `true` and 1.5 included."""
    return value if type(value) is int else 0


def number(value: object) -> int:
    return int(value) if isinstance(value, (int, float)) and abs(value) < 1e18 else 0
