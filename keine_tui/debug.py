"""The debug log, which KEINE_LOG=FILE turns on. People attach it to reports, so it never holds a message's text."""

import os
lazy import logging
lazy import traceback
lazy from logging import Logger

from keine_tui.errors import Refusal
from keine_tui.locale import _

_logger: Logger | None = None


def start_log() -> None:
    global _logger
    _logger = None
    path = os.environ.get("KEINE_LOG")
    if not path:
        return
    try:
        handler = logging.FileHandler(os.path.expanduser(path), encoding="utf-8")
    except OSError as error:
        message = _("The file that KEINE_LOG names cannot be written: {error}").format(error=error)
        raise Refusal("cannot-write", message) from error
    handler.setFormatter(logging.Formatter("%(asctime)s %(process)d %(threadName)s %(levelname)s %(message)s"))
    _logger = logging.Logger("keine", logging.DEBUG)
    _logger.addHandler(handler)


def log(event: str, *codes: object) -> None:
    """The codes are keine's own names and numbers, and never anything that a user typed or a log holds."""
    if _logger:
        _logger.debug(" ".join([event, *map(str, codes)]))


def log_error(doing: str, error: BaseException) -> None:
    """An error's own text may quote a message, so only its kind and its place are written."""
    if _logger is None:
        return
    kind = type(error).__name__
    if isinstance(error, Refusal):
        _logger.warning("%s: %s %s", doing, kind, error.code)
        return
    if isinstance(error, OSError):
        kind += f" errno {error.errno}"
    _logger.error("%s: %s\n%s", doing, kind, "".join(traceback.format_tb(error.__traceback__)).rstrip())
