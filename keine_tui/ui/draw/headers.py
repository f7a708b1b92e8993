"""The line at the top of a screen: where you are, and how the session stands."""

from math import ceil
from typing import NamedTuple

from keine_tui.history.weights import Gauge
from keine_tui.hosts.capabilities import HostCapabilities, Upload
from keine_tui.locale import _, ngettext
from keine_tui.locale.units import short
from keine_tui.ui.draw.lines import Line, clip, piece, rule, spread, width_of
lazy from keine_tui.editor.compatibility import format_host_name, get_feature_label, list_limited_features
lazy from keine_tui.editor.snapshot import Snapshot

_LEAST_ROOM_FOR_NAMES = 16
_ENOUGH_ROOM_FOR_NAMES = 44
_NEARLY_FULL = 0.8
_GAUGE_CELLS = 10
_BRIEF_GAUGE_CELLS = 5


class Fact(NamedTuple):
    line: Line
    brief: Line | None = None
    """For where room is short. An empty one leaves the fact out."""
    minimal: Line | None = None
    """For where the brief forms would still cut off the last facts, which are the most pressing."""


def _joined(lines: list[Line]) -> Line:
    joined: Line = []
    for line in filter(None, lines):
        joined += [("  ", ""), *line]
    return joined


def title_line(names: list[str], facts: list[Fact], width: int, tag: str = "") -> Line:
    """The first name stands out. If room is short, the last names go first, and then the facts shorten."""
    left = [("keine", "brand"), (" · ", "muted")]
    if tag:
        left.append((f"[{tag}] ", "tag"))
    left.append(piece(names[0][:width], "bold"))

    right = _joined([fact.line for fact in facts])
    max_facts_width = width - _LEAST_ROOM_FOR_NAMES
    brief_lines = [fact.line if fact.brief is None else fact.brief for fact in facts]
    if width_of(right) > max_facts_width or min(width_of(left), _ENOUGH_ROOM_FOR_NAMES) + width_of(right) >= width:
        right = _joined(brief_lines)
    if width_of(right) > max_facts_width:
        right = _joined([fact.minimal or line for fact, line in zip(facts, brief_lines, strict=True)])
    for name in names[1:]:
        more = [(" · ", "muted"), piece(name[:width], "muted")]
        if name and width_of(left + more + right) < width:
            left += more
    return spread(left, clip(right, max_facts_width), width)


def header(names: list[str], facts: list[Fact], width: int, tag: str = "") -> list[Line]:
    return [title_line(names, facts, width, tag), rule(width)]


def standing_facts(snapshot: Snapshot) -> list[Fact]:
    """Whether the session can be edited and reached, and how full its context is."""
    facts = []
    if snapshot.read_only or snapshot.refused:
        facts.append(Fact([(f"⊘ {_('read-only')}", "warning")]))
    elif snapshot.hosts and snapshot.hosts.routes and snapshot.hosts.running_capabilities:
        facts += _build_host_facts(snapshot.hosts.running_capabilities)
    elif snapshot.hosts and snapshot.hosts.routes:
        facts.append(Fact([(f"● {_('DSH connected')}", "good")], [(f"● {_('connected')}", "good")]))
    elif snapshot.hosts is not None:  # It may be running all the same, without the bridge.
        facts.append(Fact([(f"○ {_('DSH not connected')}", "muted")], [(f"○ {_('not connected')}", "muted")]))
    if snapshot.gauge:
        facts.append(gauge_fact(snapshot.gauge, snapshot.projected_tokens))
    return facts


def _build_host_facts(capabilities: HostCapabilities) -> list[Fact]:
    """Return the connected host's name, and the features that do not work on it."""
    name = format_host_name(capabilities)
    connected = _("{host} connected").format(host=name)
    facts = [Fact([piece(f"● {connected}", "good")], [piece(f"● {name}", "good")], [("● DSH", "good")])]
    labels = [get_feature_label(feature) for feature in list_limited_features(capabilities)]
    if capabilities.upload is Upload.UNGUARDED:
        labels.append(_("upload"))
    if labels:
        text = _("unsupported: {features}").format(features=", ".join(labels))
        facts.append(Fact([(f"! {text}", "warning")], [(f"! {_('limited')}", "warning")], [("!", "warning")]))
    return facts


def gauge_fact(gauge: Gauge, projected_tokens: int | None = None) -> Fact:
    used = f"~{short(gauge.tokens)}" if gauge.estimated else short(gauge.tokens)
    figures: Line = [(used, "")]
    if projected_tokens is not None and short(projected_tokens) != short(gauge.tokens):
        figures.append((f" → {short(projected_tokens)}", "warning"))
    if not gauge.window:
        return Fact([*figures, (f" {_('tokens')}", "muted")])
    of_window = (f" / {short(gauge.window)} {_('tokens')}", "muted")
    full = [*_meter(gauge, _GAUGE_CELLS), *figures, of_window]
    return Fact(full, [*_meter(gauge, _BRIEF_GAUGE_CELLS), *figures])


def _meter(gauge: Gauge, cells: int) -> Line:
    share = gauge.tokens / gauge.window
    filled = min(cells, ceil(share * cells))
    ink = "warning" if share > _NEARLY_FULL else "tool"
    return [("▮" * filled, ink), ("▯" * (cells - filled), "rule"), (f" {share:.0%} ", f"{ink} bold")]


def count_facts(snapshot: Snapshot, drafts: int) -> list[Fact]:
    held = sum(queued.entry.held for queued in snapshot.queue) + sum(copy.queued.held for copy in snapshot.copies)
    problems = len(snapshot.problems)
    pressing = [
        (len(snapshot.queue) + len(snapshot.copies) - held, _("{n} queued"), "warning"),
        (held, _("{n} held"), "bad"),
        (drafts, ngettext("{n} draft", "{n} drafts", drafts), "warning"),
        (problems, ngettext("{n} problem", "{n} problems", problems), "bad"),
    ]
    facts = [Fact([(text.format(n=n), ink)]) for n, text, ink in pressing if n]
    if snapshot.edits:
        edits = [(ngettext("{n} edit", "{n} edits", snapshot.edits).format(n=snapshot.edits), "muted")]
        facts.insert(0, Fact(edits, [] if facts else None))
    return facts
