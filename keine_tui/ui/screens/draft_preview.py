"""Keeps the composer's preview in step with its draft and with the session."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from keine_tui.editor.draft_files import Draft
from keine_tui.editor.intents import intent_of_draft
from keine_tui.editor.preview import Preview
from keine_tui.errors import Refusal
from keine_tui.history.marks import Op
from keine_tui.ui.open_session import OpenSession
from keine_tui.ui.screens.base import BaseScreen

_PAUSE_SECONDS = 0.15
"""A diff follows the text once the keys have paused for this long."""


def is_in_place(draft: Draft) -> bool:
    """Its text takes the place of messages, and is not sent as a prompt."""
    return draft.op in (Op.REWRITE, Op.SUMMARIZE)


class DraftPreview:
    def __init__(self, screen: BaseScreen, session: OpenSession, current_draft: Callable[[], Draft]) -> None:
        self._screen = screen
        self._session = session
        self._current_draft = current_draft
        self._made_for: tuple[object, ...] = ()
        self.latest: Preview | Exception | None = None
        """The preview, or why there can be none. None until the first has been worked out."""

    def mark_stale(self) -> None:
        self._made_for = ()

    def update(self) -> None:
        """Work it out again in the background, if anything that it depends on has changed."""
        snapshot = self._session.snapshot
        draft = self._current_draft()
        shown_text = draft.prompt.text if is_in_place(draft) else None  # Any other preview is only of what goes.
        depends_on = (
            snapshot.surface[-1:],
            snapshot.revision,
            len(snapshot.queue),
            snapshot.turn_open,
            snapshot.hosts and (snapshot.live, snapshot.hosts.state.busy, len(snapshot.hosts.routes)),
            draft.prompt.attachments,
            shown_text,
        )
        if depends_on != self._made_for:
            self._made_for = depends_on
            self._screen.keine.start(self._screen, self._work_out, group="preview")

    async def _work_out(self) -> None:
        if self.latest and is_in_place(self._current_draft()):
            await asyncio.sleep(_PAUSE_SECONDS)
        try:
            self.latest = await self._preview_of(self._current_draft())
        except (Refusal, OSError) as error:
            self.latest = error

    async def _preview_of(self, draft: Draft) -> Preview:
        if draft.op is Op.REWRITE:
            with suppress(Refusal):
                return await self._session.preview(lambda session: intent_of_draft(session, draft))
        # This text is never empty, unchanged or broken, so none of those keeps the preview away while one types.
        stand_in = replace(draft.prompt, text="…" + draft.prompt.text.encode(errors="replace").decode())
        sketch = draft._replace(prompt=stand_in)
        shown = await self._session.preview(lambda session: intent_of_draft(session, sketch))
        return shown._replace(excerpt=())
