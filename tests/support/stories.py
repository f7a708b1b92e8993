"""Random edits through the commands, each judged by the plain model. A subclass says which host applies them."""

import re
from collections import Counter
from typing import NamedTuple

from keine_tui.editor.preview import plan_for
from keine_tui.editor.queueing import enqueue
from keine_tui.edits.kinds.keep import KeepVersion
from keine_tui.edits.targets import targets_of
from keine_tui.errors import Refusal
from keine_tui.history.content import text_of
from keine_tui.history.nodes import Kind
from keine_tui.history.versions import version_number, versions_at
from tests.support.paper_host import TAG
from tests.support.plain_model import TRIMMED, Item, PlainModel

ROLES = {Kind.PROMPT: "prompt", Kind.REPLY: "reply", Kind.RESULT: "result", Kind.CONTEXT: "context"}
MOVES = {
    "talk": 3, "recall": 1, "delete": 3, "delete_turn": 1, "delete_from": 1, "rewrite": 4, "trim": 2, "resend": 2,
    "summarize": 2, "redact": 1, "send": 1, "foreign": 1, "restore": 5, "undo": 8, "redo": 5, "stop_or_start": 2,
    "keep_version": 5,
}  # fmt: skip
NEED_A_HOST = ("talk", "resend", "send", "foreign", "keep_version")


def word_in(text):
    found = TAG.search(text)
    return found[0] if found else ""


def words_of(nodes):
    return [word for word in (word_in(text_of(node.message)) for node in nodes if node.kind is not Kind.NOTICE) if word]


def first_seq(node):
    """Of the message's first appearance, before any copy or rewording."""
    node = node.base
    while node.span:
        node = node.span.covers[0].base
    return node.seq


class Picked(NamedTuple):
    at: int
    """The position in the model."""
    seq: int
    """By which a user would name it."""


class Story:
    """A subclass has: session(), run_turn(prompt, steps), will_answer(text), settle(), stop(), start(),
    hide_as_plugin(seqs), and check_host(move).
    """

    MOVES = MOVES
    NEED_A_HOST = NEED_A_HOST

    def __init__(self, keine, sid, rng):
        self.keine = keine
        self.sid = sid
        self.rng = rng
        self.model = PlainModel()
        self.running = True
        self.told = []
        self.tally = Counter()
        self.newest_tag = 0
        self.oldest_span = 0
        """Those with a lower seq lie inside a compaction."""
        self._events_seen = 0

    def play(self, moves):
        for _turn in range(3):
            self.talk()
            self.check("talk")
        while not self.is_over(moves):
            move = self.choose_move()
            if (self.running or move not in self.NEED_A_HOST) and getattr(self, move)():
                self.told.append(move)
                self.tally[move if self.running else f"{move}, queued"] += 1
                self.check(move)
        if not self.running:
            self.stop_or_start()
        self.talk()
        self.check("talk")

    def is_over(self, moves):
        return len(self.told) >= moves

    def choose_move(self):
        (move,) = self.rng.choices(list(self.MOVES), list(self.MOVES.values()))
        return move

    def check(self, move):
        session = self.session()
        assert session.faults() == []
        assert words_of(session.with_queued_edits().nodes()) == self.model.words(), self.told
        if not self.running:
            return
        assert session.entries() == [], self.told
        assert words_of(session.history.chat()) == self.model.words()
        self.check_spans()
        self.check_host(move)

    def check_spans(self):
        assert Counter(self.listed_spans().values()) == Counter(self.expected_spans()), self.told

    def expected_spans(self):
        return [path[-1].hidden_words for path in self.model.holders()]

    def listed_spans(self):
        spans = [span for span in self.keine.json("hidden", self.sid)["spans"] if span["seq"] >= self.oldest_span]
        return {span["seq"]: tuple(filter(None, (word_in(m["text"]) for m in span["messages"]))) for span in spans}

    def tag(self, prefix):
        self.newest_tag += 1
        return f"{prefix}{self.newest_tag}"

    def _new_items(self, *scripted):
        """What the conversation has added since this was last asked. A kill may have cut it short, after its prompt."""
        history = self.session().history
        new = [node for node in history.nodes.values() if node.seq >= self._events_seen]
        self._events_seen = history.events
        own = [node for node in new if node.appended and node.first_wording is node and node.kind in ROLES]
        items = [Item(ROLES[node.kind], word_in(text_of(node.message))) for node in own]
        assert tuple(item.word for item in items if item.word) in (scripted, scripted[:1]), self.told
        return items

    def pick(self, *roles):
        """None if no message can be named."""
        positions = self.model.positions(*roles)
        if not positions:
            return None
        at = self.rng.choice(positions)
        word = self.model.context[at].word
        if word in (TRIMMED, ""):
            return None
        for node in self.session().history.surface.nodes():
            if word_in(text_of(node.message)) == word:
                return Picked(at, node.seq)
        return None  # Only a queued edit has it so far.

    def run_edit(self, name, *arguments):
        result = self.keine.json(name, self.sid, *arguments, "--yes")
        assert "error" not in result, (result, self.told, name)
        if self.running:
            self.settle()

    def run_plan(self, session, plan):
        """For an edit that has no command."""
        enqueue(session, plan)
        self.settle()

    # ---- The moves. Each returns whether it could be made.

    def talk(self):
        steps = []
        for _step in range(self.rng.choice([0, 0, 1, 2])):
            steps.append([self.tag("A"), *(self.tag("OUT") for _call in range(self.rng.randint(1, 2)))])
        prompt = self.tag("Q")
        steps.append([self.tag("A")])
        self.run_turn(prompt, steps)
        self.model.add_turn(self._new_items(prompt, *(word for step in steps for word in step)))
        return True

    def _on_one(self, roles, command, change):
        picked = self.pick(*roles)
        if picked:
            self.run_edit(command[0], picked.seq, *command[1:])
            change(picked.at)
        return bool(picked)

    def recall(self):
        return self._on_one(["prompt"], ["recall"], lambda at: self.model.delete([at]))

    def delete(self):
        picked = [self.pick("prompt", "reply", "result", "summary") for _target in range(self.rng.randint(1, 3))]
        if not all(picked):
            return False
        self.run_edit("delete", *(seq for _at, seq in picked))
        self.model.delete([at for at, _seq in picked])
        return True

    def delete_turn(self):
        return self._on_one(["prompt"], ["delete", "--turn"], self.model.delete_turn)

    def delete_from(self):
        return self._on_one(["prompt", "reply", "result"], ["delete-from"], self.model.delete_from)

    def rewrite(self):
        word = self.tag("Q")
        roles = ["prompt", "reply", "result", "summary"]
        return self._on_one(roles, ["rewrite", "--text", word], lambda at: self.model.reword(at, word))

    def summarize(self):
        picked = [self.pick("prompt") for _end in range(2)]
        if not all(picked):
            return False
        (first, first_seq), (last, last_seq) = sorted(picked)
        if not self.running and first != last:
            return False  # A range is of the log's context, which lacks the queued edits.
        word = self.tag("Q")
        self.run_edit("summarize", f"{first_seq}..{last_seq}", "--text", word)
        self.model.summarize(first, last, word)
        return True

    def redact(self):
        """Q1 is the start of Q12 too, so one redaction often changes several messages."""
        words = [word for word in self.model.words() if word != TRIMMED]
        if not words or not self.running:  # Redo could not queue it again.
            return False
        start = re.match(r"\D+\d", self.rng.choice(words))[0]
        self.run_edit("redact", "--text", start)
        self.model.redact(start)
        return True

    def trim(self):
        return self._on_one(["result"], ["trim"], lambda at: self.model.reword(at, TRIMMED))

    def resend(self):
        prompt, answer = self._next_exchange()
        command = ["resend", "--text", prompt]
        return self._on_one(["prompt"], command, lambda at: self.model.delete_from(at, self._new_items(prompt, answer)))

    def send(self):
        prompt, answer = self._next_exchange()
        self.run_edit("send", "--text", prompt)
        self.model.send(self._new_items(prompt, answer))
        return True

    def _next_exchange(self):
        answer = self.tag("A")
        self.will_answer(answer)
        return self.tag("Q"), answer

    def keep_version(self):
        session = self.session()
        nodes = session.history.surface.nodes()
        prompts = [at for at, node in enumerate(nodes) if node.kind is Kind.PROMPT]
        resent = [number for number, at in enumerate(prompts) if version_number(nodes, at)]
        if not resent:
            return False
        number = self.rng.choice(resent)
        holders = [node for node in versions_at(nodes, prompts[number]) if node.kind is Kind.MARKER]
        kept = self.rng.randrange(len(holders))
        try:
            plan = plan_for(session, KeepVersion(targets_of([holders[kept]])), session.probe_hosts())
        except Refusal as refusal:
            assert refusal.code == "out-of-order", self.told
            return False
        self.run_plan(session, plan)
        self.model.keep_version(self.model.positions("prompt")[number], len(holders), kept)
        return True

    def foreign(self):
        picked = self.pick("prompt")
        if picked:
            self.hide_as_plugin([picked.seq])
            self.model.delete([picked.at])
        return bool(picked)

    def restore(self):
        spans = self.listed_spans()
        if not spans:
            return False
        seq = self.rng.choice(sorted(spans))
        paths = [path for path in self.model.holders() if path[-1].hidden_words == spans[seq]]
        if not self.running or "keep_version" in self.told:
            error = self.keine.json("restore", self.sid, seq, "--dry-run").get("error")
            if error and (not self.running or error["code"] == "out-of-order"):
                return False  # A queued edit restores it already, or it is a version that can only be kept.
        if len(paths) > 1:  # They hide only what has no word, and cannot be told apart.
            return False
        self.run_edit("restore", seq)
        self.model.restore(paths[0])
        return True

    def _require_refusal(self, command):
        """After a compaction there may be edits left that it covers."""
        code = self.keine.refusal(command, self.sid)["code"]
        assert code == f"nothing-to-{command}" or self.oldest_span, self.told

    def undo(self):
        if not self.model.done:
            self._require_refusal("undo")
            return False
        self.run_edit("undo")
        self.model.undo()
        return True

    def redo(self):
        if not self.model.undone:
            self._require_refusal("redo")
            return False
        self.run_edit("redo")
        self.model.redo()
        return True

    def stop_or_start(self):
        if self.running:
            self.stop()
        else:
            self.start()
            self.settle()
        self.running = not self.running
        return True
