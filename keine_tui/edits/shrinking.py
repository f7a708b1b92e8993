"""Ranks all that could be trimmed from a context, the least harmful first."""

from collections.abc import Iterator
from enum import IntEnum, StrEnum, auto
from typing import NamedTuple

from keine_tui.edits import trimming
from keine_tui.edits.future import FutureContext
from keine_tui.history.content import blocks
from keine_tui.history.nodes import Node
from keine_tui.history.superseded import repeated_outputs, superseded_reads
from keine_tui.history.weights import turn_numbers
from keine_tui.log.events import Role
from keine_tui.log.values import Json

_LARGE_OUTPUT = 500
_WORTH_TRIMMING = 50
_NEWEST_TURNS = 2


class Part(StrEnum):
    OUTPUT = "output"
    IMAGES = "images"
    ARGUMENTS = "arguments"


class Why(IntEnum):
    """In the order of the harm that it does."""

    SUPERSEDED = auto()
    REPEATED = auto()
    LARGE_OUTPUT = auto()
    IMAGES = auto()
    ARGUMENTS = auto()
    SMALL_OUTPUT = auto()


class Candidate(NamedTuple):
    node: Node
    part: Part
    why: Why
    frees: int
    turn: int
    is_recent: bool = False


def content_without(node: Node, part: Part) -> list[Json]:
    content = blocks(node.message)
    if part is Part.OUTPUT:
        return trimming.only_a_note(node)
    if part is Part.IMAGES:
        return trimming.without_images(node) or content
    return [trimming.shorter_call(block) or block for block in content]


def candidates(context: FutureContext) -> list[Candidate]:
    """A message is among them once at most. The words of prompts and replies never are."""
    nodes = context.nodes()
    turns = turn_numbers(nodes)
    last_old_turn = max(turns.values(), default=0) - _NEWEST_TURNS
    found = []
    for node, part, why in _parts_of(nodes, context.history.state.only_folder):
        frees = trimming.weight_of(blocks(node.message)) - trimming.weight_of(content_without(node, part))
        turn = turns[node.seq]
        if frees >= _WORTH_TRIMMING:
            found.append(Candidate(node, part, why, frees, turn, is_recent=turn > last_old_turn))
    # The sort keeps the order of the context, so within a kind the oldest come first.
    return sorted(found, key=lambda each: (max(each.turn, last_old_turn), each.why))


def _parts_of(nodes: list[Node], folder: str | None) -> Iterator[tuple[Node, Part, Why]]:
    superseded = superseded_reads(nodes, folder)
    repeated = repeated_outputs(nodes)
    for node in nodes:
        facts = node.facts
        if facts.tokens < _WORTH_TRIMMING:
            continue
        if node.role is Role.ASSISTANT and facts.calls:
            yield node, Part.ARGUMENTS, Why.ARGUMENTS
        elif node.seq in superseded:
            yield node, Part.OUTPUT, Why.SUPERSEDED
        elif node.seq in repeated:
            yield node, Part.OUTPUT, Why.REPEATED
        elif node.role is Role.TOOL and facts.tokens - facts.image_tokens >= _LARGE_OUTPUT:
            yield node, Part.OUTPUT, Why.LARGE_OUTPUT
        elif facts.images and node.role in (Role.USER, Role.TOOL):
            yield node, Part.IMAGES, Why.IMAGES
        elif node.role is Role.TOOL:
            yield node, Part.OUTPUT, Why.SMALL_OUTPUT
