"""`keine copy`, and the copies that `keine doctor --fix` makes."""

import sys
from pathlib import Path

from keine_tui.cli.context import Context
from keine_tui.cli.editing import confirm
from keine_tui.cli.output import emit, line, say, warn
from keine_tui.cli.progress import with_progress
from keine_tui.editor.copy_notes import files_with_old_text
from keine_tui.editor.copying import NO_FOLDER, CopyPreview, CopyRequest, preview_copy, queue_copy, settle_copy
from keine_tui.editor.delivery import State
from keine_tui.editor.session import Session
from keine_tui.editor.verdict import learn_verdict
from keine_tui.edits.copying.mends import Mends, mend_texts
from keine_tui.edits.targets import Target
from keine_tui.errors import Refusal
from keine_tui.history.lookup import Names
from keine_tui.hosts.finder import Hosts, probe_hosts
from keine_tui.locale import _, ngettext, sentences
from keine_tui.log.values import Json


def run_copy(context: Context) -> int:
    args = context.args
    session = context.session()
    hosts = probe_hosts(context.home.path, (), session.ref.id)
    learn_verdict(session, hosts)
    until = None if args.until is None else Target.of(Names(session.history).one(args.until))
    cwd = None if args.cwd is None else Path(args.cwd).expanduser()
    shown = _preview_with_folder(context, session, CopyRequest(until, cwd, args.archive), hosts)

    lines = [_("Copy"), shown.summary, *shown.notes, shown.delivery]
    result = _planned(shown) | {"preview": lines}
    if confirm(context, lines):
        result |= _carry_out(context, shown, open_it=True)
        result["old_text_in"] = files_with_old_text(context.home, session.ref)
        if not context.json:
            _print_outcome(result)
            say(_("A copy erases nothing. The old text is still in these files:"))
            for path in result["old_text_in"]:
                print(f"  {line(path)}")
    if context.json:
        emit(result)
    return 0


def _preview_with_folder(context: Context, session: Session, request: CopyRequest, hosts: Hosts) -> CopyPreview:
    can_ask = bool(sys.stdin and sys.stdin.isatty()) and not (context.args.yes or context.json)
    while True:
        try:
            return preview_copy(session, request, hosts)
        except Refusal as refusal:
            if refusal.code != NO_FOLDER:
                raise
            answer = _ask_for_folder(refusal.message) if can_ask else ""
            if not answer:
                raise _needs_cwd(refusal) from refusal
            request = request._replace(cwd=Path(answer).expanduser())


def _ask_for_folder(why: str) -> str:
    say(why)
    print(_("The copy's project folder: "), end="", flush=True)
    return sys.stdin.readline().strip().strip("\"'")


def _needs_cwd(refusal: Refusal) -> Refusal:
    return Refusal(NO_FOLDER, sentences(refusal.message, _("Name a folder with `keine copy SESSION --cwd DIR`.")))


def _planned(shown: CopyPreview) -> Json:
    copy = shown.copy
    return {"state": "planned", "key": copy.key, "session": copy.source, "copy": copy.id, "removes": [], "freed": 0}


def _carry_out(context: Context, shown: CopyPreview, *, open_it: bool) -> Json:
    queue_copy(context.home, shown)
    outcome = settle_copy(context.home, shown.copy, shown.plan.events, open_it=open_it)
    if outcome.state is State.CONFLICT:
        message = _("The copy {key} is held in the queue. {reason}")
        raise Refusal("conflict", message.format(key=shown.copy.key, reason=outcome.reason))
    return {"state": outcome.state, "reason": outcome.reason}


def _print_outcome(result: Json) -> None:
    if result["state"] == State.APPLIED:
        said = _("Copied. The new session is {id}.")
    else:
        said = _("Queued. The new session will be {id}.")
    say(sentences(said.format(id=result["copy"]), result["reason"]))


class Rescue:
    """Copies many refused sessions, with one preview."""

    def __init__(self, context: Context, hosts: Hosts) -> None:
        self._context = context
        self._hosts = hosts
        self._previews: list[CopyPreview] = []
        self.results: list[Json] = []

    def add(self, session: Session) -> None:
        try:
            self._previews.append(preview_copy(session, CopyRequest(), self._hosts))
        except Refusal as refusal:
            self._note_failure(session.ref.id, _needs_cwd(refusal) if refusal.code == NO_FOLDER else refusal)

    def carry_out(self) -> None:
        if not self._previews:
            return
        try:
            goes_ahead = confirm(self._context, self._preview_lines())
        except Refusal as refusal:
            for shown in self._previews:
                self.results.append(_failure(shown.copy.source, refusal))
            warn(refusal.message)
            return
        for shown in with_progress(self._previews):
            try:
                self._copy(shown, goes_ahead=goes_ahead)
            except Refusal as refusal:  # The others may still work.
                self._note_failure(shown.copy.source, refusal)

    def _copy(self, shown: CopyPreview, *, goes_ahead: bool) -> None:
        result = _planned(shown) | {"preview": [shown.summary, *shown.notes, shown.delivery]}
        if goes_ahead:
            result |= _carry_out(self._context, shown, open_it=False)
            if not self._context.json:
                print(line(shown.copy.source), end="  ")
                _print_outcome(result)
        self.results.append(result)

    def _note_failure(self, session_id: str, refusal: Refusal) -> None:
        self.results.append(_failure(session_id, refusal))
        warn(f"{session_id}: {refusal.message}")

    def _preview_lines(self) -> list[str]:
        n = len(self._previews)
        lines = [
            ngettext("Copy {n} session that DSH will not open", "Copy {n} sessions that DSH will not open", n).format(
                n=n
            )
        ]
        mends = Mends()
        for shown in self._previews:
            lines.append(f"  + {shown.copy.source}  {shown.plan.title.text}  {shown.summary}")
            mends += shown.plan.mends
        lines += mend_texts(mends)
        lines.append(_("`keine copy SESSION --dry-run` says more of each. The originals are not changed."))
        return [*lines, self._previews[0].delivery]


def _failure(session_id: str, refusal: Refusal) -> Json:
    return {"session": session_id, "error": {"code": refusal.code, "message": refusal.message}}
