"""The messages that an edit touches, under their turns. A row is not read from the log until it is shown."""

from itertools import groupby
from typing import NamedTuple

from keine_tui.editor.excerpts import around_redaction
from keine_tui.edits.planning import Plan
from keine_tui.history.amounts import Amount
from keine_tui.history.frozen import Freezer, Message
from keine_tui.history.labels import gist, speaker
from keine_tui.history.marks import Op
from keine_tui.history.nodes import Kind, Node
from keine_tui.history.rows import without_markers
from keine_tui.locale import _


class Words(NamedTuple):
    who: str
    text: str


class Row(NamedTuple):
    sign: str
    """− goes, + comes back, ~ changes, … stands for rows that are left out. A prompt that stays has none."""
    about: Message | Words
    tokens: int = 0
    turn: int = 0
    """The number of its turn, on the first row of each."""
    messages: int = 0
    """How many it stands for, if it is for all of a turn's."""

    @property
    def words(self) -> Words:
        if isinstance(self.about, Words):
            return self.about
        return Words(speaker(self.about), gist(self.about))

    @property
    def count_text(self) -> str:
        return Amount(self.messages).text if self.messages else ""


class Rows(NamedTuple):
    by_message: tuple[Row, ...]
    by_turn: tuple[Row, ...]

    def fitting(self, most: int) -> tuple[Row, ...]:
        """Every message if they fit. Else one row for each turn, with the middle left out if need be."""
        rows = self.by_message
        if len(rows) > most and len(self.by_turn) > 1:
            rows = self.by_turn
        if len(rows) <= most:
            return rows
        left_out = rows[most - 2 : -1]
        more = Words("", _("{n} more").format(n=len(left_out)))
        return (*rows[: most - 2], Row("…", more, sum(row.tokens for row in left_out)), rows[-1])


class _Turn(NamedTuple):
    number: int = 0
    prompt: Node | None = None


class _Touched(NamedTuple):
    sign: str
    node: Node
    turn: _Turn


def worth_showing(nodes: list[Node]) -> list[Node]:
    return without_markers(nodes) or nodes


def rows_of(plan: Plan) -> Rows:
    describer = _Describer(plan)
    by_message: list[Row] = []
    by_turn: list[Row] = []
    for turn, group in groupby(_touched(plan), key=lambda touched: touched.turn):
        members = list(group)
        rows = [Row(each.sign, describer.about(each.node), each.node.facts.tokens) for each in members]
        signs = {each.sign for each in members}
        sign = signs.pop() if len(signs) == 1 else "~"
        if turn.prompt and turn.prompt.base is not members[0].node.base:
            rows.insert(0, Row("", describer.about(turn.prompt)))
        by_message += [rows[0]._replace(turn=turn.number), *rows[1:]]
        by_turn.append(Row(sign, rows[0].about, sum(row.tokens for row in rows), turn.number, len(members)))
    return Rows(tuple(by_message), tuple(by_turn))


def _touched(plan: Plan) -> list[_Touched]:
    """What comes back has the turn that it will be in, and the rest the turn that it is in now."""
    effects = plan.effects
    turns_before = _turns_by_base(effects.before)
    turns_after = _turns_by_base(effects.after) if effects.returns else {}
    signed = (
        ("+", effects.returns, turns_after),
        ("~", effects.changes, turns_before),
        ("−", effects.goes, turns_before),
    )
    touched = []
    for sign, nodes, turns in signed:
        of_this_sign = [_Touched(sign, node, turns.get(node.base, _Turn())) for node in worth_showing(nodes)]
        touched += sorted(of_this_sign, key=lambda each: each.turn.number)
    return touched


def _turns_by_base(context: list[Node]) -> dict[Node, _Turn]:
    turns = {}
    prompts = 0
    turn = _Turn()
    for node in context:
        if node.kind is Kind.PROMPT:
            prompts += 1
            turn = _Turn(prompts, node)
        turns[node.base] = turn
    return turns


class _Describer:
    def __init__(self, plan: Plan) -> None:
        self._is_redaction = plan.edit.op is Op.REDACT
        self._new_wordings = dict(plan.effects.rewordings)
        self._freezer = Freezer()

    def about(self, node: Node) -> Message | Words:
        if self._is_redaction:  # Any of the old words may be the secret.
            redacted = self._new_wordings.get(node)
            return Words(speaker(node), around_redaction(redacted) if redacted else "")
        return self._freezer.message(node)
