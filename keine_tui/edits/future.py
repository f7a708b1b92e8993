"""The context as it will be once the queued edits have been applied."""

from collections.abc import Iterable
from copy import copy

from keine_tui.edits.edit import Edit
from keine_tui.edits.locating import Locator
from keine_tui.edits.progress import Progress
from keine_tui.edits.steps import Renaming, Replacing, Way, Write, digest_of
from keine_tui.history.fold import History
from keine_tui.history.nodes import Kind, Node, SpanKind
from keine_tui.history.past_edits import PastEdits
from keine_tui.log.events import ROLES, Role


class FutureContext:
    """The events of each edit go through the same fold as the log's. It holds until the history is next refreshed.

    A queued prompt is not in it, since the agent takes that up only after every other edit.
    """

    def __init__(self, history: History, queued: Iterable[Edit] = ()) -> None:
        self.history = history
        self.conversation = history.conversation.branch()
        self.locator = Locator(self.conversation.surface)
        self.edits: list[Edit] = []
        """The queued edits that still fit."""
        self.edit_by_message: dict[Node, Edit] = {}
        """The messages of the log that one of those will take away or change."""
        self._next_seq = history.events
        for edit in queued:
            self._apply(edit)

    def branch(self) -> FutureContext:
        """One that can be written to without changing this one."""
        other = copy(self)
        other.conversation = self.conversation.branch()
        other.locator = self.locator.copy_for(other.conversation.surface)
        return other

    def nodes(self) -> list[Node]:
        return self.conversation.surface.nodes()

    def past_edits(self) -> PastEdits:
        return PastEdits(self.conversation.deeds)

    def current_wording(self, node: Node) -> Node | None:
        """The message as it stands on the surface, whatever has copied or reworded it. None if it is hidden."""
        path = self.conversation.path_to(node)
        if path is None:
            return None
        for holder in path[1:]:
            summarizes = holder.span is not None and holder.span.kind is SpanKind.SUMMARIZED
            if summarizes or holder.kind is not node.kind or holder.kind is Kind.MARKER:
                return None
        return path[-1]

    def write(self, step: Replacing, covered: list[Node], time: int) -> list[Node]:
        """Fold the events of one step. Returns the nodes of its messages."""
        first, *appended = step.message_writes
        holder = self._node_for(_completed(first, covered[0]), time)
        self.conversation.replace(holder, covered, first.mark)
        written = [holder]
        for write in appended:
            node = self._node_for(write, time)
            self.conversation.append(node)
            written.append(node)
        return written

    def rename(self, step: Renaming, time: int) -> None:
        title = self.conversation.title
        if digest_of(title) == step.was:
            title = step.title
        self.conversation.rename(title, step.mark, self._next_seq, time)
        self._next_seq += 1

    def _node_for(self, write: Write, time: int) -> Node:
        node = Node(ROLES[write.type], self._next_seq, time, None, write.data)
        node.content_seq = write.copy_of
        self._next_seq += 1
        self.locator.add(node)
        return node

    def _apply(self, edit: Edit) -> None:
        """All of the edit, or none of it if a step no longer fits."""
        progress = Progress(edit, self.history)
        steps = [step for step in edit.replacing if not progress.step_done(step)]
        trial = self.branch() if len(steps) > 1 else self
        affected: list[Node] = []
        for step in steps:
            covered = trial.locator.covered_by(step)
            if covered is None:
                if step.optional:
                    continue
                return
            written = trial.write(step, covered, edit.created)
            if step.way is Way.REPLAY:
                staying = {node.base for node in written[1:]}
                covered = [node for node in covered if node.base not in staying]
            affected += covered

        self.conversation = trial.conversation
        self.locator = trial.locator
        self._next_seq = trial._next_seq
        for renaming in edit.steps:
            if isinstance(renaming, Renaming) and not progress.step_done(renaming):
                self.rename(renaming, edit.created)
        self.edits.append(edit)
        for node in affected:
            self.edit_by_message[node.latest] = edit


def _completed(write: Write, replaced: Node) -> Write:
    """A rewritten tool result brings only its content. The host takes the rest from the old one."""
    if write.role is not Role.TOOL:
        return write
    old = replaced.data()
    return write._replace(data=old | {"message": replaced.written_message() | write.message})
