"""Why the latest turns failed, as far as the error says, and which messages fit that cause."""

import os
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from keine_tui.history.authors import DSH
from keine_tui.history.content import block_text, blocks
from keine_tui.history.fold import History
from keine_tui.history.labels import turn_error
from keine_tui.history.nodes import Kind, Node
from keine_tui.history.signing import is_signed
from keine_tui.history.weights import heaviest_first
from keine_tui.locale import _, sentences
from keine_tui.log.values import Json, number, string

_MOST_HEAVY_SUSPECTS = 20
_MOST_QUOTING_SUSPECTS = 10
_LONGEST_ERROR = 4000


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_STATUS_IN_TEXT = re.compile(r"(?:\A|HTTP |status(?: code)?[ :=]*|error code: )([45]\d\d)\b", re.IGNORECASE)
_OUTAGE_STATUSES = (401, 402, 403, 404, 405, 408, 429)
_OUTAGE = _any_of(
    r"\bAUTH\b|authenticat|unauthori[sz]ed|CREDENTIAL|api[ _-]?key|QUOTA|balance|billing|RATE.?LIMIT|overloaded",
    r"\bSERVER\b|TIMEOUT|timed out|TRANSPORT|STREAM_CLOSED|stream (?:ended|closed)|EMPTY_RESPONSE|NETWORK",
    r"NO_ADAPTER|UNKNOWN_MODEL|model.{0,60}(?:not found|not exist|not available|unavailable)|no such model",
    r"connection (?:error|refused|reset|closed)|fetch failed|socket hang up|\Aterminated|certificate",
    r"\bE(?:CONN\w+|NOTFOUND|AI_AGAIN|TIMEDOUT|PIPE)\b|service unavailable|bad gateway",
    r"余额|欠费|额度|限流|繁忙|超时|密钥|鉴权",
)
_OVERFLOW = _any_of(
    r"CONTEXT_WINDOW|context.{0,3}(?:length|window|size|limit)|(?:prompt|input) (?:is )?too long",
    r"too many (?:input )?tokens|input (?:length|token count)|(?:payload|request|entity|body) (?:is )?too large",
    r"上下文.{0,6}(?:超|过长)|超.{0,10}长度",
)
_ABOUT_IMAGES = _any_of(r"image|vision|multi-?modal|图片|图像|多模态")
_SIGNATURE = _any_of(r"signature|encrypted.content|thinking.{0,80}cannot be modified")
_NEEDS_REASONING = _any_of(
    r"(?:reasoning|thinking).{0,120}(?:passed back|missing|required|must)",
    r"(?:missing|expected).{0,40}(?:reasoning|thinking)",
)
_FOLDER_GONE = re.compile(r'directory does not exist: "?(.+?)"?\s*\Z')
_QUOTED = re.compile(r'"([^"\n]{3,})"|`([^`\n]{3,})`|\'([^\'\n]{3,})\'|“([^”\n]{2,})”|\b((?:call|toolu)_[\w-]{4,})')
_WRAPPED = re.compile(r'"message"\s*:\s*"((?:[^"\\]|\\.)*)"')
_PLAIN_WORD = re.compile(r"[A-Za-z_]{1,11}")


class Diagnosis(NamedTuple):
    code: str
    advice: str
    suspects: Sequence[Node] = ()
    outlasts_edits: bool = False
    """The cause can be seen to be still there, whatever has been changed since."""
    is_overflow: bool = False


def _edited_since_failure(history: History) -> bool:
    failed_at = history.state.failures[-1].seq
    return any(span.by != DSH for span in takewhile(lambda span: span.seq > failed_at, reversed(history.spans)))


def diagnose(history: History, surface: Sequence[Node]) -> Diagnosis | None:
    """For a history whose last turn failed. None if that may be cured now, which only the next turn can tell."""
    error = turn_error(history.state.failures[-1].data())
    text = _own_words(error)
    gone = _FOLDER_GONE.search(text)
    if gone:
        advice = _("The project folder is missing. Make it again, or copy the session to another: `keine copy --cwd`.")
        return None if os.path.isdir(gone[1]) else Diagnosis("folder-gone", advice)

    sent = [node for node in surface if node.facts.sent and node.kind not in (Kind.SYSTEM, Kind.MARKER)]
    diagnosis = _by_content(error, text, sent) or _outage(error, text) or _by_quote(error, text, sent)
    diagnosis = diagnosis or _without_a_clue(history, error, sent)
    selection = history.state.settings.get("model/selection")
    if selection and selection.seq > history.state.failures[-1].seq:
        return None
    if _edited_since_failure(history) and not diagnosis.outlasts_edits:
        return None
    return diagnosis


def _own_words(error: Json) -> str:
    """pi-ai gives the provider's whole JSON answer as the message."""
    text = string(error.get("message"))[:_LONGEST_ERROR]
    wrapped = _WRAPPED.search(text)
    return wrapped[1].replace('\\"', '"') if wrapped else text


def _status_of(error: Json) -> int:
    in_text = _STATUS_IN_TEXT.search(string(error.get("message"))[:_LONGEST_ERROR])
    return number(error.get("status")) or (int(in_text[1]) if in_text else 0)


def _by_content(error: Json, text: str, sent: list[Node]) -> Diagnosis | None:
    """These come before an outage, since gateways give them any status."""
    status = _status_of(error)
    if status in (401, 402):
        return None
    if status == 413 or _OVERFLOW.search(f"{string(error.get('code'))} {text}"):
        return _overflow(status, sent)

    if _ABOUT_IMAGES.search(text):
        suspects = [node for node in sent if any(not image.offloaded for image in node.facts.images)]
        advice = _("The provider complains of an image. Trim the images, or choose a model that takes them.")
    elif _SIGNATURE.search(text):
        suspects = [node for node in sent if is_signed(node.source)]
        advice = _(
            "The provider refuses signed reasoning. Delete these steps, or go back to the model that wrote them."
        )
    elif _NEEDS_REASONING.search(text):
        suspects = [node for node in sent if node.facts.calls and not node.facts.reasoning_tokens]
        advice = _("The provider wants reasoning with each tool call. Delete these steps, or turn thinking off.")
    else:
        return None
    if not suspects or (status >= 429 and _OUTAGE.search(text)):
        return None
    return Diagnosis("provider-error", advice, suspects, outlasts_edits=True)


def _overflow(status: int, sent: list[Node]) -> Diagnosis:
    advice = _(
        "The context is too large. Shrink it: `keine shrink SESSION --to 60%` proposes what to trim. "
        "Or trim or delete the heaviest messages yourself."
    )
    if status == 413:
        upload = _(
            "A 413 can also come from the log that DSH uploads with the request. "
            "The bridge withholds that once the session is edited; else turn session-log-deepseek off."
        )
        advice = sentences(advice, upload)
    return Diagnosis("provider-error", advice, heaviest_first(sent)[:_MOST_HEAVY_SUSPECTS], is_overflow=True)


def _outage(error: Json, text: str) -> Diagnosis | None:
    status = _status_of(error)
    unquoted = _QUOTED.sub("", text)  # What it quotes may be anything.
    if status in _OUTAGE_STATUSES or status >= 500 or _OUTAGE.search(f"{unquoted} {string(error.get('code'))}"):
        advice = _("Editing cannot help: check the key, the quota, the network or the provider's status.")
        return Diagnosis("provider-unavailable", advice, outlasts_edits=True)
    return None


def _is_from_the_host(error: Json) -> bool:
    return error.get("code") == "UNKNOWN" and not _status_of(error)


def _by_quote(error: Json, text: str, sent: list[Node]) -> Diagnosis | None:
    quotes = ["".join(groups) for groups in _QUOTED.findall(text)]
    telling = [quote for quote in quotes if not _PLAIN_WORD.fullmatch(quote)]
    if not telling:
        return None
    text_by_node = {node: _all_text_of(node) for node in sent}
    for quote in sorted(telling, key=len, reverse=True):
        holders = [node for node, its_text in text_by_node.items() if quote in its_text]
        if 0 < len(holders) <= _MOST_QUOTING_SUSPECTS:
            code = "host-error" if _is_from_the_host(error) else "provider-error"
            advice = _("The error quotes text that these messages hold. Delete them, or reword them.")
            return Diagnosis(code, advice, holders, outlasts_edits=True)
    return None


def _all_text_of(node: Node) -> str:
    return "\n".join([*map(block_text, blocks(node.message)), *node.facts.call_ids, node.facts.answers])


def _without_a_clue(history: History, error: Json, sent: list[Node]) -> Diagnosis:
    if _is_from_the_host(error):
        advice = _("This error comes from DSH or a plugin, not from the provider, so editing is unlikely to help.")
        return Diagnosis("host-error", advice)
    last_good = history.state.last_reply.seq if history.state.last_reply else -1
    first_failure = history.state.failures[0].seq
    entered = [node for node in sent if last_good <= node.base.seq < first_failure]
    advice = _("Remove or trim what entered the context after the last request that worked.")
    return Diagnosis("provider-error", advice, heaviest_first(entered))
