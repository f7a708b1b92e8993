"""The actions that the transcript's footer offers, by name, the most useful first."""

from keine_tui.history.frozen import Message
from keine_tui.ui.draw.message import starts_folded
from keine_tui.ui.open_session import OpenSession
from keine_tui.ui.screens.session_parts import lacks_bridge

_ON_TURNS = ("mark_range", "mark", "delete", "summarize", "trim", "resend", "delete_from")
_ANYWHERE = ("undo", "redo", "compose", "open_image", "hidden", "weight", "search", "model_view", "shrink", "redact")


def while_typing() -> list[str]:
    return ["fold", "back"]


def with_marks() -> list[str]:
    return ["delete", "trim", "summarize", "mark", "mark_range", "back"]


def in_the_outline(session: OpenSession) -> list[str]:
    return [*_what_needs_attention(session), "fold", *_ON_TURNS, "undo", "outline"]


def on_a_message(session: OpenSession, message: Message | None, its_edits: list[str], *, is_detour: bool) -> list[str]:
    """On a detour, the user has come from another screen to look at this message."""
    names = ["next_hit", "previous_hit"]
    if is_detour:
        names.append("back")
    names += _what_needs_attention(session)
    if message and starts_folded(message):
        names.append("fold")
    return [*names, "outline", *its_edits, *_ANYWHERE]


def _what_needs_attention(session: OpenSession) -> list[str]:
    snapshot = session.snapshot
    names = ["stop"]
    if snapshot.refused:
        names.append("copy_session")
    if snapshot.problems:
        names.append("problems")
    if (snapshot.queue and not snapshot.is_working) or snapshot.copies:
        names.append("queue")
    if snapshot.queue and lacks_bridge(session):
        names.append("connect")
    if session.drafts.known():
        names.append("compose")
    return names
