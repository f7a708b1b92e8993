"""The export command."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from keine_tui.cli.context import Context
from keine_tui.cli.output import emit, emit_text, say
from keine_tui.cli.reading import going_through, open_and_warn
from keine_tui.editor.export import EXPORT_STARTS, export
from keine_tui.editor.session import Session
from keine_tui.errors import Refusal
from keine_tui.files import long_path, own_folder, replacing, shown_path
from keine_tui.locale import _
from keine_tui.log.home import Home


def run_export(context: Context) -> int:
    session = open_and_warn(context)
    parts = export(session, hidden=context.args.hidden, going_through=going_through)
    if context.args.output not in (None, "-"):
        path = shown_path(_save(parts, context.args.output, session))
        if context.json:
            emit({"output": path})
        else:
            say(_("Saved as {path}").format(path=path))
    elif context.json:
        emit_text("markdown", parts)
    else:
        sys.stdout.writelines(parts)
    return 0


def _save(parts: Iterator[str], name: str, session: Session) -> Path:
    """The file has all of the export, or stays as it was."""
    path = long_path(Path(os.path.realpath(os.path.expanduser(name))))
    try:
        _require_free(path, session)
        mode = path.stat().st_mode & 0o777 if path.exists() else 0o666
        with replacing(path, mode) as file:
            for part in parts:
                file.write(part.encode(errors="replace"))
    except OSError as error:
        message = _("{path} cannot be written: {cause}").format(path=shown_path(path), cause=error.strerror or error)
        raise Refusal("cannot-write", message) from error
    return path


def _require_free(path: Path, session: Session) -> None:
    kept_folders = [*session.home.session_roots(), own_folder(session.home.path)]
    if session.ref.home:
        kept_folders += Home(session.ref.home).session_roots()
    if any(path.is_relative_to(long_path(folder.resolve())) for folder in kept_folders):
        message = _("{path} lies among the files of DSH's sessions. Choose another folder.")
        raise Refusal("bad-output", message.format(path=shown_path(path)))
    if path.exists() and not _is_export_or_empty(path):
        message = _("{path} exists, and is no earlier export. Choose another name.")
        raise Refusal("bad-output", message.format(path=shown_path(path)))


def _is_export_or_empty(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(len(EXPORT_STARTS))
    return start in (b"", EXPORT_STARTS.encode())
