"""What each edit should do to a context, said as plainly as it can be. It imports nothing of keine's.

Undo and redo do not reverse anything here: they go back to a context that was kept.
"""

import math
from typing import NamedTuple

TRIMMED = "[output trimmed"


class Item(NamedTuple):
    role: str
    """prompt, reply, result, context, summary, or gap for what stands where messages were removed."""
    word: str = ""
    hides: tuple[Item, ...] = ()

    @property
    def hidden_words(self):
        return tuple(item.word for item in self.hides if item.word)


def gap(items):
    return Item("gap", hides=tuple(items))


def origin_of(item):
    """The number in the word of the first message that the item stands for. Later messages have higher ones."""
    while item.hides:
        item = item.hides[0]
    return int(item.word.lstrip("QAOUT"))


def oldest_in(item):
    """The lowest such number. After a swap of versions, the oldest message is not the first."""
    if item.hides:
        return min(map(oldest_in, item.hides))
    return origin_of(item) if item.word else math.inf


def _is_long(item):
    """A tool's own output is, and stays so when it is redacted."""
    return item.word.startswith("OUT") or (not item.word and any(map(_is_long, item.hides)))


class Edit(NamedTuple):
    before: list[Item]
    after: list[Item]
    turns_before: int
    sends: bool


class PlainModel:
    def __init__(self):
        self.context = []
        self.turns = []
        """What each turn added, in order. An undone prompt's turn is a gap."""
        self.done = []
        self.undone = []

    def words(self):
        return [item.word for item in self.context if item.word]

    def positions(self, *roles):
        return [at for at, item in enumerate(self.context) if item.role in roles]

    def holders(self):
        """Everything that hides something, each with the holders around it, outermost first."""
        found = []
        paths = [[item] for item in self.context]
        while paths:
            path = paths.pop()
            if path[-1].hides:
                found.append(path)
                paths += [[*path, inner] for inner in path[-1].hides]
        return found

    def add_turn(self, items):
        self.turns.append(items)
        self.context = self.context + items

    def _edit(self, after, turn=None):
        self.done.append(Edit(self.context, after + (turn or []), len(self.turns), sends=turn is not None))
        self.undone = []
        self.context = after
        if turn is not None:
            self.add_turn(turn)

    def _without(self, positions):
        after = []
        for at, item in enumerate(self.context):
            if at not in positions:
                after.append(item)
            elif at - 1 in positions:
                after[-1] = gap([*after[-1].hides, item])
            else:
                after.append(gap([item]))
        return after

    def step_at(self, at):
        if self.context[at].role not in ("reply", "result"):
            return range(at, at + 1)
        while self.context[at].role == "result":
            at -= 1
        stop = at + 1
        while stop < len(self.context) and self.context[stop].role == "result":
            stop += 1
        return range(at, stop)

    def delete(self, positions):
        self._edit(self._without({member for at in positions for member in self.step_at(at)}))

    def _end_of_turn(self, prompt):
        stop = min([at for at in self.positions("prompt", "summary") if at > prompt], default=len(self.context))
        while self.context[stop - 1].role == "gap":
            stop -= 1
        return stop

    def delete_turn(self, prompt):
        self._edit(self._without(range(prompt, self._end_of_turn(prompt))))

    def summarize(self, first_prompt, last_prompt, word):
        stop = self._end_of_turn(last_prompt)
        summary = Item("summary", word, tuple(self.context[first_prompt:stop]))
        self._edit([*self.context[:first_prompt], summary, *self.context[stop:]])

    def redact(self, start):
        """A word that starts so is no word any more."""
        self._edit([Item(item.role, "", (item,)) if item.word.startswith(start) else item for item in self.context])

    def delete_from(self, at, turn=None):
        """With a turn, it is a resend."""
        self._edit(self._without(range(self.step_at(at).start, len(self.context))), turn)

    def keep_version(self, prompt, others, kept):
        """The `others` gaps before the prompt are its versions. `kept` counts them by age, and that one comes back."""
        versions = self.context[prompt - others : prompt]
        returning = sorted(versions, key=origin_of)[kept]
        staying = [version for version in versions if version is not returning]
        self._edit([*self.context[: prompt - others], *staying, gap(self.context[prompt:]), *returning.hides])

    def send(self, turn):
        self._edit(self.context, turn)

    def reword(self, at, word):
        old = self.context[at]
        self._edit([*self.context[:at], Item(old.role, word, (old,)), *self.context[at + 1 :]])

    def long_results(self):
        return [at for at in self.positions("result") if _is_long(self.context[at])]

    def shrink(self):
        after = self.context.copy()
        for at in self.long_results():
            after[at] = Item("result", TRIMMED, (after[at],))
        self._edit(after)

    def compact(self, word, *, keeps_last_reply):
        """DSH puts a summary in the place of the context. Nothing under it can come back."""
        self.context = [Item("summary", word), *(self.context[-1:] if keeps_last_reply else [])]
        self.done = []
        self.undone = []

    def restore(self, path):
        context = self.context
        for holder in path:
            at = next(at for at, item in enumerate(context) if item is holder)
            context = [*context[:at], *holder.hides, *context[at + 1 :]]
        self._edit(context)

    def _turns_from(self, start):
        return [item for turn in self.turns[start:] for item in turn]

    def undo(self):
        edit = self.done.pop()
        self.undone.append(edit)
        if edit.sends:
            self.turns[edit.turns_before] = [gap(self.turns[edit.turns_before])]
        self.context = edit.before + self._turns_from(edit.turns_before)

    def redo(self):
        edit = self.undone.pop()
        self.done.append(edit)
        if edit.sends:
            self.turns[edit.turns_before] = list(self.turns[edit.turns_before][0].hides)
        self.context = edit.after + self._turns_from(edit.turns_before + edit.sends)
