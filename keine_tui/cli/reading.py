"""The commands that read one session: show, hidden and history."""

import sys
from collections.abc import Callable, Iterator
from itertools import batched, islice

from keine_tui.cli.context import Context, one_at_a_time
from keine_tui.cli.messages import message_json, message_line, message_text
from keine_tui.cli.output import LongList, emit_list, line, say, to_json, warn
from keine_tui.cli.progress import with_progress
from keine_tui.editor.projections import PluginChanges, unknown_changes_text
from keine_tui.editor.session import Session
from keine_tui.errors import Refusal
from keine_tui.history.fold import History
from keine_tui.history.labels import gist, not_erased, notice_text, span_title
from keine_tui.history.nodes import Kind, Node, Span
from keine_tui.history.rows import all_rows, model_rows, read_ahead
from keine_tui.hosts.finder import Hosts
from keine_tui.locale import _
from keine_tui.locale.units import clock, short
from keine_tui.log.lookup import archived_subagents, require_home
from keine_tui.log.values import Json
lazy from keine_tui.editor.edit_list import list_edits, state_text

_GIST_LENGTH = 60
_READ_TOGETHER = 2000


def going_through(nodes: list[Node]) -> Iterator[Node]:
    return with_progress(read_ahead(nodes), len(nodes))


def open_and_warn(context: Context) -> Session:
    session = context.session()
    for fault in session.faults():
        if fault.fatal:
            warn(_("DSH will not open this log. {fault}").format(fault=fault.message))
        else:
            warn(fault.message)
    subagents = archived_subagents(session.ref)
    if subagents:
        warn(_("The archive also holds subagents. Name one as ARCHIVE/ID: {names}").format(names=", ".join(subagents)))
    return session


def _about(session: Session) -> Json:
    hosts = session.probe_hosts() if session.ref.header.subagent else Hosts()
    return {
        "subagents": archived_subagents(session.ref),
        "session": session.ref.id,
        "title": session.title,
        "read_only": session.read_only(hosts),
        "faults": [
            {"code": fault.code, "seq": fault.seq, "message": fault.message, "fatal": fault.fatal}
            for fault in session.faults()
        ],
        "plugin_changes": session.projections.state,
    }


def run_show(context: Context) -> int:
    session = open_and_warn(context)
    view = context.args.view
    if view == "events":
        _show_events(session, as_json=context.json)
        return 0
    if view == "model" and session.projections.state is PluginChanges.UNKNOWN:
        warn(unknown_changes_text())

    nodes = _rows_of(session.history, view)
    waiting = session.history.inbox.waiting()
    queued = session.with_queued_edits().edit_by_message
    if context.json:
        notices = [{"seq": node.seq, "text": notice_text(node)} for node in nodes if node.kind is Kind.NOTICE]
        said = [node for node in nodes if node.kind is not Kind.NOTICE]
        messages = (message_json(node) | {"queued": node in queued} for node in going_through(said))
        in_inbox = [message_json(node) for node in waiting]
        emit_list(_about(session) | {"notices": notices, "waiting": in_inbox}, "messages", messages)
        return 0

    if view != "model":
        nodes = [*nodes, *waiting]
    for node in going_through(nodes):
        if context.args.oneline:
            print(message_line(node, queued=node in queued))
        else:
            sys.stdout.write(message_text(node, queued=node in queued, answered_calls=view == "model"))
    return 0


def _rows_of(history: History, view: str) -> list[Node]:
    if view == "chat":
        return history.chat()
    if view == "model":
        return list(model_rows(history.surface.nodes()))
    return list(all_rows(history.surface.nodes()))


def _show_events(session: Session, *, as_json: bool) -> None:
    if as_json:
        emit_list(_about(session), "events", (event.row() for event in session.events()))
        return
    for event in session.events():
        print(line(f"{event.seq:>6}  {clock(event.time)}  {event.type}  {to_json(event.data())}"))


def run_hidden(context: Context) -> int:
    if context.args.session is None:
        _list_hidden_in_home(context)
        return 0
    session = open_and_warn(context)
    spans = session.history.listed_spans()
    if context.json:
        emit_list(_about(session), "spans", _spans_json(spans))
        return 0
    say(not_erased() if spans else _("Nothing is hidden in this session."))
    for span, texts in _each_with(spans, message_text):
        print(f"\n── {_span_line(span)}\n")
        *hidden, replacement = texts
        sys.stdout.writelines(hidden)
        if span.node.kind is not Kind.MARKER:
            sys.stdout.write(replacement)
    return 0


def _each_with[T](spans: list[Span], describe: Callable[[Node], T]) -> Iterator[tuple[Span, list[T]]]:
    """Each span, with its hidden messages and then its replacement described."""
    described = _described([node for span in spans for node in (*span.hidden, span.node)], describe)
    for span in spans:
        yield span, list(islice(described, len(span.hidden) + 1))


def _described[T](nodes: list[Node], describe: Callable[[Node], T]) -> Iterator[T]:
    """In the order given, which may jump about in the log. So a batch at a time is read in the log's own order."""
    batches = list(batched(nodes, _READ_TOGETHER, strict=False))
    in_order = going_through([node for batch in batches for node in sorted(batch, key=_seq_of_step)])
    for batch in batches:
        by_node = {node: describe(node) for node in islice(in_order, len(batch))}
        for node in batch:
            yield by_node[node]


def _seq_of_step(node: Node) -> int:
    """A result is described with its call, even if it is a wording from long after."""
    return (node.reply or node).seq


def _span_line(span: Span) -> str:
    return f"{span.seq}  {line(span_title(span))}  {clock(span.time)}  ~{short(span.tokens)}"


def _sessions_with_hidden(context: Context) -> Iterator[tuple[Session, list[Span]]]:
    for ref in one_at_a_time(context.home.sessions()):
        session = Session(context.home, ref)
        try:
            spans = session.refresh().listed_spans()
        except (Refusal, OSError) as error:  # One bad session never spoils the rest.
            warn(f"{ref.id}: {error}")
            continue
        if spans:
            yield session, spans


def _list_hidden_in_home(context: Context) -> None:
    require_home(context.home)
    found = _sessions_with_hidden(context)
    if context.json:
        described = (
            LongList({"session": session.ref.id, "title": session.title}, "spans", _spans_json(spans))
            for session, spans in found
        )
        emit_list({}, "sessions", described)
        return

    found_any = False
    for session, spans in found:
        found_any = True
        print(line(f"{session.ref.id}  {session.title}"))
        for span in spans:
            start = gist(span.hidden[0], _GIST_LENGTH) if span.hidden else ""
            print(f"  {_span_line(span)}  {line(start)}")
    if not found_any:
        warn(_("Nothing is hidden in {home}.").format(home=context.home.path))


def _spans_json(spans: list[Span]) -> Iterator[Json]:
    for span, described in _each_with(spans, message_json):
        outer = span.node.latest.hidden_by
        yield {
            "seq": span.seq,
            "kind": span.kind,
            "by": span.by,
            "time": span.time,
            "tokens": span.tokens,
            "within": outer.seq if outer else None,
            "replacement": described[-1],
            "messages": described[:-1],
        }


def run_history(context: Context) -> int:
    session = open_and_warn(context)
    edits = list_edits(session)
    if context.json:
        described = (edit._asdict() | {"subject": edit.subject_text()} for edit in edits)
        emit_list({"session": session.ref.id}, "edits", described)
        return 0
    for edit in edits:
        facts = [clock(edit.time), state_text(edit.state), edit.title, edit.author_text()]
        if edit.next_for:
            facts.append(f"[{edit.next_text()}]")
        print(line("  ".join(fact for fact in facts if fact)))
        subject = edit.subject_text()
        if subject:
            print(line(f"    {subject[:100]}"))
    if not edits:
        say(_("This session has not been edited."))
    return 0
