"""Describes a host and its limitations for `keine status`, the app's header and previews."""

from keine_tui.edits.notes import Reason
from keine_tui.hosts.capabilities import Feature, HostCapabilities
from keine_tui.locale import N_, _, sentences
lazy from keine_tui.editor.reasons import note_text

_LABELS_AND_EFFECTS = {
    Feature.EDIT: (N_("edits"), N_("keine can apply no edit on this DSH.")),
    Feature.OWN_TURN: (N_("trim and undo"), N_("This DSH cannot trim a tool's output or bring replies back.")),
    Feature.SEND: (N_("prompts"), N_("keine cannot send or resend a prompt on this DSH.")),
    Feature.IMAGES: (N_("new images"), N_("keine cannot attach a new image on this DSH.")),
    Feature.STOP: (N_("stopping"), N_("keine cannot stop the agent on this DSH.")),
    Feature.COPY: (N_("copies"), N_("This DSH cannot write a copy of a session.")),
    Feature.WAKE: (N_("closed sessions"), N_("Edits of a closed session wait until you open it in DSH.")),
    Feature.DRAFT: (N_("summary drafts"), N_("keine cannot have the model draft a summary on this DSH.")),
    Feature.SYSTEM_PROMPT: (
        N_("system prompt"),
        N_("keine cannot edit across a change of the system prompt on this DSH."),
    ),
    Feature.FORK_GUARD: (N_("forks"), N_("Forks and forked subagents get hidden text back on this DSH.")),
    Feature.TITLE_GUARD: (N_("title"), N_("The session's title keeps hidden text on this DSH.")),
    Feature.WINDOW_GUARD: (
        N_("window"),
        N_("DSH has not loaded keine's browser script, so DSH's own window does not follow edits."),
    ),
    Feature.SEARCH_GUARD: (N_("sidebar search"), N_("DSH's sidebar search still finds hidden text.")),
}


def format_host_name(capabilities: HostCapabilities) -> str:
    return f"DSH {capabilities.version}".rstrip()


def list_limited_features(capabilities: HostCapabilities) -> list[Feature]:
    """Return the features that do not work. Without any edit, the other limitations make no difference."""
    if not capabilities.supports(Feature.EDIT):
        return [Feature.EDIT]
    return [feature for feature in Feature if not capabilities.supports(feature)]


def get_feature_label(feature: Feature) -> str:
    label, _effect = _LABELS_AND_EFFECTS[feature]
    return _(label)


def describe_limitation(capabilities: HostCapabilities, feature: Feature) -> str:
    """Return what the lack of `feature` means for the user, followed by its cause."""
    _label, effect = _LABELS_AND_EFFECTS[feature]
    cause = capabilities.limitations[feature]
    if cause.reason is Reason.OLD_HOST:
        return sentences(_(effect), _("It is too old: upgrade it to 0.2 or later."))
    return sentences(_(effect), note_text(cause) if cause.detail else "")
