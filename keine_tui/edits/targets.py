"""The messages that an edit is about, and why one cannot be edited."""

from collections.abc import Iterable
from typing import NamedTuple

from keine_tui.errors import Refusal
from keine_tui.history.fold import History
from keine_tui.history.lookup import message_with_id
from keine_tui.history.nodes import TYPED, Kind, Node
from keine_tui.history.readable import Readable
from keine_tui.history.rows import Removals
from keine_tui.locale import _
from keine_tui.log.values import Json
lazy from keine_tui.edits.future import FutureContext


class Target(NamedTuple):
    """Names a message across a reload of its log, a migration, and a stay in the queue."""

    id: str
    seq: int | None
    """Tells messages with one id apart, as long as the log keeps its seqs."""

    @classmethod
    def of(cls, node: Readable) -> Target:
        if node.kind is Kind.NOTICE:
            raise only_a_notice()
        return cls(node.id, node.seq)

    def in_log(self, history: History) -> Node:
        node = None if self.seq is None else history.nodes.get(self.seq)
        if node and node.id == self.id:
            return node
        return message_with_id(history, self.id)

    def in_context(self, context: FutureContext) -> Node:
        """The node that stands for it once the queued edits are applied. Raises a Refusal that says why none does."""
        planned = context.conversation.surface.by_seq.get(self.seq or -1)
        if planned and planned.event is None and planned.id == self.id:  # Only a queued edit has it so far.
            return planned
        if context.history.inbox.find(self.id):
            raise still_waiting()
        node = self.in_log(context.history)
        if node.kind is Kind.SYSTEM:
            raise system_prompt_stays()
        if node.latest.hidden_by and node in Removals():
            raise Refusal("already-hidden", _("That message is already hidden. `keine hidden` lists what is."))
        if node.latest.hidden_by:
            raise inside_summary()
        current = context.current_wording(node)
        if current is None:
            raise already_queued()
        return current


def targets_of(nodes: Iterable[Readable]) -> tuple[Target, ...]:
    return tuple(Target.of(node) for node in nodes)


def lasting_target(node: Node) -> Target:
    """For a message of the context after queued edits. If one of those is made anew, its messages get new ids."""
    earlier = node
    while earlier.event is None:
        if earlier.base is not earlier:
            earlier = earlier.base
        elif earlier.span and earlier.span.kind.rewords:
            earlier = earlier.span.covers[0]
        else:
            return Target.of(node)
    return Target.of(node if earlier.latest.hidden_by else earlier.latest)


def targets_to_json(targets: Iterable[Target]) -> list[Json]:
    return [target._asdict() for target in targets]


def targets_from_json(stored: list[Json]) -> tuple[Target, ...]:
    return tuple(Target(target["id"], target["seq"]) for target in stored)


def positions_of(targets: Iterable[Target], context: FutureContext) -> list[int]:
    """Where the targets stand in the context, in order. Markers among them are passed over."""
    wanted = {target.in_context(context) for target in targets}
    positions = [at for at, node in enumerate(context.nodes()) if node in wanted and node.kind is not Kind.MARKER]
    if not positions:
        raise only_a_marker()
    return positions


def require_typed(node: Readable) -> None:
    if node.kind not in TYPED:
        raise Refusal("not-a-prompt", _("That works only on your own prompts. Use delete or rewrite for this message."))


def only_a_notice() -> Refusal:
    return Refusal("not-a-message", _("This line is a notice, and the model never sees it. Pick a message."))


def still_waiting() -> Refusal:
    return Refusal("waiting", _("The model has not had that prompt yet. Recall takes it back."))


def only_a_marker() -> Refusal:
    return Refusal("marker", _("That is only the placeholder for messages that are hidden already. Pick a message."))


def system_prompt_stays() -> Refusal:
    return Refusal("system-prompt", _("The system prompt always stays. Pick another message."))


def already_queued() -> Refusal:
    return Refusal("already-queued", _("A queued edit already removes that message. Undo takes it back."))


def inside_summary() -> Refusal:
    message = _("That is inside a summary, so it is already out of the context. Delete the summary to drop it all.")
    return Refusal("compacted", message)
