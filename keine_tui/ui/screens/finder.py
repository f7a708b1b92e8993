"""Search within a list of messages. It follows the keys, and goes from hit to hit inside a message too."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple, Protocol

from keine_tui.history.frozen import Message
from keine_tui.locale import _, ngettext
from keine_tui.ui.actions import Action, action
from keine_tui.ui.background import in_thread
from keine_tui.ui.base_app import Notice
from keine_tui.ui.draw.hits import Sought
from keine_tui.ui.draw.viewport import Bookmark
from keine_tui.ui.open_session import OpenSession
from keine_tui.ui.screens.base import ListScreen
lazy from keine_tui.ui.searching import BACKWARD, FORWARD, Hit, Search, Tally, index_of

_FINDING = "search"
_COUNTING = "count"


class Searchable(Protocol):
    def messages(self) -> Sequence[Message]:
        """All that a search looks through, in order. The same object for as long as they are the same."""

    def message_at_cursor(self) -> Message | None:
        """Or the next one, if the cursor is on something else."""

    def unfold_for_search(self, message: Message | None) -> None:
        """Make it a row, and show all of it. What the last call unfolded is folded again."""

    def bookmark(self) -> Bookmark | None: ...

    def go_to(self, bookmark: Bookmark) -> object: ...


class _Origin(NamedTuple):
    """Where the cursor was as the typing began."""

    bookmark: Bookmark | None
    message: Message | None


class Finder:
    def __init__(self, screen: ListScreen[Any], session: OpenSession, searched: Searchable) -> None:
        self._screen = screen
        self._rows = screen.rows
        self._session = session
        self._searched = searched
        self._search: Search | None = None
        self._origin = _Origin(None, None)
        self._hit: Hit | None = None
        self._running = False
        self._steps_wanted: list[int] = []
        """Each press of next or previous that has not been answered yet."""
        self._tally: Tally | None = None
        self._tallied: Sequence[Message] | None = None
        self._rows.current_hit = self._hit_at_cursor

    @property
    def active(self) -> bool:
        return self._search is not None

    def why_busy(self) -> str | None:
        """While it runs the cursor is about to move, so no key may act on the row that has it."""
        return _("One moment: the search is still running.") if self._running else None

    def status(self, otherwise: Notice | None) -> Notice | None:
        """Once the cursor has left the hit, anything else that there is to say comes first."""
        is_in_use = self._screen.typing or self._running or self._hit_at_cursor() is not None
        own = self._own_status()
        if own and is_in_use:
            return own
        return otherwise or own

    def _own_status(self) -> Notice | None:
        if self._search is None:
            return None
        text = self._search.query.text
        tally = self._tally
        if self._running or tally is None:
            return Notice(_("Searching… esc stops."), "muted")
        if not tally.hits:
            return Notice(_("Nothing found for “{text}”.").format(text=text), "warning")
        hit = self._hit
        if hit and self._hit_at_cursor() and hit.message.seq in tally.hits_before:
            return Notice(f"“{text}” {tally.hits_before[hit.message.seq] + hit.number + 1}/{tally.hits}", "tool")
        return Notice(f"“{text}” " + ngettext("{n} hit", "{n} hits", tally.hits).format(n=tally.hits), "muted")

    def _hit_at_cursor(self) -> Sought | None:
        current = self._rows.current
        if self._search and self._hit and isinstance(current, Message) and current.seq == self._hit.message.seq:
            return Sought(self._search.query.text, self._search.query.pattern, self._hit.number)
        return None

    # ---- Keys

    def actions(self) -> list[Action]:
        return [
            action("search", self.begin_typing),
            action("next_hit", lambda: self._step(FORWARD), self._why_no_search),
            action("previous_hit", lambda: self._step(BACKWARD), self._why_no_search),
        ]

    def _why_no_search(self) -> str | None:
        if self._search:
            return None
        return _("Search first, with {key}.").format(key=self._session.app.first_key("search"))

    def begin_typing(self) -> None:
        self._origin = _Origin(self._searched.bookmark(), self._searched.message_at_cursor())
        self._screen.open_input()

    def typed(self, text: str) -> None:
        self.set_text(text)
        if text:
            self._find(self._first_hit_from_origin)
        else:
            self._return_to_origin()

    def cancel_typing(self) -> None:
        self._screen.close_input()
        self.set_text("")
        self._return_to_origin()

    def _return_to_origin(self) -> None:
        self._searched.unfold_for_search(None)
        if self._origin.bookmark:
            self._searched.go_to(self._origin.bookmark)

    def set_text(self, text: str) -> None:
        for group in (_FINDING, _COUNTING):
            self._screen.workers.cancel_group(self._screen, group)
        self._search = Search(text) if text else None
        self._rows.pattern = self._search.query.pattern if self._search else None
        self._hit = None
        self._running = False
        self._steps_wanted = []
        self._tally = None
        self._tallied = None

    # ---- Finding

    def show_first_hit_in(self, seq: int) -> None:
        message = next((message for message in self._searched.messages() if message.seq == seq), None)
        if message:
            self._show(Hit(message, 0))
        self.count()

    def _show(self, hit: Hit) -> None:
        self._searched.unfold_for_search(hit.message)
        if self._screen.select_message(hit.message.seq):
            self._hit = hit
            sought = self._hit_at_cursor()
            if sought:
                self._rows.view.reveal(sought)

    async def _first_hit_from_origin(self, search: Search) -> Hit | None:
        messages = self._searched.messages()
        origin = self._origin.message

        def look() -> Hit | None:
            start = index_of(origin, messages)
            # From the end, where a transcript opens, the nearest hit lies behind.
            return search.first_hit(messages, start, BACKWARD if 0 < start == len(messages) - 1 else FORWARD)

        return await in_thread(look) if messages else None

    def _step(self, step: int) -> None:
        self._steps_wanted.append(step)
        if not self._running:
            self._find(self._next_hit)

    async def _next_hit(self, search: Search) -> Hit | None:
        step = self._steps_wanted.pop(0)
        if not self._session.snapshot.whole:  # Else it would go round the end of the log alone.
            await self._session.loaded()
        messages = self._searched.messages()
        hit = self._hit if self._hit_at_cursor() else None
        at_cursor = self._searched.message_at_cursor()

        def look() -> Hit | None:
            if hit:
                return search.hit_after(messages, hit, step)
            return search.first_hit(messages, index_of(at_cursor, messages), step)

        return await in_thread(look) if messages else None

    def _find(self, look: Callable[[Search], Awaitable[Hit | None]]) -> None:
        search = self._search
        if search is None:
            return

        async def find() -> None:
            had_whole_log = self._session.snapshot.whole
            hit = await look(search)
            if hit is None and not had_whole_log and look == self._first_hit_from_origin:
                await self._session.loaded()
                hit = await look(search)
            while hit:
                self._show(hit)
                hit = await self._next_hit(search) if self._steps_wanted else None
            if self._hit is None and self._screen.typing:
                self._return_to_origin()
            self._steps_wanted = []
            self._running = False
            self.count()

        self._running = True
        self._session.app.start(self._screen, find, group=_FINDING)

    def count(self) -> None:
        """Call it whenever there may be other messages."""
        search = self._search
        messages = self._searched.messages()
        if search is None or self._running or messages is self._tallied or not self._session.snapshot.whole:
            return

        async def count() -> None:
            self._tally = await in_thread(lambda: search.tally(messages))

        self._tallied = messages
        self._session.app.start(self._screen, count, group=_COUNTING)
