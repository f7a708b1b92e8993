"""The versions of a prompt that has been resent. Each earlier one lies under a marker just before it, with its answers.

resend twice           [P1 A1] [P2 A2] P3 A3
keep the first         [P2 A2] [P3 A3] P1 A1

Another plugin's reroll puts the earlier version under a copy of the prompt instead.

reroll twice           P"[P'[P A1] A2] A3
"""

from collections.abc import Sequence
from typing import NamedTuple

from keine_tui.history.amounts import op_that_wrote
from keine_tui.history.marks import Op
from keine_tui.history.nodes import TYPED, Kind, Node, SpanKind
from keine_tui.log.events import Role


class VersionNumber(NamedTuple):
    number: int
    """From 1, by age."""
    of: int

    @property
    def text(self) -> str:
        return f"‹ {self.number}/{self.of} ›"


def holds_a_version(node: Node) -> bool:
    if node.kind is not Kind.MARKER or op_that_wrote(node) not in (Op.RESEND, Op.KEEP):
        return False
    return node.span is not None and bool(node.span.hidden) and node.span.hidden[0].kind in TYPED


def is_reroll(node: Node) -> bool:
    return node.span is not None and node.span.kind is SpanKind.REROLLED


def list_rerolls(prompt: Node) -> list[Node]:
    """Return the wordings of `prompt` that each cover an earlier version of its answers, oldest first."""
    rerolls = []
    wording = prompt
    while wording.span and wording.span.kind.rewords:
        if is_reroll(wording):
            rerolls.append(wording)
        wording = wording.span.covers[0]
    return rerolls[::-1]


def age_of(version: Node) -> int:
    """For a version's marker, or for the prompt that stands. Neither a replay nor a rewrite changes it."""
    prompt = version.span.hidden[0] if version.kind is Kind.MARKER and version.span else version
    return prompt.first_wording.seq


def start_of_versions(nodes: Sequence[Node], position: int) -> int:
    """Where the markers of versions begin that stand just before this position. With none, the position itself."""
    start = position
    for earlier in range(position - 1, -1, -1):
        node = nodes[earlier]
        if holds_a_version(node):
            start = earlier
        elif not (node.is_leftover or (node.kind is not Kind.MARKER and node.role in (Role.SYSTEM, Role.DEVELOPER))):
            break
    return start


def versions_at(nodes: Sequence[Node], position: int) -> list[Node]:
    """The prompt at this position, and the markers of its other versions, oldest first."""
    holders = filter(holds_a_version, nodes[start_of_versions(nodes, position) : position])
    return sorted([*holders, nodes[position]], key=age_of)


def version_number(nodes: Sequence[Node], position: int) -> VersionNumber | None:
    """None for a prompt that has only the one."""
    reroll_count = len(list_rerolls(nodes[position]))
    if not reroll_count and start_of_versions(nodes, position) == position:
        return None
    versions = versions_at(nodes, position)
    return VersionNumber(versions.index(nodes[position]) + reroll_count + 1, len(versions) + reroll_count)
