"""What an applied edit did, as the log has it."""

from keine_tui.editor.titles import past_edit_title, title_of_spans, tokens_freed, unsend_title
from keine_tui.edits.edit import Edit
from keine_tui.edits.kinds.registry import title_of
from keine_tui.history.fold import History
from keine_tui.history.past_edits import PastEdits
from keine_tui.history.weights import gauge
from keine_tui.locale import _
from keine_tui.locale.units import short


def tokens_text(before: int, after: int) -> str:
    """Empty if the two are the same."""
    if before == after:
        return ""
    if short(before) == short(after):
        return _("{before} → {after} tokens").format(before=f"{before:,}", after=f"{after:,}")
    return _("{before} → {after} tokens").format(before=short(before), after=short(after))


def receipt(edit: Edit, history: History) -> str:
    """Like "Applied: Delete 6 turns · 103k → 79k tokens"."""
    edits = PastEdits(history.conversation.deeds).by_key
    own = edits.get(edit.key)
    if edit.unsends:
        return _("Applied: {edit}").format(edit=unsend_title())
    if own:
        deeds = own.deeds
        title = past_edit_title(own, edits.get(own.reverses))
    else:  # Another plugin's route has written it, without keine's marks.
        deeds = [deed for deed in history.conversation.deeds if deed.mark is None and deed.seq >= edit.seen]
        spans = [deed.node.span for deed in deeds if deed.node.span]
        title = title_of_spans(spans) if spans else title_of(edit.op)

    parts = [_("Applied: {edit}").format(edit=title)]
    if not edit.sends:
        after = gauge(history, history.surface.nodes()).tokens
        parts.append(tokens_text(after + tokens_freed(deeds), after))
    return " · ".join(filter(None, parts))
