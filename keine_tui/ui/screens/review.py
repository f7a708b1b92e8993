"""The history: the session's edits, newest first, each with what it hides."""

from collections.abc import Awaitable, Sequence
from typing import NamedTuple

from keine_tui.editor.review import HiddenMessage, Reviewed, review_of
from keine_tui.edits.entries import Entry
from keine_tui.edits.kinds.restore import Restore, require_restorable
from keine_tui.edits.prompts import Prompt
from keine_tui.edits.targets import Target, require_typed
from keine_tui.errors import Refusal
from keine_tui.history.frozen import Message, Replacement
from keine_tui.history.labels import not_erased
from keine_tui.history.marks import Op
from keine_tui.history.nodes import TYPED
from keine_tui.locale import _
from keine_tui.ui.actions import Action, action, first_reason, overridden, refusal_of
from keine_tui.ui.base_app import Notice
from keine_tui.ui.draw.lines import Block, Line, ready
from keine_tui.ui.draw.message import starts_folded
from keine_tui.ui.draw.review import RAIL_WIDTH, edit_line, glimpse_lines, hidden_blocks, railed
from keine_tui.ui.draw.viewport import Bookmark
from keine_tui.ui.open_session import OpenSession
from keine_tui.ui.scales import Scales
from keine_tui.ui.screens import composing
from keine_tui.ui.screens.detail import DetailScreen
from keine_tui.ui.screens.finder import Finder
from keine_tui.ui.screens.folds import Folds
from keine_tui.ui.screens.proposing import propose
from keine_tui.ui.screens.review_list import ReviewList, Row, name_of
from keine_tui.ui.screens.selection import Selection
from keine_tui.ui.screens.session_parts import (
    ask_to_withdraw,
    connect_action,
    redo_action,
    session_header,
    session_status,
    undo_actions,
)


class Opening(NamedTuple):
    """Where the history opens. With nothing given, at the newest edit."""

    replacement: int | None = None
    """The seq of one, to open at its edit."""
    message: int | None = None
    search: str = ""
    """The text that was found in that message."""


class _EditState(NamedTuple):
    is_open: bool
    tokens: int | None


class Review(DetailScreen[Row, HiddenMessage]):
    CLICK_ACTION = "fold"

    def __init__(self, session: OpenSession, opening: Opening) -> None:
        super().__init__(_("Search"))
        self._session = session
        self._opening: Opening | None = opening
        self._listed_for: tuple[object, ...] = ()
        self._list = ReviewList()
        self._scales = Scales(self)
        self._folds = Folds(self._is_folded_at_first)
        self._finder = Finder(self, session, self)
        self._selection = Selection(self, session, self._finder.why_busy)

    def on_mount(self) -> None:
        self.session_changed()

    # ---- Rows

    def session_changed(self) -> None:
        snapshot = self._session.snapshot
        depends_on = (snapshot.revision, snapshot.edits, snapshot.queue, snapshot.redo)
        if snapshot.whole and depends_on != self._listed_for:
            self._listed_for = depends_on
            self.keine.start(self, self._load, group="rows")

    async def _load(self) -> None:
        self._list.take(await self._session.ask_frozen(review_of))
        self.rows.when_empty = _("This session has not been edited.")
        self._fill()
        if self._opening:
            self._open_at(self._opening)
            self._opening = None
        self._finder.count()

    def _fill(self) -> None:
        view = self.rows.view
        bookmark = view.bookmark(name_of)
        edit = self._list.edit_of(self.rows.current)
        view.items = self._list.rows()
        if bookmark is None or not view.go_to(bookmark._replace(following=False), name_of):
            names = [name_of(row) for row in view.items]
            view.select(names.index(name_of(edit)) if edit and name_of(edit) in names else 0, centre=True)

    def _open_at(self, opening: Opening) -> None:
        if opening.message is not None:
            self._finder.set_text(opening.search)
            self._finder.show_first_hit_in(opening.message)
        elif opening.replacement is not None:
            edit = self._list.edit_with(opening.replacement)
            if edit:
                self._list.set_open(edit, is_open=not self.is_wide)
                self._fill()
                self.rows.view.select(self.rows.items.index(edit))
                self.rows.view.lift()

    def _is_folded_at_first(self, message: Message) -> bool:
        return self._list.hidden(message).new_wording is not None or starts_folded(message)

    def row_state(self, item: Row) -> _EditState | bool:
        return self._folds.is_flipped(item) if isinstance(item, Message) else self._state_of(item)

    def _state_of(self, edit: Reviewed) -> _EditState:
        name = (edit.edit.key, len(edit.hidden))
        tokens = self._scales.tokens(name, lambda: [hidden.message.body for hidden in edit.hidden])
        return _EditState(self._list.is_open(edit), tokens)

    def draw_row(self, item: Row, width: int) -> list[Block]:
        if isinstance(item, Message):
            flipped = self._folds.is_flipped(item)
            return list(map(railed, self._hidden_blocks(self._list.hidden(item), width - RAIL_WIDTH, flipped=flipped)))
        state = self._state_of(item)
        head = ready([], edit_line(item, state.tokens, width, is_open=state.is_open))._replace(folds=True)
        glimpse = [] if state.is_open else glimpse_lines(item, width)
        return [head, ready(*glimpse)] if glimpse else [head]

    def _hidden_blocks(self, hidden: HiddenMessage, width: int, *, flipped: bool) -> list[Block]:
        return hidden_blocks(hidden, self._list.edit_hiding(hidden.message), width, flipped=flipped)

    def details_of(self, item: Row) -> Sequence[HiddenMessage]:
        return item.hidden if isinstance(item, Reviewed) else [self._list.hidden(item)]

    def detail_state(self, part: HiddenMessage) -> bool:
        """A message that has the cursor is shown whole."""
        is_selected = isinstance(self.rows.current, Message)
        return is_selected and part.new_wording is None and starts_folded(part.message)

    def draw_detail(self, part: HiddenMessage, width: int) -> list[Block]:
        return self._hidden_blocks(part, width, flipped=self.detail_state(part))

    def header(self, width: int) -> list[Line]:
        return session_header(self._session, _("History"), width)

    def status(self) -> Notice | None:
        usual = _("One moment: the list is not complete yet.") if self._opening else not_erased()
        return self._finder.status(session_status(self._session)) or Notice(usual, "muted")

    # ---- For the search

    def messages(self) -> Sequence[Message]:
        return self._list.messages

    def message_at_cursor(self) -> Message | None:
        for row in self.rows.items[self.rows.view.cursor :]:
            if isinstance(row, Message):
                return row
            if row.hidden:
                return row.hidden[0].message
        return None

    def unfold_for_search(self, message: Message | None) -> None:
        self._folds.unfold_for_search(message)
        if self._list.open_for_search(message):
            self._fill()

    def bookmark(self) -> Bookmark | None:
        return self.rows.view.bookmark(name_of)

    def go_to(self, bookmark: Bookmark) -> None:
        self.rows.view.go_to(bookmark, name_of)

    def input_changed(self, text: str) -> None:
        if self.typing:
            self._finder.typed(text)

    # ---- Actions

    def actions(self) -> list[Action]:
        editable = self._session.why_not_editable
        system_label = _("hide system prompts") if self._list.shows_system_prompts else ""
        return [
            self._restore_action(),
            action("reuse", self._reuse, first_reason(editable, lambda: refusal_of(self._prompt_to_reuse))),
            action("system_prompts", self._switch_system_prompts, self._why_no_system_prompts, label=system_label),
            redo_action(self._session),
            action("previous_turn", lambda: self.go_to_next(lambda row: isinstance(row, Reviewed), -1)),
            action("next_turn", lambda: self.go_to_next(lambda row: isinstance(row, Reviewed), 1)),
            *self._folding_actions(),
            *self._finder.actions(),
            *self._selection.viewing_actions(),
            connect_action(self._session),
            *super().actions(),
        ]

    def _folding_actions(self) -> list[Action]:
        all_label = "" if self._list.has_open_edits else _("unfold all")
        actions = overridden(self._folds.actions(self.rows), action("fold_all", self._fold_all, label=all_label))
        edit = self.rows.current
        if self.typing:
            return overridden(actions, action("fold", self.close_input, label=_("done")))
        if not isinstance(edit, Reviewed):
            return actions

        def set_open(*, is_open: bool) -> None:
            self._list.set_open(edit, is_open=is_open)
            self._fill()
            if is_open:
                self.rows.view.lift()

        def why_not() -> str | None:
            return None if edit.hidden else _hides_nothing().message

        was_open = self._list.is_open(edit)
        return overridden(
            actions,
            action("fold", lambda: set_open(is_open=not was_open), why_not, label="" if was_open else _("unfold")),
            action("unfold", lambda: set_open(is_open=True), why_not),
            action("fold_up", lambda: set_open(is_open=False), why_not),
        )

    def _fold_all(self) -> None:
        self._list.set_all_open(is_open=not self._list.has_open_edits)
        self._fill()

    def hinted(self) -> list[str]:
        if self.typing:
            return ["fold", "back"]
        on_this_row = ["restore", "fold", "reuse", "open_image", "copy"]
        return ["next_hit", "previous_hit", *on_this_row, "search", "system_prompts", "redo", "next_turn", "back"]

    async def back(self) -> None:
        if self.typing:
            self._finder.cancel_typing()
        elif self._finder.active:
            self._finder.set_text("")
        else:
            self.close()

    def _why_no_system_prompts(self) -> str | None:
        return None if self._list.has_system_prompts else _("DSH has not changed this session's system prompt.")

    def _switch_system_prompts(self) -> None:
        self._list.show_system_prompts(shown=not self._list.shows_system_prompts)
        self._fill()
        self._finder.count()

    def _queued_entry(self) -> Entry | None:
        edit = self._list.edit_of(self.rows.current)
        entries = (queued.entry for queued in self._session.snapshot.queue)
        return next((entry for entry in entries if edit and entry.key == edit.edit.key), None)

    def _restore_action(self) -> Action:
        entry = self._queued_entry()
        if entry:
            return action("restore", lambda: ask_to_withdraw(self._session, entry, _("Undo")), label=_("undo"))
        row = self.rows.current
        if isinstance(row, Reviewed) and not row.hidden and row.edit.next_for is Op.UNDO:  # A restore, say.
            undo, _redo = undo_actions(self._session, row)
            return action("restore", undo.run, undo.why_not, label=_("undo"))
        why_not = first_reason(
            self._session.why_not_editable, self._finder.why_busy, lambda: refusal_of(self._check_restorable)
        )
        return action("restore", self._restore, why_not)

    def _check_restorable(self) -> None:
        row = self.rows.current
        hidden = self.details_of(row) if row else ()
        if not hidden:
            raise _hides_nothing()
        require_restorable(hidden[0].replacement.kind, hidden[0].replacement.holder.role)

    def _restore(self) -> Awaitable[object]:
        """All of an edit, or from one of its messages, only the stretch that has it."""
        row = self.rows.current
        hidden = self.details_of(row) if row else ()
        replacements: dict[Replacement, None] = dict.fromkeys(each.replacement for each in hidden)
        targets = tuple(Target(replacement.holder.facts.id, replacement.seq) for replacement in replacements)
        return propose(self._session, Restore(targets))

    def _prompt_to_reuse(self) -> Message:
        row = self.rows.current
        if isinstance(row, Reviewed) and row.hidden and row.hidden[0].message.kind in TYPED and not row.hides_a_secret:
            return row.hidden[0].message
        require_typed(self._selection.message)
        return self._selection.message

    def _reuse(self) -> Awaitable[object]:
        return composing.write_new(self._session, Prompt.of(self._prompt_to_reuse().message))


def _hides_nothing() -> Refusal:
    return Refusal("not-hidden", _("This edit hides nothing now."))
