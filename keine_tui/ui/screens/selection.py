"""The actions on the message under the cursor, or on the marked ones, which several screens share."""

from collections.abc import Awaitable
from dataclasses import replace
from typing import Any

from keine_tui.edits import trimming
from keine_tui.edits.kinds.intent import Intent
from keine_tui.edits.kinds.trim import Trim, nothing_to_trim
from keine_tui.edits.targets import (
    already_queued,
    inside_summary,
    only_a_marker,
    only_a_notice,
    still_waiting,
    system_prompt_stays,
    targets_of,
)
from keine_tui.errors import Refusal
from keine_tui.history.content import block_text, blocks, text_of
from keine_tui.history.frozen import Message
from keine_tui.history.labels import notice_text
from keine_tui.history.nodes import Kind
from keine_tui.locale import _
from keine_tui.ui.actions import Action, WhyNot, action, always, first_reason, refusal_of
from keine_tui.ui.open_session import OpenSession
from keine_tui.ui.screens.base import ListScreen
from keine_tui.ui.screens.marks import Marks
lazy from keine_tui.edits.kinds.deletions import Delete, DeleteTurn
lazy from keine_tui.history.search import texts_of
lazy from keine_tui.ui.desktop import page_text
lazy from keine_tui.ui.screens.gallery import ImageSet, open_outside, show_gallery
lazy from keine_tui.ui.screens.proposing import propose
lazy from keine_tui.ui.screens.shrink import ShrinkScreen


class Selection:
    """What a key acts on: the marked messages if there are any, else the one under the cursor."""

    def __init__(self, screen: ListScreen[Any], session: OpenSession, why_busy: WhyNot = always) -> None:
        """`why_busy` tells when the selection is about to change."""
        self._screen = screen
        self._session = session
        self._why_busy = why_busy
        self.marks = Marks(screen.rows, session.snapshot)

    @property
    def message(self) -> Message:
        """The one under the cursor."""
        current = self._screen.rows.current
        if not isinstance(current, Message):
            raise Refusal("no-message", _("There is no message under the cursor."))
        return current

    # ---- Why not

    def why_no_message(self) -> str | None:
        return self._why_busy() or refusal_of(lambda: self.message)

    def why_not_edit_message(self) -> str | None:
        """The one under the cursor, marks or no marks."""
        return self._session.why_not_editable() or self.why_no_message() or self._why_not_in_context(self.message)

    def _why_not_in_context(self, message: Message) -> str | None:
        queued = self._session.snapshot.queued.get(message.seq)
        if message.event is None:
            return _("That reply is still being written.") if message.kind is Kind.REPLY else still_waiting().message
        if message.kind is Kind.NOTICE:
            return only_a_notice().message
        if message.kind is Kind.SYSTEM:
            return system_prompt_stays().message
        if message.kind is Kind.MARKER:
            return only_a_marker().message
        if message.hidden_by:
            return inside_summary().message
        if queued and queued.removes:
            return already_queued().message
        return None

    def why_not_edit(self) -> str | None:
        if self.marks.active:
            return self._session.why_not_editable() or self._why_busy()
        return self.why_not_edit_message()

    def _why_not_trim(self) -> str | None:
        if self.marks.active or self.marks.widen or _first_trim([self.message]):
            return None
        return nothing_to_trim().message

    def _why_no_image(self) -> str | None:
        return None if self.message.facts.images else _("There is no image here.")

    def _why_not_copy(self) -> str | None:
        return None if self.marks.active else self.why_no_message()

    # ---- Actions

    def pruning_actions(self) -> list[Action]:
        return [
            action("delete", lambda: self.propose(DeleteTurn if self.marks.widen else Delete), self.why_not_edit),
            action("trim", self._trim, first_reason(self.why_not_edit, self._why_not_trim)),
            action("shrink", lambda: open_shrink(self._session), self._session.why_not_editable),
            *self.marks.actions(self.why_no_message),
        ]

    def viewing_actions(self) -> list[Action]:
        why_no_image = first_reason(self.why_no_message, self._why_no_image)
        return [
            action("copy", self._copy, self._why_not_copy),
            action("pager", self._page, self._why_not_copy),
            action("open_image", self._open_image, why_no_image),
            action("show_image", self._show_images, why_no_image),
        ]

    def propose(self, kind: type[Intent]) -> Awaitable[object]:
        return propose(self._session, kind(targets_of(self.targets())), confirmed=self.marks.clear)

    def _trim(self) -> Awaitable[object]:
        messages = self.targets()
        trim = _first_trim(messages) or Trim()
        return propose(self._session, replace(trim, targets=targets_of(messages)), confirmed=self.marks.clear)

    def targets(self) -> list[Message]:
        self.marks.end_range()
        if not self.marks.active and not self.marks.widen:
            return [self.message]
        seqs = self.marks.seqs() or self.marks.seqs_at_cursor()
        snapshot = self._session.snapshot
        marked = [message for message in snapshot.surface if message.seq in seqs and message.kind is not Kind.SYSTEM]
        if not marked:
            raise Refusal("no-message", _("Nothing that is marked is in the model's context and can be edited."))
        # If queued edits have them all, the planner says so.
        return [message for message in marked if message.seq not in snapshot.queued] or marked

    def _messages_to_read(self) -> list[Message]:
        """Unlike the targets of an edit, they need not be in the context."""
        self.marks.end_range()
        seqs = self.marks.seqs() or self.marks.seqs_at_cursor()
        marked = [item for item in self._screen.rows.items if isinstance(item, Message) and item.seq in seqs]
        return marked or [self.message]

    def _page(self) -> None:
        text = "\n\n".join(part for message in self._messages_to_read() for part in texts_of(message))
        self._session.app.hand_over_terminal(lambda: page_text(text))

    def _copy(self) -> None:
        text = "\n\n".join(map(_words_of, self._messages_to_read()))
        self._session.app.copy_to_clipboard(text.encode(errors="replace").decode())
        self._session.app.say(_("Copied, through the terminal."))

    def _open_image(self) -> object:
        return open_outside(self._screen, self._images())

    def _show_images(self) -> object:
        return show_gallery(self._screen, self._images())

    def _images(self) -> ImageSet:
        message = self.message

        def trim(number: int) -> Awaitable[object]:
            return propose(self._session, Trim(targets_of([message]), images=(number,)))

        images = ImageSet.among(blocks(message.message, "image", "file"), self._session.stored_image)
        return images if self.why_not_edit_message() else images._replace(trim=trim)


def _first_trim(messages: list[Message]) -> Trim | None:
    """What the key takes of these, without its targets. The preview offers the rest."""
    if any(map(trimming.has_output_or_images, messages)):
        return Trim()
    if any(map(trimming.has_reasoning, messages)):
        return Trim(outputs=False, reasoning=True)
    if any(map(trimming.has_large_arguments, messages)):
        return Trim(outputs=False, calls=True)
    return None


def open_shrink(session: OpenSession) -> Awaitable[object]:
    return session.app.push_screen(ShrinkScreen(session))


def _words_of(message: Message) -> str:
    if message.kind is Kind.NOTICE:
        return notice_text(message)
    return text_of(message.message) or "\n".join(map(block_text, blocks(message.message)))
