"""The commands that take new words: resend, send, rewrite and summarize."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from keine_tui.cli.context import Context
from keine_tui.cli.editing import edit, named_messages
from keine_tui.cli.output import warn
from keine_tui.cli.typing_in import is_interactive, text_option
from keine_tui.editor.draft_files import Draft, target_of_draft
from keine_tui.editor.session import Session
from keine_tui.editor.verdict import require_opens
from keine_tui.edits.extents import one_of_each_turn, own_prompt
from keine_tui.edits.images import load_image
from keine_tui.edits.kinds.rewrite import Rewrite, require_rewritable, words_to_edit
from keine_tui.edits.kinds.summary import Summary
from keine_tui.edits.kinds.typed import Resend, SendNew, TypedIntent
from keine_tui.edits.prompts import Prompt
from keine_tui.edits.targets import Target, lasting_target, positions_of, targets_of
from keine_tui.errors import Refusal
from keine_tui.history.nodes import Node
from keine_tui.locale import _
lazy from keine_tui.editor.summarizing import draft_summary
lazy from keine_tui.ui.desktop import edit_text


def run_resend(context: Context) -> int:
    session = context.session()
    targets, node = _message_to_edit(context, session, own_prompt)
    return edit(context, session, Resend(targets, _with_options(context, Prompt.of(node.message))))


def run_send(context: Context) -> int:
    args = context.args
    session = context.session()
    if args.text is not None or args.image or not is_interactive():
        return edit(context, session, SendNew(prompt=_with_typed(context, Prompt()), steers=args.steer))
    return _edit_or_keep(context, session, SendNew(prompt=Prompt(_from_editor(session, "")), steers=args.steer))


def run_rewrite(context: Context) -> int:
    args = context.args
    session = context.session()
    targets, node = _message_to_edit(context, session, lambda _nodes, position: position)
    require_rewritable(node)
    words = words_to_edit(node)
    if args.text is not None or args.image or args.drop or not is_interactive():
        return edit(context, session, Rewrite(targets, _with_options(context, words)))

    edited = Prompt(_from_editor(session, words.text), words.attachments)
    if edited == words:
        return edit(context, session, Rewrite(targets, edited))
    return _edit_or_keep(context, session, Rewrite(targets, edited))


def run_summarize(context: Context) -> int:
    args = context.args
    session = context.session()
    named = targets_of(named_messages(context, session))
    future = session.with_queued_edits()
    nodes = future.nodes()
    seqs = {nodes[position].seq for position in positions_of(named, future)}
    targets = tuple(map(lasting_target, one_of_each_turn(nodes, seqs)))
    if args.text is not None:
        return edit(context, session, Summary(targets, Prompt(text_option(args.text))))

    text = ""
    if args.ask_model:
        require_opens(session)
        text = draft_summary(session, targets, session.probe_hosts())
    elif not is_interactive():
        raise Refusal("empty-prompt", _("Give the note with --text, or have the model draft it with --ask-model."))
    if is_interactive() and not (args.ask_model and args.yes):
        text = _from_editor(session, text)
    return _edit_or_keep(context, session, Summary(targets, Prompt(text)))


def _message_to_edit(
    context: Context, session: Session, choose: Callable[[list[Node], int], int]
) -> tuple[tuple[Target, ...], Node]:
    """`choose` goes from the target's position to that of the message."""
    targets = targets_of(named_messages(context, session, only_one=True))
    future = session.with_queued_edits()
    nodes = future.nodes()
    node = nodes[choose(nodes, positions_of(targets, future)[0])]
    if node.event:  # If the edit is dropped, its draft then belongs to this message.
        targets = (Target.of(node),)
    return targets, node


def _with_options(context: Context, prompt: Prompt) -> Prompt:
    return _with_typed(context, prompt.without(context.args.drop))


def _with_typed(context: Context, prompt: Prompt) -> Prompt:
    args = context.args
    if args.text is not None:
        prompt = Prompt(text_option(args.text), prompt.attachments)
    limits = context.home.image_limits()
    for path in args.image:
        prompt = prompt.with_image(load_image(Path(path).expanduser(), limits), limits)
    return prompt


def _from_editor(session: Session, text: str) -> str:
    require_opens(session)
    return edit_text(text)


def _edit_or_keep(context: Context, session: Session, intent: TypedIntent) -> int:
    """For text that is nowhere else. It is a draft until the queue has it."""
    if not intent.prompt.text.strip() or not session.in_home:
        return edit(context, session, intent)
    draft = Draft.new(intent.prompt)
    if intent.targets:
        draft = Draft.of(intent.op, target_of_draft(intent.op, [target.id for target in intent.targets]), intent.prompt)
    with suppress(Refusal, OSError):  # On a full disk the edit says why it cannot be queued either.
        session.drafts.save(draft)
    try:
        return edit(context, session, intent, draft)
    finally:
        if draft in session.drafts.all():
            warn(_("The text is kept as a draft. In the app, Q lists the drafts."))
