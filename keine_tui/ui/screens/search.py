"""Search across sessions. Hits show as they are found."""

import time
from collections.abc import Awaitable, Callable
from itertools import islice
from typing import NamedTuple

from textual.worker import get_current_worker

from keine_tui.editor.searching import Hit, search_session
from keine_tui.history.labels import speaker
from keine_tui.history.search import Query
from keine_tui.locale import _, ngettext
from keine_tui.log.home import SessionRef
from keine_tui.ui.actions import Action, action
from keine_tui.ui.background import checkpoint, in_thread
from keine_tui.ui.base_app import Notice
from keine_tui.ui.draw import headers
from keine_tui.ui.draw.lines import INDENT, Block, Line, clip, piece, ready, spread
from keine_tui.ui.screens.base import ListScreen

_MOST_HITS = 5000
_REPORT_SECONDS = 0.1
_WORKERS = "search"

type OpenAtHit = Callable[[SessionRef, Hit, str], Awaitable[object]]
"""It takes the text that was searched for, too."""


class _Progress(NamedTuple):
    sessions_begun: int
    hits: tuple[Hit, ...]


def _search(refs: list[SessionRef], text: str, report: Callable[[_Progress], object]) -> _Progress:
    """It reports the first hit at once, and then every so often."""
    hits: list[Hit] = []
    sessions_begun = 0
    hits_reported = 0
    reported_at = 0.0

    def tick() -> None:
        nonlocal hits_reported, reported_at
        checkpoint()
        if time.monotonic() > reported_at + _REPORT_SECONDS or (hits and not hits_reported):
            hits_reported = len(hits)
            reported_at = time.monotonic()
            report(_Progress(sessions_begun, tuple(hits)))

    for ref in refs:
        sessions_begun += 1
        hits_left = _MOST_HITS - len(hits)
        for hit in islice(search_session(ref, Query(text), tick), hits_left):
            hits.append(hit)  # One by one, for the reports in between.
        if len(hits) == _MOST_HITS:
            break
    return _Progress(sessions_begun, tuple(hits))


class SearchAll(ListScreen[Hit]):
    CLICK_ACTION = "confirm"

    def __init__(self, refs: list[SessionRef], open_at: OpenAtHit, text: str) -> None:
        super().__init__(_("Text to find in all sessions, hidden text too"))
        self._refs = refs
        self._open_at = open_at
        self._first_input = text
        self._searched_for = ""
        self._sessions_begun: int | None = None
        """None unless a search is running."""

    def on_mount(self) -> None:
        self.open_input()
        self.input.put(self._first_input)

    def header(self, width: int) -> list[Line]:
        facts = []
        if self._searched_for:
            n = len(self.rows.items)
            facts.append(headers.Fact([(ngettext("{n} hit", "{n} hits", n).format(n=n), "muted")]))
        return headers.header([_("Search")], facts, width)

    def status(self) -> Notice | None:
        if self._sessions_begun is not None:
            text = _("Searching session {done} of {total}… esc stops.")
            return Notice(text.format(done=self._sessions_begun, total=len(self._refs)), "muted")
        if len(self.rows.items) >= _MOST_HITS:
            return Notice(_("These are the first {n} hits.").format(n=_MOST_HITS), "muted")
        return None

    def draw_row(self, item: Hit, width: int) -> list[Block]:
        about = [piece(speaker(item.message), "muted")]
        if item.label:
            about.append((f" [{item.label}]", "tag"))
        head = spread([piece(item.ref.name[:width], "bold")], about, width)
        return [ready(head, clip([*INDENT, piece(item.excerpt)], width))]

    def actions(self) -> list[Action]:
        if self._searched_for and self.input.value == self._searched_for:
            enter = action("confirm", self._open_hit, self._why_no_hit, label=_("open"))
        else:
            enter = action("confirm", self._start, self._why_no_text, label=_("search"))
        return [enter, *super().actions()]

    def hinted(self) -> list[str]:
        return ["confirm", "back"]

    def _why_no_text(self) -> str | None:
        return None if self.input.value.strip() else _("Give some text to search for.")

    def _why_no_hit(self) -> str | None:
        return None if self.rows.current else _("Nothing found.")

    def _start(self) -> None:
        text = self.input.value
        self._searched_for = text
        self._sessions_begun = 0
        self.rows.when_empty = ""
        self.rows.pattern = Query(text).pattern
        self.rows.show([], 0)

        async def search() -> None:
            worker = get_current_worker()

            def show(progress: _Progress) -> None:
                if worker.is_running and not worker.is_cancelled:
                    self._sessions_begun = progress.sessions_begun
                    self.rows.view.items = progress.hits
                    self.keine.redraw()

            found = await in_thread(lambda: _search(self._refs, text, lambda progress: self.call_later(show, progress)))
            self._sessions_begun = None
            self.rows.view.items = found.hits
            self.rows.when_empty = _("Nothing found.")

        self.keine.start(self, search, group=_WORKERS)

    def _stop(self) -> None:
        self.workers.cancel_group(self, _WORKERS)
        self._sessions_begun = None

    async def _open_hit(self) -> None:
        hit = self.rows.current
        if hit:
            self._stop()
            await self._open_at(hit.ref, hit, self._searched_for)

    async def back(self) -> None:
        if self._sessions_begun is None:
            self.close()
        else:
            self._stop()
