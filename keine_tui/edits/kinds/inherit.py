"""The edit with which the bridge brings a new fork into line with its parent. See bridge/forks/."""

from keine_tui.edits.kinds.intent import Intent
from keine_tui.edits.planning import Plan, Situation
from keine_tui.errors import Refusal
from keine_tui.history.marks import Op
from keine_tui.locale import N_, _


class Inherit(Intent):
    op = Op.INHERIT
    title = N_("Edits from the parent session")

    def plan(self, situation: Situation) -> Plan:
        message = _("Only a new fork takes over its parent's edits. Fork again, or make the edits in this session.")
        raise Refusal("not-plannable", message)
