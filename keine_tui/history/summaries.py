"""A summary's own words, and the frame around them that tells the model what they are."""

import re
from typing import NamedTuple

from keine_tui.history.content import blocks, text_block
from keine_tui.log.values import Json, string

OWN_SUMMARY = "summarizes"
"""This is true in the source of a summary that the user wrote."""
OWN_FRAME = text_block("[The user has summarized earlier turns of this conversation, which stood here:]")

_CLOSING_TAG = re.compile(r"</[\w-]+>")


class Framed(NamedTuple):
    before: list[Json]
    words: list[Json]
    after: list[Json]


def is_own_summary(source: Json) -> bool:
    return source.get(OWN_SUMMARY) is True


def framed(summary: Json) -> Framed:
    content = blocks(summary)
    if content[:1] == [OWN_FRAME]:
        return Framed(content[:1], content[1:], [])
    if len(content) <= 2:
        return Framed([], content, [])
    opening, opening_quotes = _split_off_quote(content[0])
    closing, closing_quotes = _split_off_quote(content[-1])
    if not _CLOSING_TAG.fullmatch(string(closing.get("text"))):
        return Framed([], content, [])
    return Framed([opening], [*opening_quotes, *content[1:-1], *closing_quotes], [closing])


def _split_off_quote(frame_block: Json) -> tuple[Json, list[Json]]:
    """Newer hosts quote the last messages inside the frame. The quote counts as words, so a rewrite can edit it."""
    before, opening_tag, rest = string(frame_block.get("text")).partition("\n\n<recent-messages>\n")
    quote, closing_tag, after = rest.rpartition("\n</recent-messages>")
    if not closing_tag:
        return frame_block, []
    return text_block(before + after), [text_block(opening_tag.lstrip() + quote + closing_tag)]
