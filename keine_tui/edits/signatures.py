"""Keeps a request acceptable to a provider that signs its reasoning. history/signing.py says which replies it binds."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from keine_tui.edits.changes import Revision
from keine_tui.history.content import blocks
from keine_tui.history.conversation import Conversation
from keine_tui.history.nodes import Node
from keine_tui.history.past_edits import Act
from keine_tui.history.signing import is_bound, is_signed_block, replay_blocks, unsigned
from keine_tui.log.events import Role
from keine_tui.log.values import Json


class NewBlock(NamedTuple):
    block: Json
    was_at: int | None
    """The position of the block that it is a form of. None for a new one."""


def in_same_places(content: list[Json]) -> list[NewBlock]:
    return [NewBlock(block, at) for at, block in enumerate(content)]


def revised_reply(reply: Node, content: Sequence[NewBlock]) -> Revision:
    """Its `replayState` stays in line with its blocks, and goes if a signature in it would no longer hold."""
    source = reply.source
    entries = replay_blocks(source)
    if len(entries) != len(blocks(reply.message)) or _breaks_a_signature(reply, content):
        source = unsigned(source)
    elif entries:
        lined_up = [{"type": new.block["type"]} if new.was_at is None else entries[new.was_at] for new in content]
        source = source | {"replayState": source["replayState"] | {"blocks": lined_up}}
    return Revision(reply.message | {"content": [new.block for new in content], "source": source}, {})


def _breaks_a_signature(reply: Node, content: Sequence[NewBlock]) -> bool:
    old = blocks(reply.message)
    unchanged = {new.was_at for new in content if new.was_at is not None and new.block == old[new.was_at]}
    signed = [at for at, entry in enumerate(replay_blocks(reply.source)) if is_signed_block(entry)]
    if not unchanged.issuperset(signed):
        return True
    if reply.facts.bound:
        through_the_last = signed[-1] + 1
        return [new.block for new in content[:through_the_last]] != old[:through_the_last]
    return False


def sources_to_write(conversation: Conversation, start: int, revisions: Mapping[Node, Revision]) -> dict[Node, Json]:
    """For each bound reply from `start` on whose signature must go, or holds again: the source that it needs.

    `revisions` are still to be written.
    """
    nodes = conversation.surface.nodes()
    first_revised = next((at for at, node in enumerate(nodes) if node in revisions), len(nodes))
    start = min(start, first_revised)
    bound = [at for at in range(start, len(nodes)) if nodes[at].role is Role.ASSISTANT and nodes[at].base.facts.bound]
    if not bound:
        return {}

    differences = _Differences(conversation, nodes)
    sources = {}
    for at in reversed(bound):
        reply = nodes[at]
        holds = at <= min(first_revised, differences.first_since(reply.first_wording.seq))
        source = revisions[reply].message["source"] if reply in revisions else reply.source
        if is_bound(source) and not holds:
            sources[reply] = unsigned(source)
        elif holds and not reply.facts.bound and reply not in revisions:
            sources[reply] = reply.base.source
    return sources


class _Differences:
    """Goes back through the edits. One that covers something and one that opens it again cancel out."""

    def __init__(self, conversation: Conversation, nodes: list[Node]) -> None:
        self._conversation = conversation
        self._position_of = {node: at for at, node in enumerate(nodes)}
        self._deeds = [deed for deed in conversation.deeds if deed.act in (Act.COVERED, Act.OPENED)]
        self._position_by_holder: dict[Node, int] = {}
        self._first = len(nodes)

    def first_since(self, seq: int) -> int:
        """The first position at which the context differs from what it was at that seq. Ask for the newest first."""
        if not self._deeds or self._deeds[-1].seq < seq:
            return self._first
        while self._deeds and self._deeds[-1].seq > seq:
            holder = self._deeds.pop().node.base
            if self._position_by_holder.pop(holder, None) is None:
                path = self._conversation.path_to(holder)
                # One that has been opened since stood before whatever was said at the time.
                self._position_by_holder[holder] = self._position_of[path[-1]] if path else -1
        self._first = min(self._position_by_holder.values(), default=len(self._position_of))
        return self._first
