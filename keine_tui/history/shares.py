"""What the gauge's figure is made of."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from keine_tui.history.nodes import Kind
from keine_tui.history.readable import Readable
from keine_tui.history.subcalls import split_tokens_by_tool
from keine_tui.history.weights import Gauge
from keine_tui.locale import N_, _


class Part(StrEnum):
    OUTPUTS = "outputs"
    PROMPTS = "prompts"
    REPLIES = "replies"
    REASONING = "reasoning"
    IMAGES = "images"
    SUMMARIES = "summaries"
    CONTEXT = "context"
    SYSTEM = "system"
    TOOLS = "tools"
    OTHER = "other"
    """What the provider counts, and keine's estimates do not explain."""


_NAMES = {
    Part.OUTPUTS: N_("outputs"),
    Part.PROMPTS: N_("prompts"),
    Part.REPLIES: N_("replies"),
    Part.REASONING: N_("reasoning"),
    Part.IMAGES: N_("images"),
    Part.SUMMARIES: N_("summaries"),
    Part.CONTEXT: N_("context"),
    Part.SYSTEM: N_("system prompt"),
    Part.TOOLS: N_("list of tools"),
    Part.OTHER: N_("other"),
}
_PART_OF = {
    Kind.RESULT: Part.OUTPUTS,
    Kind.PROMPT: Part.PROMPTS,
    Kind.STEERING: Part.PROMPTS,
    Kind.REPLY: Part.REPLIES,
    Kind.SUMMARY: Part.SUMMARIES,
    Kind.CONTEXT: Part.CONTEXT,
    Kind.SYSTEM: Part.SYSTEM,
    Kind.MARKER: Part.OTHER,
}


class Share(NamedTuple):
    part: Part
    tokens: int
    tools: tuple[tuple[str, int], ...] = ()
    """For outputs: each tool with its tokens, the largest first."""

    @property
    def name(self) -> str:
        return _(_NAMES[self.part])


def shares(sent: Sequence[Readable], gauge: Gauge) -> list[Share]:
    """The largest first. They add up to the gauge: if the estimates come to more, all are scaled down alike."""
    by_part: Counter[Part] = Counter({Part.TOOLS: gauge.tool_list})
    by_tool: Counter[str] = Counter()
    for node in sent:
        facts = node.facts
        words = facts.tokens - facts.reasoning_tokens - facts.image_tokens
        by_part[_PART_OF[node.kind]] += words
        by_part[Part.REASONING] += facts.reasoning_tokens
        by_part[Part.IMAGES] += facts.image_tokens
        if node.kind is Kind.RESULT:
            for name, token_count in split_tokens_by_tool(node, words).items():
                by_tool[name or _("tool")] += token_count

    estimated = by_part.total()
    if estimated > gauge.tokens:
        by_part = Counter({part: tokens * gauge.tokens // estimated for part, tokens in by_part.items()})
        by_tool = Counter({tool: tokens * gauge.tokens // estimated for tool, tokens in by_tool.items()})
        gets_the_rest, _tokens = by_part.most_common(1)[0]
    else:
        gets_the_rest = Part.OTHER
    by_part[gets_the_rest] += gauge.tokens - by_part.total()

    tools = tuple((tool, tokens) for tool, tokens in by_tool.most_common() if tokens)
    return [
        Share(part, tokens, tools if part is Part.OUTPUTS else ()) for part, tokens in by_part.most_common() if tokens
    ]
