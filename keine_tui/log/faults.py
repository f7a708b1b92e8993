"""What can be wrong with a log as a file."""

from typing import NamedTuple

FALSE_END = "false-end"
"""A damaged frame that looks like a torn end. The host may open the log, and then cuts off all that follows."""
UNKNOWN_TYPE = "unknown-type"
"""An event type that keine does not know. DSH adds types without a new format, so only a host can judge the log."""
DELETED = "deleted"
"""The log was deleted after keine had read it."""


class Fault(NamedTuple):
    code: str
    message: str
    seq: int | None = None
    fatal: bool = True
    """Whether the host refuses the session because of it."""


class Damage(Exception):
    """Nothing past this point can be read."""

    def __init__(self, code: str, message: str, seq: int | None = None, *, fatal: bool = True) -> None:
        super().__init__(message)
        self.fault = Fault(code, message, seq, fatal)
