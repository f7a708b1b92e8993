"""Reads back from the log how far an edit has come. Nothing else counts as "applied"."""

from typing import assert_never

from keine_tui.edits.edit import Edit
from keine_tui.edits.steps import Place, Renaming, Replacing, Sending, Step, Unsending, Way, replay_start_key
from keine_tui.history.content import text_of
from keine_tui.history.fold import History
from keine_tui.history.nodes import TYPED, Kind, Node, Span, SpanKind


def _subject(place: Place) -> list[str]:
    """What a removal is about. Earlier markers among real messages may stay or go."""
    markers = set(place.markers)
    messages = [message_id for message_id in place.ids if message_id not in markers]
    return messages or list(place.ids)


class Progress:
    """Another plugin's route cannot carry our key, so a new tombstone over exactly the planned ids counts too."""

    def __init__(self, edit: Edit, history: History) -> None:
        self._edit = edit
        self._history = history
        self._keys = history.conversation.step_keys
        self._tombstones: dict[str, Span] = {}
        """By the id of each message that other plugins have removed since the preview."""
        for span in reversed(history.spans):
            if span.seq < edit.seen:
                break
            if span.kind is SpanKind.REMOVED and span.mark is None:
                for node in span.covers:
                    self._tombstones[node.id] = span

    def done(self) -> bool:
        return all(self.step_done(step) for step in self._edit.required)

    def begun(self) -> bool:
        return any(self._step_begun(step) for step in self._edit.required)

    def half_written(self) -> bool:
        """The context is neither as it was before the edit, nor as the edit will leave it."""
        writing = [step for step in self._edit.required if not isinstance(step, Sending)]
        return self.begun() and not all(self.step_done(step) for step in writing)

    def _step_begun(self, step: Step) -> bool:
        return self.step_done(step) or replay_start_key(step.key) in self._keys

    def step_done(self, step: Step) -> bool:
        if step.key in self._keys:
            return True
        match step:
            case Replacing():
                return self._hidden_by_plugin(step)
            case Sending():
                return self._sent_by_plugin(step)
            case Unsending():
                history = self._history
                return history.inbox.find(step.id) is None and step.id not in history.prompts
            case Renaming():
                return False
            case _:
                assert_never(step)

    def left_to_hide(self, step: Replacing) -> list[str]:
        """The ids of a removal that no fitting tombstone covers yet."""
        planned = set(step.place.ids)
        subject = _subject(step.place)
        tombstones = {self._tombstones[message_id] for message_id in subject if message_id in self._tombstones}
        fitting = set()
        for span in tombstones:
            if all(node.id in planned or node.kind is Kind.MARKER for node in span.covers):
                fitting.add(span)
        return [message_id for message_id in subject if self._tombstones.get(message_id) not in fitting]

    def _hidden_by_plugin(self, step: Replacing) -> bool:
        return step.way is Way.HIDE and not self.left_to_hide(step)

    def _sent_by_plugin(self, step: Sending) -> bool:
        """The plugin's tombstone is there, and the next prompt has the planned text."""
        removal = self._edit.steps[0]
        if not isinstance(removal, Replacing) or not self._hidden_by_plugin(removal):
            return False
        tombstone = self._tombstones[_subject(removal.place)[0]]
        prompt = self._first_prompt_after(tombstone.seq)
        return prompt is not None and text_of(prompt.message).strip() == text_of(step.prompt).strip()

    def _first_prompt_after(self, seq: int) -> Node | None:
        for later in range(seq, self._history.events):
            node = self._history.nodes.get(later)
            if node and node.kind in TYPED:
                return node
        return None
