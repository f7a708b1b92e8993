"""What the screens of an open session share: its header, its state, and the actions on it as a whole."""

from collections.abc import Awaitable, Callable

from keine_tui.editor import undoing
from keine_tui.editor.session import Session
from keine_tui.edits.entries import Entry
from keine_tui.edits.kinds.undo import Redo, Undo
from keine_tui.edits.targets import Target
from keine_tui.history.amounts import Amount
from keine_tui.history.frozen import Message
from keine_tui.history.labels import kinship
from keine_tui.history.marks import Op
from keine_tui.history.nodes import BEGINS_A_TURN, Kind
from keine_tui.history.weights import total
from keine_tui.locale import _
from keine_tui.locale.units import short, short_path
from keine_tui.ui.actions import Action, action
from keine_tui.ui.base_app import Notice
from keine_tui.ui.draw import headers
from keine_tui.ui.draw.lines import Line
from keine_tui.ui.open_session import OpenSession
from keine_tui.ui.screens.agent import activity_text
from keine_tui.ui.screens.marks import Marks
lazy from keine_tui.editor.labels import dropping_text
lazy from keine_tui.history.problems import untested_text
lazy from keine_tui.ui.screens.copying import CopyDialog
lazy from keine_tui.ui.screens.dialog import Confirm
lazy from keine_tui.ui.screens.proposing import propose


def session_header(session: OpenSession, screen_name: str, width: int) -> list[Line]:
    """The transcript has no name."""
    snapshot = session.snapshot
    project = short_path(session.ref.header.cwd)
    names = [screen_name, snapshot.title] if screen_name else [snapshot.title, project]
    facts = headers.standing_facts(snapshot) + headers.count_facts(snapshot, len(session.drafts.known()))
    return headers.header(names, facts, width, tag=kinship(session.ref.header))


def session_status(session: OpenSession, marks: Marks | None = None) -> Notice | None:
    snapshot = session.snapshot
    if snapshot.failure:
        return Notice(f"✗ {snapshot.failure}", "bad")
    if marks and marks.active:
        return Notice(_marked_text(session, marks), "you")
    if not snapshot.whole:
        return Notice(_("Reading the log… {percent}%").format(percent=snapshot.percent_read), "muted")
    if session.why_not_editable():
        return Notice(f"⊘ {session.why_not_editable()}", "warning")

    known_to_be_cold = snapshot.hosts is not None and bool(snapshot.hosts.routes) and not snapshot.live
    if snapshot.turn_open and snapshot.approval and not known_to_be_cold:
        return Notice(f"● {_('The agent is waiting for an approval. Give it in DSH.')}", "warning")
    if snapshot.is_working:
        return Notice(f"● {activity_text(session)}", "good")
    if snapshot.queue:
        return Notice(snapshot.queue[0].reason, "warning")
    if snapshot.cure_is_untested and not snapshot.turn_open:
        return Notice(untested_text(), "muted")
    return None


def _marked_text(session: OpenSession, marks: Marks) -> str:
    seqs = marks.seqs()
    marked = [message for message in session.snapshot.surface if message.seq in seqs]
    turns = sum(message.kind in BEGINS_A_TURN for message in marked) if marks.widen else 0
    return with_tokens(_("{amount} marked").format(amount=Amount(len(marked), turns).text), total(marked))


def with_tokens(text: str, tokens: int) -> str:
    return f"{text} · ~{short(tokens)} {_('tokens')}"


def why_not_complete(session: OpenSession) -> str | None:
    return None if session.snapshot.complete else _("One moment: the log is still being read.")


def _why_not_move(session: OpenSession, move: undoing.NextMove | None, when_none: str) -> str | None:
    reason = session.why_not_editable() or why_not_complete(session)
    if reason:
        return reason
    if session.edits_on_their_way:  # The snapshot does not have the newest edit yet.
        return _("One moment: the last edit is still being queued.")
    return None if move else when_none


def undo_actions(session: OpenSession, row: object) -> list[Action]:
    """`row` is the one under the cursor."""

    def next_undo() -> undoing.NextMove | None:
        entry = _queued_for(session, row) if isinstance(row, Message) else None
        return undoing.Withdraw(entry) if entry else session.snapshot.undo

    def why_not() -> str | None:
        return _why_not_move(session, next_undo(), Undo().nothing_left().message)

    return [action("undo", lambda: _make_move(session, next_undo(), _("Undo")), why_not), redo_action(session)]


def entry_that_sends(session: OpenSession, message: Message) -> Entry | None:
    """For the row of a prompt that is in keine's queue."""
    return next((queued.entry for queued in session.snapshot.queue if queued.prompt == message), None)


def _queued_for(session: OpenSession, message: Message) -> Entry | None:
    """A queued undo does not count, or the key could not go further back from its rows."""
    sending = entry_that_sends(session, message)
    if sending:
        return sending
    change = session.snapshot.queued.get(message.seq)
    if change is None or not change.can_be_dropped or change.op is Op.UNDO:
        return None
    return next((queued.entry for queued in session.snapshot.queue if queued.entry.key == change.key), None)


def redo_action(session: OpenSession) -> Action:
    def why_not() -> str | None:
        return _why_not_move(session, session.snapshot.redo, Redo().nothing_left().message)

    return action("redo", lambda: _make_move(session, session.snapshot.redo, _("Redo")), why_not)


async def _make_move(session: OpenSession, move: undoing.NextMove | None, title: str) -> None:
    if isinstance(move, undoing.Propose):
        await propose(session, move.intent, origin=move.origin)
    elif move:
        await ask_to_withdraw(session, move.entry, title)


def ask_to_withdraw(session: OpenSession, entry: Entry, title: str) -> Awaitable[object]:
    """Unlike an edit that is only dropped, it can be redone."""
    return ask_to_drop(session, entry, title, undoing.withdraw)


def ask_to_drop(
    session: OpenSession, entry: Entry, title: str, drop: Callable[[Session, Entry], str]
) -> Awaitable[object]:
    """`drop` returns what to tell the user."""

    def confirmed() -> None:
        session.say_result(session.change_queue(lambda stored: drop(stored, entry)))

    return session.app.push_screen(Confirm(title, dropping_text(entry, session.snapshot.surface), confirmed))


def connect_action(session: OpenSession) -> Action:
    def ask() -> Awaitable[object]:
        text = _(
            "This adds one row to cordis.patch.yml in {home}, which loads keine's bridge into DSH. "
            "The bridge also withholds DSH's log upload to DeepSeek for the sessions that you edit. "
            "A running DSH needs no restart. `keine disconnect` takes it out again."
        )
        text = text.format(home=short_path(str(session.home.path)))
        return session.app.push_screen(Confirm(_("Connect keine to DSH"), text, session.connect))

    return action("connect", ask, lambda: session.snapshot.failure)


def copy_action(session: OpenSession, message_under_cursor: Callable[[], Message | None]) -> Action:
    return action(
        "copy_session", lambda: propose_copy(session, message_under_cursor()), lambda: session.snapshot.failure
    )


def propose_copy(session: OpenSession, cursor: Message | None) -> Awaitable[object]:
    target = Target.of(cursor) if cursor and cursor.event and cursor.kind is not Kind.NOTICE else None
    return session.app.push_screen(CopyDialog(session, target))


def lacks_bridge(session: OpenSession) -> bool:
    hosts = session.snapshot.hosts
    return hosts is not None and not hosts.installed
