"""The entry point: sets up, runs one command, and turns a refusal into a line and an exit status."""

import gc
import sys
from collections.abc import Callable
from importlib import import_module
from typing import NoReturn

from keine_tui import __version__
from keine_tui.cli.commands import COMMANDS
from keine_tui.cli.output import emit, warn
from keine_tui.cli.parser import APP, argparse_in, parse
from keine_tui.cli.streams import ReaderGone, Stream, guarded_streams
from keine_tui.config import load_config
from keine_tui.debug import log, log_error, start_log
from keine_tui.errors import Refusal
from keine_tui.locale import system_language, use_language
lazy from keine_tui.cli.context import Context

_ONLY_PRINT = ("listing", "reading", "exporting")
"""The commands of these modules stop when nobody reads on. Any other runs to its end, so its exit status is true."""


def _report(error: Refusal | OSError, *, as_json: bool) -> None:
    if as_json:
        code = error.code if isinstance(error, Refusal) else "io-error"
        emit({"error": {"code": code, "message": str(error)}})
    else:
        warn(str(error))


def _function_of(command: str, module: str) -> Callable[[Context], int]:
    """Imported on demand, so that no command pays for another."""
    name = "run_" + command.replace("-", "_")
    function: Callable[[Context], int] = getattr(import_module(f"keine_tui.cli.{module}"), name)
    return function


def run() -> NoReturn:
    """As a process. A command ends too soon to need collections, and need not take its history apart at the end."""
    gc.disable()
    sys.setswitchinterval(0.0001)  # The thread that decompresses needs the GIL for a moment after each page.
    status = main()
    gc.freeze()
    sys.exit(status)


def main(argv: list[str] | None = None) -> int:
    if argv is None:
        argv = sys.argv[1:]
    with guarded_streams() as output:
        try:
            return _run_command(argv, output)
        except ReaderGone:
            return 0
        except (Refusal, OSError) as error:
            log_error("running the command", error)
            output.is_the_point = False
            _report(error, as_json="--json" in argv)
            output.flush()
            return 1
        except KeyboardInterrupt:
            return 130


def _run_command(argv: list[str], output: Stream) -> int:
    use_language(system_language())
    start_log()
    config = load_config()
    language = config.language or system_language()
    use_language(language)
    with argparse_in(language):
        args = parse(argv)
    log("command", args.command, __version__)

    module = "launch" if args.command == APP else COMMANDS[args.command].module
    output.is_the_point = module in _ONLY_PRINT
    status = _function_of(args.command, module)(Context(args, config))
    output.flush()
    return status
