"""What in a context makes requests fail, or is not what its owner believes."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from keine_tui.history.authors import producer
from keine_tui.history.fold import History
from keine_tui.history.labels import failure_text, speaker, turn_error
from keine_tui.history.nodes import Kind, Node
from keine_tui.locale import _, ngettext, sentences
from keine_tui.log.events import Role
from keine_tui.log.faults import DELETED, FALSE_END, Fault
from keine_tui.log.sqlite_store import SQLITE_STORE
lazy from keine_tui.history.failures import Diagnosis, diagnose

type ImageMissing = Callable[[str], bool]
"""Whether the stored image with this attachment id is gone."""


class Remedy(Enum):
    REMOVE = "remove the message, or its step"
    MEND = "put a sound copy in its place"
    FINISH = "write the rest of a replay"
    REPLAY = "write it again as a message of its real role"


class Finding(NamedTuple):
    code: str
    seq: int | None
    message: str
    """What is wrong, and what it causes."""
    advice: str
    remedy: Remedy | None = None
    nodes: tuple[Node, ...] = ()
    """What the remedy acts on; without one, the suspects."""
    offers_shrink: bool = False


def unpaired(surface: Sequence[Node]) -> list[Node]:
    """Replies that lack a result, and results that lack their call."""
    found: list[Node] = []
    reply: Node | None = None
    waiting: set[str] = set()
    for node in surface:
        if node.role is Role.ASSISTANT and node.facts.sent:
            if reply and waiting:
                found.append(reply)
            reply = node
            waiting = set(node.facts.call_ids)
        elif node.role is Role.TOOL:
            if node.facts.answers in waiting:
                waiting.remove(node.facts.answers)
            else:
                found.append(node)
    if reply and waiting:
        found.append(reply)
    return found


def is_retry_message(node: Node) -> bool:
    """DSH's Retry button logs an empty user message, which is not a fault."""
    return node.source.get("kind") == "retry"


def is_empty_user_message(node: Node) -> bool:
    return node.facts.empty and node.role is Role.USER and not is_retry_message(node)


def message_findings(surface: Sequence[Node], image_missing: ImageMissing) -> Iterator[Finding]:
    """Faults that lie in the messages themselves."""
    for node in unpaired(surface):
        if node.role is Role.TOOL:
            message = _("A tool result has lost its call, so every request fails.")
            yield Finding("orphan-result", node.seq, message, _("Remove the result."), Remedy.REMOVE, (node,))
        elif not node.awaits_results:
            message = _("A tool call has lost its result, so every turn fails before any request.")
            yield Finding("orphan-call", node.seq, message, _("Remove the rest of that step."), Remedy.REMOVE, (node,))
    for node in surface:
        if is_empty_user_message(node):
            yield _empty_message(node)
        if node.facts.lone_surrogate:
            yield _half_character(node)
        for image in node.facts.images:
            if not image.offloaded and image_missing(image.id):
                yield _missing_image(node, image.name)


def _empty_message(node: Node) -> Finding:
    message = _("An empty user message, written by {author}. Strict providers answer 400 to every request.")
    message = message.format(author=producer(node.source))
    return Finding("empty-message", node.seq, message, _("Put a placeholder in its place."), Remedy.REMOVE, (node,))


def _missing_image(node: Node, name: str) -> Finding:
    message = _("The stored image {name} is missing, so requests that need it fail.").format(name=name)
    return Finding("missing-image", node.seq, message, _("Put a note in the image's place."), Remedy.MEND, (node,))


def _half_character(node: Node) -> Finding:
    message = _("A message ({who}) holds half an emoji, a lone surrogate. Some providers answer 400 to every request.")
    if node.role is Role.SYSTEM:
        remedy = None
        advice = _("Fix the plugin or file that this part of the system prompt comes from.")
    elif node.role in (Role.USER, Role.TOOL):
        remedy = Remedy.MEND
        advice = _("Put a fixed copy in its place.")
    else:
        remedy = Remedy.REMOVE
        advice = _("Remove that step.")
    return Finding("lone-surrogate", node.seq, message.format(who=speaker(node)), advice, remedy, (node,))


def _false_tombstones(history: History) -> Iterator[Finding]:
    for span in history.spans:
        if span.restored or not span.stray:
            continue
        cited = [node.latest for node in span.stray]
        still_sent = [node for node in cited if not node.hidden_by and node.kind not in (Kind.MARKER, Kind.SYSTEM)]
        if still_sent:
            message = ngettext(
                "An edit by {author} names {n} message as hidden that the model still gets.",
                "An edit by {author} names {n} messages as hidden that the model still gets.",
                len(still_sent),
            ).format(author=span.by, n=len(still_sent))
            advice = _("Remove those messages.")
            yield Finding("false-tombstone", span.seq, message, advice, Remedy.REMOVE, tuple(still_sent))


def unfinished_replays(surface: Sequence[Node]) -> Iterator[Finding]:
    for node in surface:
        span = node.span
        if span and span.cut_short:
            missing = len(span.originals) - span.copied
            message = ngettext(
                "An undo or a restore was cut off, and {n} message is missing from the context.",
                "An undo or a restore was cut off, and {n} messages are missing from the context.",
                missing,
            ).format(n=missing)
            yield Finding("cut-off-edit", span.seq, message, _("Finish that edit."), Remedy.FINISH, (node,))


def _find_plugin_replies(surface: Sequence[Node]) -> Iterator[Finding]:
    """Only a failed turn suggests that the plugin which converts these messages is no longer loaded."""
    for node in surface:
        if node.role is Role.ASSISTANT and node.event and node.event.type == "user/message" and node.facts.calls:
            message = _("dsh-message-recall edited a reply that calls tools. Without that plugin, every turn fails.")
            advice = _("Write it again as an ordinary reply.")
            yield Finding("plugin-reply", node.seq, message, advice, Remedy.REPLAY, (node,))


def _diagnosis(history: History, surface: Sequence[Node]) -> Diagnosis | None:
    if not history.state.failures:
        return None
    return diagnose(history, surface)


def untested_text() -> str:
    return _("The last turn failed, and something has changed since. The cure is untested until a turn succeeds.")


def _failure(history: History, surface: Sequence[Node]) -> Finding | None:
    diagnosis = _diagnosis(history, surface)
    if diagnosis is None:
        return None
    last = history.state.failures[-1]
    turns = len(history.state.failures)
    message = ngettext("The last turn failed: {error}", "The last {n} turns failed: {error}", turns)
    message = message.format(n=turns, error=failure_text(turn_error(last.data())))
    suspects = tuple(diagnosis.suspects)
    seq = suspects[0].seq if suspects else last.seq
    return Finding(diagnosis.code, seq, message, diagnosis.advice, None, suspects, diagnosis.is_overflow)


def cure_is_untested(history: History) -> bool:
    """The last turn failed, and its cause may be gone."""
    return bool(history.state.failures) and _diagnosis(history, history.surface.nodes()) is None


def context_findings(
    history: History, surface: Sequence[Node], image_missing: ImageMissing, suspects: Sequence[Node] | None = None
) -> list[Finding]:
    """`suspects` are the part of the surface that may have a faulty message, if that is known."""
    in_messages = message_findings(surface if suspects is None else suspects, image_missing)
    found = [*unfinished_replays(surface), *in_messages, *_false_tombstones(history)]
    if history.state.failures:
        found += _find_plugin_replies(surface)
    failure = _failure(history, surface)
    if failure is None:
        return found
    # The host reports a missing image as a network error, and editing does help with that.
    if failure.code == "provider-unavailable" and any(finding.code == "missing-image" for finding in found):
        return found
    return [*found, failure]


def false_end_text() -> str:
    return _("DSH takes it for the end of the log, and cuts off the rest as it opens the session. Copy it first.")


def file_finding(fault: Fault) -> Finding:
    if fault.code in ("too-large", "newer-format", SQLITE_STORE, DELETED):
        return Finding(fault.code, fault.seq, fault.message, _("keine cannot check this log."))
    advice = _("keine never rewrites a log. `keine copy` makes a new session that goes on from it.")
    if fault.code == "breaks-list":
        effect = _("It makes DSH's whole session list fail.")
        advice = _("Move that file out of the sessions folder.")
    elif fault.code == FALSE_END:
        effect = false_end_text()
    elif fault.code in ("not-a-log", "unreadable", "bad-archive"):
        effect = _("DSH will not open this session.")
        advice = _("keine can read nothing of it. Put the file back from a backup, if you have one.")
    elif fault.fatal:
        effect = _("DSH will not open this session.")
    else:
        effect = _("DSH opens the session, and drops the rest.")
    return Finding(fault.code, fault.seq, sentences(fault.message, effect), advice)
