"""Numbers and times as people read them."""

import time
from datetime import date
from functools import lru_cache
from pathlib import Path

from keine_tui.locale import _


def short(count: int) -> str:
    """212, 3.1k, 128k, 1.2M."""
    if count < 1000:
        return str(count)
    value, unit = (count / 1000, "k") if count < 999_500 else (count / 1_000_000, "M")
    return f"{value:.0f}{unit}" if value >= 100 else f"{value:.1f}".removesuffix(".0") + unit


def file_size(count: int) -> str:
    if count < 1024:
        return f"{count} B"
    return f"{count / 1024:.0f} KB" if count < 1 << 20 else f"{count / (1 << 20):.1f} MB"


def mebibytes(count: int) -> str:
    """20, or 0.5."""
    return f"{round(count / (1 << 20), 3):g}"


def clock(ms: int, pattern: str = "%Y-%m-%d %H:%M") -> str:
    """Local time, to the minute. A log can hold a number that is no date."""
    return _clock_at(ms // 60_000, pattern)


@lru_cache(maxsize=256)
def _clock_at(minute: int, pattern: str) -> str:
    try:
        return time.strftime(pattern, time.localtime(minute * 60))
    except OverflowError, OSError, ValueError:
        return "?"


def now() -> int:
    return time.time_ns() // 1_000_000


def stamp(ms: int) -> str:
    """The time, and the day if it is not today."""
    return clock(ms, "%H:%M" if clock(ms, "%j %Y") == clock(now(), "%j %Y") else "%m-%d %H:%M")


def elapsed(since: int) -> str:
    """Like 0:07, or 12:30."""
    minutes, seconds = divmod(max(0, now() - since) // 1000, 60)
    return f"{minutes}:{seconds:02}"


def days_ago(ms: int) -> int | None:
    """By the calendar: 1 for any time yesterday."""
    try:
        return (date.fromtimestamp(now() / 1000) - date.fromtimestamp(ms / 1000)).days
    except OverflowError, OSError, ValueError:
        return None


def age(ms: int) -> str:
    minutes = (now() - ms) // 60_000
    if minutes < 1:
        return _("just now")
    if minutes < 60:
        return _("{n} min ago").format(n=minutes)
    days = days_ago(ms)
    if days == 0:
        return _("{n} h ago").format(n=minutes // 60)
    if days == 1:
        return _("yesterday")
    if days is not None and days < 30:
        return _("{n} d ago").format(n=days)
    return clock(ms, "%Y-%m-%d")


def short_path(path: str | None) -> str:
    """With ~ for the user's own folder."""
    if not path:
        return ""
    home = str(Path.home())
    rest = path.removeprefix(home)
    is_inside = rest != path and rest[:1] in ("", "/", "\\")
    return f"~{rest}" if is_inside else path
