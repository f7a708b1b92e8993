"""A draft, and its files. Each version of a draft is a file of its own, so two keines never overwrite each other."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from keine_tui.edits.prompts import Prompt
from keine_tui.edits.queue import session_folder
from keine_tui.edits.targets import Target
from keine_tui.errors import Refusal
from keine_tui.files import delete, patiently, rename, write_atomically
from keine_tui.history.marks import Op
from keine_tui.locale import _
from keine_tui.log.values import loads

FORMAT = 1

_TURNS = "turns"


class Draft(NamedTuple):
    op: Op
    """SEND, RESEND, REWRITE or SUMMARIZE."""
    target: str
    """The id of the message that it came from, or a made-up one. A summary's names its turns."""
    prompt: Prompt
    version: str = ""
    """Empty in a draft of keine 0.1.0, which kept one file for a target."""

    @classmethod
    def of(cls, op: Op, target: str, prompt: Prompt) -> Draft:
        return cls(op, target, prompt, os.urandom(6).hex())

    @classmethod
    def new(cls, prompt: Prompt) -> Draft:
        return cls.of(Op.SEND, f"draft-{os.urandom(6).hex()}", prompt)

    def revised(self, prompt: Prompt) -> Draft:
        return Draft.of(self.op, self.target, prompt)

    @property
    def name(self) -> str:
        """Of its file. The part before any dash is the same for all drafts of a target, and names their images."""
        family = hashlib.sha256(self.target.encode(errors="surrogatepass")).hexdigest()[:16]
        return f"{family}-{self.version}" if self.version else family


def target_of_draft(op: Op, message_ids: list[str]) -> str:
    return "\n".join([_TURNS, *message_ids]) if op is Op.SUMMARIZE else message_ids[0]


def turns_of(summary: Draft) -> tuple[Target, ...]:
    return tuple(Target(message_id, None) for message_id in summary.target.split("\n")[1:])


class DraftFiles:
    def __init__(self, home: Path, session_id: str) -> None:
        self._folder = session_folder(home, "drafts", session_id)

    def names(self) -> list[str]:
        """Oldest first."""
        modified = {}
        for path in self._folder.glob("*.json"):
            with suppress(FileNotFoundError):  # Another keine has just revised it.
                modified[path.stem] = path.stat().st_mtime_ns
        return sorted(modified, key=modified.__getitem__)

    def _images_of(self, name: str) -> list[Path]:
        return list(self._folder.glob(f"{_family(name)}.*.image"))

    def load(self, name: str) -> Draft | None:
        path = self._folder / f"{name}.json"
        try:
            data = patiently(path.read_bytes)
            uploads = {image.name.split(".")[1]: image.read_bytes() for image in self._images_of(name)}
        except FileNotFoundError:
            return None
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            stored = loads(data)
            version = name.partition("-")[2]
            draft = Draft(Op(stored["op"]), stored["target"], Prompt.from_json(stored, uploads), version)
            if stored["format"] <= FORMAT and draft.name == name:
                return draft
        # Whatever is in it was typed by someone, so it is only set aside.
        rename(path, path.with_suffix(f".{os.urandom(3).hex()}.unreadable"))
        return None

    def save(self, draft: Draft) -> None:
        stored = {"format": FORMAT, "op": draft.op, "target": draft.target} | draft.prompt.to_json()
        try:
            self._save_images(draft)
            write_atomically(self._folder / f"{draft.name}.json", json.dumps(stored).encode())
            self._save_images(draft)  # Another keine may have taken them for leftovers meanwhile.
        except OSError as error:
            raise Refusal("cannot-write", _("The draft cannot be saved: {error}").format(error=error)) from error

    def _save_images(self, draft: Draft) -> None:
        for digest, data in draft.prompt.used_uploads().items():
            path = self._folder / f"{_family(draft.name)}.{digest}.image"
            if not path.exists():
                write_atomically(path, data)

    def remove(self, name: str) -> None:
        with suppress(NotADirectoryError):
            delete(self._folder / f"{name}.json")
        if not any(self._folder.glob(f"{_family(name)}*.json")):
            for image in self._images_of(name):
                delete(image)


def _family(name: str) -> str:
    return name.partition("-")[0]
