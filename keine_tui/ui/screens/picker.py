"""Every session, those of the current folder first and then the newest, filtered as you type."""

import time
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple, Protocol

from keine_tui.editor.families import Listed, family_order
from keine_tui.editor.session_filter import Match, SessionFilter, State, plain_states
from keine_tui.locale import _, ngettext
from keine_tui.locale.units import short_path
from keine_tui.log.home import Home, SessionRef
from keine_tui.log.projects import folder_key, project_here
from keine_tui.ui.actions import Action, action
from keine_tui.ui.background import checkpoint, in_thread
from keine_tui.ui.base_app import Notice
from keine_tui.ui.draw import headers
from keine_tui.ui.draw.headers import Fact
from keine_tui.ui.draw.lines import Block, Line, aside, clip, piece, ready
from keine_tui.ui.draw.sessions import Known, session_details, session_line
from keine_tui.ui.keys import names_on
from keine_tui.ui.screens.detail import DetailScreen
lazy from keine_tui.editor.glances import Glance, glance_at
lazy from keine_tui.editor.searching import Hit
lazy from keine_tui.ui.screens.search import SearchAll

_GUIDE_SECONDS = 0.5
_WORKERS = "glances"
_SECONDS_BETWEEN_FILTERINGS = 0.1


class Opener(Protocol):
    def __call__(self, ref: SessionRef, hit: Hit | None = None, search: str = "") -> Awaitable[object]: ...


class _RowState(NamedTuple):
    known: Known
    matched: tuple[int, ...]
    heading: str
    is_first: bool


def _name_of(item: Listed) -> tuple[str, str | None]:
    return item.ref.id, item.ref.header.cwd


class Picker(DetailScreen[Listed, SessionRef]):
    CLICK_ACTION = "open"

    def __init__(
        self,
        home: Home,
        open_session: Opener,
        guide: Callable[[], str] | None,
        refs: list[SessionRef] | None = None,
        left: SessionRef | None = None,
    ) -> None:
        """`refs` are the sessions, if they have just been listed. `left` is the one that the user comes from."""
        super().__init__(_("Type to filter: words, is:hidden, is:broken, is:yesterday, <3d"))
        self._home = home
        self._open_session = open_session
        self._guide = guide
        self._left = left
        self._is_stale = refs is None
        self._all: list[Listed] = []
        self._project: str | None = None
        self._archived = home.archived()
        self._filter = SessionFilter("")
        self._matches: dict[SessionRef, Match] = {}
        """The sessions that the filter's words and ages leave."""
        self._headings: dict[SessionRef, str] = {}
        self._glances: dict[SessionRef, Glance] = {}
        self._is_glancing = False
        self.input.display = True
        if refs is not None:
            self._fill(refs)

    def on_mount(self) -> None:
        if self._guide:
            self.set_interval(_GUIDE_SECONDS, self.redraw)

    def on_screen_suspend(self) -> None:
        self.workers.cancel_group(self, _WORKERS)
        self._is_glancing = False

    def on_screen_resume(self) -> None:
        if self._is_stale:
            self._is_stale = False
            self.keine.start(self, self._list_again, group="rows")

    # ---- Rows

    async def _list_again(self) -> None:
        self._fill(await in_thread(self._home.sessions))

    def _fill(self, refs: list[SessionRef]) -> None:
        self._project = project_here(refs)
        self._all = family_order(sorted(refs, key=lambda ref: folder_key(ref) != self._project))
        self._glances = {}
        self._apply_filter(keep_place=True)
        if self._left:
            ids = [item.ref.id for item in self.rows.items]
            if self._left.id in ids:
                self.rows.view.select(ids.index(self._left.id), centre=True)
            self._left = None

    def input_changed(self, text: str) -> None:
        self._apply_filter(keep_place=False)
        if not text and self.typing:
            self.set_focus(None)

    def _apply_filter(self, *, keep_place: bool) -> None:
        self._filter = SessionFilter(self.input.value)
        matches = ((item.ref, self._filter.match(item.ref)) for item in self._all)
        self._matches = {ref: match for ref, match in matches if match}
        self._show_admitted(keep_place=keep_place)

    def _show_admitted(self, *, keep_place: bool) -> None:
        def is_admitted(ref: SessionRef) -> bool:
            return ref in self._matches and self._filter.admits(lambda: self._states_of(ref))

        items = [item for item in self._all if is_admitted(item.ref)]
        if self._filter.has_words or len(items) < len(
            self._all
        ):  # A child would seem to belong to whatever stands above it.
            items = [Listed(item.ref, 0) for item in items]
            items.sort(key=lambda item: self._matches[item.ref].looseness)
        self._headings = {} if self._filter.has_words else self._headings_for(items)

        view = self.rows.view
        bookmark = view.bookmark(_name_of) if keep_place else None
        view.items = items
        if bookmark is None or not view.go_to(bookmark._replace(following=False), _name_of):
            self.rows.show(items, 0)
        if self.input.value.strip():
            self.rows.when_empty = self._filter.complaint or _("Nothing found.")
        else:
            self.rows.when_empty = _("No sessions found in {home}.").format(home=self._home.path)

    def _headings_for(self, items: list[Listed]) -> dict[SessionRef, str]:
        if not items or folder_key(items[0].ref) != self._project:
            return {}
        headings = {items[0].ref: _("This folder: {path}").format(path=short_path(items[0].ref.header.cwd))}
        for item in items:
            if item.depth == 0 and folder_key(item.ref) != self._project:
                headings[item.ref] = _("Other folders")
                break
        return headings

    def _states_of(self, ref: SessionRef) -> set[State]:
        glance = self._glances.get(ref)
        return plain_states(ref, self._archived) | (glance.states if glance else set())

    # ---- What only a session's log tells

    def redraw(self) -> None:
        super().redraw()
        if not self._is_glancing and self.is_active and self._to_glance_at():
            self._is_glancing = True
            self.keine.start(self, self._glance, group=_WORKERS)

    def _to_glance_at(self) -> list[SessionRef]:
        """The selected session, then those in view, and for a filter by state, all."""
        wanted = [self.rows.items[row].ref for row in self.rows.view.rows_in_view()]
        if self.rows.current:
            wanted.insert(0, self.rows.current.ref)
        if self._filter.needs_logs:
            wanted += self._matches
        return [ref for ref in dict.fromkeys(wanted) if ref not in self._glances]

    async def _glance(self) -> None:
        """At a few sessions, once the list has been painted. The repaint that follows asks for the next."""
        await self.wait_for_refresh()
        deadline = time.monotonic() + _SECONDS_BETWEEN_FILTERINGS
        for ref in self._to_glance_at():
            await self._glance_at(ref)
            if time.monotonic() > deadline:
                break
        if self._filter.needs_logs:
            self._show_admitted(keep_place=self.rows.view.cursor > 0)
        self._is_glancing = False

    async def _glance_at(self, ref: SessionRef) -> None:
        try:
            self._glances[ref] = await in_thread(lambda: glance_at(self._home, ref, lambda _page, _part: checkpoint()))
        except OSError as error:  # The other sessions still get theirs.
            self._glances[ref] = Glance()
            self.keine.report(error)

    # ---- Drawing

    def _known(self, ref: SessionRef) -> Known:
        return Known(self._glances.get(ref), ref.id in self._archived)

    def row_state(self, item: Listed) -> _RowState:
        ref = item.ref
        is_first = item is self.rows.items[0]
        return _RowState(self._known(ref), self._matches[ref].in_title, self._headings.get(ref, ""), is_first)

    def draw_row(self, item: Listed, width: int) -> list[Block]:
        state = self.row_state(item)
        row = ready(session_line(item, state.known, state.matched, width))
        if not state.heading:
            return [row]
        heading = clip([piece(state.heading, "heading")], width)
        return [aside(heading) if state.is_first else aside([], heading), row]

    def details_of(self, item: Listed) -> Sequence[SessionRef]:
        return [item.ref]

    def detail_state(self, part: SessionRef) -> Known:
        return self._known(part)

    def draw_detail(self, part: SessionRef, width: int) -> list[Block]:
        return [ready(*session_details(part, self._known(part), width))]

    def header(self, width: int) -> list[Line]:
        n = len(self._all)
        count = ngettext("{n} session", "{n} sessions", n).format(n=n)
        if len(self.rows.items) < n:
            count = f"{len(self.rows.items)} / {count}"
        return headers.header([_("Sessions"), short_path(str(self._home.path))], [Fact([(count, "muted")])], width)

    def status(self) -> Notice | None:
        unread = sum(ref not in self._glances for ref in self._matches) if self._filter.needs_logs else 0
        if unread:
            return Notice(_("Reading the logs… {n} to go.").format(n=unread), "muted")
        item = self.rows.current
        glance = self._glances.get(item.ref) if item else None
        if glance and glance.refusal:
            return Notice(f"✗ {glance.refusal}", "bad")
        if item and item.ref.faults:
            return Notice(f"✗ {item.ref.faults[0].message}", "bad")
        return Notice(self._guide()) if self._guide else None

    # ---- Keys

    def is_text(self, character: str) -> bool:
        """Any letter may start the filter, so none is a key here unless the user has said so."""
        if self.typing:
            return True
        return character.isalnum() and not self.keine.is_configured_key(character, names_on("picker"))

    def take_text(self, text: str, *, pasted: bool) -> None:
        self.open_input()
        self.input.take_text(text, pasted=pasted)

    def actions(self) -> list[Action]:
        return [
            action("open", self._open_selected, self._why_none_selected),
            action("search_all", self._search_all),
            *super().actions(),
        ]

    def hinted(self) -> list[str]:
        return ["open", "search_all", "back" if self.typing else "quit"]

    def back_label(self) -> str:
        return _("clear")

    async def back(self) -> None:
        self.input.put("")

    def _why_none_selected(self) -> str | None:
        return None if self.rows.current else self.rows.when_empty or _("Nothing found.")

    def _open(self, ref: SessionRef, hit: Hit | None = None, search: str = "") -> Awaitable[object]:
        """The list is whole and fresh again when the user comes back."""
        self._is_stale = True
        self.set_input_quietly("")
        self._apply_filter(keep_place=True)
        return self._open_session(ref, hit, search)

    async def _open_selected(self) -> None:
        if self.rows.current:
            await self._open(self.rows.current.ref)

    async def _search_all(self) -> None:
        await self.app.push_screen(SearchAll([item.ref for item in self._all], self._open, self.input.value))
