"""The commands that open the app."""

import gc
import os
import sys
from collections.abc import Callable
from typing import NamedTuple

from keine_tui.cli.context import Context
from keine_tui.cli.parser import suggestion_for
from keine_tui.editor.loading import start_reading_tail
from keine_tui.errors import Refusal
from keine_tui.locale import _, sentences, system_language
from keine_tui.log.home import Home, SessionRef
from keine_tui.log.lookup import find_session, require_home
from keine_tui.log.reader import LogReader
lazy from keine_tui.demo.guide import Guide
lazy from keine_tui.demo.keeper import demo_home
lazy from keine_tui.ui.app import KeineApp


def _require_terminal() -> None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        raise Refusal("no-terminal", _("The app needs a terminal. In a script, use `keine list` and `keine show`."))


def _open(
    context: Context,
    homes: list[Home],
    urls: tuple[str, ...],
    ref: SessionRef | None,
    guide: Callable[[], str] | None = None,
) -> int:
    if os.name == "posix":  # Under the kitty protocol, Textual garbles a long commit of an input method.
        os.environ.setdefault("TEXTUAL_DISABLE_KITTY_KEY", "1")
    sys.setswitchinterval(0.001)  # so that a thread that reads a log soon lets a key through
    tail = start_reading_tail(ref.file()) if ref else None
    app = KeineApp(homes, urls, context.config, ref, guide, tail)
    gc.freeze()  # Nothing made so far is garbage.
    gc.enable()
    try:
        return app.run() or app.return_code or 0
    finally:
        app.finish()


class _Found(NamedTuple):
    home: Home
    ref: SessionRef


def _find_in_any(homes: list[Home], wanted: str) -> _Found:
    """Of those that match, the one that its home can edit, and then the newer."""
    found = []
    refusals = []
    for home in homes:
        try:
            found.append(_Found(home, find_session(home, wanted)))
        except Refusal as refusal:
            if refusal.code not in ("unknown-session", "no-home"):
                raise
            refusals.append(refusal)
    if not found:
        reasons = [refusal.message for refusal in refusals]
        raise Refusal(refusals[0].code, sentences(*reasons, suggestion_for(wanted)))
    return max(found, key=lambda each: (each.ref.home == each.home.path, each.ref.updated))


def run_app(context: Context) -> int:
    homes = context.homes
    ref = None
    if context.args.session:
        home, ref = _find_in_any(homes, context.args.session)
        homes = [home]
        if ref.faults:
            LogReader(ref.file())  # It refuses a log that cannot be shown at all.
    else:
        require_home(homes[0])
    _require_terminal()
    return _open(context, homes, context.urls, ref)


def run_demo(context: Context) -> int:
    _require_terminal()
    with demo_home(context.config.language or system_language()) as home:
        return _open(context, [Home(home)], (), None, Guide(home).text)
