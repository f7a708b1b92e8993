"""An edit that has been planned: what the queue stores."""

from typing import NamedTuple

from keine_tui.edits.policy import Policy
from keine_tui.edits.prompts import Prompt
from keine_tui.edits.steps import Replacing, Sending, Step, Unsending, step_from_json, step_to_json
from keine_tui.history.marks import Op, known_op
from keine_tui.log.values import Json


class Edit(NamedTuple):
    key: str
    session: str
    op: Op | None
    """None for a kind of edit that only a newer keine has. Its steps still apply."""
    created: int
    seen: int
    """How many events the log had when the edit was previewed."""
    steps: tuple[Step, ...]
    policy: Policy
    arguments: Json
    """Enough to preview it again. Only the edit's own kind reads them."""
    prompt: Prompt | None = None
    """What was typed for it."""

    @property
    def replacing(self) -> list[Replacing]:
        return [step for step in self.steps if isinstance(step, Replacing)]

    @property
    def required(self) -> list[Step]:
        """The steps without which it is not applied."""
        return [step for step in self.steps if not (isinstance(step, Replacing) and step.optional)]

    @property
    def sends(self) -> bool:
        return any(isinstance(step, Sending) for step in self.steps)

    @property
    def steers(self) -> bool:
        return any(isinstance(step, Sending) and step.steers for step in self.steps)

    @property
    def unsends(self) -> bool:
        return any(isinstance(step, Unsending) for step in self.steps)

    @property
    def to_end(self) -> bool:
        return any(step.place.to_end for step in self.replacing)

    def to_json(self) -> Json:
        return {
            "key": self.key,
            "session": self.session,
            "op": self.op,
            "created": self.created,
            "seen": self.seen,
            "steps": [step_to_json(step) for step in self.steps],
            "policy": self.policy.to_json(),
            "arguments": self.arguments,
            "prompt": self.prompt.to_json() if self.prompt else None,
        }

    @classmethod
    def from_json(cls, stored: Json) -> Edit:
        return cls(
            key=stored["key"],
            session=stored["session"],
            op=known_op(stored["op"]),
            created=stored["created"],
            seen=stored["seen"],
            steps=tuple(step_from_json(step) for step in stored["steps"]),
            policy=Policy.from_json(stored["policy"]),
            arguments=stored["arguments"],
            prompt=Prompt.from_json(stored["prompt"]) if stored["prompt"] else None,
        )
