"""Random edits among images, steering, compactions and other plugins: the real host does what the preview promised.

KEINE_EDITS and KEINE_SEED make a longer run.
"""

import os
import random
import re
import threading
from collections import Counter

from keine_tui.editor import delivery
from keine_tui.editor.preview import plan_for
from keine_tui.editor.queueing import enqueue
from keine_tui.editor.shrinking import options_for, shrink_of
from keine_tui.edits.extents import own_prompt, whole_step
from keine_tui.edits.future import FutureContext
from keine_tui.edits.kinds.deletions import Delete, DeleteFrom, DeleteTurn, Recall
from keine_tui.edits.kinds.redact import Redact
from keine_tui.edits.kinds.restore import Restore
from keine_tui.edits.kinds.rewrite import Rewrite, words_to_edit
from keine_tui.edits.kinds.shrink import Shrink
from keine_tui.edits.kinds.summary import Summary
from keine_tui.edits.kinds.trim import Trim
from keine_tui.edits.kinds.typed import Resend
from keine_tui.edits.kinds.undo import Redo, Undo
from keine_tui.edits.prompts import Prompt
from keine_tui.edits.secret import Secret
from keine_tui.edits.targets import targets_of
from keine_tui.edits.trimming import LineRange
from keine_tui.errors import Refusal
from keine_tui.history.content import BLANK, text_block, text_of
from keine_tui.history.nodes import TYPED, Kind
from keine_tui.history.tools import calls_of
from tests.support.rig import ADAPTERS, Reply, wait_for
from tests.support.talks import foreign_write, host_loads, output
from tests.support.tools import picture
from tests.support.wire import assert_sound, items, words

EDITS = int(os.environ.get("KEINE_EDITS", 60))
SEED = int(os.environ.get("KEINE_SEED", 1))
KINDS = [
    Recall,
    Delete,
    Delete,
    DeleteTurn,
    DeleteFrom,
    Resend,
    Rewrite,
    Rewrite,
    Trim,
    Trim,
    Redact,
    Summary,
    Shrink,
    Undo,
    Undo,
    Undo,
    Redo,
    Restore,
    Restore,
]
EXPECTED = {"not-restorable", "compacted", "nothing-to-undo", "nothing-to-redo", "nothing-to-trim", "no-prompt"}
EXPECTED |= {"not-rewritable", "nothing-to-do"}


def tags(nodes):
    return [word for node in nodes for word in re.findall(r"\b(?:Q|A|OUT)\d+", text_of(node.message))]


def reasoning_and_calls(request):
    sent = items(request)
    return tuple([value for kind, value in sent if kind == wanted] for wanted in ("thinking", "call"))


def padded(call):
    """With an argument that is large enough to trim."""
    name, arguments = call
    return name, arguments | {"description": "a long description " * 40}


class Story:
    def __init__(self, rig, rng):
        self.rig = rig
        self.rng = rng
        self.count = 0
        self.tally = Counter()
        self.just_undid = False
        self.sid = rig.create(rng.choice(list(ADAPTERS)))
        for _turn in range(3):
            self.turn()

    def tag(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def turn(self):
        """Returns the turn's first request."""
        rng = self.rng
        rig = self.rig
        release = threading.Event()
        steps = [
            Reply(
                self.tag("A"),
                [padded(output(self.tag(""), 30)) for _call in range(rng.randint(1, 3))],
                thinking="Let me think about that for a while.",
                hold=release,
            )
            for _step in range(rng.choice([0, 0, 1, 2]))
        ]
        asked = len(rig.model.requests)
        rig.model.script(*steps, Reply(self.tag("A")))
        prompt = self.tag("Q")
        images = [picture(f"#{self.count:06x}")] if rng.random() < 0.2 else []
        rig.send(self.sid, prompt, images)
        wait_for(lambda: len(rig.model.requests) > asked, "the request")
        if steps and rng.random() < 0.4:
            rig.send(self.sid, self.tag("Q"), mode="steer")
        release.set()
        rig.idle(self.sid)
        return rig.model.requests[asked]

    def interfere(self):
        """What else happens to a session: a compaction, or another plugin's tombstone."""
        nodes = self.rig.session(self.sid).history.surface.nodes()
        luck = self.rng.random()
        if luck < 0.06:
            self.rig.model.script(Reply(self.tag("A")))
            self.rig.command(self.sid, "/compact")
            self.rig.idle(self.sid)
            self.tally["compactions"] += 1
        elif luck < 0.2:
            seqs = [nodes[at].seq for at in whole_step(nodes, self.rng.randrange(1, len(nodes)))]
            source = self.rng.choice([{"kind": "user", "producer": "message-recall"}, {"kind": "plugin:dsh-keine"}])
            foreign_write(self.rig, self.sid, seqs, self.rng.choice([[], [text_block(BLANK)]]), source)
            self.tally["foreign tombstones"] += 1

    def intent(self, session):
        rng = self.rng
        kind = rng.choice(KINDS)
        nodes = session.history.surface.nodes()
        spans = session.history.listed_spans()
        if kind is Restore and spans:
            return Restore.of(rng.choice(spans))
        if kind is Redo or (self.just_undid and rng.random() < 0.3):
            return Redo()

        if kind is Redact and tags(nodes):
            return Redact(secret=Secret(rng.choice(tags(nodes))))
        if kind is Shrink:
            options = options_for(session)
            return shrink_of(options.reaching(options.tokens - rng.randint(1, 500)))

        wanted = {Recall: TYPED, Trim: (Kind.RESULT, Kind.REPLY, *TYPED)}.get(kind)
        pool = [node for node in nodes[1:] if node.kind in (wanted or set(Kind) - {Kind.MARKER, Kind.SYSTEM})]
        if kind in (Undo, Restore, Redact) or not pool:
            return Undo()
        chosen = rng.sample(pool, min(len(pool), rng.randint(1, 4) if kind in (Delete, Trim, Summary) else 1))
        if kind is Trim:
            lines = LineRange(1, 1) if [node.kind for node in chosen] == [Kind.RESULT] else None
            return Trim(targets_of(chosen), lines=lines, reasoning=rng.random() < 0.6, calls=rng.random() < 0.6)
        if kind is Summary:
            return Summary(targets_of(chosen), Prompt(self.tag("Q")))
        if kind not in (Resend, Rewrite):
            return kind(targets_of(chosen))
        edited = nodes[own_prompt(nodes, nodes.index(chosen[0]))] if kind is Resend else chosen[0]
        return kind(targets_of(chosen), Prompt(self.tag("Q"), words_to_edit(edited).attachments))

    def edit(self):
        """One edit, and the check of the request after it. False if keine refused."""
        rig = self.rig
        session = rig.session(self.sid)
        try:
            made = plan_for(session, self.intent(session), session.probe_hosts())
        except Refusal as refusal:
            assert refusal.code in EXPECTED, refusal
            self.tally["refused"] += 1
            return False
        self.just_undid = made.edit.op == "undo"
        future = FutureContext(session.history, [made.edit]).nodes()
        promised = tags(future)
        thoughts = [text_of(node.message, "reasoning") for node in future if node.facts.reasoning_tokens]
        promised_reasoning_and_calls = (thoughts, [call.arguments for node in future for call in calls_of(node)])
        if made.edit.sends:
            promised.append(made.edit.prompt.text)

        rig.model.script()
        cold = self.rng.random() < 0.07
        if cold:
            rig.stop(kill=self.rng.random() < 0.5)
            self.tally["restarts"] += 1
        enqueue(session, made)
        assert delivery.settle(session, made.edit, session.probe_hosts()).state == ("queued" if cold else "applied")
        rig.start()
        if made.edit.sends:
            rig.wake(self.sid)
            rig.idle(self.sid)
        request = self.turn()
        assert_sound(request)
        assert words(request)[:-1] == promised
        assert reasoning_and_calls(request) == promised_reasoning_and_calls
        images = sum(len(node.facts.images) for node in session.refresh().surface.nodes())
        assert [kind for kind, _value in items(request)].count("image") == images
        host_loads(rig, self.sid)
        assert rig.session(self.sid).faults() == [] and session.entries() == []
        self.tally[made.edit.op.value] += 1
        return True


def test_every_edit_does_what_its_preview_promised(rig):
    rng = random.Random(SEED)
    tally = Counter()
    done = 0
    expected_ops = {kind.op.value for kind in KINDS}
    while done < EDITS or (done < 3 * EDITS and not expected_ops <= tally.keys()):  # Another host gives another story.
        story = Story(rig, rng)
        goal = done + 15
        while done < goal:
            story.interfere()
            done += story.edit()
        tally += story.tally
    print(dict(tally))
    assert expected_ops <= tally.keys()
