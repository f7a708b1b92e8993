"""The way to an edit's preview, which is loaded when it is first needed."""

from collections.abc import Awaitable, Callable

from keine_tui.editor.queueing import Origin
from keine_tui.edits.kinds.intent import Intent
from keine_tui.ui.open_session import OpenSession
lazy from keine_tui.ui.screens.preview import PreviewDialog


def propose(
    session: OpenSession, intent: Intent, *, origin: Origin = None, confirmed: Callable[[], object] = lambda: None
) -> Awaitable[object]:
    return session.app.push_screen(PreviewDialog(session, intent, origin, confirmed))
