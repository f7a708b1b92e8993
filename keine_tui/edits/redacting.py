"""Takes a secret out of one message, and out of all that would be written with it."""

import json
from typing import NamedTuple

from keine_tui.edits.arguments import changed_arguments, with_strings_changed
from keine_tui.edits.events import display_of, source_for_copy
from keine_tui.edits.secret import REDACTED, Secret
from keine_tui.history.content import Attachment, blocks, text_block, whole_characters
from keine_tui.history.nodes import Node
from keine_tui.log.events import Role
from keine_tui.log.values import Json, obj, string


class Redacted(NamedTuple):
    content: list[Json]
    occurrences: int
    """In the content."""
    beside_content: Json | None
    """None unless it is there too. Else a user message's source or a result's display data, without it."""

    @property
    def changes(self) -> bool:
        return self.occurrences > 0 or self.beside_content is not None


def redacted(node: Node, secret: Secret) -> Redacted:
    redactor = _Redactor(secret)
    content = [redactor.block(block) for block in blocks(node.message)]
    return Redacted(content, redactor.found, _beside_content(node, secret))


def is_in_content(node: Node, secret: Secret) -> bool:
    redactor = _Redactor(secret)
    for block in blocks(node.message):
        redactor.block(block)
        if redactor.found:
            return True
    return False


def _beside_content(node: Node, secret: Secret) -> Json | None:
    redactor = _Redactor(secret)
    found: Json = {}
    if node.role is Role.USER:
        found = redactor.fields(source_for_copy(node), staying="kind")
    elif node.role is Role.ASSISTANT:
        redactor.fields(obj(node.source.get("replayState")))  # Some providers' signatures repeat the reasoning.
    elif node.role is Role.TOOL:
        found = redactor.fields(display_of(node))
        for event in node.subcall_events:
            if event.data().get("rootCallId") == node.first_call_id:
                redactor.fields(event.data())
    return found if redactor.found else None


class _Redactor:
    def __init__(self, secret: Secret) -> None:
        self._secret = secret
        self.found = 0

    def text(self, text: str) -> str:
        text, count = self._secret.redact(text)
        self.found += count
        return text

    def fields(self, value: Json, staying: str = "") -> Json:
        try:
            return {
                name: item if name == staying else with_strings_changed(item, self.text) for name, item in value.items()
            }
        except RecursionError:  # No tool writes that. Leaving it out is safe.
            self.found += 1
            return {name: item for name, item in value.items() if name == staying}

    def block(self, block: Json) -> Json:
        match block.get("type"):
            case "tool-call":
                return block | {"arguments": self._arguments(string(block.get("arguments")))}
            case "image" | "file":
                return self._attachment(block)
            case _:
                return self.fields(block, staying="type")

    def _attachment(self, block: Json) -> Json:
        attached = Attachment.of(block)
        name = self.text(string(obj(block.get("attachment")).get("name")))
        if name in ("", attached.name):
            return block
        if attached.kind == "file":  # The model is given its path, which ends in the name.
            return text_block(name)
        return block | {"attachment": block["attachment"] | {"name": name}}

    def _arguments(self, raw: str) -> str:
        """They are parsed first, since JSON has many ways to write one string."""
        if "\\" not in raw and not self._secret.is_in(raw):
            return raw
        before = self.found
        arguments = changed_arguments(raw, self.text, everything=True)
        if arguments is None:
            return self.text(raw)
        if self.found > before:
            raw = whole_characters(arguments)
        elif self._secret.is_in(raw) and not self._secret.is_in(arguments) and not self._secret.looks_like_json:
            self.found += 1  # It was under a key that is repeated, and parsing has dropped it.
            raw = whole_characters(arguments)
        if self._secret.looks_like_json and self._secret.is_in(raw):
            return self._valid_without_it(raw)
        return raw

    def _valid_without_it(self, raw: str) -> str:
        """For a secret that was copied from the JSON text, and runs across its values."""
        text = self.text(raw)
        try:
            json.loads(text)
        except ValueError:
            return json.dumps({"arguments": text if not self._secret.is_in(json.dumps(text)) else REDACTED})
        return text
