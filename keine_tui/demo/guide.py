"""What the demo tells a newcomer, under the list of sessions."""

from pathlib import Path

from keine_tui.demo.host import has_ended, host_binary, window_address
from keine_tui.locale import _


class Guide:
    def __init__(self, home: Path) -> None:
        self._root = home.parent
        self._has_host = host_binary() is not None
        self._address: str | None = None

    def text(self) -> str:
        """It changes when the host has started, or has failed to."""
        if not self._has_host:
            return _(
                "Demo without DSH: edits are only queued. To see them take effect, install keine's demo extra, "
                "if DSH has a build for this system."
            )
        steps = _(
            "Demo: open a session, delete a message (d), then write (i) to the stand-in model. It says what it sees."
        )
        self._address = self._address or window_address(self._root)
        if has_ended(self._root):
            return _("Demo without DSH, which does not run on this system: edits are only queued.")
        if self._address is None:
            return f"{steps}\n{_('DSH is starting…')}"
        invitation = _("To watch DSH's own window follow your edits, open this in a browser:")
        return f"{steps}\n{invitation}\n{self._address}"
