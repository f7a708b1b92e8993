"""Whether DSH sends an edited session's log to DeepSeek, and how to say so."""

from pathlib import Path
from typing import assert_never

from keine_tui.hosts.capabilities import Upload
from keine_tui.hosts.finder import Hosts
from keine_tui.hosts.install import upload_allowed
from keine_tui.locale import _

_LEAKIEST_FIRST = (Upload.UNGUARDED, Upload.ALLOWED, Upload.WITHHELD, Upload.OFF)


def upload_state(home: Path, hosts: Hosts) -> Upload | None:
    """What the running hosts say, or else what the installed bridge will do. None without this keine's bridge."""
    reported = {found.state.capabilities.upload for found in hosts.routes if found.state.capabilities}
    if hosts.last_capabilities and hosts.last_capabilities.upload is Upload.UNGUARDED and not reported:
        return Upload.UNGUARDED
    for upload in _LEAKIEST_FIRST:
        if upload in reported:
            return upload
    if not hosts.installed or hosts.outdated:
        return None
    return Upload.ALLOWED if upload_allowed(home) else Upload.WITHHELD


def upload_text(upload: Upload | None) -> str:
    match upload:
        case None:
            return ""
        case Upload.OFF:
            return _("This DSH uploads no logs to DeepSeek.")
        case Upload.WITHHELD:
            return _(
                "The bridge withholds DSH's log upload to DeepSeek for the sessions that you edit, and their forks. "
                "`keine connect --upload allow` turns it back on. "
                "keine cannot take back what was sent before, or stop what DSH's feedback button sends."
            )
        case Upload.ALLOWED:
            return _(
                "DSH uploads edited sessions' logs to DeepSeek, hidden text too. "
                "`keine connect --upload withhold` stops that."
            )
        case Upload.UNGUARDED:
            return _(
                "This DSH does not let the bridge withhold DSH's log upload, so hidden text can reach DeepSeek. Turn "
                "the upload off in DSH's settings."
            )
        case _:
            assert_never(upload)
