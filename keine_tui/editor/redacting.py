"""A redaction of one session or of all: its preview, and the count that is read back afterwards."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from keine_tui.editor import delivery
from keine_tui.editor.preview import Preview, preview
from keine_tui.editor.queueing import enqueue
from keine_tui.editor.session import Session, SessionOwner
from keine_tui.editor.traces import Traces, advice_text, context_text, holds, other_places_text, traces_of
from keine_tui.editor.verdict import learn_verdict
from keine_tui.edits.kinds.redact import NOT_FOUND, Redact
from keine_tui.edits.secret import Secret
from keine_tui.errors import Refusal
from keine_tui.files import shown_path
from keine_tui.hosts.finder import Hosts
from keine_tui.locale import _, ngettext
from keine_tui.log.home import Home, SessionRef


class Found(NamedTuple):
    """A session whose log holds the secret."""

    ref: SessionRef
    preview: Preview | Refusal
    """Or why it cannot be redacted."""

    @property
    def is_obstructed(self) -> bool:
        return isinstance(self.preview, Refusal) and self.preview.code != NOT_FOUND


class Result(NamedTuple):
    found: Found
    outcome: delivery.Outcome | None
    """None where no edit was made."""
    traces: Traces | None
    """None if the log cannot be read."""


def find_in(owner: SessionOwner, secret: Secret, hosts: Hosts) -> Found:
    def find(session: Session) -> Found:
        try:
            return Found(session.ref, preview(session, Redact(secret=secret), hosts))
        except Refusal as refusal:
            return Found(session.ref, refusal)

    learn_verdict(owner, hosts)
    delivery.learn_projections(owner, hosts)
    return owner.use(find)


def find_everywhere(home: Home, refs: Iterable[SessionRef], urls: tuple[str, ...], secret: Secret) -> list[Found]:
    """Only one session at a time is in memory."""
    found = []
    for ref in refs:
        session = Session(home, ref, urls)
        if not holds(ref.path, secret) and not any(holds(entry.path, secret) for entry in session.queue.entries()):
            continue
        try:
            session.refresh()
        except (Refusal, OSError) as error:
            found.append(Found(ref, Refusal("unreadable", str(error))))
        else:
            found.append(find_in(session, secret, session.probe_hosts()))
    return found


def queue_all(home: Home, found: list[Found]) -> list[Found]:
    """All are queued before any is delivered, so that an interruption leaves no session out."""
    queued = []
    for each in found:
        try:
            if isinstance(each.preview, Preview):
                enqueue(Session(home, each.ref), each.preview)
        except Refusal as refusal:  # The others may still work.
            each = Found(each.ref, refusal)
        queued.append(each)
    return queued


def read_back(owner: SessionOwner, found: Found, secret: Secret, hosts: Hosts) -> Result:
    """Deliver the edit, if one was queued, and look for the secret again."""
    outcome = None
    if isinstance(found.preview, Preview):
        outcome = delivery.settle(owner, found.preview.edit, hosts)
    return Result(found, outcome, owner.use(lambda session: traces_of(session, secret)))


def read_back_everywhere(home: Home, found: Iterable[Found], urls: tuple[str, ...], secret: Secret) -> list[Result]:
    results = []
    for each in found:
        session = Session(home, each.ref, urls)
        try:
            session.refresh()
            results.append(read_back(session, each, secret, session.probe_hosts()))
        except (Refusal, OSError) as error:
            results.append(Result(Found(each.ref, Refusal("unreadable", str(error))), None, None))
    return results


def name_of(ref: SessionRef, secret: Secret) -> str:
    """A title that DSH cut short may end in a part of the secret, so its last word is left out."""
    title, _count = secret.redact(ref.title)
    start = title.rpartition(" ")[0]
    return f"{ref.id}  {start}…" if start else ref.id


def sweep_lines(found: list[Found], secret: Secret) -> list[str]:
    """The preview of a redaction of all sessions."""
    editable = [each for each in found if isinstance(each.preview, Preview)]
    lines = [ngettext("Redact in {n} session", "Redact in {n} sessions", len(editable)).format(n=len(editable))]
    for each in found:
        if isinstance(each.preview, Preview):
            lines += [f"  ~ {name_of(each.ref, secret)}", f"    {each.preview.figures}"]
            if each.preview.delivery:
                lines.append(f"    {each.preview.delivery}")
        elif each.is_obstructed:
            lines += [f"  ✗ {name_of(each.ref, secret)}", f"    {each.preview}"]
    return lines


def files_of(results: list[Result]) -> list[str]:
    files: list[str] = []
    for result in results:
        files += result.traces.files if result.traces else [shown_path(result.found.ref.path)]
    return list(dict.fromkeys(files))


def report_lines(results: list[Result], *, everywhere: bool, path_text: Callable[[str], str] = str) -> list[str]:
    """What became of it, and where the secret still is."""
    lines = []
    for result in results:
        lead = f"{result.found.ref.id}: " if everywhere else ""
        lines += [lead + text for text in _result_lines(result, everywhere=everywhere)]
    files = files_of(results)
    if not files:
        return lines or [_("The string is in no session.")]
    return [*lines, advice_text(), _("It is still in these files:"), *(f"  {path_text(path)}" for path in files)]


def _result_lines(result: Result, *, everywhere: bool) -> list[str]:
    outcome = result.outcome
    lines = []
    if outcome:
        lines.append(delivery.outcome_text(outcome))
    elif result.found.is_obstructed or not everywhere:
        lines.append(str(result.found.preview))
    traces = result.traces
    if traces is None:
        return lines

    if outcome or traces.in_context:
        waiting = outcome is not None and outcome.state is delivery.State.QUEUED
        lines.append(context_text(traces.in_context, waiting=waiting))
    return lines + other_places_text(traces._replace(in_relatives=traces.in_relatives and not everywhere))
