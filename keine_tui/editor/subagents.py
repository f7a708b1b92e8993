"""Finds the session of the subagent that a tool call started."""

from keine_tui.editor.loading import read_unchecked
from keine_tui.errors import Refusal
from keine_tui.history.content import text_of
from keine_tui.history.readable import Readable
from keine_tui.history.subcalls import find_subagent_call
from keine_tui.log.home import Home, SessionRef
from keine_tui.log.lookup import archived_subagent_refs
from keine_tui.log.values import string


def find_subagent(parent: SessionRef, result: Readable, called_at: int) -> SessionRef | None:
    """A result names only a subagent that went on in the background. Any other is known by its task."""
    others = archived_subagent_refs(parent) if parent.entry or not parent.home else Home(parent.home).sessions()
    subagents = [ref for ref in others if ref.header.subagent and ref.id != parent.id]
    said = text_of(result.message).strip()
    for ref in subagents:
        if said == f"started subagent {ref.id}":
            return ref

    call = find_subagent_call(result)
    task = string(call.arguments.get("prompt")) if call else ""
    family = _with_ancestors(parent, others)  # A fork has its parent's calls too.
    children = [ref for ref in subagents if ref.header.parent in family and ref.header.created >= called_at]
    for ref in sorted(children, key=lambda ref: ref.header.created):
        if task and _was_given(ref, task):
            return ref
    return None


def _with_ancestors(ref: SessionRef, others: list[SessionRef]) -> set[str]:
    parent_by_id = {other.id: other.header.parent for other in others}
    family = {ref.id}
    ancestor = ref.header.parent
    while ancestor and ancestor not in family:
        family.add(ancestor)
        ancestor = parent_by_id.get(ancestor)
    return family


def _was_given(ref: SessionRef, task: str) -> bool:
    try:
        history = read_unchecked(ref.file())
    except Refusal, OSError:
        return False
    return any(task in text_of(prompt.message) for prompt in history.prompts.values())
