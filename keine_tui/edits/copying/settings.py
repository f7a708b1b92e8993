"""The model and the permissions of a copy."""

from typing import NamedTuple

from keine_tui.history.content import whole_characters
from keine_tui.history.fold import History
from keine_tui.log.values import Json, obj, string

_READ_ONLY = "read-only"
_WORKSPACE = "workspace-write"
_FULL_ACCESS = "danger-full-access"
_ASK = "ask"


class Permissions(NamedTuple):
    """Whatever is None is left to the host's defaults, as it is in the original."""

    sandbox: str | None
    approval: str | None
    preset: str | None
    plan_mode: bool
    stricter: bool = False
    """The original's could not be kept."""

    def events(self) -> list[tuple[str, Json]]:
        events: list[tuple[str, Json]] = []
        if self.preset:
            events.append(("permission/preset", {"preset": self.preset}))
        if self.sandbox:
            events.append(("sandbox/mode", {"mode": self.sandbox}))
        if self.approval:
            events.append(("approval/policy", {"policy": self.approval}))
        if self.plan_mode:
            events.append(("plan/mode", {"active": True}))
        return events


def _setting(history: History, event_type: str, name: str) -> str | None:
    """Empty if the event is there, and malformed."""
    event = history.state.settings.get(event_type)
    return string(event.data().get(name)) if event else None


def permissions_for(history: History, *, from_elsewhere: bool) -> Permissions:
    sandbox = _setting(history, "sandbox/mode", "mode")
    approval = _setting(history, "approval/policy", "policy")
    preset = _setting(history, "permission/preset", "preset")
    plan = history.state.settings.get("plan/mode")
    plan_mode = plan is not None and plan.data().get("active") is not False

    is_understood = sandbox in (None, _READ_ONLY, _WORKSPACE, _FULL_ACCESS) and approval in (None, _ASK, "never")
    if not is_understood or _may_have_lost_a_setting(history):
        return Permissions(_READ_ONLY, _ASK, None, plan_mode, stricter=sandbox != _READ_ONLY)
    # "auto" is full access under a reviewer, which this host may lack. A log from elsewhere grants nothing here.
    if sandbox == _FULL_ACCESS and (preset == "auto" or from_elsewhere):
        return Permissions(_WORKSPACE, _ASK, None, plan_mode, stricter=True)
    if preset == "auto" or not (preset or "").isprintable():
        preset = None
    return Permissions(sandbox, approval, preset, plan_mode)


def _may_have_lost_a_setting(history: History) -> bool:
    """An event that is lost, or read from a damaged frame, may have narrowed the permissions."""
    sandbox = history.state.settings.get("sandbox/mode")
    set_at = sandbox.seq if sandbox else -1
    if history.state.last_doubtful_permission > set_at:
        return True
    return any(gap.seq > set_at and gap.data().get("lost") != 0 for gap in history.gaps)


def model_for(history: History) -> Json | None:
    """The data of a `model/selection`: what was last chosen, else last asked, else last answered."""
    selection = history.state.settings.get("model/selection")
    request = history.state.settings.get("request/header")
    candidates = []
    if selection:
        candidates.append(selection.data())
    if request:
        header = obj(request.data().get("header"))
        config = dict(obj(header.get("config")))
        if obj(header.get("adapterDefaults")).get("reasoningEffort"):
            config.pop("reasoningEffort", None)
        candidates.append(config)
    reply = history.state.last_reply
    if reply and reply.event and not reply.event.page.salvaged:
        candidates.append(reply.source)

    for candidate in candidates:
        named = {
            name: whole_characters(string(candidate.get(name))) for name in ("provider", "model", "reasoningEffort")
        }
        if named["provider"] and named["model"]:
            return {name: value for name, value in named.items() if value}
    return None
