"""How DSH names the folders of a session."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

_LONGEST_NAME = 251
_NO_PROJECT = "_no-cwd"


def escape(text: str) -> str:
    """DSH's way to make a folder name of any string."""

    def units(found: re.Match[str]) -> str:
        return "~" + found[0].encode("utf-16-be", "surrogatepass").hex("~", 2).upper()

    return re.sub(r"[^A-Za-z0-9._-]|\A\.\.?\Z", units, text)


def unescape(name: str) -> str:
    text = re.sub(r"~([0-9A-F]{4})", lambda found: chr(int(found[1], 16)), name)
    return text.encode("utf-16-be", "surrogatepass").decode("utf-16-be", "surrogatepass")


@lru_cache(maxsize=256)
def project_folder(cwd: str | None) -> str:
    if cwd is None:
        return _NO_PROJECT
    name = escape(re.sub(r"[/\\:]+", "-", cwd)).lstrip("-") or "root"
    return f"--{name[:_LONGEST_NAME]}--"


def is_project_folder(name: str) -> bool:
    return name == _NO_PROJECT or (name.startswith("--") and name.endswith("--"))


def project_behind(folder_name: str) -> str | None:
    """The one existing folder that DSH would give this name, for a log whose header is lost."""
    if folder_name == _NO_PROJECT or not is_project_folder(folder_name):
        return None
    words = unescape(folder_name[2:-2]).split("-")
    root = Path(f"{words.pop(0)}:\\") if os.name == "nt" else Path("/")
    found = [str(path) for path in islice(_folders_spelt(root, words), 2)]
    if len(found) == 1 and project_folder(found[0]) == folder_name:
        return found[0]
    return None


def _folders_spelt(parent: Path, words: list[str]) -> Iterator[Path]:
    """A dash between two words was either a dash or a separator."""
    if not words:
        yield parent
    for count in range(1, len(words) + 1):
        name = "-".join(words[:count])
        if name not in ("", ".", "..") and os.path.isdir(parent / name):
            yield from _folders_spelt(parent / name, words[count:])
