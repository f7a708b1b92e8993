"""Plans a copy from a session's context."""

from typing import NamedTuple

from keine_tui.edits.copying.content import ContentCopier
from keine_tui.edits.copying.events import LogBuilder, require_sound
from keine_tui.edits.copying.mends import Mend, Mends
from keine_tui.edits.copying.messages import MessageCopier
from keine_tui.edits.copying.settings import Permissions, model_for, permissions_for
from keine_tui.edits.copying.wording import Title, Wording
from keine_tui.edits.extents import whole_step
from keine_tui.edits.future import FutureContext
from keine_tui.edits.targets import Target, positions_of
from keine_tui.errors import Refusal
from keine_tui.history.fold import History
from keine_tui.history.nodes import Kind, Node
from keine_tui.locale import _
from keine_tui.locale.units import now
from keine_tui.log.attachments import Attachments
from keine_tui.log.values import Json, obj, string


class CopyPlan(NamedTuple):
    events: list[Json]
    uploads: dict[str, bytes]
    title: Title
    model: Json | None
    permissions: Permissions
    mends: Mends
    messages: int
    """Those of the conversation, without the system prompt and markers."""
    tokens: int
    left_behind: int
    """The messages after the end of the copy."""


def plan_copy(
    context: FutureContext,
    attachments: Attachments,
    *,
    until: Target | None,
    from_elsewhere: bool,
    working_directory: str | None,
) -> CopyPlan:
    """`working_directory` is where the agent had moved to from the project folder, if the copy is to keep that."""
    history = context.history
    nodes = context.nodes()
    stop = len(nodes) if until is None else _end_of_step(nodes, positions_of([until], context)[0])
    kept = nodes[:stop]
    later = _conversation_in(nodes[stop:])
    if not _conversation_in(kept):
        raise Refusal("nothing-to-copy", _("The session has no messages to copy."))

    mends = Mends({Mend.UNKNOWN_EVENT: history.state.unknown_events})
    contents = ContentCopier(attachments, mends, same_store=not from_elsewhere)
    wording = Wording(context, kept)
    title = wording.title()
    todos = wording.todos(mends, before=later[0].base.seq if later else None)
    permissions = permissions_for(history, from_elsewhere=from_elsewhere)
    model = model_for(history)

    log = LogBuilder(now())
    for event_type, data in permissions.events():
        log.add(event_type, data)
    if model:
        log.add("model/selection", model)
    if working_directory:
        log.add(history.state.directory_event_type, {"cwd": working_directory})
    for copied in MessageCopier(contents, mends).copy(kept, _old_system_prompt(history)):
        log.add_message(copied)
    if todos:
        log.add("todo/write", {"todos": todos})
    log.end_turn()
    log.add_title(title)
    require_sound(log.events)

    tokens = sum(node.facts.tokens for node in kept)
    messages = len(_conversation_in(kept))
    return CopyPlan(log.events, contents.uploads, title, model, permissions, mends, messages, tokens, len(later))


def _old_system_prompt(history: History) -> str:
    header = obj(history.state.request.data().get("header")) if history.state.request else {}
    return string(header.get("system"))


def _end_of_step(nodes: list[Node], at: int) -> int:
    return max(whole_step(nodes, at)) + 1


def _conversation_in(nodes: list[Node]) -> list[Node]:
    return [node for node in nodes if node.kind not in (Kind.SYSTEM, Kind.MARKER) and node.facts.sent]
