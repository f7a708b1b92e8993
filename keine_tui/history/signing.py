"""What a provider has signed in a reply. An adapter keeps that in `source.replayState`, an entry for each block."""

import re

from keine_tui.log.values import Json, array, obj, string

_FIELD_NAMES = ("reasoning", "reasoning_content", "reasoning_text")
"""For OpenAI's chat format, pi-ai keeps the name of the reasoning's field in the place of a signature."""
_OTHER_MAKERS = re.compile(r"deepseek|kimi|moonshot|glm|minimax|qwen|mimo|doubao|gpt|gemini|grok", re.IGNORECASE)


def replay_blocks(source: Json) -> list[Json]:
    return [obj(block) for block in array(obj(source.get("replayState")).get("blocks"))]


def is_signed_block(replay_block: Json) -> bool:
    signatures = [value for name, value in replay_block.items() if "signature" in name.lower()]
    return any(signature and signature not in _FIELD_NAMES for signature in signatures)


def is_signed(source: Json) -> bool:
    return any(map(is_signed_block, replay_blocks(source)))


def is_bound(source: Json) -> bool:
    """Whether the provider may refuse this reply once anything before it has changed.

    Newer Claude models do, unless the route asks them to drop such reasoning. DSH's own route to Anthropic asks, and
    so does any that sets a thinking level. A gateway may call Claude anything, so only another maker's name clears it.
    """
    response = obj(obj(source.get("replayState")).get("response"))
    if response.get("api") != "anthropic-messages":
        return False
    if response.get("provider") == "anthropic" or "providerThinkingLevel" in response:
        return False
    return is_signed(source) and not _OTHER_MAKERS.search(string(response.get("model")))


def unsigned(source: Json) -> Json:
    """Every adapter takes such a reply as it takes one of another model's."""
    return {name: value for name, value in source.items() if name != "replayState"}
