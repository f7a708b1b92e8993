"""Puts forks and subagents under their parent in a list of sessions."""

from collections import defaultdict
from typing import NamedTuple

from keine_tui.log.home import SessionRef


class Listed(NamedTuple):
    ref: SessionRef
    depth: int


def family_order(refs: list[SessionRef]) -> list[Listed]:
    """A family stands where its first member would."""
    by_id = {ref.id: ref for ref in refs}
    children: defaultdict[str | None, list[SessionRef]] = defaultdict(list)
    for ref in refs:
        children[ref.header.parent].append(ref)

    depths: dict[SessionRef, int] = {}
    for ref in refs:
        if ref in depths:
            continue
        to_visit = [Listed(_eldest(ref, by_id), 0)]
        while to_visit:
            member, depth = to_visit.pop()
            if member not in depths:
                depths[member] = depth
                to_visit += [Listed(child, depth + 1) for child in reversed(children[member.id])]
    return [Listed(ref, depth) for ref, depth in depths.items()]


def _eldest(ref: SessionRef, by_id: dict[str, SessionRef]) -> SessionRef:
    """A damaged header could make a session its own ancestor."""
    climbed = {ref.id}
    while ref.header.parent in by_id and ref.header.parent not in climbed:
        ref = by_id[ref.header.parent]
        climbed.add(ref.id)
    return ref
