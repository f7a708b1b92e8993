"""Brings hidden messages back, with the least that is exact.

Nothing un-shadows. A prompt or a tool result returns as a copy in its holder's place. A reply can only be appended,
so everything from its holder to the end is replayed.
"""

from collections.abc import Iterable

from keine_tui.edits.changes import BringBack
from keine_tui.edits.future import FutureContext
from keine_tui.edits.planning import PlanBuilder
from keine_tui.edits.replaying import replay_of, replay_start
from keine_tui.edits.targets import inside_summary
from keine_tui.errors import Refusal
from keine_tui.history.conversation import Opening, open_holders
from keine_tui.history.marks import Op
from keine_tui.history.nodes import TYPED, Kind, Node, Span, SpanKind
from keine_tui.history.versions import holds_a_version, start_of_versions
from keine_tui.locale import _
from keine_tui.log.events import Role


def require_outside_summaries(holders: Iterable[Node]) -> None:
    for holder in holders:
        if holder.span and holder.span.kind is SpanKind.COMPACTED:
            raise inside_summary()


def require_order_kept(before: list[Node], after: FutureContext) -> None:
    """A swap of versions leaves a newer one hidden in front of an older one, where it cannot simply be opened.

    DSH's window, forks and signatures all count on messages standing in the order in which they were said.
    """
    has_swaps = any(deed.op is Op.KEEP for deed in after.conversation.deeds)
    if has_swaps and _is_in_order(before) and not _is_in_order(after.nodes()):
        message = _("That would put a newer version of a prompt before an older one. Keep one of the two instead.")
        raise Refusal("out-of-order", message)


def _is_in_order(nodes: list[Node]) -> bool:
    seqs = []
    for node in nodes:
        stands_for = node.span.hidden if node.kind is Kind.SUMMARY and node.span else [node]
        said = [message for message in stands_for if message.kind in (*TYPED, Kind.REPLY)]
        seqs += [message.first_wording.seq for message in said]
    return seqs == sorted(seqs)


def bring_back(builder: PlanBuilder, holders: Iterable[Node]) -> None:
    """Open the holders. Each is on the surface, or inside another of them."""
    wanted = {holder.base for holder in holders}

    def is_wanted(node: Node) -> bool:
        return node.base in wanted

    nodes = builder.context.nodes()
    for position, node in enumerate(nodes):
        if not is_wanted(node):
            continue
        opening = open_holders([node], is_wanted)
        if _fits_in_place(opening):
            _require_whole(opening)
            builder.add(BringBack(opening.contents[0], opening.holders))
        else:
            rest = nodes[replay_start(nodes, position) :]
            opening = open_holders(rest, is_wanted)
            _require_whole(opening)
            builder.add(replay_of(rest, opening))
            return


def bring_back_version(builder: PlanBuilder, holder: Node) -> None:
    """The markers of the other versions then stand before it, as they were written, so a swap has an exact way back."""
    nodes = builder.context.nodes()
    stop = nodes.index(holder)
    while stop < len(nodes) and (holds_a_version(nodes[stop]) or not nodes[stop].replayable):
        stop += 1
    start = replay_start(nodes, start_of_versions(nodes, stop))
    others = [node for node in nodes[start:stop] if holds_a_version(node) and node is not holder]

    opening = open_holders([holder], lambda node: node is holder)
    _require_whole(opening)
    others.sort(key=lambda marker: marker.base.seq)
    script = [*others, *opening.contents, *nodes[stop:]]
    builder.add(replay_of(nodes[start:], Opening(script, opening.holders)))


def _fits_in_place(opening: Opening) -> bool:
    if any(holder.span and holder.span.is_revision for holder in opening.holders):
        return False  # More than its content has changed.
    roles = [node.role for node in opening.contents]
    if opening.holders[0].role is Role.TOOL:
        return roles == [Role.TOOL]
    return roles == [Role.USER]


def _require_whole(opening: Opening) -> None:
    if any(holder.span and holder.span.cut_short for holder in opening.holders):
        message = _("An earlier undo or restore was cut off. Finish it first, with `keine doctor --fix`.")
        raise Refusal("not-restorable", message)


def finish_replay(builder: PlanBuilder, holder: Node, span: Span) -> None:
    """Write the whole of a replay that was cut off, in the place of the part that it wrote."""
    nodes = builder.context.conversation.surface.starting_at(holder)
    written = nodes[1 : 1 + span.copied]
    script = span.originals.copy()
    for at, copy in enumerate(written):
        if copy.span and copy.span.is_revision and copy.span.covers[0].base is script[at].base:
            script[at] = copy
    if [node.base for node in written] != [node.base for node in script[: span.copied]]:
        raise Refusal("not-restorable", _("What the cut-off edit wrote has been edited since. Undo that first."))

    added_since = nodes[1 + span.copied :]
    while added_since and added_since[0].role is Role.TOOL:  # The host answered the calls that were cut off.
        del added_since[0]
    builder.add(replay_of(nodes, Opening([*script, *added_since], [holder])))
