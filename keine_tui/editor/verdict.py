"""Whether DSH will open a session. A host's own reading decides, and keine's stands in where none can be asked."""

from typing import NamedTuple

from keine_tui.editor.session import Session, SessionOwner, host_refusal
from keine_tui.edits.notes import Reason
from keine_tui.errors import Refusal
from keine_tui.hosts.finder import Hosts
from keine_tui.locale import _, sentences
from keine_tui.log.faults import DELETED, FALSE_END, UNKNOWN_TYPE, Fault
from keine_tui.log.sqlite_store import SQLITE_STORE
lazy from keine_tui.hosts.bridge import Bridge

BUILT_IN_PRESETS = (None, "standard", "ptc", "minimal", "cordis", "chat")
_ONLY_KEINES_LIMITS = ("too-large", "unreadable", SQLITE_STORE, DELETED)


class Verdict(NamedTuple):
    opens: bool | None
    """None where only a host could tell, and none has."""
    reason: str = ""
    """Why it will not open, or why that is not confirmed."""

    @property
    def text(self) -> str:
        if self.opens is None:
            return sentences(_("Not confirmed."), self.reason)
        return _("DSH will open this session.") if self.opens else _("DSH will not open this session.")


def verdict_of(session: Session) -> Verdict:
    fatal = [fault for fault in session.faults() if fault.fatal]
    refusal = queued_refusal(session)
    if refusal:
        fatal.append(refusal)
    certain = [fault for fault in fatal if fault.code not in _ONLY_KEINES_LIMITS]
    if certain:
        return Verdict(False, certain[0].message)
    if session.host_accepts and not session.unavailable_reason:
        return Verdict(True)
    doubtful = fatal or [fault for fault in session.faults() if fault.code in (FALSE_END, UNKNOWN_TYPE)]
    if doubtful:
        return Verdict(None, doubtful[0].message)

    history = session.history
    if history.header.migrates:
        reason = _("The log has the old format v{version}, and only DSH can tell whether it can convert it.")
        return Verdict(None, reason.format(version=history.header.version))
    if history.state.preset not in BUILT_IN_PRESETS:
        reason = _("The session has the agent preset {preset}, and only DSH can tell whether it still has that.")
        return Verdict(None, reason.format(preset=history.state.preset))
    return Verdict(True)


def needs_rescue(session: Session) -> bool:
    """Whether a copy is the only way to go on with all of it."""
    return verdict_of(session).opens is False or any(fault.code == FALSE_END for fault in session.faults())


def queued_refusal(session: Session) -> Fault | None:
    """What a host said when it was to open the session for an edit that still waits."""
    if not session.in_home:
        return None
    # A host can read an old log, and still fail to write its new form.
    if session.host_accepts and not session.history.header.migrates:
        return None
    for entry in session.queue.entries():
        if entry.note and entry.note.reason is Reason.CANNOT_OPEN:
            return host_refusal(entry.note.detail)
    return None


def verdict_on_unreadable(error: Refusal | OSError) -> Verdict:
    """For a log of which keine can read nothing."""
    is_certain = isinstance(error, Refusal) and error.code not in _ONLY_KEINES_LIMITS
    return Verdict(False if is_certain else None, str(error))


def learn_verdict(owner: SessionOwner, hosts: Hosts, *, always: bool = False) -> None:
    """Have a host read the session. That costs it a whole load, so without `always` it is asked only in doubt."""

    def learn_from(bridge: Bridge) -> bool:
        def worth_asking(session: Session) -> bool:
            if not session.in_home or session.asked_host == bridge.pid:
                return False
            return always or verdict_of(session).opens is not True

        if not owner.use(worth_asking):
            return True
        reading = bridge.reading(owner.queue.session)
        if reading:
            owner.use(lambda session: session.take_host_reading(bridge.pid, reading.refusal))
        return reading is not None

    for bridge in hosts.readers:
        if learn_from(bridge):
            return


def require_opens(session: Session) -> None:
    """An edit of a session that DSH refuses could never be applied."""
    verdict = verdict_of(session)
    if verdict.opens is False:
        refused = _("DSH will not open this log. {fault}").format(fault=verdict.reason)
        raise Refusal("read-only", sentences(refused, _("`keine copy` makes a new session that goes on from it.")))
