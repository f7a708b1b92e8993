"""Reverses what an edit did. That is an undo; done to an undo, it is a redo. See history/past_edits.py."""

from itertools import groupby
from typing import assert_never

from keine_tui.edits.changes import Hide, Rename, Revision, Reword, Summarize
from keine_tui.edits.events import content_for_copy, display_of
from keine_tui.edits.hiding import hide_turns
from keine_tui.edits.markers import marker_for
from keine_tui.edits.planning import PlanBuilder
from keine_tui.edits.rerolls import hide_answers
from keine_tui.edits.restoring import bring_back, bring_back_version, require_outside_summaries
from keine_tui.errors import Refusal
from keine_tui.history.marks import Op
from keine_tui.history.nodes import Node, Span, SpanKind
from keine_tui.history.past_edits import Act, Deed
from keine_tui.history.versions import holds_a_version, is_reroll
from keine_tui.locale import _
from keine_tui.log.events import Role
from keine_tui.log.values import Json


def reverse(builder: PlanBuilder, deeds: list[Deed], op: Op | None) -> None:
    """`op` is that of the edit itself. Adds no change if nothing of the deeds is in force any more."""
    for act, group in groupby(reversed(deeds), key=lambda deed: deed.act):
        nodes = [deed.node for deed in group]
        match act:
            case Act.SENT:
                _remove_turn_of(builder, nodes[0])
            case Act.OPENED:
                _cover_all_again(builder, nodes)
            case Act.RENAMED:
                _rename_back(builder, nodes[0].data())
            case Act.COVERED if op is Op.KEEP:
                _swap_back(builder, _with_their_wrappings(builder, nodes))
            case Act.COVERED:  # All are opened at once, so that what follows them is replayed only once.
                bring_back(builder, _with_their_wrappings(builder, nodes))
            case _:
                assert_never(act)


def _swap_back(builder: PlanBuilder, holders: list[Node]) -> None:
    if len(holders) == 1 and holds_a_version(holders[0]):
        bring_back_version(builder, holders[0])
    else:
        bring_back(builder, holders)


def _remove_turn_of(builder: PlanBuilder, prompt: Node) -> None:
    context = builder.context
    require_outside_summaries((context.conversation.path_to(prompt) or [])[1:])
    current = context.current_wording(prompt)
    if current and is_reroll(prompt):
        hide_answers(builder, current)
    elif current:
        # A marker that the model reads would make the request differ from the one before the prompt.
        hide_turns(builder, [context.nodes().index(current)], silently=builder.situation.own_turns)
        builder.notes.append(_("The new turn that the prompt started is deleted too."))


def _with_their_wrappings(builder: PlanBuilder, holders: list[Node]) -> list[Node]:
    """DSH's pruning or a mend may have put a holder inside one of its own, which is no edit to undo first."""
    own = {holder.base for holder in holders}
    found: list[Node] = []
    for holder in holders:
        path = builder.context.conversation.path_to(holder) or []
        require_outside_summaries(path)
        for outer in path:
            if outer.base not in own and outer.span and len(outer.span.hidden) > 1:
                raise _covered_since(outer.span)
        found += path
    return found


def _covered_since(span: Span) -> Refusal:
    message = _("A later edit (seq {seq}) covers the one to undo. Restore that edit first.")
    return Refusal("not-restorable", message.format(seq=span.seq))


def _rename_back(builder: PlanBuilder, titles: Json) -> None:
    if builder.context.conversation.title == titles["title"] != titles["was"]:  # Else it has been renamed since.
        builder.add(Rename(titles["was"], titles["title"]))


def _cover_all_again(builder: PlanBuilder, holders: list[Node]) -> None:
    """Innermost first. Revisions share one replay, until a holder comes that hides one of them."""
    unwritten: set[Node] = set()
    for holder in holders:
        if holder.span is None:
            continue
        if any(node.base in unwritten for node in holder.span.hidden):
            builder.write_revisions()
            unwritten = set()
        _cover_again(builder, holder)
        if holder.span.is_revision or holder.role is Role.ASSISTANT:
            unwritten.add(holder.base)
    builder.write_revisions()


def _cover_again(builder: PlanBuilder, holder: Node) -> None:
    """Put a copy of the holder over what came out of it."""
    span = holder.span
    if span is None or builder.context.conversation.path_to(holder):
        return
    run = _run_of(builder, span.hidden)
    if not run:
        return

    if span.is_revision or holder.role is Role.ASSISTANT:  # Only a replay can write another plugin's edited reply.
        builder.revise(run[0], Revision(holder.message, display_of(holder), again=span))
    elif span.kind is SpanKind.SUMMARIZED:
        builder.add(Summarize(run, content_for_copy(holder), again=span))
    elif span.kind.rewords:
        builder.add(Reword(run, content_for_copy(holder), again=span))
    elif holder.role is Role.USER:
        builder.add(Hide(run, content_for_copy(holder), again=span))
    elif builder.situation.own_turns:
        builder.add(Hide(run, None, again=span))
    else:
        builder.add(Hide(run, marker_for(run, run, builder.context.conversation.surface), again=span))


def _run_of(builder: PlanBuilder, messages: list[Node]) -> list[Node]:
    """The stretch of the surface where these messages are now. Those that a replay left out are passed over."""
    conversation = builder.context.conversation
    standing: list[Node] = []
    for message in messages:
        path = conversation.path_to(message)
        if path:
            require_outside_summaries(path[1:])
            standing.append(path[-1])
    if not standing:
        return []

    run = conversation.surface.between(standing[0].seq, standing[-1].seq)
    expected = set(standing)
    if not run or any(node.replayable and node not in expected for node in run):
        raise Refusal("not-restorable", _("The messages of that edit are no longer side by side. Delete them instead."))
    return run
