"""The open session as its screens share it: the newest snapshot, and the way from a confirmed edit to its outcome."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import NamedTuple, assert_never, cast

from keine_tui.editor.draft_files import Draft
from keine_tui.editor.follower import Follower, Listener
from keine_tui.editor.host_link import HOST_SECONDS, HostLink
from keine_tui.editor.lanes import run_alone
from keine_tui.editor.session import Session, SessionOwner
from keine_tui.editor.snapshot import QueuedEdit, Snapshot
from keine_tui.editor.streaming import StreamWatcher
from keine_tui.edits.edit import Edit
from keine_tui.edits.kinds.intent import Intent
from keine_tui.errors import Refusal
from keine_tui.history.content import Attachment
from keine_tui.history.fold import History
from keine_tui.history.frozen import Freezer, Message
from keine_tui.history.marks import Op
from keine_tui.hosts.finder import Hosts
from keine_tui.locale import _, sentences
from keine_tui.log.values import Json
from keine_tui.ui.background import give_way, result_of
from keine_tui.ui.base_app import BaseApp, KeineScreen, Notice
from keine_tui.ui.draft_writer import DraftWriter
from keine_tui.ui.draw.viewport import Bookmark
lazy from keine_tui.editor import queueing
lazy from keine_tui.editor.delivery import Outcome, State
lazy from keine_tui.editor.intents import intent_of_draft
lazy from keine_tui.editor.preview import Preview, preview
lazy from keine_tui.editor.receipts import receipt
lazy from keine_tui.editor.stopping import stop_agent, stopped_text
lazy from keine_tui.edits.progress import Progress

_LONGEST_REASON = 300
_FIRST_PAINT_SECONDS = 0.5
_PATIENCE_SECONDS = 0.25
"""A preview waits this long for the hosts, and then goes by what they last said."""
_LAST_DELIVERY_SECONDS = 2.0
"""The app waits this long as it ends. What is not delivered by then stays in the queue."""

type Reopen = Callable[[], Awaitable[object]]
"""Opens a screen again, as it was when the user left it."""


class WeightPlace(NamedTuple):
    terms: str
    marked: set[int]
    bookmark: Bookmark | None
    generation: int


class OpenSession:
    def __init__(self, app: BaseApp, session: Session, draft_writer: DraftWriter, tail: Future[History | None]) -> None:
        self.app = app
        self.ref = session.ref
        self.home = session.home
        self.urls = session.urls
        self.probe_hosts = session.probe_hosts
        """It waits for the hosts, so it is for another thread."""
        self.drafts = session.drafts
        self.draft_writer = draft_writer
        self.show_message: Callable[[Message | None, Reopen | None], object] = lambda _message, _came_from: None
        """The transcript sets it. None stands for the end."""
        self.weight_place: WeightPlace | None = None
        """Kept while the user looks at one of its messages in the transcript."""
        self.edits_on_their_way = 0
        """Confirmed, and not yet in the snapshot."""
        self._attachments = session.attachments
        self._in_home = session.in_home
        self._queued_notice: tuple[Notice, str] | None = None
        """What was last said of a queued edit, and that edit's key."""

        self._painted = threading.Event()
        listener = Listener(lambda: app.call_later(self._adopt_snapshot), self._give_way, self._report_from_lane)
        self._follower = Follower(session, listener, tail)
        if not self._follower.snapshot.chat:  # There is nothing to paint before the whole log is read.
            self.note_first_paint()
        self._link = HostLink(self._follower, session.probe_hosts, self._report_from_lane)
        self.snapshot: Snapshot = self._follower.snapshot
        self._stream = StreamWatcher(self.ref.id, lambda: self._follower.snapshot, self._stream_moved_on_lane)
        self.streamed_reply: Message | None = None
        """What the model has written so far of a reply that the snapshot does not have yet."""
        self.stream_changed: Callable[[], object] = lambda: None
        """The transcript sets it."""
        self._drafts_timer = app.set_interval(HOST_SECONDS, self._catch_up_with_drafts)
        self._catch_up_with_drafts()
        app.start(app, self._finish_opening)

    def note_first_paint(self) -> None:
        self._painted.set()

    def _give_way(self) -> None:
        """On the follower's lane. Its reading would take half of the interpreter from the first paint."""
        if not self._painted.is_set():
            self._painted.wait(_FIRST_PAINT_SECONDS)
            self._painted.set()
        give_way()

    def _report_from_lane(self, error: Exception) -> None:
        self.app.call_later(self.app.report, error)

    def _catch_up_with_drafts(self) -> None:
        if self._in_home:
            self.app.start(self.app, lambda: self.draft_writer.catch_up(self.drafts))

    async def _finish_opening(self) -> None:
        await self.outcome_of(self._follower.loaded)
        if self.snapshot.whole:
            await self.outcome_of(self._link.probe())

    def close(self) -> None:
        self._drafts_timer.stop()
        self._stream.close()
        self._link.close()

    @property
    def owner(self) -> SessionOwner:
        """For work on another thread."""
        return self._follower

    @property
    def running(self) -> bool:
        return self._follower.running

    def finish(self) -> None:
        """After the app has ended. Each confirmed edit reaches the queue, and a hung host is not waited for."""
        self._stream.close()
        self._link.close()
        self._link.join(_LAST_DELIVERY_SECONDS)
        self._follower.close()
        self._follower.join()

    # ---- Reading

    def _adopt_snapshot(self) -> None:
        before = self.snapshot
        self.snapshot = self._follower.snapshot
        if self.snapshot is not before:
            self.streamed_reply = self._stream.reply_for(self.snapshot)
            if self.snapshot.turn_open and not before.turn_open and before.hosts and not before.live:
                self._link.probe()  # DSH has just opened the session.
            self._tell_of_queue(before.queue)
            self.app.tell_screens_of_change()

    def _stream_moved_on_lane(self) -> None:
        give_way()
        self.app.call_later(self._adopt_stream)

    def _adopt_stream(self) -> None:
        reply = self._stream.reply_for(self.snapshot)
        if reply is not self.streamed_reply:
            self.streamed_reply = reply
            self.stream_changed()
            self.app.redraw()

    async def outcome_of[T](self, job: Future[T]) -> T:
        """The screens have what the job did before its caller has its result, or its error."""
        try:
            return await result_of(job)
        finally:
            self._adopt_snapshot()

    async def ask[T](self, job: Callable[[Session], T]) -> T:
        """The job runs on the session's lane, and must return no node."""
        return await self.outcome_of(self._follower.submit(job))

    async def ask_frozen[T](self, job: Callable[[Session, Freezer], T]) -> T:
        """For a job that returns messages."""
        return await self.ask(lambda session: job(session, self._follower.freezer))

    async def loaded(self) -> None:
        await self.outcome_of(self._follower.loaded)

    def drafts_changed(self) -> None:
        """What redo would do may depend on a draft."""
        self.app.start(self.app, lambda: self.outcome_of(self._follower.publish()))

    def stored_image(self, block: Json) -> bytes | None:
        return self._attachments.read_image(Attachment.of(block).id)

    def why_not_editable(self) -> str | None:
        snapshot = self.snapshot
        if snapshot.refused:
            refused = _("DSH will not open this log. {fault}").format(fault=snapshot.verdict.reason[:_LONGEST_REASON])
            way_on = _("{key} makes a new session that goes on from it.").format(key=self.app.first_key("copy_session"))
            return sentences(way_on, refused)
        return snapshot.failure or snapshot.read_only

    # ---- Editing

    async def preview(self, intent_for: Callable[[Session], Intent]) -> Preview:
        hosts = await self._recent_hosts()
        return await self.ask(lambda session: preview(session, intent_for(session), hosts, may_stop=True))

    async def heard_from_hosts(self) -> None:
        """Wait until they have said what only they can of the session."""
        await self.loaded()
        await self.outcome_of(self._link.probe())

    def with_hosts[T](self, job: Callable[[], T]) -> Future[T]:
        """For other work that waits for a host."""
        return self._link.run(job)

    async def _recent_hosts(self) -> Hosts:
        await self.loaded()
        probing = self.outcome_of(self._link.probe())
        last_known = self.snapshot.hosts
        if last_known is None:
            return await probing
        with suppress(TimeoutError):
            return await asyncio.wait_for(probing, _PATIENCE_SECONDS)
        return last_known

    def commit(self, shown: Preview, origin: queueing.Origin) -> None:
        def enqueue(session: Session) -> Edit:
            queueing.enqueue(session, shown, origin)
            return shown.edit

        self._deliver(self.change_queue(enqueue))

    def send(self, draft: Draft, shown: Preview | None, *, steers: bool = False) -> Future[Edit]:
        """Queue the draft, unless it would no longer do what its preview showed. In a burst of keys there is none."""
        hosts = self.snapshot.hosts or Hosts()

        def enqueue(session: Session) -> Edit:
            now = preview(session, intent_of_draft(session, draft, steers=steers), hosts, may_stop=True)
            if shown and not shown.promised(now):
                raise Refusal("moved", _("The conversation has moved. Check the preview, and send again."))
            queueing.enqueue(session, now, draft)
            return now.edit

        queued = self.change_queue(enqueue)
        self._deliver(queued, typed=True)
        return queued

    def stop_agent(self) -> None:
        """It does not wait behind deliveries, which may be waiting for the agent themselves."""
        self.app.say(_("Stopping…"), "muted")
        stopping = run_alone("stop", lambda: stopped_text(was_working=stop_agent(self.ref.id, self.probe_hosts())))
        self.say_result(stopping)

    def retry(self, edit: Edit) -> None:
        self._deliver(self._follower.submit(lambda _session: edit))

    def change_queue[T](self, job: Callable[[Session], T]) -> Future[T]:
        """It is handed over at once, so it happens even if the next key quits. Its caller reports its errors."""
        changing = self._follower.submit(job)
        self.edits_on_their_way += 1

        async def count_it_off() -> None:
            with suppress(Exception):
                await self.outcome_of(changing)
            self.edits_on_their_way -= 1
            self.app.tell_screens_of_change()  # It may have made or used a draft.

        self.app.start(self.app, count_it_off)
        return changing

    def say_result(self, job: Future[str]) -> None:
        async def say() -> None:
            self.app.say(await self.outcome_of(job))

        self.app.start(self.app, say)

    def connect(self) -> Future[str]:
        self.app.say(_("Connecting…"), "muted")
        connecting = self._link.connect(self.home.path)
        self.say_result(connecting)
        return connecting

    def _deliver(self, queued: Future[Edit], *, typed: bool = False) -> None:
        delivering = self._link.deliver(queued, typed=typed)
        self.app.say(_("Applying…"), "muted")

        async def tell_outcome() -> None:
            edit = await self.outcome_of(queued)  # A refusal to queue it does not wait behind an earlier delivery.
            try:
                outcome = await self.outcome_of(delivering)
            finally:
                self.app.tell_screens_of_change()
            self._tell(outcome, edit)
            await self.outcome_of(self._link.probe())  # The host may have opened the session for it.

        self.app.start(self.app, tell_outcome)

    # ---- Saying what became of edits

    def _tell(self, outcome: Outcome, edit: Edit | None = None) -> None:
        match outcome.state:
            case State.APPLIED if edit and edit.sends:
                self.app.notice = None  # The agent's work speaks for itself.
                self.app.redraw()
            case State.APPLIED:
                self.app.say(" · ".join(filter(None, [f"✓ {outcome.receipt}", self._way_back(edit)])), "good")
            case State.QUEUED if edit and edit.sends and not edit.replacing and self.snapshot.is_working:
                self.app.notice = None  # Its row says that it waits, and the status what for.
                self.app.redraw()
            case State.QUEUED:
                self.app.say(sentences(_("Queued."), outcome.reason), "warning")
                self._queued_notice = (self.app.notice, outcome.key) if self.app.notice else None
                if all(queued.entry.key != outcome.key for queued in self.snapshot.queue):
                    self.app.notice = None  # It has left the queue since.
            case State.CONFLICT:
                held = _("An edit is held in the queue ({key}).").format(key=self.app.first_key("queue"))
                self.app.say(sentences("✗", held, outcome.reason), "bad")
            case _:
                assert_never(outcome.state)

    def _way_back(self, edit: Edit | None) -> str:
        if edit is None or edit.op is Op.MEND or edit.unsends:
            return ""
        names = [action.name for action in cast(KeineScreen, self.app.screen).actions()]
        if edit.op is Op.UNDO:
            return _("{key} redoes it").format(key=self.app.first_key("redo")) if "redo" in names else ""
        return _("{key} undoes it").format(key=self.app.first_key("undo")) if "undo" in names else ""

    def _tell_of_queue(self, before: tuple[QueuedEdit, ...]) -> None:
        """Of a new conflict; and a notice that an edit is queued must not outlast the truth."""
        now_by_key = {queued.entry.key: queued for queued in self.snapshot.queue}
        for was in before:
            key = was.entry.key
            now = now_by_key.get(key)
            is_in_notice = self._queued_notice == (self.app.notice, key)
            if now and now.entry.held and not was.entry.held:
                self._tell(Outcome(State.CONFLICT, key, now.reason))
            elif is_in_notice and now and now.reason != was.reason:
                self._tell(Outcome(State.QUEUED, key, now.reason))
            elif is_in_notice and now is None and was.entry.edit:
                self.app.notice = None
                self._tell_if_applied(was.entry.edit)

    def _tell_if_applied(self, edit: Edit) -> None:
        def receipt_if_done(session: Session) -> str:
            return receipt(edit, session.history) if Progress(edit, session.history).done() else ""

        async def read_back() -> None:
            applied = await self.ask(receipt_if_done)
            if applied and self.app.notice is None:
                self._tell(Outcome(State.APPLIED, edit.key, receipt=applied), edit)

        self.app.start(self.app, read_back)
