"""Changes the values in a call's arguments, which are the model's own JSON text. Valid JSON stays valid."""

import json
from collections.abc import Callable


def changed_arguments(raw: str, change: Callable[[str], str], *, everything: bool = False) -> str | None:
    """`change` gets each string; with `everything`, each key and number too. None if the text is no JSON."""
    try:
        return json.dumps(
            with_strings_changed(json.loads(raw), change, everything), ensure_ascii=False, allow_nan=False
        )
    except ValueError, RecursionError:
        return None


def with_strings_changed(value: object, change: Callable[[str], str], everything: bool = False) -> object:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [with_strings_changed(item, change, everything) for item in value]
    if isinstance(value, dict):
        changed = {}
        for name, item in value.items():
            changed[change(name) if everything else name] = with_strings_changed(item, change, everything)
        return changed
    if everything and type(value) in (int, float):
        digits = change(str(value))
        return value if digits == str(value) else digits
    return value
