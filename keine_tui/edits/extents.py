"""Which messages belong together: a step, a turn, or all from a message on. Each function takes a surface's nodes."""

from collections.abc import Container, Sequence

from keine_tui.errors import Refusal
from keine_tui.history.nodes import BEGINS_A_TURN, TYPED, Kind, Node
from keine_tui.history.readable import Readable
from keine_tui.locale import _
from keine_tui.log.events import Role


def _is_sent_reply(node: Node) -> bool:
    return node.role is Role.ASSISTANT and node.facts.sent


def whole_step(nodes: Sequence[Node], at: int) -> list[int]:
    """A reply with all its results, from any one of them. Any other message stands alone."""
    reply = at
    if nodes[at].role is Role.TOOL:
        while reply > 0 and not _is_sent_reply(nodes[reply]):
            reply -= 1

    members = [reply]
    unanswered = set(nodes[reply].facts.call_ids)
    for position in range(reply + 1, len(nodes)):
        node = nodes[position]
        if not unanswered or _is_sent_reply(node):
            break
        if node.facts.answers in unanswered:
            unanswered.remove(node.facts.answers)
            members.append(position)

    if at not in members:  # It is a result that has lost its call.
        return [at]
    return members


def _begins_turn(nodes: Sequence[Readable], at: int) -> bool:
    node = nodes[at]
    if node.kind is Kind.MARKER:
        return node.hides_a_prompt
    if node.kind is Kind.SYSTEM:
        return at == 0
    return node.kind in BEGINS_A_TURN


def _turn_start(nodes: Sequence[Readable], at: int) -> int | None:
    """The position of the prompt that began this message's turn, or of what stands in that prompt's place."""
    for position in range(at, -1, -1):
        if _begins_turn(nodes, position):
            return position
    return None


def one_of_each_turn[R: Readable](nodes: Sequence[R], seqs: Container[int]) -> list[R]:
    """The first of each turn's messages that has one of the seqs. Markers are passed over."""
    found = []
    turn_has_one = False
    for position, node in enumerate(nodes):
        if _begins_turn(nodes, position):
            turn_has_one = False
        if node.seq in seqs and not turn_has_one and node.kind not in (Kind.MARKER, Kind.SYSTEM):
            found.append(node)
            turn_has_one = node.kind is not Kind.SUMMARY  # A summary is a turn by itself.
    return found


def own_prompt(nodes: Sequence[Readable], at: int) -> int:
    """The message itself if someone typed it, else its turn's prompt."""
    if nodes[at].kind in TYPED:
        return at
    start = _turn_start(nodes, at)
    if start is None or nodes[start].kind is not Kind.PROMPT:
        raise Refusal("no-prompt", _("This turn's prompt is no longer in the context. Use delete or delete-from."))
    return start


def whole_turn(nodes: Sequence[Node], at: int) -> range:
    """A prompt and all up to the next one. Steering belongs to the turn that it steered."""
    if nodes[at].kind is Kind.SUMMARY:
        return range(at, at + 1)

    start = _turn_start(nodes, at)
    if start is None:
        start = 0
    elif nodes[start].kind is not Kind.PROMPT:
        start += 1

    stop = at + 1
    while stop < len(nodes) and nodes[stop].kind not in BEGINS_A_TURN:
        stop += 1
    while nodes[stop - 1].kind is Kind.MARKER:  # It stands for something else, which stays restorable.
        stop -= 1
    return range(start, stop)


def all_from(nodes: Sequence[Node], at: int) -> range:
    """A message and all after it, from the start of any step that the cut would split."""
    start = at
    for position in range(at, len(nodes)):
        # A plugin may have put the message between a call and its result.
        if nodes[position].role in (Role.ASSISTANT, Role.TOOL):
            start = min(at, whole_step(nodes, position)[0])
            break
    return range(start, len(nodes))
