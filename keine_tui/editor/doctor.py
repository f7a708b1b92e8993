"""Everything that is wrong with a session: in its file, in its context, and between it and a running host."""

import time

from keine_tui.editor.session import Session
from keine_tui.editor.verdict import queued_refusal, verdict_of
from keine_tui.history.problems import Finding, context_findings, file_finding
from keine_tui.hosts.finder import Hosts
from keine_tui.locale import _, ngettext, sentences
from keine_tui.log.faults import FALSE_END, UNKNOWN_TYPE

FLUSH_SECONDS = 1.5
"""A sound host writes an event within about 200 ms."""
_LOSE_ROWS = ("bad-row", FALSE_END, "resaved", "seq-gap", "seq-repeat")
"""A host may open a log with these faults, and drop what follows them."""


def findings(session: Session, hosts: Hosts) -> list[Finding]:
    if session.unavailable_reason:
        return []
    history = session.history
    in_file = _file_findings(session)
    in_context = context_findings(
        history, history.surface.nodes(), session.attachments.missing, session.suspects.nodes()
    )
    if session.read_only(hosts) or verdict_of(session).opens is False:
        in_context = [finding._replace(remedy=None) for finding in in_context]
    return in_file + in_context


def _file_findings(session: Session) -> list[Finding]:
    """Where keine and the host both refuse the log, the host's words go with keine's first finding."""
    faults = session.faults()
    if session.host_accepts:
        faults = [fault for fault in faults if fault.fatal or fault.code in _LOSE_ROWS]
    refusal = next((fault for fault in faults if fault.code == "host-refuses"), None) or queued_refusal(session)
    own = [fault for fault in faults if fault is not refusal]
    if refusal is None:
        return [file_finding(fault) for fault in own if fault.code != UNKNOWN_TYPE]
    if not own:
        return [file_finding(refusal)]
    first = file_finding(own[0]._replace(fatal=True))
    others = [file_finding(fault) for fault in own[1:] if fault.code != UNKNOWN_TYPE]
    return [first._replace(message=sentences(first.message, refusal.message)), *others]


def behind(session: Session, events_in_host: int) -> list[Finding]:
    """For a count that the host gave at least FLUSH_SECONDS ago."""
    unsaved = events_in_host - session.history.events
    if unsaved <= 0 or session.faults():
        return []
    message = ngettext(
        "DSH holds {n} event in memory that has not reached the disk. A restart will lose it.",
        "DSH holds {n} events in memory that have not reached the disk. A restart will lose them.",
        unsaved,
    )
    advice = _("Check the disk's free space and DSH's output, and copy what you need from DSH's window.")
    return [Finding("unflushed", session.history.events, message.format(n=unsaved), advice)]


def unflushed(session: Session, hosts: Hosts) -> list[Finding]:
    """Waits a moment, since a running session is always a little ahead of its log."""
    deadline = time.monotonic() + FLUSH_SECONDS
    while hosts.state.events > session.refresh().events and time.monotonic() < deadline:
        time.sleep(0.05)
    return behind(session, hosts.state.events)
