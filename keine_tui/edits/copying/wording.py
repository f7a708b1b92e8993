"""The title and the todo list of a copy. Both may repeat what a hidden message said."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from keine_tui.edits.copying.mends import Mend, Mends
from keine_tui.edits.future import FutureContext
from keine_tui.history.content import block_text, blocks, text_of, whole_characters
from keine_tui.history.nodes import TYPED, Kind, Node
from keine_tui.history.rows import Removals
from keine_tui.log.values import Json, array, obj, string

_WORD = re.compile(r"\w[\w.@+/=-]*\w")
_FORK_NUMBER = re.compile(r"[(（]\d+[)）]\Z")
_TITLE_WORDS = 5
_TITLE_LENGTH = 40
_STATUSES = ("pending", "in_progress", "completed")


class Title(NamedTuple):
    text: str
    chosen: bool
    """A person chose it, so it does not follow the first prompt."""
    is_new: bool = False


def _words_in(message: Json) -> str:
    return "\n".join(map(block_text, blocks(message))).casefold()


class Wording:
    def __init__(self, context: FutureContext, kept: Sequence[Node]) -> None:
        self._context = context
        self._history = context.history
        self._kept = kept

    def title(self) -> Title:
        history = self._history
        title = whole_characters(history.title).strip()
        is_numbered_fork = history.header.seeded and bool(_FORK_NUMBER.search(title))  # Branch names it so.
        chosen = not history.state.title_sources and not is_numbered_fork
        if title and (chosen or self._still_has_its_prompts()) and not self._repeats_hidden_text(title):
            return Title(title, chosen)
        prompts = (text_of(node.message) for node in self._kept if node.kind in TYPED)
        words = next((text.split() for text in prompts if text.strip()), [])
        first_words = whole_characters(" ".join(words[:_TITLE_WORDS]))[:_TITLE_LENGTH]
        return Title("".join(filter(str.isprintable, first_words)), chosen=False, is_new=bool(title))

    def todos(self, mends: Mends, *, before: int | None) -> list[Json]:
        """`before` is the seq at which the copy stops, if it does."""
        event = self._history.state.todos
        if event is None or (before is not None and event.seq > before):
            return []
        todos = []
        for item in map(obj, array(event.data().get("todos"))):
            content = whole_characters(string(item.get("content")))
            if self._repeats_hidden_text(content):
                mends[Mend.HIDDEN_TODO] += 1
            elif content and item.get("status") in _STATUSES:
                todos.append({"content": content, "status": item["status"]})
        return todos

    def _still_has_its_prompts(self) -> bool:
        history = self._history
        sources = [history.nodes.get(seq) for seq in history.state.title_sources]
        if not sources:
            sources = [next((node for node in history.nodes.values() if node.kind is Kind.PROMPT), None)]
        return all(node and self._still_says_the_same(node) for node in sources)

    def _still_says_the_same(self, node: Node) -> bool:
        if node.latest.hidden_by and node not in Removals():  # It is only compacted.
            return True
        now = self._context.current_wording(node)
        return now is not None and now in self._kept and text_of(now.message) == text_of(node.written_message())

    @cached_property
    def _kept_text(self) -> str:
        return "\n".join(_words_in(node.message) for node in self._kept)

    def _repeats_hidden_text(self, text: str) -> bool:
        """Whether it has a word that only hidden messages have."""
        words = [word for word in _WORD.findall(text.casefold()) if word not in self._kept_text]
        return bool(words) and any(word in hidden for hidden in self._hidden_texts() for word in words)

    def _hidden_texts(self) -> Iterator[str]:
        """As they were logged. That includes what a plugin masks, and what lies beyond the end of the copy."""
        kept = set(self._kept)
        removals = Removals()
        for node in self._history.nodes.values():
            is_shown_whole = node in kept and node.projected is None
            is_only_compacted = node.hidden_by is not None and node not in removals
            if not is_shown_whole and not is_only_compacted and node.kind is not Kind.SYSTEM:
                yield _words_in(node.written_message())
