"""What is wrong with the session, each with the messages concerned and its smallest fix."""

from collections.abc import Awaitable

from keine_tui.editor.export import export_to_new_file
from keine_tui.editor.snapshot import Problem, Snapshot, mend_for
from keine_tui.errors import Refusal
from keine_tui.history.frozen import Message
from keine_tui.history.problems import untested_text
from keine_tui.locale import _, sentences
from keine_tui.ui.actions import Action, action, first_reason, refusal_of
from keine_tui.ui.background import checkpoint
from keine_tui.ui.base_app import Notice
from keine_tui.ui.draw.lines import INDENT, Block, Line, indented, paragraph, ready
from keine_tui.ui.draw.message import brief_row
from keine_tui.ui.open_session import OpenSession
from keine_tui.ui.screens.base import ListScreen
from keine_tui.ui.screens.proposing import propose
from keine_tui.ui.screens.selection import Selection, open_shrink
from keine_tui.ui.screens.session_parts import connect_action, copy_action, session_header, session_status, undo_actions

_LONGEST_TEXT = 2000
_MESSAGES_BETWEEN_NOTICES = 1000

Row = Problem | Message


def _without_problems(snapshot: Snapshot) -> str:
    if snapshot.verdict.opens is None:
        return f"? {snapshot.verdict.text}"
    if snapshot.cure_is_untested:
        return f"? {untested_text()}"
    return "✓ " + sentences(_("No problems found."), snapshot.verdict.text)


class Problems(ListScreen[Row]):
    CLICK_ACTION = "jump"

    def __init__(self, session: OpenSession, cursor: int = 0) -> None:
        super().__init__()
        self._session = session
        self._selection = Selection(self, session)
        self._exporting = False
        self.session_changed()
        self.rows.view.select(cursor)

    # ---- Rows

    def session_changed(self) -> None:
        snapshot = self._session.snapshot
        if snapshot.complete:
            self.rows.when_empty = _without_problems(snapshot)
        rows: list[Row] = []
        for problem in snapshot.problems:
            rows += [problem, *problem.messages]
        if rows != self.rows.items:
            self.rows.show(rows)
        self._selection.marks.rows_changed(snapshot)

    def row_state(self, item: Row) -> bool:
        """Whether an edit is queued for it."""
        queued = self._session.snapshot.queued
        if isinstance(item, Message):
            return item.seq in queued
        return item.fixable and all(message.seq in queued for message in item.messages)

    def draw_row(self, item: Row, width: int) -> list[Block]:
        is_queued = self.row_state(item)
        if isinstance(item, Message):
            return [ready(brief_row(item, width, [(f"  #{item.seq} ", "muted")], "queued" if is_queued else ""))]
        advice = sentences(item.advice, _("A fix is queued.")) if is_queued else item.advice
        what = indented(paragraph(item.text[:_LONGEST_TEXT], width - 2, "bold"), INDENT, first=[("✗ ", "bad")])
        what_to_do = indented(paragraph(advice, width - 2, "good" if item.fixable else "warning"), INDENT)
        return [ready([], *what, *what_to_do)]

    def header(self, width: int) -> list[Line]:
        return session_header(self._session, _("Problems"), width)

    def status(self) -> Notice | None:
        return session_status(self._session, self._selection.marks)

    # ---- Actions

    def actions(self) -> list[Action]:
        editable = self._session.why_not_editable
        return [
            action(
                "fix", self._fix_this, first_reason(self._why_no_problem, self._why_no_fix), label=self._fix_label()
            ),
            action("fix_all", lambda: self._fix(list(self._session.snapshot.problems)), self._why_nothing_to_fix),
            action(
                "mark_suspects",
                self._mark_its_messages,
                first_reason(editable, self._why_no_problem, self._why_no_messages),
            ),
            action("export", self._export, self._why_not_export),
            action("jump", self._jump, self._why_no_problem),
            *self._selection.pruning_actions(),
            *self._selection.viewing_actions(),
            *undo_actions(self._session, self.rows.current),
            copy_action(self._session, lambda: None),
            connect_action(self._session),
            *super().actions(),
        ]

    def hinted(self) -> list[str]:
        names = ["copy_session", "fix"] if self._session.snapshot.refused else ["fix"]
        if sum(problem.fixable for problem in self._session.snapshot.problems) > 1:
            names.append("fix_all")
        return [*names, "jump", "mark_suspects", "mark", "delete", "trim", "export", "back"]

    async def back(self) -> None:
        if self._exporting:
            self.workers.cancel_group(self, "export")
            self._exporting = False
            self.keine.say(_("The export was stopped."))
        elif self._selection.marks.active:
            self._selection.marks.clear()
        else:
            self.close()

    def _problem(self) -> Problem:
        """The one that the cursor is on, or under."""
        for row in reversed(self.rows.items[: self.rows.view.cursor + 1]):
            if isinstance(row, Problem):
                return row
        raise Refusal("no-problem", _("No problems found."))

    def _why_no_problem(self) -> str | None:
        return refusal_of(self._problem)

    def _why_no_fix(self) -> str | None:
        problem = self._problem()
        return self._session.why_not_editable() if problem.fixable or problem.offers_shrink else problem.advice

    def _fix_label(self) -> str:
        return _("shrink") if not self._why_no_problem() and self._problem().offers_shrink else ""

    def _fix_this(self) -> Awaitable[object]:
        problem = self._problem()
        return open_shrink(self._session) if problem.offers_shrink else self._fix([problem])

    def _why_nothing_to_fix(self) -> str | None:
        if any(problem.fixable for problem in self._session.snapshot.problems):
            return self._session.why_not_editable()
        return _("There is nothing to change.")

    def _fix(self, problems: list[Problem]) -> Awaitable[object]:
        return propose(self._session, mend_for(problems))

    def _why_no_messages(self) -> str | None:
        return None if self._problem().messages else _("This problem is not about any one message.")

    def _mark_its_messages(self) -> None:
        self._selection.marks.add({message.seq for message in self._problem().messages})

    def _jump(self) -> None:
        row = self.rows.current
        message = row if isinstance(row, Message) else self._nearest_message(self._problem())
        session = self._session
        cursor = self.rows.view.cursor
        self.close()
        session.show_message(message, lambda: session.app.push_screen(Problems(session, cursor)))

    def _nearest_message(self, problem: Problem) -> Message | None:
        if problem.messages:
            return problem.messages[0]
        for message in reversed(self._session.snapshot.chat):
            if problem.seq is None or message.seq <= problem.seq:
                return message
        return None

    def _why_not_export(self) -> str | None:
        return _("The export is running.") if self._exporting else self._session.snapshot.failure

    def _export(self) -> None:
        app = self.keine

        def written(messages: int) -> None:
            checkpoint()
            if messages and messages % _MESSAGES_BETWEEN_NOTICES == 0:
                app.call_later(app.say, _("Exporting… {n} messages. esc stops.").format(n=messages), "muted")

        async def export() -> None:
            try:
                path = await self._session.ask(lambda session: export_to_new_file(session, written))
            finally:
                self._exporting = False
            app.call_later(app.say, _("Saved as {path}").format(path=path), "good")

        self._exporting = True
        app.start(self, export, group="export")
