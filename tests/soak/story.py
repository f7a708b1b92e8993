"""One session of the soak: random edits on the real host, among kills, forks, copies and compactions.

The plain model is the judge. It is compared with what the host derives after every move, and with every request.
"""

import http.client
import json
import re
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import zstandard

from keine_tui.editor.queueing import enqueue
from keine_tui.log.home import Home
from tests.soak import dying
from tests.support.host_story import HostStory
from tests.support.plain_model import TRIMMED, oldest_in
from tests.support.rig import Reply, Rig
from tests.support.stories import MOVES, NEED_A_HOST, word_in, words_of
from tests.support.talks import foreign_write, host_loads
from tests.support.wire import assert_sound, without_quotes, words

HOST_IS_GONE = (OSError, http.client.HTTPException)
NO_EDITS = ("talk", "stop_or_start", "compact", "fork", "foreign")
ANY_WORD = re.compile(r"(?<![\w+/-])(?:Q|A|OUT)\d+(?![\w+/-])")
SHARE_OF_HOST_KILLS = 0.35


class WitnessedRig(Rig):
    def __init__(self, root):
        super().__init__(root, [{"insert": [{"id": "witness", "name": str(Path(__file__).with_name("witness.mjs"))}]}])
        self._followed = {}

    def session(self, sid):
        """Each is read once for each run of the host, and then followed. keine's commands still read it afresh."""
        if sid not in self._followed:
            self._followed[sid] = super().session(sid)
        self._followed[sid].refresh()
        return self._followed[sid]

    def stop(self, kill=False):
        super().stop(kill)
        self._followed = {}

    def witness(self, **question):
        request = urllib.request.Request(f"{self.url}/soak", headers={"x-soak": json.dumps(question)})
        with self._http.open(request, timeout=60) as response:
            return json.load(response)


class SoakStory(HostStory):
    MOVES = MOVES | {"stop_or_start": 0.5, "shrink": 1, "mend": 0.5, "fork": 1, "copy": 0.5, "compact": 0.4}
    NEED_A_HOST = (*NEED_A_HOST, "mend", "fork", "copy", "compact")

    def __init__(self, rig, keine, rng, edits, kills):
        super().__init__(rig.start(), keine, rng)
        self.goal_of_edits = edits
        self.goal_of_kills = kills
        self._judged_requests = len(rig.model.requests)
        self._answer = ""
        self._cuts = []
        """Where a fork may be made: the seq of a turn's end, and the newest tag by then."""
        self._compacted = set()

    @property
    def edits(self):
        return sum(move not in NO_EDITS for move in self.told)

    @property
    def kills(self):
        return self.tally["kills of the host"] + self.tally["kills of keine"]

    def is_over(self, _moves):
        return self.edits >= self.goal_of_edits and self.kills >= self.goal_of_kills

    def choose_move(self):
        if not self.running and self.rng.random() < 0.1:
            return "stop_or_start"
        if self.running and len(self.model.words()) < 4:
            return "talk"
        return super().choose_move()

    # ---- Judging

    def check(self, move):
        self._judge_requests(move)
        session = self.session()
        assert session.faults() == []
        expected = self.model.words()
        shown = words_of(session.with_queued_edits().nodes())
        assert shown == expected, f"keine shows {shown}, and not {expected}"
        if not self.running:
            return
        assert session.queue.entries() == [], "an edit is left in the queue"
        derived = self._derived_words()
        assert derived == expected, f"the host has {derived}, and not {expected}"
        if len(self.told) % 5 == 0:
            self.check_spans()

    def listed_spans(self):
        """A fix lays one placeholder over another, which hides no word and is nothing to the model."""
        return {seq: hidden for seq, hidden in super().listed_spans().items() if hidden}

    def expected_spans(self):
        return [hidden for hidden in super().expected_spans() if hidden]

    def _derived_words(self):
        self.rig.wake(self.sid)
        messages = self.rig.witness(session=self.sid)["messages"]
        texts = [" ".join(block["text"] for block in each["content"] if block["type"] == "text") for each in messages]
        return [word for word in map(word_in, texts) if word]

    def _new_requests(self):
        requests = self.rig.model.requests[self._judged_requests :]
        self._judged_requests += len(requests)
        self.tally["requests"] += len(requests)
        return requests

    def _judge_requests(self, move):
        requests = self._new_requests()
        if move not in ("talk", "resend", "send"):
            assert requests == [], "the model was called"
            return
        context = sendable(self.model.words())
        last_prompt = next(item.word for item in reversed(self.model.context) if item.role == "prompt")
        for request in requests:
            sent = words(without_quotes(request))
            assert last_prompt in sent
            self._judge(request, context[: len(sent)])

    def _judge(self, request, expected, also_allowed=()):
        assert_sound(request)
        quoted_words = set(words(request)) - set(words(without_quotes(request)))
        assert quoted_words <= self._compacted, f"a summary quotes hidden text: {quoted_words - self._compacted}"
        request = without_quotes(request)
        assert words(request) == expected, f"the request has {words(request)}, and not {expected}"
        if self.edits == 0:  # Until keine edits a session, DSH uploads its whole log.
            return
        body = json.dumps(request).replace("\\n", " ")
        for found in ANY_WORD.finditer(body):
            assert found[0] in (*expected, *also_allowed), (
                f"hidden text was sent: {body[max(0, found.start() - 200) : found.end()]}"
            )

    def _judge_report(self, report):
        assert "error" not in report, report
        if report.get("state") == "applied" and not report.get("dropped") and "copy" not in report:
            log = self.session().ref.path.read_bytes()
            text = zstandard.ZstdDecompressor().stream_reader(log, read_across_frames=True).read()
            assert report["key"].encode() in text, "an edit was called applied, and is not on disk"

    # ---- Kills

    def _choose_victim(self):
        is_due = self.kills < self.goal_of_kills * min(1, (self.edits + 1) / self.goal_of_edits)
        if not is_due:
            return None
        return "host" if self.running and self.rng.random() < SHARE_OF_HOST_KILLS else "keine"

    def _survives(self, work, writes=5):
        """Do the work with a kill aimed at one of the host's next writes. False if it struck."""
        way = self.rng.choice(["before", "after", "torn", "some-events", "some-events"])
        self.rig.witness(aim={"skip": self.rng.randrange(writes), "way": way, "part": self.rng.random()})
        try:
            work()
            self.rig.witness(aim=None)
        except HOST_IS_GONE:
            assert self.rig.process.wait(10) == -signal.SIGKILL
            self.tally["kills of the host"] += 1
            self.rig.restart()
            self.will_answer(self._answer)
            return False
        return True

    def _deliver_under_fire(self, make_edit):
        def edit_and_wait():
            make_edit()
            self.rig.idle(self.sid)

        if not self._survives(edit_and_wait) and self.rng.random() < 0.3:
            self._survives(self._open_without_keine)
        self._recover()

    def _open_without_keine(self):
        self.rig.wake(self.sid)
        self.rig.idle(self.sid)

    def _recover(self):
        if self.rng.random() < 0.5:
            self._open_without_keine()
            assert self.session().entries() == [], "the edit did not finish by itself"
        self.settle()

    def _run_and_kill_keine(self, command):
        """It is run again if it died before its edit was queued, as a user would."""
        program = [sys.executable, dying.__file__, str(self.rng.randrange(14)), *map(str, command)]
        ran = subprocess.run([*program, "--json", "--home", self.rig.home], capture_output=True, text=True)
        if ran.returncode != -signal.SIGKILL:
            self._judge_report(json.loads(ran.stdout))
            return
        self.tally["kills of keine"] += 1
        if dying.QUEUED not in ran.stderr:
            self._judge_report(self.keine.json(*command))

    def run_edit(self, name, *arguments):
        command = [name, self.sid, *arguments, "--yes"]
        victim = self._choose_victim()
        if victim == "host":
            self._deliver_under_fire(lambda: self._judge_report(self.keine.json(*command)))
            return
        if victim == "keine" and (self.running or name not in ("undo", "redo")):  # Those may queue nothing.
            self._run_and_kill_keine(command)
        else:
            report = self.keine.json(*command)
            self._judge_report(report)
            if "state" in report and not report.get("dropped"):
                assert report["state"] == ("applied" if self.running else "queued"), report
        if self.running:
            self.settle()

    def run_plan(self, session, plan):
        if self._choose_victim() == "host":
            enqueue(session, plan)
            self._deliver_under_fire(lambda: self.keine.json("queue", "flush"))
        else:
            super().run_plan(session, plan)

    def settle(self):
        session = self.session()
        if session.queue.entries() or session.copies.entries():
            super().settle()
        else:
            self.rig.idle(self.sid)

    def will_answer(self, text):
        self._answer = text
        super().will_answer(text)

    def stop(self):
        self.rig.stop()

    def start(self):
        self.rig.start()
        if self._cuts and self.rng.random() < 0.5:  # The parent's edits are still in its queue.
            self.fork()

    # ---- More moves

    def talk(self):
        super().talk()
        turn_ends = [event.seq for event in self.session().events() if event.type == "turn/end"]
        self._cuts.append((turn_ends[-1], self.newest_tag))
        return True

    def shrink(self):
        if not self.model.long_results():
            return False
        self.run_edit("shrink", "--to", 0)
        self.model.shrink()
        return True

    def mend(self):
        """Another plugin leaves an empty message, which strict providers refuse."""
        picked = self.pick("prompt")
        if picked is None:
            return False
        foreign_write(self.rig, self.sid, [picked.seq], [], {"kind": "plugin:other"})
        self.model.delete([picked.at])
        self.run_edit("doctor", "--fix")
        return True

    def compact(self):
        self.talk()
        self.check("talk")
        before = self.model.words()
        summary = self.tag("A")
        self.rig.model.script(Reply(summary))
        self.rig.command(self.sid, "/compact")
        self.rig.idle(self.sid)
        for request in self._new_requests():  # DSH 0.2.1 leaves the last reply out of a summary, and 0.4 does not.
            covers_all = len(words(without_quotes(request))) == len(sendable(before))
            self._judge(request, sendable(before) if covers_all else sendable(before)[:-1])
        if summary not in self._derived_words():  # DSH keeps no summary that is longer than what it covers.
            return False
        self._cuts = []
        self._compacted.update(before)
        self.model.compact(summary, keeps_last_reply=not covers_all)
        self.oldest_span = self.session().history.events
        return True

    def _session_ids(self):
        return {ref.id for ref in Home(self.rig.home).sessions()}

    def _judge_first_request(self, sid, expected, also_allowed=()):
        self.rig.ask(sid, "next")
        (request,) = self._new_requests()
        self._judge(request, sendable(expected), also_allowed)
        assert self.rig.session(sid).faults() == []

    def fork(self):
        if not self._cuts:
            return False
        seq, newest_tag = self.rng.choice(self._cuts)
        known = self._session_ids()

        def make_fork():
            self.rig.rpc("session/fork", request={"sessionId": self.sid, "atSeq": seq})

        if self._choose_victim() == "host":
            self._survives(make_fork)
        else:
            make_fork()
        inherited = [item.word for item in self.model.context if item.word and oldest_in(item) <= newest_tag]
        for child in self._session_ids() - known:
            self._judge_first_request(child, inherited)
        return True

    def copy(self):
        if not self.model.words():
            return False
        known = self._session_ids()
        self.run_edit("copy")
        (made,) = self._session_ids() - known
        # DSH uploads the copy's log, whose title may come from a compacted prompt. Nobody has hidden that.
        self._judge_first_request(made, self.model.words(), self._compacted)
        return True

    def finish(self):
        """The host loads the log again, from disk."""
        host_loads(self.rig, self.sid)
        assert self.keine.json("doctor", self.sid)["findings"] == []


def sendable(context_words):
    return [word for word in context_words if word != TRIMMED]
