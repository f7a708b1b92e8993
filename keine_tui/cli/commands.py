"""The table of commands."""

from typing import NamedTuple
lazy from difflib import get_close_matches

from keine_tui.locale import N_


class Command(NamedTuple):
    module: str
    """The one in this package that runs it."""
    summary: str
    example: str
    """What follows the command's name."""


COMMANDS = {
    "demo": Command("launch", N_("open the app on sample sessions, in a throw-away home"), ""),
    "list": Command("listing", N_("list the sessions, newest first"), "--project --hours 24"),
    "show": Command("reading", N_("print a session"), ". --oneline"),
    "hidden": Command("reading", N_("print what was hidden, and by whom"), "."),
    "history": Command("reading", N_("list a session's edits, newest first"), "."),
    "search": Command("listing", N_("find text in all sessions, hidden text too"), '"sk-[a-z0-9]+" --regex'),
    "export": Command("exporting", N_("print the conversation as Markdown"), ". --output chat.md"),
    "recall": Command("editing", N_("take back one of your prompts; its reply stays"), ". last-prompt"),
    "delete": Command("editing", N_("delete messages, each reply with its whole step"), ". 40..95 --turn"),
    "delete-from": Command("editing", N_("delete a message and all after it"), ". last-prompt"),
    "resend": Command(
        "rewording", N_("delete from a prompt on, and send it again, edited"), ". last-prompt --drop 1 --image new.png"
    ),
    "send": Command("rewording", N_("send a new prompt, after the agent's turn or into it"), '. --text "Use pytest"'),
    "stop": Command("stopping", N_("stop the agent"), "."),
    "rewrite": Command("rewording", N_("change a message in place; later turns stay"), '. 40 --text "Use port 8080"'),
    "trim": Command(
        "trimming",
        N_("replace a tool's output, images, reasoning or arguments with a short note"),
        ". --over 2k --edges",
    ),
    "redact": Command("redacting", N_("replace a secret with [redacted], everywhere in the context"), "--all"),
    "summarize": Command("rewording", N_("put a short note in the place of whole turns"), ". 40..95 --ask-model"),
    "shrink": Command(
        "trimming", N_("trim what does the least harm, until the context is down to a target"), ". --to 40%"
    ),
    "restore": Command("editing", N_("bring back one stretch of hidden messages"), ". 120"),
    "undo": Command("editing", N_("take back the newest edit"), "."),
    "redo": Command("editing", N_("make the edit that was last undone again"), "."),
    "copy": Command(
        "copying", N_("make a new session of what the model gets, even from a log that DSH refuses"), ". --until 95"
    ),
    "doctor": Command("doctor", N_("find what breaks a session, and fix it"), ". --fix"),
    "queue": Command("queue", N_("list, deliver, retry or drop queued edits"), "flush --wait"),
    "connect": Command("setup", N_("install the bridge, through which edits reach DSH"), ""),
    "disconnect": Command("setup", N_("remove the bridge"), ""),
    "status": Command("setup", N_("say whether keine can reach DSH"), "--json"),
    "completion": Command("setup", N_("print a completion script for your shell"), "bash"),
    "help": Command("parser", N_("list the commands, or explain one"), "delete"),
}


def command_like(word: str) -> str | None:
    """The command that a mistyped word may stand for."""
    close = get_close_matches(word.lower(), COMMANDS, n=1, cutoff=0.65)
    return close[0] if close else None
