"""A few words for a queued edit."""

from collections.abc import Sequence

from keine_tui.edits.edit import Edit
from keine_tui.edits.entries import Entry
from keine_tui.edits.kinds.registry import kind_of, title_of
from keine_tui.history.labels import gist
from keine_tui.history.readable import Readable
from keine_tui.locale import _, sentences


def entry_title(entry: Entry) -> str:
    if entry.edit is None:
        return _("Unreadable edit")
    return title_of(entry.edit.op)


def target_ids(edit: Edit) -> list[str]:
    if edit.op is None:
        return []
    intent = kind_of(edit.op).from_arguments(edit.arguments, edit.prompt)
    return [target.id for target in intent.targets]


def entry_subject(entry: Entry, surface: Sequence[Readable]) -> str:
    """What was typed for the edit, else the start of the first message that it acts on."""
    edit = entry.edit
    if edit is None:
        return ""
    if edit.prompt and edit.prompt.text:
        return edit.prompt.text[:300]
    targets = set(target_ids(edit))
    for node in surface:
        if node.id in targets:
            return gist(node)
    return ""


def dropping_text(entry: Entry, surface: Sequence[Readable]) -> str:
    title = entry_title(entry)
    subject = " ".join(entry_subject(entry, surface)[:60].split())
    if subject:
        title = f"{title}: {subject}"
    text = _("This drops the queued edit “{title}”.").format(title=title)
    if entry.edit and entry.edit.prompt:
        return sentences(text, _("Its text becomes a draft."))
    return text
