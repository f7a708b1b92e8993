"""Where the context's tokens go, as a bar and its legend. Both have the same order, so colour is never needed."""

from keine_tui.history.shares import Share
from keine_tui.locale.units import short
from keine_tui.ui.draw.lines import Line, clip, piece, width_of

_GAP = "   "
_TOOLS_NAMED = 3
_END_OF_A_SHARE = "▉"
"""It is a little narrower than its cell, which sets the shares apart."""


def _ink(share: Share) -> str:
    return f"share_{share.part}"


def share_bar(shares: list[Share], width: int) -> Line:
    """Each share has at least one cell, which the largest gives up."""
    if not shares:
        return []
    whole = sum(share.tokens for share in shares)
    cells = [max(1, round(share.tokens * width / whole)) for share in shares]
    cells[0] = max(1, cells[0] + width - sum(cells))
    return [("█" * (count - 1) + _END_OF_A_SHARE, _ink(share)) for share, count in zip(shares, cells, strict=True)]


def share_legend(shares: list[Share], width: int) -> list[Line]:
    legend: list[Line] = []
    for share in shares:
        entry = [("█ ", _ink(share)), piece(share.name), (f" {short(share.tokens)}", "muted")]
        if share.tools:
            tools = ", ".join(f"{tool[:16]} {short(tokens)}" for tool, tokens in share.tools[:_TOOLS_NAMED])
            more = ", …" if len(share.tools) > _TOOLS_NAMED else ""
            entry.append(piece(f" ({tools}{more})", "muted"))
        if legend and width_of(legend[-1] + entry) + len(_GAP) <= width:
            legend[-1] += [(_GAP, ""), *entry]
        else:
            legend.append(clip(entry, width))
    return legend
