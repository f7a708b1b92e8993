"""The command line."""

import argparse
import gettext
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from keine_tui import __version__
from keine_tui.cli.commands import COMMANDS, command_like
from keine_tui.locale import DOMAIN, FOLDER, LANGUAGES, N_, _, sentences
from keine_tui.safe import safe

APP = "app"
"""What stands for the command when there is none."""

_USAGE = "keine [SESSION] [--home DIR] [--url URL]\n       keine COMMAND ..."
_TARGET_COUNTS: dict[str, int | str] = {
    "recall": 1,
    "delete": "+",
    "delete-from": 1,
    "resend": 1,
    "rewrite": 1,
    "trim": "*",
    "summarize": "+",
}
_EDITS = (*_TARGET_COUNTS, "send", "shrink", "restore", "undo", "redo", "copy")
_ARGPARSE_SAYS = (
    N_("usage: "),
    N_("positional arguments"),
    N_("options"),
    N_("show this help message and exit"),
    N_("%(prog)s: error: %(message)s\n"),
    N_("the following arguments are required: %s"),
    N_("unrecognized arguments: %s"),
    N_("argument %(argument_name)s: %(message)s"),
    N_("expected one argument"),
    N_("not allowed with argument %s"),
    N_("invalid choice: %(value)r (choose from %(choices)s)"),
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(safe(message, one_line=True))


@contextmanager
def argparse_in(language: str) -> Iterator[None]:
    """argparse looks its own words (_ARGPARSE_SAYS) up in the default domain, for the language in LANGUAGE."""
    before = os.environ.get("LANGUAGE")
    gettext.bindtextdomain(gettext.textdomain(DOMAIN), FOLDER)
    os.environ["LANGUAGE"] = LANGUAGES[language]
    try:
        yield
    finally:
        if before is None:
            del os.environ["LANGUAGE"]
        else:
            os.environ["LANGUAGE"] = before


def _amount(text: str) -> float:
    """A number, in which k stands for a thousand."""
    try:
        value = float(text.lower().removesuffix("k"))
    except ValueError:
        value = -1
    if text.lower().endswith("k"):
        value *= 1000
    if not 0 <= value < 1e12:
        raise argparse.ArgumentTypeError(_("{text} is not a number from 0 up").format(text=text))
    return value


def _whole(text: str) -> int:
    return int(_amount(text))


def _line_range(text: str) -> tuple[int, int]:
    """A-B, one line, or A- for all from there on."""
    found = re.fullmatch(r"(?P<first>\d{1,9})(?P<dash>[-–](?P<last>\d{1,9})?)?", text.strip())
    if found:
        first = int(found["first"])
        last = int(found["last"] or sys.maxsize) if found["dash"] else first
        if 1 <= first <= last:
            return first, last
    raise argparse.ArgumentTypeError(_("{text} is no range of lines. Write it like 40-60").format(text=text))


def _add_common_options(parser: argparse.ArgumentParser, *, url: bool) -> None:
    parser.add_argument("--home", metavar="DIR", help=_("the DSH home (else DSH_HOME, ~/.dsh or DSH Desktop's)"))
    parser.add_argument("--json", action="store_true", help=_("print JSON"))
    if url:
        parser.add_argument("--url", help=_("the address of a DSH that has dsh-message-recall or dsh-keine"))


def _add_arguments(name: str, parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    session_help = _("an id, part of an id or title, the path of a log or archive, or . for this folder's newest")
    if name in (*_EDITS, "show", "history", "export", "stop"):
        add("session", metavar="SESSION", help=session_help)
    if name in _TARGET_COUNTS:
        target_help = _("a seq as `show` prints it, a message id or its start, last, last-prompt, or a range A..B")
        add("targets", metavar="TARGET", nargs=_TARGET_COUNTS[name], help=target_help)
    match name:
        case "list":
            add("--hours", type=_amount, metavar="N", help=_("only sessions used in the last N hours"))
            add(
                "--counts",
                action="store_true",
                help=_("add events, failed turns, hidden messages, and whether DSH opens it"),
            )
            add("--hidden", action="store_true", help=_("only sessions that have hidden messages"))
            project_help = _("only the sessions of this folder, or else of the current one")
            add("--project", nargs="?", const=".", metavar="DIR", help=project_help)
        case "show":
            views = ("chat", "model", "all", "events")
            add("--view", choices=views, default="chat", help=_("chat leaves out what was deleted"))
            add("--oneline", action="store_true", help=_("one line for each message"))
        case "hidden":
            add("session", metavar="SESSION", help=session_help, nargs="?")
        case "search":
            add("text", metavar="TEXT", help=_("what to find, in any case"))
            add("--session", metavar="SESSION", help=_("search only this session"))
            add("--regex", action="store_true", help=_("TEXT is a regular expression"))
        case "export":
            add("--hidden", action="store_true", help=_("include hidden messages"))
            add("--output", "-o", metavar="FILE", help=_("write this file, in UTF-8"))
        case "delete":
            add("--turn", action="store_true", help=_("delete each target's whole turn"))
        case "resend" | "rewrite" | "send":
            add("--text", help=_("the new text; - reads standard input"))
            add("--image", action="append", default=[], metavar="PATH", help=_("add an image"))
        case "trim":
            add("--over", type=_amount, metavar="TOKENS", help=_("every tool result heavier than this"))
            keep = parser.add_mutually_exclusive_group().add_argument
            keep("--edges", action="store_true", help=_("keep the first and last lines"))
            keep("--lines", type=_line_range, metavar="A-B", help=_("keep these lines of the output"))
            add("--reasoning", action="store_true", help=_("trim the reasoning instead"))
            add("--arguments", action="store_true", help=_("trim large arguments of calls instead"))
        case "redact":
            add("session", metavar="SESSION", help=session_help, nargs="?")
            add("--all", action="store_true", help=_("every session of the home"))
            add("--text", help=_("the string; without this, keine asks for it or reads standard input"))
        case "summarize":
            note = parser.add_mutually_exclusive_group().add_argument
            note("--text", help=_("the note; - reads standard input"))
            note("--ask-model", action="store_true", help=_("call the session's model to draft the note"))
        case "shrink":
            add("--to", required=True, metavar="TOKENS|PERCENT", help=_("like 40k, or 40%% of the context window"))
            add("--keep", action="append", default=[], metavar="TARGET", help=_("leave this message as it is"))
        case "restore":
            add("span", metavar="SPAN", help=_("the seq that `hidden` prints above the messages"))
        case "copy":
            add("--until", metavar="TARGET", help=_("stop after this message"))
            add("--cwd", metavar="DIR", help=_("the copy's project folder (else the original's)"))
            add("--archive", action="store_true", help=_("archive the original in DSH"))
        case "doctor":
            add("session", metavar="SESSION", help=session_help, nargs="?")
            add("--fix", action="store_true", help=_("fix what an edit can fix, and copy what DSH will not open"))
        case "queue":
            add("action", nargs="?", default="list", choices=("list", "flush", "drop", "retry"))
            add("key", nargs="?", metavar="KEY", help=_("the edit to drop or retry"))
            add("--wait", action="store_true", help=_("flush until nothing waits"))
        case "connect":
            choice = _("what becomes of DSH's log upload for edited sessions; the choice is kept")
            add("--upload", choices=("withhold", "allow"), help=choice)
        case "completion":
            add("shell", choices=("bash", "zsh", "fish", "powershell", "tcsh"))
        case "help":
            add("topic", nargs="?", metavar="COMMAND")
        case _:
            pass
    if name in ("resend", "rewrite", "trim"):
        add("--drop", action="append", default=[], type=_whole, metavar="N", help=_("drop attachment N, from 1"))
    if name == "send":
        add("--steer", action="store_true", help=_("a working agent gets it before its next step"))
    if name in ("resend", "recall", "delete", "delete-from"):
        add("--stop", action="store_true", help=_("if this cuts the running turn, stop the agent first"))
    can_edit = name in (*_EDITS, "redact", "doctor", "queue")
    if can_edit:
        add("--dry-run", action="store_true", help=_("show the preview, and change nothing"))
        add("--yes", "-y", action="store_true", help=_("do not ask"))
    _add_common_options(parser, url=can_edit or name == "status")


def whole_parser() -> argparse.ArgumentParser:
    """For help and completion."""
    parser = _Parser(
        prog="keine",
        usage=_USAGE,
        description=_("See exactly what DSH's model sees, and edit it. With no command, keine opens the app."),
        epilog=_("`keine help COMMAND` explains a command, with an example."),
    )
    parser.add_argument("--version", action="version", version=f"keine {__version__}", help=_("print the version"))
    commands = parser.add_subparsers(metavar="COMMAND", prog="keine")
    for name, command in COMMANDS.items():
        _add_arguments(name, commands.add_parser(name, help=_(command.summary)))
    return parser


def parse(argv: list[str]) -> argparse.Namespace:
    """Only the parser that is needed gets built."""
    if argv and argv[0] in COMMANDS:
        return _parse_command(argv[0], argv[1:])
    for word in argv:
        if word in ("-h", "--help", "--version"):
            whole_parser().parse_args([word])  # It prints, and exits.
    return _parse_app(argv)


def suggestion_for(word: str) -> str:
    """Empty unless the word is close to a command."""
    meant = command_like(word)
    if meant is None:
        return ""
    return _("Did you mean `keine {command}`? `keine help` lists the commands.").format(command=meant)


def _no_command_text(word: str) -> str:
    advice = suggestion_for(word) or _("`keine help` lists the commands.")
    return sentences(_("“{word}” is no command.").format(word=word), advice)


def _command_parser(name: str) -> argparse.ArgumentParser:
    command = COMMANDS[name]
    parser = _Parser(
        prog=f"keine {name}",
        description=_(command.summary),
        epilog=f"{_('example:')}\n  keine {name} {command.example}".rstrip(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    _add_arguments(name, parser)
    return parser


def _print_help(topic: str | None, asking: argparse.ArgumentParser) -> NoReturn:
    if topic is None:
        whole_parser().print_help()
    elif topic in COMMANDS:
        _command_parser(topic).print_help()
    else:
        asking.error(_no_command_text(topic))
    asking.exit()


def _parse_command(name: str, argv: list[str]) -> argparse.Namespace:
    parser = _command_parser(name)
    # Left to itself, the next call would cut seven characters off, as if "usage: " were never translated.
    parser.usage = parser.format_usage().removeprefix(_("usage: "))
    args = parser.parse_intermixed_args(argv, argparse.Namespace(command=name))
    if name == "help":
        _print_help(args.topic, parser)
    if name == "trim" and not (args.targets or args.reasoning or args.arguments) and args.over is None:
        parser.error(_("give a TARGET, --over, --reasoning or --arguments"))
    if name == "redact" and args.all == bool(args.session):
        parser.error(_("give a SESSION, or --all"))
    if name == "queue":
        needs_key = args.action in ("drop", "retry")
        if needs_key != bool(args.key):
            parser.error(_("drop and retry take a KEY, and list and flush take none"))
    return args


def _parse_app(argv: list[str]) -> argparse.Namespace:
    parser = _Parser(prog="keine", usage=_USAGE, add_help=False, allow_abbrev=False)
    parser.add_argument("session", metavar="SESSION", nargs="?")
    _add_common_options(parser, url=True)
    args, unknown = parser.parse_known_args(argv, argparse.Namespace(command=APP))
    if args.session in COMMANDS:
        parser.error(_("put options after the command's name"))
    if unknown and args.session:
        parser.error(_no_command_text(args.session))
    if unknown:
        parser.error(_("unrecognized arguments: %s") % " ".join(unknown))
    return args
