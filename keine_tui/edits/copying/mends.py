"""What a copy can mend or leave out, and how its preview says so."""

from collections import Counter
from enum import Enum, auto
from typing import assert_never

from keine_tui.locale import ngettext


class Mend(Enum):
    MESSAGE_ID = auto()
    CALL_ID = auto()
    CALL_WITHOUT_RESULT = auto()
    RESULT_WITHOUT_CALL = auto()
    EMPTY_MESSAGE = auto()
    HALF_CHARACTER = auto()
    UNKNOWN_BLOCK = auto()
    LOST_ATTACHMENT = auto()
    TOOL_ANNOUNCEMENT = auto()
    UNKNOWN_EVENT = auto()
    HIDDEN_TODO = auto()


Mends = Counter[Mend]


def mend_texts(mends: Mends) -> list[str]:
    return [_wording(mend, mends[mend]).format(n=mends[mend]) for mend in Mend if mends[mend]]


def _wording(mend: Mend, n: int) -> str:
    match mend:
        case Mend.MESSAGE_ID:
            return ngettext(
                "{n} message gets a new id: its own was missing or repeated.",
                "{n} messages get new ids: theirs were missing or repeated.",
                n,
            )
        case Mend.CALL_ID:
            return ngettext(
                "{n} tool call gets a new id: its own was missing or repeated.",
                "{n} tool calls get new ids: theirs were missing or repeated.",
                n,
            )
        case Mend.CALL_WITHOUT_RESULT:
            return ngettext(
                "{n} tool call has no result, and gets a note as one.",
                "{n} tool calls have no result, and each gets a note as one.",
                n,
            )
        case Mend.RESULT_WITHOUT_CALL:
            return ngettext(
                "{n} tool result has no call, and is kept as plain context.",
                "{n} tool results have no call, and are kept as plain context.",
                n,
            )
        case Mend.EMPTY_MESSAGE:
            return ngettext("{n} empty message is left out.", "{n} empty messages are left out.", n)
        case Mend.HALF_CHARACTER:
            return ngettext("Half an emoji is replaced in {n} place.", "Half an emoji is replaced in {n} places.", n)
        case Mend.UNKNOWN_BLOCK:
            return ngettext(
                "{n} part of a message is of no kind that DSH can send, and is left out.",
                "{n} parts of messages are of no kind that DSH can send, and are left out.",
                n,
            )
        case Mend.LOST_ATTACHMENT:
            return ngettext(
                "keine cannot find {n} attachment. Unless DSH has it, a note takes its place.",
                "keine cannot find {n} attachments. A note takes the place of each that DSH does not have.",
                n,
            )
        case Mend.TOOL_ANNOUNCEMENT:
            return ngettext(
                "{n} announcement of changed tools is left out. DSH names its tools afresh.",
                "{n} announcements of changed tools are left out. DSH names its tools afresh.",
                n,
            )
        case Mend.UNKNOWN_EVENT:
            return ngettext("{n} event of an unknown type is left out.", "{n} events of unknown types are left out.", n)
        case Mend.HIDDEN_TODO:
            return ngettext(
                "{n} todo item is left out: it has words that are hidden.",
                "{n} todo items are left out: they have words that are hidden.",
                n,
            )
        case _:
            assert_never(mend)
