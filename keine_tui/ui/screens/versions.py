"""The versions of a prompt with their answers: one at a time, or two side by side."""

from collections.abc import Awaitable, Iterable
from functools import partial

from textual.widget import Widget

from keine_tui.editor.versions import Version, versions_of
from keine_tui.edits.kinds.keep import KeepVersion
from keine_tui.history.frozen import Message
from keine_tui.history.versions import VersionNumber
from keine_tui.history.weights import total
from keine_tui.locale import _
from keine_tui.ui.actions import Action, action, first_reason, overridden
from keine_tui.ui.background import in_thread
from keine_tui.ui.base_app import Notice
from keine_tui.ui.draw.lines import Block, Line, piece, spread
from keine_tui.ui.draw.message import RowState, message_row, weight
from keine_tui.ui.open_session import OpenSession
from keine_tui.ui.screens.base import ListScreen
from keine_tui.ui.screens.folds import Folds
from keine_tui.ui.screens.proposing import propose
from keine_tui.ui.screens.selection import Selection
from keine_tui.ui.screens.session_parts import session_header, session_status
from keine_tui.ui.widgets.panes import Panes
from keine_tui.ui.widgets.rows import Rows


class Versions(ListScreen[Message]):
    CLICK_ACTION = "fold"
    HAS_SECOND_PANE = True

    def __init__(self, session: OpenSession, prompt: Message, step: int) -> None:
        """It opens `step` versions away from the prompt's own."""
        super().__init__()
        self._session = session
        self._prompt = prompt
        self._steps_wanted = step
        self._versions: tuple[Version, ...] = ()
        self._loaded_for: object = None
        self._tokens: list[int] = []
        self._shown = 0
        self._beside: int | None = None
        """The one in the second pane."""
        self._folds = Folds()
        self._selection = Selection(self, session)
        self._other: Rows[Message] = Rows(self.draw_row, self.row_state, id="beside")
        self._other.cursor_look = None
        self._other.display = False

    def body(self) -> Iterable[Widget]:
        return Panes(self.rows, self._other), self.input

    def on_mount(self) -> None:
        self.session_changed()

    def session_changed(self) -> None:
        snapshot = self._session.snapshot
        depends_on = (snapshot.surface[-1:], snapshot.revision)
        if depends_on != self._loaded_for:
            self._loaded_for = depends_on
            self.keine.start(self, self._load, group="rows")

    async def _load(self) -> None:
        first_seq = self._prompt.first_seq
        versions = await self._session.ask_frozen(lambda session, freezer: versions_of(session, freezer, first_seq))
        self._tokens = await in_thread(lambda: [total(version.rows) for version in versions])
        has_as_many = len(versions) == len(self._versions)
        self._versions = versions
        if not versions:
            self.rows.when_empty = _("That prompt is no longer in the context.")
            self.rows.show(())
            self._put_beside(None)
        elif has_as_many:
            self.rows.show(versions[self._shown].rows)
            if self._beside is not None:
                self._other.show(versions[self._beside].rows)
        else:
            self._shown = self._in_context
            self._put_beside(self._in_context if self.is_wide else None)
            self._flip(self._steps_wanted)

    @property
    def _in_context(self) -> int:
        return next(index for index, version in enumerate(self._versions) if version.holder is None)

    def _flip(self, step: int) -> None:
        if not self._versions:
            self._steps_wanted += step
            return
        self._shown = (self._shown + step) % len(self._versions)
        self.rows.show(self._versions[self._shown].rows, 0)

    def _put_beside(self, index: int | None) -> None:
        self._beside = index
        self._other.display = index is not None
        self._other.show(() if index is None else self._versions[index].rows, 0)

    # ---- Drawing

    def row_state(self, item: Message) -> RowState:
        return RowState(self._folds.is_flipped(item), always_named=False)

    def draw_row(self, item: Message, width: int) -> list[Block]:
        return message_row(item, width, self.row_state(item))

    def header(self, width: int) -> list[Line]:
        title, rule = session_header(self._session, _("Versions"), width)
        if not self._versions:
            return [title, rule]
        if self._beside is None:
            return [title, rule, self._caption(self._shown, width)]
        half = width // 2
        return [title, rule, [*self._caption(self._shown, half), *self._caption(self._beside, width - half)]]

    def _caption(self, index: int, width: int) -> Line:
        number = VersionNumber(index + 1, len(self._versions))
        state = _("in the context") if index == self._in_context else _("hidden")
        left = [(f" {number.text} ", "key"), piece(state, "good" if index == self._in_context else "muted")]
        return spread(left, [*weight(self._tokens[index]), (" ", "")], width)

    def status(self) -> Notice | None:
        return session_status(self._session)

    # ---- Actions

    def actions(self) -> list[Action]:
        label = _("compare") if self._beside is None else _("one at a time")
        return [
            action("older_version", lambda: self._flip(-1)),
            action("newer_version", lambda: self._flip(1)),
            action("compare", self._compare, self._why_not_loaded, label=label),
            action("pin_version", lambda: self._put_beside(self._shown), self._why_not_loaded),
            action("keep_version", self._keep, first_reason(self._why_not_loaded, self._why_not_keep)),
            *self._folds.actions(self.rows),
            *self._selection.viewing_actions(),
            *overridden(super().actions(), *self._scrolling_both()),
        ]

    def _scrolling_both(self) -> list[Action]:
        def scroll(lines: int) -> None:
            self.rows.view.scroll(lines)
            self._other.view.scroll(lines)

        page = max(2, self.rows.view.height - 2)
        distances = {"line": 1, "half_page": page // 2, "page": page}
        return [
            action(f"{unit}_{direction}", partial(scroll, sign * lines))
            for unit, lines in distances.items()
            for direction, sign in (("down", 1), ("up", -1))
        ]

    def hinted(self) -> list[str]:
        return ["keep_version", "older_version", "newer_version", "compare", "pin_version", "fold", "back"]

    def _why_not_loaded(self) -> str | None:
        return None if self._versions else _("One moment: the list is not complete yet.")

    def _compare(self) -> None:
        self._put_beside(self._in_context if self._beside is None else None)

    def _why_not_keep(self) -> str | None:
        if self._shown == self._in_context:
            return _("This is the version that the model gets.")
        return self._session.why_not_editable()

    def _keep(self) -> Awaitable[object] | None:
        holder = self._versions[self._shown].holder
        return propose(self._session, KeepVersion((holder,)), confirmed=self.close) if holder else None
