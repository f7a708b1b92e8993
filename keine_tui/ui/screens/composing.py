"""The ways into the composer, which is slow to import and so is loaded when it is first needed."""

from collections.abc import Awaitable

from keine_tui.editor.draft_files import Draft, target_of_draft
from keine_tui.edits.kinds.rewrite import words_to_edit
from keine_tui.edits.prompts import Prompt
from keine_tui.history.frozen import Message
from keine_tui.history.marks import Op
from keine_tui.ui.open_session import OpenSession
lazy from keine_tui.ui.screens.composer import Composer


def _open(session: OpenSession, draft: Draft, stored: Draft | None, original: Prompt | None) -> Awaitable[object]:
    return session.app.push_screen(Composer(session, draft, stored, original))


def write_new(session: OpenSession, prompt: Prompt) -> Awaitable[object]:
    return _open(session, Draft.new(prompt), None, None)


def go_on_with(session: OpenSession, draft: Draft) -> Awaitable[object]:
    return _open(session, draft, draft, None)


def edit_prompt(session: OpenSession, op: Op, prompt_id: str, original: Prompt) -> Awaitable[object]:
    """On the prompt, or on what was typed for it before."""
    stored = session.drafts.get(prompt_id)
    draft = Draft.of(op, prompt_id, stored.prompt if stored else original)
    return _open(session, draft, stored, original)


def edit_message(session: OpenSession, op: Op, message: Message) -> Awaitable[object]:
    return edit_prompt(session, op, message.id, words_to_edit(message))


def summarize(session: OpenSession, turns: list[Message]) -> Awaitable[object]:
    """It takes one message of each turn."""
    target = target_of_draft(Op.SUMMARIZE, [message.id for message in turns])
    return edit_prompt(session, Op.SUMMARIZE, target, Prompt())
