"""What is in the model's context, heaviest first."""

from collections.abc import Sequence
from typing import NamedTuple

from keine_tui.history.frozen import Message
from keine_tui.history.nodes import Kind
from keine_tui.history.rows import model_rows
from keine_tui.history.shares import Share, shares
from keine_tui.history.weights import NO_STANDING, Standing, heaviest_first, select, total
from keine_tui.locale import _, ngettext
from keine_tui.ui.actions import Action, action
from keine_tui.ui.background import in_thread
from keine_tui.ui.base_app import Notice
from keine_tui.ui.draw.lines import Block, Line, column, ready
from keine_tui.ui.draw.message import brief_row, unfolded_row
from keine_tui.ui.draw.shares import share_bar, share_legend
from keine_tui.ui.open_session import OpenSession, WeightPlace
from keine_tui.ui.screens.chat import name_of
from keine_tui.ui.screens.detail import DetailScreen
from keine_tui.ui.screens.selection import Selection
from keine_tui.ui.screens.session_parts import (
    connect_action,
    session_header,
    session_status,
    undo_actions,
    why_not_complete,
    with_tokens,
)

_COMMON_FILTERS = (
    "",
    "kind:result",
    "is:failed",
    "has:image",
    ">2k",
    "is:superseded",
    "older:5",
    "kind:reply",
    "kind:prompt",
)
_HEAVIEST_RESULTS = "kind:result >200 top:20"
_TURN_WIDTH = 11
_TALL_TERMINAL = 30


class _Weighed(NamedTuple):
    shares: list[Share]
    standing: Standing
    messages: list[Message]


class _RowState(NamedTuple):
    turn: int
    queued: bool
    superseded: bool


class Weight(DetailScreen[Message, Message]):
    CLICK_ACTION = "jump"

    def __init__(self, session: OpenSession) -> None:
        super().__init__(_("kind:reply  tool:bash  >2k  older:5  is:superseded  top:20  or any text"))
        self._session = session
        self._selection = Selection(self, session, self._why_marks_are_coming)
        self._shares: list[Share] = []
        self._standing = NO_STANDING
        self._listed_for: tuple[object, ...] = ()
        self._is_listing = True
        self._marks_all_once_listed = False
        self._starts_at_top = True
        self._place = session.weight_place
        session.weight_place = None

    def on_mount(self) -> None:
        if self._place and self._place.generation == self._session.snapshot.generation:
            self.set_input_quietly(self._place.terms)
            self.input.display = bool(self._place.terms)
            self._selection.marks.add(self._place.marked)
        else:
            self._place = None
        self.session_changed()

    # ---- Rows

    def input_changed(self, text: str) -> None:
        self._starts_at_top = True
        self._place = None
        self.session_changed()

    def session_changed(self) -> None:
        snapshot = self._session.snapshot
        depends_on = (snapshot.surface[-1:], snapshot.revision, snapshot.gauge, self.input.value)
        if snapshot.whole and depends_on != self._listed_for:
            self._listed_for = depends_on
            self._is_listing = True
            self.keine.start(self, self._list, group="rows")

    async def _list(self) -> None:
        snapshot = self._session.snapshot
        terms = self.input.value

        def weigh() -> _Weighed:
            sent = list(model_rows(snapshot.surface))
            standing = Standing.of(sent, snapshot.only_folder)
            return _Weighed(
                shares(sent, snapshot.gauge) if snapshot.gauge else [],
                standing,
                select(heaviest_first(sent), terms, standing),
            )

        self._shares, self._standing, messages = await in_thread(weigh)
        self.rows.when_empty = _("Nothing found.")
        self.rows.show(messages, 0 if self._starts_at_top else None)
        if self._place and self._place.bookmark:
            self.rows.view.go_to(self._place.bookmark, name_of)
        self._place = None
        self._selection.marks.rows_changed(snapshot)
        self._starts_at_top = False
        self._is_listing = False
        if self._marks_all_once_listed:
            self._mark_all()

    def row_state(self, item: Message) -> _RowState:
        queued = item.seq in self._session.snapshot.queued
        return _RowState(self._standing.turns.get(item.seq, 0), queued, item.seq in self._standing.superseded)

    def draw_row(self, item: Message, width: int) -> list[Block]:
        state = self.row_state(item)
        lead = column(_("turn {n}").format(n=state.turn) if state.turn else "", _TURN_WIDTH, "muted")
        if state.queued:
            return [ready(brief_row(item, width, [*lead, (f"[{_('queued')}] ", "tag")], "queued"))]
        if state.superseded:
            lead.append((f"[{_('superseded')}] ", "tag"))
        return [ready(brief_row(item, width, lead))]

    def details_of(self, item: Message) -> Sequence[Message]:
        return [item]

    def draw_detail(self, part: Message, width: int) -> list[Block]:
        return unfolded_row(part, width)

    def header(self, width: int) -> list[Line]:
        title, rule = session_header(self._session, _("Weight"), width)
        bar = share_bar(self._shares, width)
        legend = share_legend(self._shares, width)
        if self.app.size.height >= _TALL_TERMINAL:
            return [title, [], bar, [], *legend, rule]
        return [title, bar, *legend, rule]

    def status(self) -> Notice | None:
        n = len(self.rows.items)
        count = ngettext("{n} message", "{n} messages", n).format(n=n)
        status = session_status(self._session, self._selection.marks)
        return status or Notice(with_tokens(count, total(self.rows.items)), "muted")

    # ---- Actions

    def actions(self) -> list[Action]:
        if self.typing:
            enter = action("jump", lambda: self.close_input(keep=bool(self.input.value)), label=_("done"))
        else:
            enter = action("jump", self._jump, self._selection.why_no_message)
        return [
            enter,
            action("filter", self.open_input),
            action("next_filter", self._use_next_filter),
            action("mark_all", self._mark_all),
            action("mark_heaviest", self._mark_heaviest, lambda: why_not_complete(self._session)),
            *self._selection.pruning_actions(),
            *self._selection.viewing_actions(),
            *undo_actions(self._session, self.rows.current),
            connect_action(self._session),
            *super().actions(),
        ]

    def hinted(self) -> list[str]:
        if self.typing:
            return ["jump", "next_filter", "back"]
        return [
            "trim",
            "delete",
            "shrink",
            "mark",
            "mark_all",
            "mark_heaviest",
            "filter",
            "next_filter",
            "jump",
            "back",
        ]

    async def back(self) -> None:
        if self._selection.marks.active and not self.typing:
            self._selection.marks.clear()
        else:
            await super().back()

    def _set_filter(self, terms: str) -> None:
        self.input.put(terms)
        self.close_input(keep=bool(terms))

    def _use_next_filter(self) -> None:
        current = self.input.value
        position = _COMMON_FILTERS.index(current) if current in _COMMON_FILTERS else 0
        self._set_filter(_COMMON_FILTERS[(position + 1) % len(_COMMON_FILTERS)])

    def _why_marks_are_coming(self) -> str | None:
        return _("One moment: the list is not complete yet.") if self._marks_all_once_listed else None

    def _mark_all(self) -> None:
        self._marks_all_once_listed = self._is_listing
        if not self._is_listing:
            self._selection.marks.add({message.seq for message in self.rows.items if message.kind is not Kind.SYSTEM})

    def _mark_heaviest(self) -> None:
        """They are marked at once, so that the very next key can act on them."""
        self._set_filter(_HEAVIEST_RESULTS)
        heaviest = select(heaviest_first(self._session.snapshot.surface), _HEAVIEST_RESULTS)
        self._selection.marks.clear()
        self._selection.marks.add({message.seq for message in heaviest})

    def _jump(self) -> None:
        message = self._selection.message
        session = self._session
        bookmark = self.rows.view.bookmark(name_of)
        marked = self._selection.marks.seqs()
        session.weight_place = WeightPlace(self.input.value, marked, bookmark, session.snapshot.generation)
        self.close()
        session.show_message(message, lambda: session.app.push_screen(Weight(session)))
