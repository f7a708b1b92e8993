"""Whoever works on a queue entry first claims it, by renaming its file. A claim ends with its process."""

import os
import time
from enum import StrEnum
from typing import NamedTuple

lazy import psutil

LEASE_SECONDS = 15
"""How long a keine's claim holds unless it is renewed. The bridge has no way to tell that a process id was reused."""

_CLOCK_SLACK = 60


class Claimant(StrEnum):
    HOST = "host"
    KEINE = "keine"


class Claim(NamedTuple):
    claimant: Claimant
    pid: int

    @classmethod
    def ours(cls) -> Claim:
        return cls(Claimant.KEINE, os.getpid())

    def __str__(self) -> str:
        return f"{self.claimant}-{self.pid}"

    def holds(self, dated: float) -> bool:
        """`dated` is when it was made or last renewed."""
        if self.claimant is Claimant.KEINE and abs(time.time() - dated) > LEASE_SECONDS:
            return False
        return process_runs(self.pid, dated)


def process_runs(pid: int, since: float = float("inf")) -> bool:
    """A process that started after `since` has only been given the same number."""
    try:
        process = psutil.Process(pid)
        return process.status() != psutil.STATUS_ZOMBIE and process.create_time() <= since + _CLOCK_SLACK
    except psutil.AccessDenied:
        return True
    except psutil.Error, OverflowError, ValueError:
        return False
