"""`keine doctor`: one session, or the whole home."""

from typing import NamedTuple

from keine_tui.cli.context import Context, one_at_a_time, read_with_progress
from keine_tui.cli.copying import Rescue
from keine_tui.cli.editing import carry_out
from keine_tui.cli.output import emit, line, say, warn
from keine_tui.editor import doctor
from keine_tui.editor.copying import rescued_as
from keine_tui.editor.session import Session
from keine_tui.editor.verdict import Verdict, learn_verdict, needs_rescue, verdict_of, verdict_on_unreadable
from keine_tui.edits.kinds.mend import Mend
from keine_tui.errors import Refusal
from keine_tui.files import shown_path
from keine_tui.history.labels import gist, speaker
from keine_tui.history.nodes import Node
from keine_tui.history.problems import Finding, cure_is_untested, file_finding, untested_text
from keine_tui.hosts.finder import Hosts, probe_hosts
from keine_tui.locale import _, ngettext, sentences
from keine_tui.locale.units import short
from keine_tui.log.faults import Fault
from keine_tui.log.home import SessionRef
from keine_tui.log.lookup import find_session, require_home
from keine_tui.log.reader import VERIFY_ALL
from keine_tui.log.values import Json

_MESSAGES_SHOWN = 10
_GIST_LENGTH = 80
_UNDER_WAY = ("applied", "queued")


class _Found(NamedTuple):
    finding: Finding
    fix_is_queued: bool = False


class _Examination(NamedTuple):
    ref: SessionRef
    verdict: Verdict
    found: list[_Found]
    """What remains after any fix."""
    untested: bool = False
    copy: str | None = None
    """The session that goes on from it, if DSH refuses it and keine has made or queued one."""
    edit: Json | None = None
    """What became of the fix."""


class _Report:
    """It keeps no node, so that only one session at a time is in memory."""

    def __init__(self, *, fixing: bool) -> None:
        self._fixing = fixing
        self.findings: list[Json] = []
        self.sessions: list[Json] = []
        self.edits: list[Json] = []
        self.with_open_problems: set[str] = set()
        self._unconfirmed_count = 0

    def add(self, examination: _Examination) -> None:
        ref = examination.ref
        described: Json = {"id": ref.id, "opens": examination.verdict.opens}
        if examination.verdict.opens is None:
            described["reason"] = examination.verdict.reason
            self._unconfirmed_count += not ref.is_in_sqlite_store  # A running host would not help with those.
        if examination.untested:
            described["untested"] = True
        if examination.copy:
            described["copy"] = examination.copy
        self.sessions.append(described)
        self.findings += [_finding_json(ref, found) for found in examination.found]
        if examination.edit:
            self.edits.append(examination.edit)
        is_dealt_with = examination.copy or all(found.fix_is_queued for found in examination.found)
        if examination.found and not (self._fixing and is_dealt_with):
            self.with_open_problems.add(ref.id)

    def add_copies(self, results: list[Json]) -> None:
        self.edits += results
        copy_by_session = {result["session"]: result["copy"] for result in results if result.get("state") in _UNDER_WAY}
        self.with_open_problems -= copy_by_session.keys()
        for described in self.sessions:
            if described["id"] in copy_by_session:
                described["copy"] = copy_by_session[described["id"]]

    def summary(self) -> str:
        problems = len(self.findings)
        unconfirmed = self._unconfirmed_count
        untested = sum("untested" in described for described in self.sessions)
        parts = []
        if problems:
            parts.append(ngettext("{n} problem.", "{n} problems.", problems).format(n=problems))
        if unconfirmed:
            text = ngettext(
                "{n} session is not confirmed: start DSH with keine's bridge, and run this again.",
                "{n} sessions are not confirmed: start DSH with keine's bridge, and run this again.",
                unconfirmed,
            )
            parts.append(text.format(n=unconfirmed))
        if untested:
            parts.append(ngettext("{n} cure is untested.", "{n} cures are untested.", untested).format(n=untested))
        return sentences(*parts) or _("No problems found.")


def run_doctor(context: Context) -> int:
    refs = _sessions_to_examine(context)
    hosts = probe_hosts(context.home.path, context.urls)
    report = _Report(fixing=context.args.fix)
    rescue = Rescue(context, hosts)
    for ref in one_at_a_time(refs):
        examination = _examine(context, ref, rescue, has_host=bool(hosts.routes))
        report.add(examination)
        if not context.json and (examination.found or examination.untested or context.args.session):
            _print_examination(examination)
    rescue.carry_out()
    report.add_copies(rescue.results)

    if context.json:
        emit({"findings": report.findings, "sessions": report.sessions, "edits": report.edits})
    else:
        say(report.summary())
    return 1 if report.with_open_problems else 0


def _sessions_to_examine(context: Context) -> list[SessionRef]:
    if context.args.session is None:
        require_home(context.home)
        return context.home.sessions()
    named = find_session(context.home, context.args.session)
    # Some faults show only beside the other sessions.
    return [ref for ref in context.home.sessions() if ref.path == named.path] or [named]


def _examine(context: Context, ref: SessionRef, rescue: Rescue, *, has_host: bool) -> _Examination:
    session = Session(context.home, ref, context.urls, verify=VERIFY_ALL)
    try:
        if context.args.session:
            read_with_progress(session)
        else:
            session.refresh()
    except (Refusal, OSError) as error:
        code = error.code if isinstance(error, Refusal) else "unreadable"
        faults = ref.faults or (Fault(code, str(error)),)
        return _Examination(ref, verdict_on_unreadable(error), [_Found(file_finding(fault)) for fault in faults])

    hosts = session.probe_hosts() if has_host else Hosts()
    learn_verdict(session, hosts, always=True)
    found = _find(session, hosts)
    fixable = [each.finding for each in found if each.finding.remedy and not each.fix_is_queued]
    edit = None
    if context.args.fix and fixable:
        edit = _fix(context, session, fixable)
        found = _find(session, hosts)
    found += map(_Found, doctor.unflushed(session, hosts))

    copy = None
    if needs_rescue(session):
        copy = rescued_as(session)
        if context.args.fix and copy is None and _is_worth_copying(context, session):
            rescue.add(session)
    return _Examination(ref, verdict_of(session), found, cure_is_untested(session.history), copy, edit)


def _is_worth_copying(context: Context, session: Session) -> bool:
    """A subagent's work lives on in its parent. While a file breaks the host's list, the host can write nothing."""
    if session.ref.header.subagent and context.args.session is None:
        return False
    return all(fault.code != "breaks-list" for fault in session.faults())


def _find(session: Session, hosts: Hosts) -> list[_Found]:
    queued = session.with_queued_edits().edit_by_message
    return [
        _Found(finding, bool(finding.remedy) and all(node in queued for node in finding.nodes))
        for finding in doctor.findings(session, hosts)
    ]


def _fix(context: Context, session: Session, findings: list[Finding]) -> Json:
    if not context.json:
        say(f"{line(session.ref.id)}: " + " ".join(finding.message for finding in findings))
    try:
        return carry_out(context, session, Mend.of(findings))
    except Refusal as refusal:  # The other sessions are still worth a look.
        warn(refusal.message)
        return {"session": session.ref.id, "error": {"code": refusal.code, "message": refusal.message}}


def _finding_json(ref: SessionRef, found: _Found) -> Json:
    finding = found.finding
    return {
        "code": finding.code,
        "session": ref.id,
        "seq": finding.seq,
        "message": finding.message,
        "advice": finding.advice,
        "fixable": finding.remedy is not None,
        "queued": found.fix_is_queued,
        "path": shown_path(ref.path),
        "messages": [_suspect_json(node) for node in finding.nodes],
    }


def _suspect_json(node: Node) -> Json:
    return {
        "seq": node.seq,
        "id": node.id,
        "who": speaker(node),
        "text": gist(node, _GIST_LENGTH),
        "tokens": node.facts.tokens,
        "images": [image._asdict() for image in node.facts.images],
    }


def _print_examination(examination: _Examination) -> None:
    ref = examination.ref
    print(line(f"{ref.id}  {ref.title}  {examination.verdict.text}"))
    if examination.verdict.opens is False:
        print(f"  {line(shown_path(ref.path))}")
    for found in examination.found:
        _print_finding(found)
    if examination.untested:
        print(f"  ? {untested_text()}")
    if examination.copy:
        print("  ✓ " + _("It has been copied, and goes on as {id}.").format(id=examination.copy))


def _print_finding(found: _Found) -> None:
    finding = found.finding
    where = "" if finding.seq is None else f"seq {finding.seq}: "
    advice = line(finding.advice)
    if found.fix_is_queued:
        advice += " " + _("A fix is queued.")
    elif finding.remedy:
        advice += " " + _("--fix does this.")
    print(f"  ✗ {where}{line(finding.message)}\n    {advice}".rstrip())
    for node in finding.nodes[:_MESSAGES_SHOWN]:
        columns = [f"{node.seq:>6}", f"~{short(node.facts.tokens)}", speaker(node), gist(node, _GIST_LENGTH)]
        columns += [f"▣ {image.width}×{image.height}" for image in node.facts.images]
        print(line("    " + "  ".join(columns)))
