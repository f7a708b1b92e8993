"""The conversation, as people read it or as the model gets it, with its outline."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from textual.widget import Widget

from keine_tui.editor.projections import PluginChanges, unknown_changes_text
from keine_tui.errors import Refusal
from keine_tui.history.frozen import Message
from keine_tui.history.nodes import TYPED, Kind
from keine_tui.history.outline import AT_THE_TOP, plain_outline
from keine_tui.history.rows import model_rows
from keine_tui.history.subcalls import find_subagent_call
from keine_tui.locale import _
from keine_tui.log.home import SessionRef
from keine_tui.ui.actions import Action, action, overridden
from keine_tui.ui.base_app import Notice
from keine_tui.ui.draw.lines import Block, Line
from keine_tui.ui.draw.viewport import Bookmark, Viewport
from keine_tui.ui.open_session import OpenSession, Reopen
from keine_tui.ui.screens import transcript_hints
from keine_tui.ui.screens.agent import stop_action
from keine_tui.ui.screens.base import ListScreen
from keine_tui.ui.screens.chat import ChatPainter, ChatRowState, name_of, with_unlogged
from keine_tui.ui.screens.finder import Finder
from keine_tui.ui.screens.folds import Folds
from keine_tui.ui.screens.message_edits import MessageEdits
from keine_tui.ui.screens.other_views import OtherViews
from keine_tui.ui.screens.outline import OutlinePane
from keine_tui.ui.screens.selection import Selection
from keine_tui.ui.screens.session_parts import (
    connect_action,
    copy_action,
    session_header,
    session_status,
    undo_actions,
)
from keine_tui.ui.widgets.panes import Panes
lazy from keine_tui.editor.searching import Hit

_FIRST_FORMAT_WITH_SYSTEM_MESSAGES = 3


class Place(NamedTuple):
    """Where the user was in a session, and what they had unfolded."""

    bookmark: Bookmark
    folds: Folds


class Navigator(Protocol):
    """What a transcript needs of the app."""

    places: dict[Path, Place]
    """By log, since a migration writes a new one with other seqs."""

    def open_session(self, ref: SessionRef) -> Awaitable[object]: ...

    async def leave_session(self, ref: SessionRef, close: Callable[[], None]) -> None:
        """Goes back to where it was opened from. It is given what closes the transcript."""


class Transcript(ListScreen[Message]):
    CLICK_ACTION = "fold"
    HAS_SECOND_PANE = True

    def __init__(self, session: OpenSession, navigator: Navigator, hit: Hit | None, search: str) -> None:
        super().__init__(_("Search"))
        self.session = session
        self._navigator = navigator
        self._hit_to_show = hit
        self._search_of_hit = search
        place = None if hit else navigator.places.get(session.ref.path)
        self._bookmark_to_go_to = place.bookmark if place else None
        self._came_from: Reopen | None = None
        self._took_a_digit = False
        self._logged: Sequence[Message] = ()
        """The rows that are in the log. They come first."""
        self._streamed_reply: Message | None = None

        self._folds = place.folds if place else Folds()
        self._painter = ChatPainter(self, session, self._folds.is_flipped)
        self._finder = Finder(self, session, self)
        self._selection = Selection(self, session, self._finder.why_busy)
        self._edits = MessageEdits(self, session, self._selection)
        self._views = OtherViews(self, session, self._painter)
        self._outline = OutlinePane(session, self.rows, self._painter, self._selection.marks)
        self._outline.rows.clicked = self._outline.show_selected_turn
        self._outline.rows.aside_clicked = self._views.gap_clicked_in_outline(self._outline.rows)
        self.rows.clicked = lambda: self._give_keys(to_outline=False)
        self.rows.aside_clicked = self._views.gap_clicked

        session.show_message = self._show_message
        session.stream_changed = self._follow_rows
        self.rows.first_painted = self.session.note_first_paint
        self.rows.view.following = True
        self.arrange_panes()
        self._fill()

    def body(self) -> Iterable[Widget]:
        return Panes(self._outline.rows, self.rows), self.input

    def arrange_panes(self) -> None:
        self._outline.arrange(is_wide=self.is_wide)

    def on_mount(self) -> None:
        self.session_changed()
        self.set_interval(1, self._let_time_pass)

    def _let_time_pass(self) -> None:
        if self.session.snapshot.is_working:
            self.keine.redraw()

    def on_unmount(self) -> None:
        self.session.close()

    # ---- Rows

    def session_changed(self) -> None:
        self._fill()
        if not self.is_attached:
            return
        if self._hit_to_show and self.session.snapshot.whole:
            self._show_hit(self._hit_to_show)
            self._hit_to_show = None
        self._finder.count()

    def _fill(self) -> None:
        snapshot = self.session.snapshot
        messages = snapshot.chat
        outline = snapshot.outline
        if self._painter.shows_models_view:
            messages = tuple(model_rows(snapshot.surface))
            outline = plain_outline(messages)
        if snapshot.whole:
            all_hidden = self._painter.gap_text(outline.gaps.get(AT_THE_TOP)) if not messages else ""
            self.rows.when_empty = f"⋯ {all_hidden}" if all_hidden else _("This session has no messages.")

        self._logged = messages
        self._follow_rows()
        if self._bookmark_to_go_to and (self.go_to(self._bookmark_to_go_to) or snapshot.whole):
            self._bookmark_to_go_to = None
        self._outline.show(outline)
        self._selection.marks.rows_changed(snapshot)

    def _follow_rows(self) -> None:
        before = self._streamed_reply
        self._streamed_reply = self.session.streamed_reply
        if before and before is not self._streamed_reply:
            self.rows.view.forget(before)
        if before and self._streamed_reply is None:
            logged = next((message for message in reversed(self._logged) if message.kind is Kind.REPLY), before)
            self._folds.hand_on(before, logged)
        self.rows.view.follow(self._logged if self._painter.shows_models_view else with_unlogged(self.session), name_of)

    def _show_hit(self, hit: Hit) -> None:
        if hit.removed:
            self.app.call_later(self._views.open_history_at_hit, hit.message.seq, self._search_of_hit)
        else:
            self._finder.set_text(self._search_of_hit)
            self._finder.show_first_hit_in(hit.message.seq)

    def _show_message(self, message: Message | None, came_from: Reopen | None = None) -> None:
        self._came_from = came_from
        self._give_keys(to_outline=False)
        if message is None:
            self.rows.view.to_end()
        elif not self.select_message(message.seq):  # The system prompt and the markers are in one view only.
            self._switch_view()
            self.select_message(message.seq)

    def row_state(self, item: Message) -> ChatRowState:
        return self._painter.state_of(item)

    def draw_row(self, item: Message, width: int) -> list[Block]:
        return self._painter.draw(item, width)

    def redraw(self) -> None:
        self._outline.keep_in_step()
        super().redraw()

    def header(self, width: int) -> list[Line]:
        return session_header(self.session, _("Model's view") if self._painter.shows_models_view else "", width)

    def status(self) -> Notice | None:
        marks = self._selection.marks
        of_session = session_status(self.session, marks)
        if marks.active:
            return of_session
        return self._finder.status(of_session) or self._status_of_view() or self._outline.status()

    def _status_of_view(self) -> Notice | None:
        snapshot = self.session.snapshot
        if self._painter.shows_models_view and snapshot.plugin_changes is PluginChanges.UNKNOWN:
            return Notice(unknown_changes_text(), "warning")
        if self._painter.shows_models_view and snapshot.generation < _FIRST_FORMAT_WITH_SYSTEM_MESSAGES:
            text = _("This old format keeps the system prompt outside its messages, so it is not shown.")
            return Notice(text, "muted")
        if self.rows.current and self.rows.current.hidden_by:
            return Notice(_("This is inside a summary: the model no longer gets it."), "muted")
        return None

    # ---- For the search

    def messages(self) -> Sequence[Message]:
        return self._logged

    def message_at_cursor(self) -> Message | None:
        return self._logged[min(self.rows.view.cursor, len(self._logged) - 1)] if self._logged else None

    def unfold_for_search(self, message: Message | None) -> None:
        self._give_keys(to_outline=False)
        self._folds.unfold_for_search(message)

    def bookmark(self) -> Bookmark | None:
        return self.rows.view.bookmark(name_of)

    def go_to(self, bookmark: Bookmark) -> bool:
        return self.rows.view.go_to(bookmark, name_of)

    def input_changed(self, text: str) -> None:
        if self.typing:
            self._finder.typed(text)

    # ---- Keys

    def view_to_move_in(self) -> Viewport[Any]:
        return self._outline.rows.view if self._outline.has_keys else self.rows.view

    def take_text(self, text: str, *, pasted: bool) -> None:
        if self.typing or pasted or not text.isdecimal():
            super().take_text(text, pasted=pasted)
        elif not self.session.snapshot.whole:
            raise Refusal("unavailable", _("One moment: the log is still being read."))
        else:
            self._took_a_digit = True
            if not self._outline.take_digit(text):
                raise Refusal("no-turn", _("There is no turn with that number."))

    def key_handled(self) -> None:
        super().key_handled()
        self._bookmark_to_go_to = None  # The user has gone on from where the screen was.
        if not self._took_a_digit:
            self._outline.end_number()
        self._took_a_digit = False
        self._outline.keep_in_step()

    def actions(self) -> list[Action]:
        in_outline = self._outline.has_keys
        return [
            *self._edits.actions(),
            stop_action(self.session),
            action(
                "outline", lambda: self._give_keys(to_outline=not in_outline), label=_("messages") if in_outline else ""
            ),
            action("model_view", self._switch_view),
            *self._views.actions(self._outline.rows.current if in_outline else None),
            *self._selection.pruning_actions(),
            *self._selection.viewing_actions(),
            *undo_actions(self.session, self.rows.current),
            action("previous_turn", lambda: self._go_to_prompt(-1)),
            action("next_turn", lambda: self._go_to_prompt(1)),
            *overridden(self._folds.actions(self.rows), *self._other_uses_of_enter()),
            *self._finder.actions(),
            copy_action(self.session, lambda: self.rows.current),
            connect_action(self.session),
            *super().actions(),
        ]

    def _other_uses_of_enter(self) -> list[Action]:
        message = self.rows.current
        if self.typing:
            return [action("fold", self.close_input, label=_("done"))]
        if self._outline.has_keys:
            help = _("Read this turn in the transcript")
            return [action("fold", lambda: self._give_keys(to_outline=False), label=_("read"), help=help)]
        if message and message.kind is Kind.RESULT and find_subagent_call(message):
            open_it = partial(self._views.open_subagent, message, self._navigator.open_session, self._folds.flip)
            return [action("fold", open_it, label=_("open subagent"), help=_("Open this subagent's session"))]
        return []

    def hinted(self) -> list[str]:
        if self.typing:
            return transcript_hints.while_typing()
        if self._selection.marks.active:
            return transcript_hints.with_marks()
        if self._outline.has_keys:
            return transcript_hints.in_the_outline(self.session)
        is_detour = self._came_from is not None
        return transcript_hints.on_a_message(self.session, self.rows.current, self._edits.hinted(), is_detour=is_detour)

    def back_label(self) -> str:
        return _("unmark") if self._selection.marks.active and not self.typing else _("back")

    async def back(self) -> None:
        reopen = self._came_from
        if self.typing:
            self._finder.cancel_typing()
        elif self._selection.marks.active:
            self._selection.marks.clear()
        elif self._finder.active:
            self._finder.set_text("")
        elif self._outline.has_keys:
            self._give_keys(to_outline=False)
        elif reopen:
            self._came_from = None
            await reopen()
        elif self._painter.shows_models_view:
            self._switch_view()
        else:
            await self._leave()

    async def _leave(self) -> None:
        bookmark = self.bookmark()
        if bookmark:
            self._navigator.places[self.session.ref.path] = Place(bookmark, self._folds)
        await self._navigator.leave_session(self.session.ref, self.close)

    def _give_keys(self, *, to_outline: bool) -> None:
        if to_outline != self._outline.has_keys:
            self._outline.give_keys(to_outline=to_outline)
            self.arrange_panes()

    def _go_to_prompt(self, step: int) -> None:
        outline = self._outline.rows.view
        if self._outline.has_keys:
            outline.select(outline.cursor + step)
        else:
            self.go_to_next(lambda message: message.kind in TYPED, step)

    def _switch_view(self) -> None:
        self._painter.shows_models_view = not self._painter.shows_models_view
        self.session_changed()
