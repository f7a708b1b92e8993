"""What the agent is doing just now, and the key that stops it."""

from keine_tui.history.content import blocks
from keine_tui.history.frozen import Message
from keine_tui.history.nodes import Kind
from keine_tui.locale import _
from keine_tui.locale.units import elapsed
from keine_tui.ui.actions import Action, action
from keine_tui.ui.open_session import OpenSession

_ROWS_OF_A_STEP = 64


def open_step(session: OpenSession) -> Message | None:
    """The reply whose tools are running."""
    if not session.snapshot.is_working:
        return None
    for message in reversed(session.snapshot.chat[-_ROWS_OF_A_STEP:]):
        if message.kind is Kind.REPLY:
            return message if message.results < len(message.facts.calls) else None
    return None


def activity_text(session: OpenSession) -> str:
    """With how long the turn has lasted."""
    return f"{_activity(session)} · {elapsed(session.snapshot.turn_began)}"


def _activity(session: OpenSession) -> str:
    step = open_step(session)
    if step:
        _call_id, tool = step.facts.calls[step.results]
        return _("The agent is running {tool}").format(tool=tool)
    reply = session.streamed_reply
    if reply is None:
        return _("The agent is working")
    if blocks(reply.message)[-1].get("type") == "reasoning":
        return _("The agent is reasoning")
    return _("The agent is writing")


def stop_action(session: OpenSession) -> Action:
    def why_not() -> str | None:
        return None if session.snapshot.is_working else _("The agent is not working.")

    return action("stop", session.stop_agent, why_not)
