"""The content of a message, as the model gets it."""

from functools import lru_cache

from keine_tui.history.content import blocks
from keine_tui.history.facts import Facts, facts_of
from keine_tui.history.recall_plugin import build_reply_message, is_edited_reply
from keine_tui.log.events import Event, Role
from keine_tui.log.values import Json

recent_message = lru_cache(maxsize=2048)(Event.message)


def as_the_model_gets(message: Json, projected: list[Json] | None, offloaded: tuple[int, ...]) -> Json:
    if projected is not None:
        message = message | {"content": projected}
    if is_edited_reply(message):
        message = build_reply_message(message)
    if not offloaded:
        return message
    content = []
    images_seen = 0
    for block in blocks(message):
        if block.get("type") == "image":
            if images_seen in offloaded:
                block = block | {"offloaded": True}
            images_seen += 1
        content.append(block)
    return message | {"content": content}


class Body:
    """It is read from the log when it is first needed, and is the same for any thread at any time."""

    __slots__ = ("_facts", "_offloaded", "_projected", "_source", "role")

    def __init__(
        self,
        source: Event | Json,
        role: Role,
        projected: list[Json] | None,
        offloaded: tuple[int, ...],
        facts: Facts | None,
    ) -> None:
        """`source` is its event, or the message itself if that is not in the log."""
        self._source = source
        self.role = role
        self._projected = projected
        self._offloaded = offloaded
        self._facts = facts

    @property
    def event(self) -> Event | None:
        return None if isinstance(self._source, dict) else self._source

    @property
    def message(self) -> Json:
        written = self._source if isinstance(self._source, dict) else recent_message(self._source)
        return as_the_model_gets(written, self._projected, self._offloaded)

    @property
    def facts(self) -> Facts:
        if self._facts is None:
            message = {} if self.role is Role.NOTICE else self.message
            self._facts = facts_of(message, self.role)
        return self._facts
