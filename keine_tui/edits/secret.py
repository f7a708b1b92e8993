"""A string to redact, in each of the ways that a session may spell it."""

import json
import re
from urllib.parse import quote, quote_plus

from keine_tui.errors import Refusal
from keine_tui.locale import _

REDACTED = "[redacted]"
LONGEST_SECRET = 20_000

_TELLING_LINE = 16
"""A line of a secret that is at least this long is redacted by itself too: `read` puts a number before each line."""
_UNICODE_ESCAPE = re.compile(r"(?<=\\u)[0-9a-f]{4}")
_SPECIAL_IN_A_SHELL = re.compile(r'[$`"\\]')


class Secret:
    """It never prints its text."""

    def __init__(self, text: str) -> None:
        text = text.replace("\r\n", "\n").strip()
        if not text:
            raise Refusal("no-secret", _("The string to redact is empty."))
        if len(text) > LONGEST_SECRET:
            message = _("The string to redact may have {n} characters at most.")
            raise Refusal("too-long", message.format(n=f"{LONGEST_SECRET:,}"))
        if text in REDACTED:
            raise Refusal("no-secret", _("That string is a part of “[redacted]” itself. Give a longer one."))

        self.looks_like_json = '"' in text or "\\" in text
        lines = [line.strip() for line in text.split("\n")]
        plain = {text, text.replace("\n", "\r\n"), *(line for line in lines if len(line) >= _TELLING_LINE)}
        spellings = {spelling for each in plain for spelling in _spellings_of(each)}
        self._spellings = sorted(spellings, key=lambda spelling: (-len(spelling), spelling))
        self._pattern = re.compile("|".join(map(re.escape, self._spellings)))
        in_a_row = {escaped for spelling in spellings for escaped in (spelling, *_as_json(spelling))}
        self._clues = [clue.encode(errors="backslashreplace") for clue in in_a_row]

    def __repr__(self) -> str:
        return "<secret>"

    def is_in(self, text: str) -> bool:
        return any(spelling in text for spelling in self._spellings)

    def is_in_file(self, data: bytes) -> bool:
        """For JSON text."""
        return any(clue in data for clue in self._clues)

    def may_be_in_log(self, rows: bytes) -> bool:
        """A model may write any character of its arguments as an escape, which only parsing tells."""
        return self.is_in_file(rows) or b"\\\\u" in rows

    def redact(self, text: str) -> tuple[str, int]:
        """The text without it, and how often it was there."""
        if not self.is_in(text):  # This is far quicker than the pattern.
            return text, 0
        return self._pattern.subn(REDACTED, text)


def _as_json(text: str) -> set[str]:
    """As various programs write it inside a JSON string."""
    in_ascii = json.dumps(text)[1:-1]
    found = {
        json.dumps(text, ensure_ascii=False)[1:-1],
        in_ascii,
        _UNICODE_ESCAPE.sub(lambda digits: digits[0].upper(), in_ascii),
    }
    return found | {spelling.replace("/", "\\/") for spelling in found}


def _spellings_of(text: str) -> set[str]:
    once = _as_json(text)
    twice = {json.dumps(spelling, ensure_ascii=False)[1:-1] for spelling in once}
    data = text.encode(errors="replace")
    in_a_url = {quote(data, safe=""), quote_plus(data)}
    in_a_shell = {_SPECIAL_IN_A_SHELL.sub(r"\\\g<0>", text), text.replace("'", "'\\''")}
    return {text} | once | twice | in_a_url | in_a_shell
