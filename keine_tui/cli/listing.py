"""The commands that read the whole home: list and search."""

from collections.abc import Iterator

from keine_tui.cli.context import Context, one_at_a_time
from keine_tui.cli.output import emit, emit_list, line, warn
from keine_tui.editor.counting import Survey, survey_session
from keine_tui.editor.searching import Hit, search_session
from keine_tui.editor.session import Session
from keine_tui.errors import Refusal
from keine_tui.history.search import PatternQuery, Query
from keine_tui.locale import _, ngettext
from keine_tui.locale.units import clock, now
from keine_tui.log.home import Home, SessionRef
from keine_tui.log.lookup import find_session, require_home
from keine_tui.log.projects import sessions_of_project
from keine_tui.log.reader import LogReader
from keine_tui.log.values import Json

_HOUR = 3_600_000


def run_list(context: Context) -> int:
    args = context.args
    require_home(context.home)
    refs = context.home.sessions()
    if args.project is not None:
        refs = sessions_of_project(refs, args.project)
    if args.hours is not None:
        oldest = now() - args.hours * _HOUR
        refs = [ref for ref in refs if ref.updated >= oldest]

    wants_counts = args.counts or args.hidden
    listed = _surveyed(context.home, refs, only_hidden=args.hidden) if wants_counts else ((ref, None) for ref in refs)
    if context.json:
        emit({"sessions": [_session_json(ref, survey) for ref, survey in listed]})
        return 0

    found_any = False
    for ref, survey in listed:
        found_any = True
        print(_session_line(ref, survey))
    if not found_any:
        warn(_("No sessions found in {home}.").format(home=context.home.path))
    return 0


def _surveyed(home: Home, refs: list[SessionRef], *, only_hidden: bool) -> Iterator[tuple[SessionRef, Survey]]:
    for ref in one_at_a_time(refs):
        survey = survey_session(Session(home, ref))
        has_hidden = survey.counts is not None and survey.counts.tombstones > 0
        if has_hidden or not only_hidden:
            yield ref, survey


def _problem_of(ref: SessionRef, survey: Survey | None) -> str | None:
    if survey and survey.verdict.opens is False:
        return survey.verdict.reason
    return ref.faults[0].message if ref.faults else None


def _session_json(ref: SessionRef, survey: Survey | None) -> Json:
    described: Json = {
        "id": ref.id,
        "title": ref.title,
        "cwd": ref.header.cwd,
        "updated": ref.updated,
        "parent": ref.header.parent,
        "subagent": ref.header.subagent,
        "problem": _problem_of(ref, survey),
    }
    if survey:
        for name in ("events", "failed_turns", "tombstones"):
            described[name] = getattr(survey.counts, name) if survey.counts else None
        described["opens"] = survey.verdict.opens
    return described


def _session_line(ref: SessionRef, survey: Survey | None) -> str:
    columns = [clock(ref.updated), ref.id, ref.title or "—", ref.header.cwd or ""]
    if survey and survey.counts:
        text = _("{events} events, {failed_turns} failed turns, {hidden} hidden messages")
        columns.append(f"({text.format(**survey.counts._asdict())})")
    problem = _problem_of(ref, survey)
    if problem:
        columns.append(f"✗ {problem}")
    elif survey and survey.verdict.opens is None:
        columns.append(f"? {_('not confirmed')}")
    return line("  ".join(columns))


def run_search(context: Context) -> int:
    text = context.args.text
    if not text.strip():
        raise Refusal("empty-search", _("Give some text to search for."))
    query = PatternQuery(text) if context.args.regex else Query(text)
    hits = (hit for ref in one_at_a_time(_to_search(context)) for hit in search_session(ref, query))
    if context.json:
        emit_list({"query": text}, "hits", map(_hit_json, hits))
        return 0

    found_any = False
    for hit in hits:
        found_any = True
        label = f"[{hit.label}] " if hit.label else ""
        print(line(f"{hit.ref.id}  {hit.message.seq}  {hit.speaker}  {label}{hit.excerpt}"), flush=True)
    if not found_any:
        warn(_("Nothing found."))
    return 0


def _to_search(context: Context) -> list[SessionRef]:
    if context.args.session is None:
        require_home(context.home)
        refs = context.home.sessions()
        skipped_count = sum(ref.is_in_sqlite_store for ref in refs)
        if skipped_count:
            message = ngettext(
                "{n} session is not searched: it is in DSH's SQLite store, which keine cannot read.",
                "{n} sessions are not searched: they are in DSH's SQLite store, which keine cannot read.",
                skipped_count,
            )
            warn(message.format(n=skipped_count))
        return refs
    ref = find_session(context.home, context.args.session)
    LogReader(ref.file())  # It refuses a log that cannot be read, where a search would only find nothing.
    return [ref]


def _hit_json(hit: Hit) -> Json:
    return {
        "session": hit.ref.id,
        "title": hit.ref.title,
        "seq": hit.message.seq,
        "id": hit.id,
        "role": hit.message.role,
        "text": hit.excerpt,
        "hidden": hit.removed or hit.compacted,
    }
