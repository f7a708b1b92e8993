"""Tool calls as people read them: a command, a path or a diff."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from keine_tui.history.content import blocks
from keine_tui.history.readable import Readable
from keine_tui.log.values import Json, array, loads, obj, string

_PATHS = ("file_path", "path")
_SUBJECTS = ("command", "file_path", "pattern", "query", "url", "path", "description", "name", "prompt", "code")
WRITING_TOOLS = ("edit", "write", "str_replace_editor", "multi_edit")
_DIFF_SIGNS = {"old_string": "-", "old_str": "-", "new_string": "+", "new_str": "+", "content": "+", "file_text": "+"}


class Call(NamedTuple):
    id: str
    name: str
    arguments: Json

    @classmethod
    def of(cls, call_id: object, name: object, arguments: object) -> Call:
        parsed = arguments
        if isinstance(arguments, str):
            try:
                parsed = loads(arguments)
            except ValueError:  # A model may write anything.
                parsed = None
        if not isinstance(parsed, dict):
            parsed = {"arguments": arguments}
        return cls(string(call_id), string(name), parsed)

    def _first_text(self, names: Iterable[str]) -> str:
        for name in names:
            text = string(self.arguments.get(name))
            if text:
                return text
        return ""

    @property
    def path(self) -> str:
        return self._first_text(_PATHS)

    @property
    def subject(self) -> str:
        """The one argument that says most."""
        text = self._first_text(["path"] if self.name == "str_replace_editor" else _SUBJECTS)
        if text:
            return text
        todos = array(self.arguments.get("todos"))
        if todos:
            return "; ".join(string(obj(todo).get("content")) for todo in todos)
        return " ".join(f"{name}={spell(value)}" for name, value in self.arguments.items())

    @property
    def writes(self) -> bool:
        return self.name in WRITING_TOOLS and self.arguments.get("command") != "view"

    @property
    def starts_subagent(self) -> bool:
        """One with a session of its own. Other tools of that family run other programs."""
        return self.name in ("subagent", "subagent_fork")

    def change(self) -> dict[str, str]:
        """For a call that writes a file: the arguments that hold text, each with the sign that a diff gives it."""
        if not self.writes:
            return {}
        return {name: sign for name, sign in _DIFF_SIGNS.items() if isinstance(self.arguments.get(name), str)}


def spell(value: object) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)


def calls_of(reply: Readable) -> list[Call]:
    asked = blocks(reply.message, "tool-call")
    return [Call.of(block.get("id"), block.get("name"), block.get("arguments")) for block in asked]


def call_of(result: Readable) -> Call:
    """The call that a result answers. It has no name if its reply lies before what has been read."""
    call_id = result.facts.answers
    if result.reply:
        for block in blocks(result.reply.message, "tool-call"):
            if block.get("id") == call_id:
                return Call.of(call_id, block.get("name"), block.get("arguments"))
    return Call(call_id, "", {})


def tool_name(result: Readable) -> str:
    if result.reply is None:
        return ""
    return dict(result.reply.facts.calls).get(result.facts.answers, "")
