"""Where a secret still is, as read from the disk."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from keine_tui.editor.copy_notes import files_with_old_text
from keine_tui.editor.session import Session
from keine_tui.edits.kinds.redact import can_redact, system_prompt_text
from keine_tui.edits.redacting import redacted
from keine_tui.edits.secret import Secret
from keine_tui.errors import Refusal
from keine_tui.files import long_path
from keine_tui.history.nodes import Node
from keine_tui.locale import _, ngettext
from keine_tui.log.files import LogFile, version_in_name
from keine_tui.log.reader import LogReader

_ESCAPE_IN_ARGUMENTS = re.compile(rb"\\\\u([0-9a-fA-F]{4})")


class Traces(NamedTuple):
    in_context: int
    """How often the log's context and title have it, the system prompt aside. Queued edits do not count."""
    in_system_prompt: bool
    in_todo_list: bool
    files: list[str]
    in_relatives: bool
    """A log of a parent, a fork or a subagent is among the files."""


def traces_of(session: Session, secret: Secret) -> Traces:
    history = session.refresh()
    nodes = history.surface.nodes()
    _title, in_title = secret.redact(history.title)
    files = [path for path in files_with_old_text(session.home, session.ref) if holds(long_path(Path(path)), secret)]
    logs = [long_path(path) for path in map(Path, files) if version_in_name(path.name) is not None]
    return Traces(
        in_context=in_title + sum(_occurrences(node, secret) for node in nodes if can_redact(node)),
        in_system_prompt=any(_occurrences(node, secret) for node in nodes if not can_redact(node)),
        in_todo_list=history.state.todos is not None and secret.is_in_file(history.state.todos.line()),
        files=files,
        in_relatives=any(path.parent != session.ref.path.parent for path in logs),
    )


def _occurrences(node: Node, secret: Secret) -> int:
    form = redacted(node, secret)
    return form.occurrences or int(form.changes)


def holds(path: Path, secret: Secret) -> bool:
    """For a log or a JSON file. One that cannot be read may hold it."""
    with suppress(Refusal, OSError):
        if path.suffix == ".json":
            return secret.is_in_file(path.read_bytes())
        return any(_is_in_rows(text, secret) for text in LogReader(LogFile(path)).texts())
    return path.exists()


def _is_in_rows(text: bytes, secret: Secret) -> bool:
    if secret.is_in_file(text):
        return True
    if not secret.may_be_in_log(text):
        return False
    return secret.is_in_file(_ESCAPE_IN_ARGUMENTS.sub(_character_of, text))


def _character_of(escape: re.Match[bytes]) -> bytes:
    return chr(int(escape[1], 16)).encode(errors="backslashreplace")


def context_text(in_context: int, *, waiting: bool) -> str:
    if not in_context:
        return _("Read back from the log: none is left in the context.")
    if waiting:
        text = ngettext(
            "The context has it {n} time until the edit is applied.",
            "The context has it {n} times until the edit is applied.",
            in_context,
        )
    else:
        text = ngettext("The context still has it {n} time.", "The context still has it {n} times.", in_context)
    return text.format(n=in_context)


def other_places_text(traces: Traces) -> list[str]:
    said = []
    if traces.in_system_prompt:
        said.append(system_prompt_text())
    if traces.in_todo_list:
        said.append(_("DSH's todo list shows it until the next turn."))
    if traces.in_relatives:
        said.append(_("A related session has it too. `keine redact --all` covers every session."))
    return said


def advice_text() -> str:
    return _("What was already sent is out of reach, so change the secret. `keine copy` gives a log without it.")
