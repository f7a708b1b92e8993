"""The session's history: its edits, newest first, each with what it still hides."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from keine_tui.editor.edit_list import EditState, ListedEdit, list_edits
from keine_tui.editor.session import Session
from keine_tui.editor.titles import title_of_spans
from keine_tui.history.authors import DSH
from keine_tui.history.frozen import Freezer, Message, Replacement
from keine_tui.history.marks import Op, is_new_edit
from keine_tui.history.nodes import Span
from keine_tui.history.past_edits import Act, PastEdit, PastEdits
from keine_tui.history.rows import without_markers
from keine_tui.history.versions import is_reroll
from keine_tui.log.events import Role

_ONE_ROUND_MS = 10_000
"""DSH trims outputs one by one. Those that it trims within this time count as one change."""


class HiddenMessage(NamedTuple):
    message: Message
    replacement: Replacement
    """Restoring this brings it back."""
    new_wording: Message | None
    """What stands in its place, if it was only reworded."""


@dataclass(frozen=True, slots=True, eq=False)
class Reviewed:
    edit: ListedEdit
    hidden: tuple[HiddenMessage, ...] = ()
    was_restored: bool = False
    """All that it hid has been brought back by a restore."""

    @property
    def changes_system_prompt(self) -> bool:
        return bool(self.hidden) and self.hidden[0].message.role is Role.SYSTEM

    @property
    def hides_a_secret(self) -> bool:
        return self.edit.op is Op.REDACT


def review_of(session: Session, freezer: Freezer) -> tuple[Reviewed, ...]:
    listed = list_edits(session)
    history = session.history
    past = PastEdits(history.conversation.deeds)
    unowned = dict.fromkeys(span for span in history.listed_spans() if without_markers(span.hidden))

    # After an undo and a redo, what is hidden again still belongs to the edit itself.
    spans_by_key = {}
    for edit in sorted(past.all, key=lambda edit: (is_new_edit(edit.op), edit.seq), reverse=True):
        spans_by_key[edit.key] = [span for span in _spans_now(edit) if span in unowned]
        for span in spans_by_key[edit.key]:
            unowned.pop(span, None)

    def reviewed(edit: ListedEdit, spans: list[Span]) -> Reviewed:
        hid_something = is_new_edit(edit.op) and edit.removed + edit.changed > 0
        was_restored = hid_something and not spans and edit.state is EditState.APPLIED
        return Reviewed(edit.frozen(freezer), tuple(_hidden_by(spans, freezer)), was_restored)

    not_logged = [reviewed(edit, []) for edit in listed if edit.seq is None]
    logged = [reviewed(edit, spans_by_key[edit.key]) for edit in listed if edit.seq is not None]
    logged += [reviewed(_as_edit(spans), spans) for spans in _rounds(list(unowned))]
    logged.sort(key=lambda each: each.edit.seq or 0, reverse=True)
    return (*not_logged, *logged)


def _spans_now(edit: PastEdit) -> list[Span]:
    holders = [deed.node.latest for deed in edit.deeds if deed.act is Act.COVERED]
    return list(dict.fromkeys(holder.span for holder in holders if holder.span))


def _hidden_by(spans: list[Span], freezer: Freezer) -> Iterator[HiddenMessage]:
    for span in spans:
        replacement = freezer.replacement(span)
        new_wording = freezer.message(span.node) if span.kind.rewords and not is_reroll(span.node) else None
        for message in freezer.messages(without_markers(span.hidden)):
            yield HiddenMessage(message, replacement, new_wording)
            new_wording = None  # Another plugin may put an edited prompt in the place of its whole turn.


def _rounds(spans: list[Span]) -> list[list[Span]]:
    """For replacements that belong to no edit. Nearly all of those are DSH's own."""
    rounds: list[list[Span]] = []
    for span in spans:
        if rounds and _are_of_one_round(rounds[-1][-1], span):
            rounds[-1].append(span)
        else:
            rounds.append([span])
    return rounds


def _are_of_one_round(earlier: Span, later: Span) -> bool:
    are_trims_by_dsh = all(span.by == DSH and span.node.role is Role.TOOL for span in (earlier, later))
    return are_trims_by_dsh and later.time - earlier.time < _ONE_ROUND_MS


def _as_edit(spans: list[Span]) -> ListedEdit:
    first = spans[0]
    return ListedEdit(f"#{first.seq}", None, title_of_spans(spans), EditState.APPLIED, first.by, first.time, first.seq)
