"""What only a session's whole log can tell of it, for the lists of sessions."""

from typing import NamedTuple

from keine_tui.debug import log_error
from keine_tui.editor.loading import Watcher
from keine_tui.editor.session import Session
from keine_tui.editor.verdict import Verdict, learn_verdict, verdict_of, verdict_on_unreadable
from keine_tui.errors import Refusal


class Counts(NamedTuple):
    events: int
    failed_turns: int
    tombstones: int
    hidden: int
    """The messages under those."""
    is_failing: bool
    """Its newest turn failed."""


class Survey(NamedTuple):
    counts: Counts | None
    """None if the log cannot be read."""
    verdict: Verdict


def survey_session(session: Session, watcher: Watcher | None = None) -> Survey:
    try:
        history = session.refresh(watcher)
    except (Refusal, OSError) as error:
        log_error("counting a session", error)
        return Survey(None, verdict_on_unreadable(error))
    verdict = verdict_of(session)
    if verdict.opens is not True:
        learn_verdict(session, session.probe_hosts())
        verdict = verdict_of(session)
    counts = Counts(
        history.events,
        history.state.failed_turns,
        history.count_tombstones(),
        history.count_hidden_messages(),
        is_failing=bool(history.state.failures),
    )
    return Survey(counts, verdict)
