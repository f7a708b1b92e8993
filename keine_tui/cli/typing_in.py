"""Text that a command takes from its user: an option, standard input, or an editor."""

import getpass
import sys

from keine_tui.errors import Refusal
from keine_tui.locale import _


def is_interactive() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stdout.isatty()


def text_option(value: str) -> str:
    """A dash stands for standard input."""
    return standard_input() if value == "-" else value


def standard_input() -> str:
    """All of it, less one final line break."""
    try:
        text = sys.stdin.buffer.read().decode("utf-8-sig") if sys.stdin else ""
    except UnicodeDecodeError as error:
        raise Refusal("bad-text", _("Standard input is not UTF-8. Save or pipe the text as UTF-8.")) from error
    if "\0" in text:  # UTF-16 without its mark is valid UTF-8, and would match nothing.
        raise Refusal("bad-text", _("Standard input is not UTF-8. Save or pipe the text as UTF-8."))
    return text.replace("\r\n", "\n").removesuffix("\n")


def ask_for_secret() -> str:
    if not sys.stdin or not sys.stdin.isatty():
        return standard_input()
    try:
        return getpass.getpass(_("The string to redact (it is not shown): "))
    except EOFError:
        return ""
