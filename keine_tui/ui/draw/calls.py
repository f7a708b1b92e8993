"""A tool's call: its line, its arguments, and how it ended."""

from collections.abc import Iterator
from functools import partial

from keine_tui.edits.trimming import is_trimmed_argument
from keine_tui.history.content import text_of
from keine_tui.history.facts import Facts
from keine_tui.history.frozen import Message
from keine_tui.history.subcalls import Subcall
from keine_tui.history.tools import Call, spell
from keine_tui.locale import _, ngettext
from keine_tui.locale.units import file_size
from keine_tui.log.values import Json
from keine_tui.ui.draw.code import code
from keine_tui.ui.draw.diffs import diff_blocks
from keine_tui.ui.draw.lines import UNDER_A_FOLD, Block, Line, lazy_blocks, piece, ready, spread, text_blocks, width_of
lazy from keine_tui.editor.diffs import SignedLine, whole_diff

_MAX_FOLDED_SUBCALLS = 6
_WEIGHT_COLUMN = (" " * 7, "")
"""A subcall has no token count of its own. This aligns its outcome with those of plain calls."""


def line_count(text: str) -> str:
    n = text.rstrip("\n").count("\n") + 1
    return ngettext("{n} line", "{n} lines", n).format(n=n)


def call_line(call: Call, sign: str, right: Line, width: int) -> Line:
    subject = " ".join(call.subject[: 2 * width].split())
    left = [(f"  {sign} ", "muted"), piece(call.name or _("tool"), "tool"), ("  ", ""), piece(subject)]
    return spread(left, right, width)


def build_subcall_blocks(subcalls: list[Subcall], width: int, *, unfolded: bool) -> Iterator[Block]:
    """Yield a line for each call of a `run_code`. Unfolded, a call that wrote a file also has its diff."""
    shown = subcalls if unfolded or len(subcalls) <= _MAX_FOLDED_SUBCALLS else subcalls[: _MAX_FOLDED_SUBCALLS - 1]
    indent = UNDER_A_FOLD if unfolded else [("  ", "")]
    for subcall in shown:
        right = [*format_outcome(subcall.call, subcall.result, subcall.facts), _WEIGHT_COLUMN]
        yield ready([*indent, *call_line(subcall.call, "↳", right, width - width_of(indent))])
        if unfolded:
            yield from diff_blocks(_diff_of(subcall.call), width)
    omitted = subcalls[len(shown) :]
    if omitted:
        failed_count = sum(subcall.facts.failed for subcall in omitted)
        label = ngettext("{n} more call", "{n} more calls", len(omitted)).format(n=len(omitted))
        failures = [(f"✗ {_('{n} failed').format(n=failed_count)}", "bad"), _WEIGHT_COLUMN] if failed_count else []
        yield ready(spread([(f"    ↳ {label}", "muted")], failures, width))


def argument_blocks(call: Call, width: int) -> Iterator[Block]:
    signs = call.change()
    for name, value in call.arguments.items():
        if name in ("command", "code") and isinstance(value, str) and not call.writes:
            language, lead = ("bash", "$ ") if name == "command" else ("javascript", "  ")
            draw = partial(code, language=language, width=width - 6)
            yield from lazy_blocks(value, [*UNDER_A_FOLD, (lead, "muted")], draw)
        elif name not in signs:
            yield from text_blocks(f"{name}: {spell(value)}", width, UNDER_A_FOLD, "muted")
    yield from diff_blocks(_diff_of(call), width)


def outcome(result: Message, call: Call) -> Line:
    return format_outcome(call, result.message, result.facts)


def format_outcome(call: Call, result: Json, facts: Facts) -> Line:
    if facts.exit_code:
        return [(f"✗ {_('exit {code}').format(code=facts.exit_code)}", "bad")]
    if facts.failed:
        return [(f"✗ {_('failed')}", "bad")]
    if call.change():
        return [("✓ ", "good"), *_what_it_wrote(call)]
    size = line_count(text_of(result))
    if facts.images:
        size = f"▣ {size}"
    return [("✓ ", "good"), (size, "muted")]


def _text_with_sign(call: Call, wanted: str) -> str:
    return "\n".join(call.arguments[name] for name, sign in call.change().items() if sign == wanted)


def _diff_of(call: Call) -> list[SignedLine]:
    old = _text_with_sign(call, "-")
    new = _text_with_sign(call, "+")
    return whole_diff(old.split("\n") if old else [], new.split("\n") if new else [])


def _what_it_wrote(call: Call) -> Line:
    old = _text_with_sign(call, "-")
    new = _text_with_sign(call, "+")
    if is_trimmed_argument(old) or is_trimmed_argument(new):  # How much it wrote is no longer in the call.
        return [(_("written"), "muted")]
    if not old:
        size = file_size(len(new.encode(errors="replace")))
        return [(_("wrote {lines}, {size}").format(lines=line_count(new), size=size), "muted")]
    signs = [line.sign for line in _diff_of(call)]
    return [(f"+{signs.count('+')}", "good"), (f" −{signs.count('−')}", "bad")]
