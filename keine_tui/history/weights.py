"""Where the tokens of the context go."""

import json
import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from keine_tui.history.content import estimate
from keine_tui.history.fold import History
from keine_tui.history.nodes import Kind, Node
from keine_tui.history.readable import Readable
from keine_tui.history.subcalls import has_failed_call, list_tool_names
from keine_tui.log.events import Event
from keine_tui.log.values import number, obj
lazy from keine_tui.history.search import Query
lazy from keine_tui.history.superseded import superseded_reads

_KIND_WORDS = {"tool": "result", "user": "prompt", "assistant": "reply"}
_SIZE = re.compile(r"([<>])(\d{1,9}(?:\.\d+)?)(k?)")


class Gauge(NamedTuple):
    tokens: int
    window: int
    estimated: bool
    tool_list: int
    """The part of it that describes the tools to the model."""


@lru_cache(maxsize=4)
def _reported_tokens(reply: Event) -> int:
    usage = obj(reply.data().get("usage"))
    return sum(number(usage.get(key)) for key in ("inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens"))


@lru_cache(maxsize=4)
def _tool_list_tokens(request: Event) -> int:
    tools = obj(request.data().get("header")).get("tools", "")
    return estimate(json.dumps(tools, ensure_ascii=False))


def total(nodes: Iterable[Readable]) -> int:
    return sum(node.facts.tokens for node in nodes)


def gauge(history: History, surface: list[Node]) -> Gauge:
    """The provider's last count, moved by the estimated weight of what has come and gone since."""
    tool_list = _tool_list_tokens(history.state.request) if history.state.request else 0
    reply = history.state.last_reply
    if reply and reply.event:
        reported = _reported_tokens(reply.event)
        came = total([node for node in surface if node.seq > reply.seq])
        went = _tokens_gone_since(history, reply)
        if reported and reported + came > went:
            return Gauge(reported + came - went, history.state.context_window, bool(came or went), tool_list)
    return Gauge(total(surface) + tool_list, history.state.context_window, True, tool_list)


def projected_tokens(history: History, future: list[Node]) -> int:
    """What the gauge will say once the context is `future`."""
    surface = history.surface.nodes()
    tokens_now = gauge(history, surface).tokens
    coming = set(future).difference(surface)
    going = set(surface).difference(future)
    return max(0, tokens_now + total(coming) - total(going))


def _tokens_gone_since(history: History, reply: Node) -> int:
    gone: list[Node] = []
    for span in reversed(history.spans):
        if span.seq < reply.seq:
            break
        if not span.is_revision:  # Its replay has counted that.
            gone += [node for node in span.covers if node.seq <= reply.seq]
    return total(sorted(gone, key=lambda node: node.seq))  # In the log's order, each page is decompressed once.


def heaviest_first[R: Readable](nodes: Sequence[R]) -> list[R]:
    return sorted(nodes, key=lambda node: -node.facts.tokens)


def turn_numbers(surface: Sequence[Readable]) -> dict[int, int]:
    """By seq. Turns count from the first prompt that is in the context, and what comes before that is in turn 0."""
    numbers = {}
    turn = 0
    for node in surface:
        if node.kind is Kind.PROMPT:
            turn += 1
        numbers[node.seq] = turn
    return numbers


class Standing(NamedTuple):
    """What only the whole context tells of a message. Both go by seq."""

    turns: Mapping[int, int]
    superseded: Container[int]

    @classmethod
    def of(cls, surface: Sequence[Readable], folder: str | None) -> Standing:
        return cls(turn_numbers(surface), superseded_reads(surface, folder))


NO_STANDING = Standing({}, ())


def select[R: Readable](nodes: Sequence[R], terms: str, standing: Standing = NO_STANDING) -> list[R]:
    """The nodes that meet every term. docs/keys.md lists the terms, and any other is text to find."""
    found = list(nodes)
    limit = None
    for term in terms.replace("：", ":").split():
        if re.fullmatch(r"top:\d{1,9}", term):
            limit = int(term.removeprefix("top:"))
        else:
            found = list(filter(_test_for(term, standing), found))
    return found[:limit]


def _used_tool(result: Readable, name_prefix: str) -> bool:
    return any(name.lower().startswith(name_prefix) for name in list_tool_names(result))


def _test_for(term: str, standing: Standing) -> Callable[[Readable], bool]:
    lower = term.lower()
    size = _SIZE.fullmatch(lower)
    if size:
        sign, amount, thousands = size.groups()
        tokens = float(amount) * (1000 if thousands else 1)
        if sign == ">":
            return lambda node: node.facts.tokens > tokens
        return lambda node: node.facts.tokens < tokens

    value = lower.partition(":")[2]
    if lower.startswith("kind:"):
        return lambda node: node.kind.startswith(_KIND_WORDS.get(value, value))
    if lower.startswith("tool:"):
        return lambda node: node.kind is Kind.RESULT and _used_tool(node, value)
    if lower == "is:failed":
        return has_failed_call
    if lower == "is:superseded":
        return lambda node: node.seq in standing.superseded
    if re.fullmatch(r"older:[0-9]{1,9}", lower):
        newest_old_turn = max(standing.turns.values(), default=0) - int(value)
        return lambda node: standing.turns[node.seq] <= newest_old_turn
    if lower == "has:image":
        return lambda node: bool(node.facts.images)
    return Query(term).matches
