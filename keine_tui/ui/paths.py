"""File paths as terminals and people write them."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from keine_tui.edits.images import is_image

_START = r"(?:[/~]|file:|[A-Za-z]:[\\/]|\\\\)"
_LONGEST = 20_000


def to_path(word: str) -> Path:
    word = word.strip().removeprefix("& ")  # PowerShell's way to name a path with spaces
    if word[:1] + word[-1:] in ('""', "''", "“”"):
        word = word[1:-1]
    url = re.fullmatch(r"file:(?://(?P<machine>[^/]*))?(?P<path>/.*)", word)
    if url:
        word = re.sub(r"^/(?=[A-Za-z]:)", "", unquote(url["path"]))
        if os.name == "nt" and url["machine"] not in (None, "", "localhost"):
            word = f"//{url['machine']}{word}"
    if os.name != "nt" and re.match(r"[A-Za-z]:[\\/]", word):  # dropped from Windows into WSL
        word = f"/mnt/{word[0].lower()}{word[2:]}".replace("\\", "/")
    return Path(os.path.expanduser(word))


def _readings(line: str) -> Iterator[list[str]]:
    """The ways in which one line may be several paths."""
    yield [line]
    with suppress(ValueError):
        yield shlex.split(line)
    yield re.findall(r"\"[^\"]*\"|'[^']*'|[^\s&]\S*", line)
    yield re.split(rf"\s+(?={_START})", line)


def _files_in(line: str) -> list[str] | None:
    """The words of the line, if each of them names a file."""
    for words in _readings(line):
        paths = [to_path(word) for word in words]
        all_exist = bool(paths) and all(os.path.isfile(path) for path in paths)
        if all_exist and (len(paths) == 1 or all(path.is_absolute() for path in paths)):
            return words
    return None


def dropped(text: str) -> tuple[list[Path], str]:
    """The images that a paste names, and what of it stays text. A sentence stays whole, whatever it mentions."""
    if len(text) >= _LONGEST:
        return [], text
    images = []
    other_files = []
    for line in text.split("\n"):
        if not line.strip():
            continue
        words = _files_in(line.strip())
        if words is None:
            return [], text
        for word in words:
            if is_image(to_path(word)):
                images.append(to_path(word))
            else:
                other_files.append(word)
    if not images:
        return [], text
    return images, " ".join(other_files)


def completions(typed: str) -> list[str]:
    """Each is `typed` carried on to a whole name. Folders end in a separator."""
    folder, start = os.path.split(typed)
    try:
        entries = list(os.scandir(to_path(folder or ".")))
    except OSError, ValueError:
        return []
    found = []
    for entry in entries:
        is_hidden = entry.name.startswith(".") and not start
        if entry.name.lower().startswith(start.lower()) and entry.name.isprintable() and not is_hidden:
            path = os.path.join(folder, entry.name)
            found.append(path + os.sep if entry.is_dir() else path)
    return sorted(found)
