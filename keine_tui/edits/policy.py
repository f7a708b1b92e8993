"""When a host may apply an edit. It is decided here and travels with the edit; the bridge only obeys it."""

from enum import StrEnum
from typing import NamedTuple

from keine_tui.log.values import Json

OLDEST_EDITABLE_FORMAT = 3
"""DSH can never migrate an older log that holds any plugin's marks."""
OLDEST_FORMAT_FOR_TURNS = 4
"""An older host has no silent marker, and another shape for tool results. Its titles cannot carry a mark."""

_DAY = 24 * 60 * 60 * 1000


class Turn(StrEnum):
    """What an edit's events need around them."""

    NONE = "none"
    OPEN = "open"
    """Any open turn: the agent's, or else one of keine's own."""
    OWN = "own"
    """A turn in which nobody else writes."""


class WhenBusy(StrEnum):
    APPLY = "apply"
    WAIT = "wait"
    HOLD = "hold"


class Policy(NamedTuple):
    turn: Turn
    oldest_log_format: int
    expires: int | None
    """After this time, an edit that has not begun is held."""
    at_turn_start: WhenBusy
    """When the agent is about to take the first step of a turn."""
    in_mid_turn: WhenBusy
    """When it is about to take a later step."""
    stops: bool = False
    """The agent is stopped for it, unless it has gone on to another prompt or turn."""

    @classmethod
    def decide(cls, turn: Turn, created: int, *, sends: bool, to_end: bool, renames: bool = False) -> Policy:
        any_format = turn is Turn.NONE and not renames
        at_turn_start = WhenBusy.APPLY
        if sends or turn is Turn.OWN:
            # The turn that is starting will add to the context, so an edit that reaches its end cannot wait.
            at_turn_start = WhenBusy.HOLD if to_end else WhenBusy.WAIT
        return cls(
            turn=turn,
            oldest_log_format=OLDEST_EDITABLE_FORMAT if any_format else OLDEST_FORMAT_FOR_TURNS,
            # A forgotten prompt must not set the agent to work.
            expires=created + _DAY if sends else None,
            at_turn_start=at_turn_start,
            # The agent would go on without its prompt, and leave half a turn.
            in_mid_turn=WhenBusy.HOLD if to_end else at_turn_start,
        )

    def steering(self) -> Policy:
        return self._replace(at_turn_start=WhenBusy.APPLY, in_mid_turn=WhenBusy.APPLY)

    def stopping(self) -> Policy:
        """It counts on seqs, which the migration of an older log would change."""
        return self._replace(stops=True, oldest_log_format=OLDEST_FORMAT_FOR_TURNS)

    def to_json(self) -> Json:
        stored = self._asdict()
        if not self.stops:
            del stored["stops"]
        return stored

    @classmethod
    def from_json(cls, stored: Json) -> Policy:
        return cls(
            turn=Turn(stored["turn"]),
            oldest_log_format=stored["oldest_log_format"],
            expires=stored["expires"],
            at_turn_start=WhenBusy(stored["at_turn_start"]),
            in_mid_turn=WhenBusy(stored["in_mid_turn"]),
            stops=stored.get("stops", False),
        )
