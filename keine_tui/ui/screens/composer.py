"""Where a message is written, with its attachments and its preview in view. Every change is saved as a draft."""

from collections.abc import Iterable
from concurrent.futures import Future
from enum import Enum, auto

from textual.widget import Widget

from keine_tui.editor.draft_files import Draft, turns_of
from keine_tui.editor.preview import Preview
from keine_tui.edits.edit import Edit
from keine_tui.edits.kinds.registry import title_of
from keine_tui.edits.prompts import Prompt
from keine_tui.errors import Refusal
from keine_tui.history.marks import Op
from keine_tui.locale import _
from keine_tui.ui import desktop
from keine_tui.ui.actions import Action, action, first_reason
from keine_tui.ui.background import in_thread
from keine_tui.ui.base_app import Notice
from keine_tui.ui.canvas import Placed
from keine_tui.ui.draft_writer import UNSAVED
from keine_tui.ui.draw import headers
from keine_tui.ui.draw.hints import Hint
from keine_tui.ui.draw.lines import Line, paragraph, rule
from keine_tui.ui.draw.previews import short_preview
from keine_tui.ui.open_session import OpenSession
from keine_tui.ui.screens.attaching import Attaching
from keine_tui.ui.screens.backdrop import Backdrop
from keine_tui.ui.screens.base import BaseScreen
from keine_tui.ui.screens.dialog import discard_dialog
from keine_tui.ui.screens.draft_preview import DraftPreview, is_in_place
from keine_tui.ui.screens.gallery import ImageSet, open_outside, show_gallery
from keine_tui.ui.widgets.chips import Chips
from keine_tui.ui.widgets.lines import Lines
from keine_tui.ui.widgets.panes import Panes
from keine_tui.ui.widgets.prompt_area import PromptArea
lazy from keine_tui.editor.summarizing import draft_summary

_ROOM_FOR_A_RULE = 28
_HEADER_AND_FOOTER = 3


class State(Enum):
    EDITING = auto()
    AWAITING_IMAGES = auto()
    """Send was pressed, and follows once the new images have been read."""
    SENDING = auto()
    """The draft is on its way to the queue. Whatever is typed meanwhile is a draft of its own."""
    DONE = auto()
    """It was sent, kept or discarded, and nothing more is saved."""


class Composer(BaseScreen):
    HAS_SECOND_PANE = True

    def __init__(self, session: OpenSession, draft: Draft, stored: Draft | None, original: Prompt | None) -> None:
        """`stored` is the saved draft that this one takes the place of, and `original` the prompt that it came from."""
        super().__init__()
        self._session = session
        self._state = State.EDITING
        self._draft = draft
        self._stored = stored
        self._original = original
        self._typed_while_sending: Draft | None = None
        self._preview = DraftPreview(self, session, lambda: self._draft)
        self._steers = False
        """How it is to be sent, once its images have been read."""
        self._model_is_writing = False

        self._backdrop = Backdrop(self, session, draft)
        self._preview_pane = Lines(self._preview_lines)
        self._area = PromptArea(draft.prompt.text, self._take_images_from_paste)
        self._chips = Chips(session.stored_image, draft.prompt.uploads)
        self._attaching = Attaching(self, self._area, self._chips, session.home.image_limits(), self._load_ended)
        self._path = self._attaching.path

    def body(self) -> Iterable[Widget]:
        writing = Panes(self._area, self._path, self._chips, self._preview_pane, id="writing")
        return [Panes(self._backdrop.rows, writing, id="composing")]

    def on_mount(self) -> None:
        kept = self._draft.prompt.attachments
        for block in kept:
            self._chips.add(block)
        if self._original:
            for block in self._original.attachments:
                if block not in kept:
                    self._chips.add(block, removed=True)
        self.set_focus(self._area)
        self.session_changed()

    def on_unmount(self) -> None:
        self._attaching.close()
        if self._is_editing:  # The app is ending.
            self._session.drafts.replace(self._stored, self._version_to_store())

    # ---- Drawing

    def redraw(self) -> None:
        self._backdrop.follow_session()
        super().redraw()
        taken = _HEADER_AND_FOOTER + self._chips.line_count + self._preview_pane.line_count
        self._backdrop.fit(None if self.is_wide else self.app.size.height - taken)

    def pictures(self) -> list[Placed]:
        return self._chips.pictures()

    def on_resize(self) -> None:
        self._chips.draw_pictures_again()

    def header(self, width: int) -> list[Line]:
        preview = self._preview.latest
        title = preview.title if isinstance(preview, Preview) else title_of(self._draft.op)
        snapshot = self._session.snapshot
        return [headers.title_line([title, snapshot.title], headers.standing_facts(snapshot), width)]

    def _preview_lines(self, width: int) -> list[Line]:
        preview = self._preview.latest
        if preview is None:
            return [[]]
        if isinstance(preview, Exception):
            return paragraph(f"✗ {preview}", width, "bad")[:4]
        height = self.app.size.height
        lines = short_preview(preview, width, height // 2 if self.is_wide else height // 4)
        if self._chips.blocks and height >= _ROOM_FOR_A_RULE:
            return [rule(width), *lines]
        return lines

    # ---- Actions

    def actions(self) -> list[Action]:
        editing = self._why_not_editing
        own = [
            self._send_action(),
            action("steer", self._steer, first_reason(editing, self._why_not_steer)),
            *self._backdrop.actions(),
            action("ask_model", self._ask_model, first_reason(editing, self._why_not_ask_model)),
            action("add_image", self._attaching.open_path, editing),
            action("paste_image", self._attaching.paste_image, editing),
            action("external_editor", self._use_external_editor, editing),
            action("switch", self._switch, self._why_not_switch, label=self._switch_label()),
            action("discard", lambda: self.app.push_screen(discard_dialog(self._discard)), editing),
            *super().actions(),
        ]
        return self._chip_actions() + own if self.focused is self._chips else own

    def _send_action(self) -> Action:
        if not is_in_place(self._draft):
            label = "" if self._why_not_steer() else _("send after this turn")
            return action("send", self._send, self._why_not_editing, label=label)
        help = _("Apply the change, as the preview says. Nothing is sent to the model")
        return action("send", self._send, self._why_not_editing, label=_("apply"), help=help)

    def _chip_actions(self) -> list[Action]:
        chips = self._chips
        images = ImageSet.among([chips.blocks[chips.cursor]], chips.read)
        viewable = first_reason(self._why_not_editing, images.why_none)
        return [
            action("previous_chip", lambda: chips.move(-1)),
            action("next_chip", lambda: chips.move(1)),
            action("open_chip", lambda: open_outside(self, images), viewable),
            action("toggle_chip", chips.toggle, self._why_not_editing),
            action("show_chip", lambda: show_gallery(self, images), viewable),
        ]

    def hinted(self) -> list[str]:
        if self.focused is self._path:
            return ["switch", "back"]
        if self.focused is self._chips:
            return ["send", "toggle_chip", "next_chip", "show_chip", "open_chip", "switch"]
        return [
            "send",
            "steer",
            "ask_model",
            "back",
            "switch",
            "add_image",
            "paste_image",
            "external_editor",
            "discard",
        ]

    def footer_hints(self) -> list[Hint]:
        if self.focused is self._path:
            return [Hint("enter", _("add image")), *super().footer_hints()]
        return super().footer_hints()

    @property
    def _is_editing(self) -> bool:
        return self._state in (State.EDITING, State.AWAITING_IMAGES)

    def _why_not_editing(self) -> str | None:
        return None if self._is_editing else _("The prompt is being sent.")

    # ---- The draft

    def key_handled(self) -> None:
        if self._is_editing:
            self._note_changes()
        elif self._state is State.SENDING:
            self._keep_what_was_typed_since()

    def _note_changes(self) -> None:
        prompt = self._chips.prompt(self._area.typed)
        if prompt != self._draft.prompt:
            self._draft = self._draft._replace(prompt=prompt)
            self._store()

    def _version_to_store(self) -> Draft | None:
        """None if nothing would be lost without it."""
        untouched = Prompt() if self._draft.op is Op.SEND else self._original
        if self._draft.prompt == untouched:
            return None
        return self._draft.revised(self._draft.prompt)

    def _store(self, *, then_say: str = "") -> None:
        old = self._stored
        self._stored = self._version_to_store()
        if old or self._stored:
            said = then_say if self._stored else ""
            self._session.draft_writer.replace(self._session.drafts, old, self._stored, then_say=said)

    def _keep_what_was_typed_since(self) -> None:
        text = self._area.typed.removeprefix(self._draft.prompt.text)
        self._replace_late_draft(Draft.new(Prompt(text)) if text.strip() else None)

    def _replace_late_draft(self, new: Draft | None) -> None:
        old = self._typed_while_sending
        self._typed_while_sending = new
        if old or new:
            self._session.draft_writer.replace(self._session.drafts, old, new)

    def back_label(self) -> str:
        return _("back") if self.focused is self._path else _("keep draft")

    async def back(self) -> None:
        if self._path.display:
            self._attaching.close_path()
            return
        if self._is_editing:
            is_unsaved = self._session.draft_writer.failing and self._stored is not None
            if is_unsaved and self.keine.refused_before != UNSAVED:
                message = _("The draft is not saved. Copy the text, or press the key again to leave without it.")
                raise Refusal(UNSAVED, message)
            # It is saved anew even if unchanged, since another keine may have sent or discarded it.
            self._store(
                then_say=_("The draft is kept: {key} opens it again.").format(key=self.keine.first_key("compose"))
            )
        self._finish()

    def _discard(self) -> None:
        if self._is_editing:
            self._finish()
            said = _("The draft was discarded.")
            self._session.draft_writer.replace(self._session.drafts, self._stored, None, then_say=said)

    def _finish(self) -> None:
        self._state = State.DONE
        self.close()
        self._session.drafts_changed()

    def _use_external_editor(self) -> None:
        def edit() -> None:
            self._area.put(desktop.edit_text(self._area.typed))
            self._note_changes()  # Now, in case the terminal has gone.

        self.keine.hand_over_terminal(edit)

    # ---- The preview, and sending

    def session_changed(self) -> None:
        if self._is_editing and self.is_attached:
            self._preview.update()

    def _why_not_steer(self) -> str | None:
        if self._draft.op is not Op.SEND:
            return _("Only a new prompt can steer the agent.")
        return None if self._session.snapshot.is_working else _("The agent is not working.")

    def _steer(self) -> None:
        self._send(steers=True)

    def _send(self, *, steers: bool = False) -> None:
        self._steers = steers
        if self._attaching.is_loading:
            self._state = State.AWAITING_IMAGES
            return
        self._note_changes()
        self._store()
        self._state = State.SENDING
        preview = self._preview.latest
        shown = preview if isinstance(preview, Preview) else None
        queued = self._session.send(self._stored or self._draft, shown, steers=steers)
        self.keine.start(self, lambda: self._await_queue(queued))

    async def _await_queue(self, queued: Future[Edit]) -> None:
        try:
            edit = await self._session.outcome_of(queued)
        except Refusal, OSError:  # The session says why.
            self.app.call_later(self._go_on_editing)
        else:
            self.app.call_later(self._sent, edit)

    def _sent(self, edit: Edit) -> None:
        self._finish()
        if edit.sends:
            self._session.show_message(None, None)
        self.keine.redraw()

    def _go_on_editing(self) -> None:
        if self._state is not State.SENDING:
            return
        self._state = State.EDITING
        self._note_changes()
        self._replace_late_draft(None)
        self._preview.mark_stale()
        self.session_changed()
        self.keine.redraw()

    # ---- The model's draft of a summary

    def _why_not_ask_model(self) -> str | None:
        if self._draft.op is not Op.SUMMARIZE:
            return _("That is only for a summary.")
        return _("The model is writing a draft…") if self._model_is_writing else None

    def status(self) -> Notice | None:
        return Notice(_("The model is writing a draft…"), "muted") if self._model_is_writing else None

    def _ask_model(self) -> None:
        session = self._session
        turns = turns_of(self._draft)

        async def ask() -> None:
            try:
                text = await in_thread(lambda: draft_summary(session.owner, turns, session.probe_hosts()))
            finally:
                self._model_is_writing = False
            if self._is_editing:
                typed = self._area.typed
                self._area.put(f"{typed}\n\n{text}" if typed.strip() else text)
                self._note_changes()

        self._model_is_writing = True
        self.keine.start(self, ask)

    # ---- Attachments

    def _switch_label(self) -> str:
        if self.focused is self._path:
            return _("complete")
        return _("text") if self.focused is self._chips else ""

    def _why_not_switch(self) -> str | None:
        if self.focused is self._path or self._chips.blocks:
            return None
        return _("The prompt has no attachments.")

    def _switch(self) -> None:
        if self.focused is self._path:
            self._path.complete()
        elif self.focused is self._area:
            self.set_focus(self._chips)
        else:
            self.set_focus(self._area)

    def _take_images_from_paste(self, text: str) -> str:
        return self._attaching.take_from_paste(text) if self._is_editing else text

    def _load_ended(self, succeeded: bool) -> None:
        if not self._is_editing:
            return
        self._note_changes()
        if not succeeded:
            self._state = State.EDITING
        elif self._state is State.AWAITING_IMAGES:
            self._send(steers=self._steers)
