"""A session as a row of the picker, and in the pane beside it."""

from pathlib import PureWindowsPath
from typing import NamedTuple

from keine_tui.editor.families import Listed
from keine_tui.history.labels import kinship
from keine_tui.locale import _, ngettext
from keine_tui.locale.units import age, clock, short, short_path
from keine_tui.log.home import SessionRef
from keine_tui.ui.draw.headers import gauge_fact
from keine_tui.ui.draw.lines import Line, clip, column, inked, paragraph, piece, spread, width_of
lazy from keine_tui.editor.glances import Glance

_DEEPEST_INDENT = 5
_ENOUGH_FOR_A_TITLE = 26
_FOLDER_WIDTH = 14
_AGE_WIDTH = 11
_LONGEST_REASON = 600


class Known(NamedTuple):
    """All that is known of a session besides its header."""

    glance: Glance | None
    is_archived: bool


def badges(ref: SessionRef, known: Known) -> Line:
    """The most pressing first."""
    glance = known.glance
    counts = glance.counts if glance else None
    found: Line = []
    if ref.is_in_sqlite_store:
        found.append(("✗ " + _("in SQLite"), "warning"))
    elif ref.faults or (glance and glance.refusal):
        found.append(("✗ " + _("will not open"), "bad"))
    if glance and glance.is_open:
        found.append((f"● {_('open in DSH')}", "good"))
    if glance and glance.queued:
        found.append((_("{n} queued").format(n=glance.queued), "warning"))
    if counts and counts.failed_turns:
        found.append((_("{n} failed").format(n=counts.failed_turns), "bad"))
    if counts and counts.tombstones:
        found.append((_("{n} hidden").format(n=counts.hidden) if counts.hidden else _("hidden"), "muted"))
    if kinship(ref.header):
        found.append((kinship(ref.header), "muted"))
    if known.is_archived:
        found.append((_("archived"), "muted"))
    if ref.header.migrates:
        found.append((f"v{ref.header.version}", "muted"))
    return found


def session_line(item: Listed, known: Known, matched: tuple[int, ...], width: int) -> Line:
    ref = item.ref
    name = [piece(ref.name[:width], "" if ref.title else "muted")]
    for position in matched:
        name = inked(name, position, position + 1, "matched")
    if item.depth:
        name.insert(0, ("  " * min(item.depth - 1, _DEEPEST_INDENT) + "└ ", "muted"))

    columns = column(PureWindowsPath(ref.header.cwd or "").name, _FOLDER_WIDTH, "tool")
    columns += column(age(ref.updated), _AGE_WIDTH, "muted", right=True)
    room = width - width_of(columns) - min(width_of(name), _ENOUGH_FOR_A_TITLE) - 1
    fitting: Line = []
    for text, ink in badges(ref, known):
        badge = (f"{text}  ", ink)
        if not fitting or width_of([*fitting, badge]) <= room:
            fitting.append(badge)
    return spread(name, fitting + columns, width)


def session_details(ref: SessionRef, known: Known, width: int) -> list[Line]:
    lines = paragraph(ref.name[:_LONGEST_REASON], width, "bold")
    lines.append(clip([piece(short_path(ref.header.cwd), "tool")], width))
    lines.append(clip([piece(f"{clock(ref.updated)} · {ref.id}", "muted")], width))
    all_badges = [(f"{text}  ", ink) for text, ink in badges(ref, known)]
    if all_badges:
        lines.append(clip(all_badges, width))

    glance = known.glance
    if glance is None:
        return lines
    if glance.refusal:
        lines += [[], *paragraph(f"✗ {glance.refusal[:_LONGEST_REASON]}", width, "bad")]
    if glance.counts and glance.gauge:
        turns = ngettext("{n} turn", "{n} turns", glance.turns).format(n=glance.turns)
        events = _("{n} events").format(n=short(glance.counts.events))
        lines += [[], clip([*gauge_fact(glance.gauge).line, (f" · {turns} · {events}", "muted")], width), []]
    digits = len(str(glance.turns))
    for number, prompt in zip(range(glance.turns, 0, -1), reversed(glance.last_prompts), strict=False):
        lines.append(clip([(f"{number:>{digits}} ", "muted"), piece(prompt, "prompt")], width))
    return lines
