"""An edit's preview, which one key confirms."""

from collections.abc import Awaitable, Callable
from concurrent.futures import Future

from keine_tui.editor.preview import Preview
from keine_tui.editor.queueing import Origin, add_recalled_draft
from keine_tui.edits.kinds.deletions import Recall
from keine_tui.edits.kinds.intent import Intent
from keine_tui.errors import Refusal
from keine_tui.history.frozen import Message
from keine_tui.history.marks import Op
from keine_tui.locale import _
from keine_tui.ui.actions import Action, action, first_reason
from keine_tui.ui.draw.lines import Line, piece
from keine_tui.ui.open_session import OpenSession
from keine_tui.ui.screens.composing import edit_message, edit_prompt
from keine_tui.ui.screens.dialog import Dialog
from keine_tui.ui.screens.preview_list import PreviewList
from keine_tui.ui.screens.trim_choices import TrimChoices


class PreviewDialog(Dialog):
    """It opens at once, so that it takes the next key. That key confirms only a preview that is on screen."""

    def __init__(self, session: OpenSession, intent: Intent, origin: Origin, confirmed: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self._intent = intent
        self._origin = origin
        self._confirmed = confirmed
        self._preview: Preview | None = None
        self._list = PreviewList(self.scrolling)
        seqs = {target.seq for target in intent.targets}
        self._targets: list[Message] = [message for message in session.snapshot.surface if message.seq in seqs]
        self._trim_choices = TrimChoices(self, self._targets, self._change)

    def on_mount(self) -> None:
        self._work_out_preview()

    def _change(self, intent: Intent) -> None:
        self._intent = intent
        self._work_out_preview()

    def _work_out_preview(self, after: Future[str] | None = None) -> None:
        intent = self._intent
        self._preview = None
        self.scrolling.start_over()

        async def work_it_out() -> None:
            try:
                if after:
                    await self._session.outcome_of(after)
                self._preview = await self._session.preview(lambda _session: intent)
            except Refusal, OSError:
                self.close_between_keys()
                raise
            self.keine.notice = None  # It may be about a key that came too early.

        self.keine.start(self, work_it_out, group="preview")

    def content(self, width: int) -> list[Line]:
        if self._preview is None:
            return [[(_("Working out the preview…"), "muted")]]
        return [[piece(self._preview.title, "brand")], *self._list.lines(self._preview, width, self.room)]

    def actions(self) -> list[Action]:
        is_applied_now = self._preview is None or self._preview.now
        return [
            action(
                "confirm", self._confirm, self._why_not_ready, label=_("apply") if is_applied_now else _("queue it")
            ),
            self._list.action(self._preview),
            action("edit_instead", self._edit_instead, self._why_not_edit_instead),
            *self._trim_choices.actions(self._intent),
            action(
                "connect",
                self._connect,
                first_reason(self._why_not_ready, self._why_not_connect),
                label=_("connect now"),
            ),
            *super().actions(),
        ]

    def hinted(self) -> list[str]:
        of_a_trim = ["keep_lines", "trim_reasoning", "trim_arguments", "trim_outputs", "keep_edges"]
        return ["confirm", "connect", "edit_instead", "list_messages", *of_a_trim, "back"]

    def _why_not_ready(self) -> str | None:
        return _("One moment: the preview is not there yet.") if self._preview is None else None

    async def _confirm(self) -> None:
        shown = self._preview
        if shown is None:
            return
        if shown.recalled:  # The composer is about to open on it.
            add_recalled_draft(self._session.drafts, shown.recalled)
        self.close()
        self._confirmed()
        self._session.commit(shown, self._origin)
        if shown.recalled:
            await edit_prompt(self._session, Op.SEND, shown.recalled.id, shown.recalled.prompt)

    def _why_not_edit_instead(self) -> str | None:
        if isinstance(self._intent, Recall) and self._targets:
            return None
        return _("That is only for the preview of a recall.")

    def _edit_instead(self) -> Awaitable[object]:
        self.close()
        return edit_message(self._session, Op.RESEND, self._targets[0])

    def _why_not_connect(self) -> str | None:
        if self._preview and self._preview.needs_connect:
            return None
        return _("This edit needs no connecting.")

    def _connect(self) -> None:
        self._work_out_preview(after=self._session.connect())
