"""An edit as a row of the history, and the messages that it hides."""

from keine_tui.editor.diffs import shortened
from keine_tui.editor.edit_list import EditState, state_text
from keine_tui.editor.excerpts import around_redaction, rewording_diff
from keine_tui.editor.review import HiddenMessage, Reviewed
from keine_tui.history.labels import speaker
from keine_tui.history.nodes import BEGINS_A_TURN
from keine_tui.locale import _
from keine_tui.locale.units import stamp
from keine_tui.ui.draw.diffs import diff_blocks, signed_line
from keine_tui.ui.draw.lines import INDENT, UNDER_A_FOLD, Block, Line, clip, column, indented, piece, ready, spread
from keine_tui.ui.draw.message import RowState, brief_row, message_row, starts_folded, weight

_SIGN_AND_INK = {
    EditState.APPLIED: ("✓", "good"),
    EditState.UNDONE: ("↶", "muted"),
    EditState.QUEUED: ("◌", "warning"),
    EditState.CONFLICT: ("✗", "bad"),
}
RAIL_WIDTH = 2

_GLIMPSE_LINES = 3
_MESSAGES_LOOKED_AT = 200
_TIME_WIDTH = 13


def edit_line(reviewed: Reviewed, tokens: int | None, width: int, *, is_open: bool) -> Line:
    edit = reviewed.edit
    sign, ink = _SIGN_AND_INK[edit.state]
    if reviewed.hidden and edit.state is EditState.APPLIED:
        sign = "▾" if is_open else "▸"
        ink = "warning"
    left = [(f"{sign} ", ink), piece(edit.title, "bold" if edit.state is not EditState.UNDONE else "muted")]
    if edit.author_text():
        left.append(piece(f" {edit.author_text()}", "muted"))
    if reviewed.was_restored:
        left += [(" ", ""), (f"[{_('restored')}]", "tag")]
    elif edit.state is not EditState.APPLIED:
        left += [(" ", ""), (f"[{state_text(edit.state)}]", "tag")]

    figure = weight(tokens) if tokens else column("", len(weight(0)[0][0]))
    return spread(left, [*column(stamp(edit.time), _TIME_WIDTH, "muted", right=True), *figure], width)


def glimpse_lines(reviewed: Reviewed, width: int) -> list[Line]:
    """A few lines that tell which edit it is."""
    hidden = reviewed.hidden
    if not hidden:
        subject = reviewed.edit.subject_text()
        return [clip([*INDENT, piece(subject, "faded")], width)] if subject else []

    first = hidden[0]
    if len(hidden) == 1 and first.new_wording and not reviewed.hides_a_secret:
        diff = rewording_diff(first.message, first.new_wording)
        return [signed_line(line, width) for line in shortened(diff, _GLIMPSE_LINES + 1)]

    telling = list(hidden[:_MESSAGES_LOOKED_AT])
    prompts = [each for each in telling if each.message.kind in BEGINS_A_TURN]
    if len(prompts) > 1 and first.new_wording is None:
        telling = prompts
    lines = [_brief(each, reviewed, width) for each in telling[:_GLIMPSE_LINES]]
    if len(hidden) > len(lines):
        lines.append([*UNDER_A_FOLD, ("… " + _("{n} more").format(n=len(hidden) - len(lines)), "muted")])
    return lines


def _brief(hidden: HiddenMessage, reviewed: Reviewed, width: int) -> Line:
    if reviewed.hides_a_secret and hidden.new_wording:
        words = f"{speaker(hidden.message)}  {around_redaction(hidden.new_wording)}"
        return clip([*UNDER_A_FOLD, piece(words, "muted")], width)
    return brief_row(hidden.message, width, UNDER_A_FOLD, "muted")


def hidden_blocks(hidden: HiddenMessage, reviewed: Reviewed, width: int, *, flipped: bool) -> list[Block]:
    """A rewording is a diff, until it is unfolded to all of its old words."""
    message = hidden.message
    if hidden.new_wording is None:
        return message_row(message, width, RowState(flipped, always_named=len(reviewed.hidden) == 1))
    if flipped:
        return message_row(message, width, RowState(starts_folded(message), tag=_("before")))
    if reviewed.hides_a_secret:
        return [ready(_brief(hidden, reviewed, width))]
    head = ready(brief_row(message, width, [("  ▸ ", "muted")]))._replace(folds=True)
    return [head, *diff_blocks(rewording_diff(message, hidden.new_wording), width)]


def railed(block: Block) -> Block:
    """With a line down its left side, which ties it to the edit above. It takes `RAIL_WIDTH` cells."""
    return block._replace(draw=lambda: indented(block.draw(), [("┃ ", "warning")]))
