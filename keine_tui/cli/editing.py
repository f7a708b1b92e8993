"""How a command edits: it previews, asks, queues and delivers. The commands that need no more than that are here."""

import sys
from typing import TextIO

from keine_tui.cli.context import Context
from keine_tui.cli.output import emit, line, say
from keine_tui.editor import delivery, undoing
from keine_tui.editor.labels import dropping_text
from keine_tui.editor.preview import Preview, preview
from keine_tui.editor.preview_rows import Row
from keine_tui.editor.queueing import Origin, enqueue
from keine_tui.editor.session import Session
from keine_tui.editor.verdict import learn_verdict
from keine_tui.edits.kinds.deletions import Delete, DeleteFrom, DeleteTurn, Recall
from keine_tui.edits.kinds.intent import Intent
from keine_tui.edits.kinds.restore import Restore
from keine_tui.edits.targets import targets_of
from keine_tui.errors import Refusal
from keine_tui.history.lookup import Names, span_at
from keine_tui.history.nodes import Node
from keine_tui.locale import _
from keine_tui.locale.units import short
from keine_tui.log.values import Json

_MOST_ROWS = 20


def preview_lines(shown: Preview, rows: list[str] | None = None) -> list[str]:
    """`rows` stand in the place of the preview's own."""
    rows = rows or [_row_line(row) for row in shown.rows.fitting(_MOST_ROWS)]
    excerpt = [f"       {each.sign} {each.text}" for each in shown.excerpt]
    return list(filter(None, [shown.title, *rows, *excerpt, shown.figures, *shown.notes, shown.delivery]))


def _row_line(row: Row) -> str:
    who, text = row.words
    tokens = f"~{short(row.tokens)}" if row.sign else ""
    columns = filter(None, [who, text[:70], row.count_text, tokens])
    return f"{row.turn or '':>4} {row.sign:1} {'  '.join(columns)}"


def planned_json(shown: Preview, lines: list[str]) -> Json:
    return {
        "state": "planned",
        "key": shown.edit.key,
        "session": shown.edit.session,
        "preview": lines,
        "removes": list(shown.removes),
        "freed": shown.freed,
    }


def confirm(context: Context, lines: list[str]) -> bool:
    """Show the preview and ask. False on a dry run; a no raises."""
    args = context.args
    screen: TextIO = sys.stderr if context.json else sys.stdout
    asks = not (args.yes or args.dry_run)
    if asks or not context.json:
        print("\n".join(map(line, lines)), file=screen)
    if args.dry_run:
        return False
    if args.yes:
        return True

    print(_("Go ahead? [y/N] "), end="", file=screen, flush=True)
    answer = sys.stdin.readline() if sys.stdin else ""
    if not answer.endswith("\n"):
        print(file=screen)
    if answer.strip().lower() not in ("y", "yes", "是", "ｙ"):
        raise Refusal("not-confirmed", _("Nothing was changed. Answer y, or pass --yes."))
    return True


def carry_out(
    context: Context, session: Session, intent: Intent, origin: Origin = None, rows: list[str] | None = None
) -> Json:
    """Returns the edit's JSON, and has printed the rest unless that was asked for."""
    hosts = session.probe_hosts()
    learn_verdict(session, hosts)
    delivery.learn_projections(session, hosts)
    shown = preview(session, intent, hosts, may_stop=getattr(context.args, "stop", False))
    lines = preview_lines(shown, rows)
    if hasattr(context.args, "stop") and shown.edit.to_end and hosts.state.busy and not context.args.stop:
        lines.append(_("With --stop, keine stops the agent first."))
    result = planned_json(shown, lines)
    if not confirm(context, lines):
        return result

    enqueue(session, shown, origin)
    if not context.args.yes:  # The answer may have been long in coming.
        hosts = session.probe_hosts()
    outcome = delivery.settle(session, shown.edit, hosts)
    if outcome.state is delivery.State.CONFLICT:
        raise Refusal("conflict", delivery.outcome_text(outcome))
    if not context.json:
        say(delivery.outcome_text(outcome))
    return result | {"state": outcome.state, "reason": outcome.reason}


def finish(context: Context, result: Json) -> int:
    if context.json:
        emit(result)
    return 0


def edit(context: Context, session: Session, intent: Intent, origin: Origin = None) -> int:
    return finish(context, carry_out(context, session, intent, origin))


def named_messages(context: Context, session: Session, *, only_one: bool = False) -> list[Node]:
    nodes = Names(session.history).all_of(context.args.targets)
    if only_one and len(nodes) > 1:
        raise Refusal("ambiguous-target", _("This command takes one message, and no range."))
    return nodes


def _edit_targets(context: Context, kind: type[Intent]) -> int:
    session = context.session()
    return edit(context, session, kind(targets_of(named_messages(context, session, only_one=kind is Recall))))


def run_recall(context: Context) -> int:
    return _edit_targets(context, Recall)


def run_delete(context: Context) -> int:
    return _edit_targets(context, DeleteTurn if context.args.turn else Delete)


def run_delete_from(context: Context) -> int:
    return _edit_targets(context, DeleteFrom)


def run_restore(context: Context) -> int:
    session = context.session()
    return edit(context, session, Restore.of(span_at(session.history, context.args.span)))


def run_undo(context: Context) -> int:
    session = context.session()
    entries = session.entries()
    return _make_move(context, session, undoing.next_undo(entries, session.history), _("Undo"))


def run_redo(context: Context) -> int:
    session = context.session()
    return _make_move(context, session, undoing.next_redo(session, session.entries()), _("Redo"))


def _make_move(context: Context, session: Session, move: undoing.NextMove, title: str) -> int:
    if isinstance(move, undoing.Propose):
        return edit(context, session, move.intent, move.origin)
    entry = move.entry
    lines = [title, dropping_text(entry, session.history.surface.nodes())]
    result: Json = {"state": "planned", "key": entry.key, "session": session.ref.id, "preview": lines}
    if not confirm(context, lines):
        return finish(context, result)
    said = undoing.withdraw(session, entry)
    if not context.json:
        say(said)
    return finish(context, result | {"state": "applied", "dropped": True})
