"""Collects the changes of one edit, and checks the whole before it can be queued. It reads, and writes nothing."""

import os
from typing import NamedTuple, assert_never

from keine_tui.edits import checks
from keine_tui.edits.changes import Change, Hide, Revision
from keine_tui.edits.edit import Edit
from keine_tui.edits.effects import Effects, length_in_common
from keine_tui.edits.events import step_for, turn_for
from keine_tui.edits.future import FutureContext
from keine_tui.edits.markers import marker_for
from keine_tui.edits.policy import Policy, Turn
from keine_tui.edits.prompts import Prompt
from keine_tui.edits.replaying import replay_of, replay_start
from keine_tui.edits.signatures import sources_to_write
from keine_tui.edits.steps import Renaming, Replacing, Sending, Step, Unsending
from keine_tui.errors import Refusal
from keine_tui.history.conversation import Opening
from keine_tui.history.marks import Mark, Op
from keine_tui.history.nodes import Node
from keine_tui.history.past_edits import Deed, PastEdit
from keine_tui.history.problems import ImageMissing, is_empty_user_message
from keine_tui.locale import _
from keine_tui.locale.units import now
from keine_tui.log.events import ROLES, Role
from keine_tui.log.values import Json


class Situation(NamedTuple):
    """What an edit is planned on."""

    context: FutureContext
    image_missing: ImageMissing
    own_turns: bool
    """Whether the host lets keine write a turn of its own, as far as is known."""
    is_working: bool = False
    """A connected DSH has the session open in the middle of a turn."""
    may_stop: bool = False
    """The agent is working, and an edit that cuts its turn may stop it."""


class Recalled(NamedTuple):
    """The prompt that a recall takes back."""

    id: str
    prompt: Prompt


class Plan(NamedTuple):
    edit: Edit
    effects: Effects
    notes: list[str]
    """What only this kind of edit has to say in its preview."""
    deeds: list[Deed]
    """What the list of edits will record of it. A prompt that it sends is not among them."""
    reverses: PastEdit | None = None
    """For an undo or a redo, the edit that it is about."""

    @property
    def recalled(self) -> Recalled | None:
        if self.edit.op is not Op.RECALL:
            return None
        node = self.effects.goes[0]
        return Recalled(node.id, Prompt.of(node.message))


class PlanBuilder:
    """Each change takes effect in `context` as it is added, so the next one builds on it."""

    def __init__(self, situation: Situation, op: Op, reverses: str = "") -> None:
        """`reverses` is the edit that an undo or a redo is about."""
        self.situation = situation
        self.context = situation.context.branch()
        self.notes: list[str] = []
        self.withholds: tuple[str, ...] = ()
        """For the mark of the next change that the list of edits records."""
        self.op = op
        self._reverses = reverses
        self._key = os.urandom(6).hex()
        self._created = now()
        self._steps: list[Step] = []
        self._turns: set[Turn] = set()
        self._effects = Effects()
        self._prompts: list[Node] = []
        self._revisions: dict[Node, Revision] = {}

    @property
    def is_empty(self) -> bool:
        return not self._steps and not self._revisions

    def add(self, change: Change) -> None:
        step = step_for(change, self._mark_for(change), self.context.locator)
        match step:
            case Replacing():
                self._write(step)
            case Sending():
                prompt = Node(Role.USER, -1, self._created, None, step.prompt)
                checks.require_loadable([prompt])
                self._prompts.append(prompt)
            case Unsending():
                pass
            case Renaming():
                self.context.rename(step, self._created)
            case _:
                assert_never(step)
        self._steps.append(step)
        self._turns.add(turn_for(change))
        self._effects.add(change)

    def revise(self, node: Node, revision: Revision) -> None:
        """Unlike a change, it waits for `write_revisions` or `finish`, so that one replay serves for all of them."""
        self._revisions[node] = revision

    def write_revisions(self, sources: dict[Node, Json] | None = None) -> None:
        revisions = self._revisions
        sources = sources or {}
        self._revisions = {}
        nodes = self.context.nodes()
        for position, node in enumerate(nodes):
            if node in revisions or node in sources:
                rest = nodes[replay_start(nodes, position) :]
                self.add(replay_of(rest, Opening(rest, []), revisions, sources))
                return

    def _mark_for(self, change: Change) -> Mark:
        key = f"{self._key}.{len(self._steps)}"
        if isinstance(change, Hide) and change.along_the_way:
            return Mark(key, self._key, Op.MEND)
        if self.op is Op.REDO:
            return Mark(key, self._key, self.op, redoes=self._reverses)
        withholds: tuple[str, ...] = ()
        if not isinstance(change, Hide):
            withholds = self.withholds
            self.withholds = ()
        return Mark(key, self._key, self.op, undoes=self._reverses, withholds=withholds)

    def _write(self, step: Replacing) -> None:
        if step.place.to_end:
            self._require_no_queued_prompt()
        covered = self.context.locator.covered_by(step) or []
        role = ROLES[step.message_writes[0].type]
        checks.require_replaceable(role, covered, self.context.conversation.surface.first)
        checks.require_loadable(self.context.write(step, covered, self._created))

    def _require_no_queued_prompt(self) -> None:
        if any(edit.sends for edit in self.context.edits):
            message = _("A queued prompt is waiting to be sent. Undo it first, or let it go out.")
            raise Refusal("prompt-waiting", message)

    def finish(self, arguments: Json, prompt: Prompt | None = None) -> Plan:
        """Raises Refusal if the edit would do nothing, or would harm the session."""
        if self.is_empty:
            raise Refusal("nothing-to-do", _("There is nothing to change."))
        before = self.situation.context.nodes()
        self.write_revisions(self._sources_for_signatures(before))
        if not self._only_changes_inbox:  # That must not wait for a moment at which the context can be changed.
            self._cover_empty_messages()

        after = self.context.nodes() + self._prompts
        checks.require_no_new_fault(before, after, self.situation.image_missing, typed=prompt is not None)
        self._effects.weigh(before, after)
        for node in self._effects.changes:
            self._effects.rewordings.append((node, self.context.current_wording(node) or node))

        history = self.context.history
        edit = Edit(
            key=self._key,
            session=history.header.id,
            op=self.op,
            created=self._created,
            seen=history.events,
            steps=tuple(self._steps),
            policy=self._policy(),
            arguments=arguments,
            prompt=prompt,
        )
        new_deeds = self.context.conversation.deeds[len(self.situation.context.conversation.deeds) :]
        return Plan(edit, self._effects, self.notes, [deed for deed in new_deeds if deed.op is self.op])

    @property
    def _steers(self) -> bool:
        return any(isinstance(step, Sending) and step.steers for step in self._steps)

    @property
    def _only_changes_inbox(self) -> bool:
        return self._steers or any(isinstance(step, Unsending) for step in self._steps)

    def _sources_for_signatures(self, before: list[Node]) -> dict[Node, Json]:
        if (
            self._prompts or self._only_changes_inbox
        ):  # A prompt ends the context, so no reply follows what has changed.
            return {}
        nodes = self.context.nodes()
        sources = sources_to_write(self.context.conversation, length_in_common(before, nodes), self._revisions)
        if sources and not self.situation.own_turns:
            self.notes.append(_("The provider may refuse the signed reasoning after this. DSH 0.2 could drop it."))
            return {}
        return sources

    def _cover_empty_messages(self) -> None:
        """Strict providers refuse a request that has an empty user message, so every edit mends those too."""
        surface = self.context.conversation.surface
        empty = [node for node in surface.nodes() if is_empty_user_message(node)]
        going = set(empty)
        for node in empty:
            self.add(Hide([node], marker_for([node], going, surface), along_the_way=True))

    def _policy(self) -> Policy:
        if Turn.OWN in self._turns:
            turn = Turn.OWN
        elif Turn.OPEN in self._turns:
            turn = Turn.OPEN
        else:
            turn = Turn.NONE
        places = [step.place for step in self._steps if isinstance(step, Replacing)]
        to_end = any(place.to_end for place in places)
        sends = bool(self._prompts)
        policy = Policy.decide(turn, self._created, sends=sends, to_end=to_end, renames=self._effects.renames)
        if any(place.grows for place in places):
            return policy.stopping()
        return policy.steering() if self._steers else policy
