"""Which of keine's features work on one host. bridge/capabilities.mjs writes the report that this module parses."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Self

from keine_tui.edits.edit import Edit
from keine_tui.edits.notes import Note, Reason
from keine_tui.edits.policy import OLDEST_EDITABLE_FORMAT, OLDEST_FORMAT_FOR_TURNS, Turn
from keine_tui.files import own_folder
from keine_tui.log.header import FORMAT
from keine_tui.log.values import Json, number, obj, read_json, string


class Feature(StrEnum):
    """The values are the keys of `failures` in the bridge's report."""

    EDIT = "edit"
    OWN_TURN = "own-turn"
    """Edits that need a turn: changes to tool results and replies, and restoring replies."""
    SEND = "send"
    IMAGES = "images"
    STOP = "stop"
    COPY = "copy"
    WAKE = "wake"
    """Opening a cold session to apply its queue."""
    DRAFT = "draft"
    SYSTEM_PROMPT = "system-prompt"
    """Rebuilding the system prompt after an edit has covered an update of its sections."""
    FORK_GUARD = "fork-guard"
    TITLE_GUARD = "title-guard"
    WINDOW_GUARD = "window-guard"
    SEARCH_GUARD = "search-guard"


GUARDS = (Feature.FORK_GUARD, Feature.TITLE_GUARD, Feature.WINDOW_GUARD, Feature.SEARCH_GUARD)
"""The features that keep hidden text out of some other place. The upload guard has its own type, `Upload`."""


class Upload(StrEnum):
    """What becomes of an edited session's log, which DSH sends to DeepSeek beside each request."""

    OFF = "off"
    """This host uploads no session's log."""
    WITHHELD = "withheld"
    ALLOWED = "allowed"
    """The user has told the bridge to leave the upload alone."""
    UNGUARDED = "unguarded"
    """The host does not let the bridge withhold it."""


@dataclass(frozen=True, slots=True)
class HostCapabilities:
    version: str = ""
    """Empty if the host does not report it. It is only displayed."""
    log_format: int = FORMAT
    upload: Upload | None = None
    limitations: frozendict[Feature, Note] = field(default_factory=frozendict)
    """The cause for each feature that does not work."""

    @classmethod
    def from_report(cls, report: Json) -> Self:
        """Parse a bridge's report. A general cause takes precedence over the probe failures that it explains."""
        log_format = number(report["logFormat"]) if "logFormat" in report else FORMAT
        limitations = {
            Feature(name): Note(Reason.UNSUPPORTED, string(cause))
            for name, cause in obj(report.get("failures")).items()
            if name in Feature
        }
        if report.get("ownTurn") is False:
            limitations[Feature.OWN_TURN] = Note(Reason.NO_OWN_TURN)
        if log_format < OLDEST_FORMAT_FOR_TURNS:
            limitations |= dict.fromkeys((Feature.OWN_TURN, Feature.COPY), Note(Reason.OLD_HOST))

        store = string(report.get("store")) or "jsonl"
        if log_format < OLDEST_EDITABLE_FORMAT:
            limitations[Feature.EDIT] = Note(Reason.OLD_HOST)
        elif log_format > FORMAT:
            limitations[Feature.EDIT] = Note(Reason.UNREADABLE_STORE, f"{store} v{log_format}")
        elif store != "jsonl":
            limitations[Feature.EDIT] = Note(Reason.UNREADABLE_STORE, store)
        if Feature.EDIT in limitations:
            limitations[Feature.COPY] = limitations[Feature.EDIT]

        upload = string(report.get("upload"))
        known_upload = Upload(upload) if upload in Upload else None
        return cls(string(report.get("version")), log_format, known_upload, frozendict(limitations))

    @classmethod
    def from_log_format(cls, log_format: int) -> Self:
        """Estimate the capabilities of the host that wrote a log of `log_format`."""
        return cls.from_report({"logFormat": log_format})

    def supports(self, feature: Feature) -> bool:
        return feature not in self.limitations

    @property
    def has_readable_store(self) -> bool:
        """False if the host converts each log that it reads into a form that keine cannot read."""
        limitation = self.limitations.get(Feature.EDIT)
        return limitation is None or limitation.reason is not Reason.UNREADABLE_STORE

    def find_limitation(self, edit: Edit) -> Note | None:
        """Return the reason why this host cannot apply `edit`, or None if it can."""
        if self.log_format < edit.policy.oldest_log_format:
            return Note(Reason.OLD_HOST)
        is_required = {
            Feature.EDIT: True,
            Feature.OWN_TURN: edit.policy.turn is not Turn.NONE,
            Feature.SEND: edit.sends or edit.unsends,
            Feature.IMAGES: bool(edit.prompt and edit.prompt.used_uploads()),
            Feature.STOP: edit.policy.stops,
        }
        for feature, required in is_required.items():
            if required and feature in self.limitations:
                return self.limitations[feature]
        return None


def load_last_capabilities(home: Path, build: str) -> HostCapabilities | None:
    """Load the report of the host that last ran on `home`. None unless the bridge named `build` wrote it."""
    report = read_json(own_folder(home) / "capabilities.json")
    return HostCapabilities.from_report(report) if report.get("build") == build else None
