"""A turn as a row of the outline, and the line that stands where messages were hidden."""

from collections.abc import Sequence

from keine_tui.history.frozen import Message
from keine_tui.history.labels import gist, is_failure, speaker
from keine_tui.history.nodes import Kind
from keine_tui.history.outline import Gap
from keine_tui.history.weights import total
from keine_tui.locale import _
from keine_tui.locale.units import short
from keine_tui.ui.draw.lines import Block, Line, aside, clip, piece, spread
from keine_tui.ui.draw.message import weight


def gap_text(gap: Gap, tokens: int | None) -> str:
    text = _("{amount} hidden").format(amount=gap.amount.text)
    if tokens is None:
        return text
    if tokens < 1000:  # A bare number would not look like a weight.
        return f"{text} · {tokens} {_('tokens')}"
    return f"{text} · {short(tokens)}"


def gap_block(text: str, indent: int, width: int) -> Block:
    return aside(clip([(f"{' ' * indent}⋯ {text}", "faded")], width))


def turn_line(number: str, first: Message, figures: Line, width: int, ink: str = "") -> Line:
    text = gist(first, width)
    if first.kind is not Kind.PROMPT:
        text = f"{speaker(first)}: {text}"
    return spread([(f"{number} ", "muted"), piece(text, ink)], figures, width)


def turn_figures(messages: Sequence[Message]) -> Line:
    """Its images, its failures and its weight."""
    images = sum(len(message.facts.images) for message in messages)
    failures = sum(map(is_failure, messages))
    figures: Line = []
    if images:
        figures.append((f"▣ {images} ", "chip"))
    if failures:
        figures.append((f"✗ {failures} ", "bad"))
    return figures + weight(total(messages))
