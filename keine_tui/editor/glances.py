"""What the picker shows of a session that only its whole log, or a host, can tell."""

from typing import NamedTuple

from keine_tui.editor.counting import Counts, survey_session
from keine_tui.editor.loading import Watcher
from keine_tui.editor.session import Session
from keine_tui.editor.session_filter import State
from keine_tui.history.labels import gist
from keine_tui.history.nodes import Kind
from keine_tui.history.weights import Gauge, gauge
from keine_tui.hosts.bridge import Bridge
from keine_tui.log.home import Home, SessionRef

_PROMPTS_SHOWN = 50
_PROMPT_LENGTH = 120


class Glance(NamedTuple):
    counts: Counts | None = None
    refusal: str | None = None
    """Why DSH will not open it."""
    is_open: bool = False
    queued: int = 0
    gauge: Gauge | None = None
    turns: int = 0
    last_prompts: tuple[str, ...] = ()
    """Of those in the context, the newest last."""

    @property
    def states(self) -> set[State]:
        holds = {
            State.HIDDEN: self.counts is not None and self.counts.tombstones > 0,
            State.BROKEN: self.refusal is not None or (self.counts is not None and self.counts.is_failing),
            State.FAILED: self.counts is not None and self.counts.failed_turns > 0,
            State.QUEUED: self.queued > 0,
            State.OPEN: self.is_open,
        }
        return {state for state, is_so in holds.items() if is_so}


def glance_at(home: Home, ref: SessionRef, watcher: Watcher) -> Glance:
    session = Session(home, ref)
    counts, verdict = survey_session(session, watcher)
    states = [bridge.state(ref.id) for bridge in Bridge.published(home.path)]
    surface = session.history.surface.nodes()
    prompts = [node for node in surface if node.kind is Kind.PROMPT]
    return Glance(
        counts,
        verdict.reason if verdict.opens is False else None,
        is_open=any(state and state.live for state in states),
        queued=len(session.queue.entries()),
        gauge=gauge(session.history, surface) if counts else None,
        turns=len(prompts),
        last_prompts=tuple(gist(prompt, _PROMPT_LENGTH) for prompt in prompts[-_PROMPTS_SHOWN:]),
    )
