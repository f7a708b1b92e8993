"""Plays the host and its bridge on a SessionWriter's log, so that edits can be applied without DSH.

It shares no code with the planner's own idea of what a step does.
"""

import re

from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.edits.planning import Situation
from keine_tui.edits.queue import Queue
from keine_tui.edits.steps import Place, Renaming, Sending
from keine_tui.edits.targets import targets_of
from keine_tui.history.content import text_block, text_of
from tests.support.tools import Keine, opened

TAG = re.compile(r"\b(?:Q|A|OUT)\d+\w*|\[output trimmed")


def message_of(event):
    return event["data"].get("message", event["data"])


class PaperHost:
    def __init__(self, log):
        self.log = log
        self.keine = Keine(log.home)
        self.queue = Queue(log.home, log.id)
        self.answer = "A9"
        """What the model says to a prompt that keine sends."""

    def session(self, **options):
        return opened(self.log.home, self.log.id, **options)

    def messages(self):
        return [message_of(self.log.events[seq]) for seq in self.log.surface]

    def request(self):
        """All that the model would get."""
        sent = [message for message in self.messages() if message["content"] or message["role"] == "user"]
        return [(message["role"], message["content"], message.get("toolCallId")) for message in sent]

    def words(self):
        return [word for message in self.messages() for word in TAG.findall(text_of(message))]

    def seq(self, word):
        """Of the message in the context that holds the word."""
        return next(seq for seq in self.log.surface if word in TAG.findall(text_of(message_of(self.log.events[seq]))))

    def talk(self, prompt, *steps):
        """One turn. A step is its text and then the output of each of its calls."""
        self.log.prompt(prompt)
        for text, *outputs in steps:
            self.log.reply(text, *(Tool("bash", {}, f"{output}\n" + "filler\n" * 30) for output in outputs))
        self.log.save()

    def queue_edit(self, name, *words):
        """Run a command. A word that a message holds stands for that message, except after --text."""
        arguments = []
        for before, word in zip((None, *words), words, strict=False):
            is_target = isinstance(word, str) and TAG.fullmatch(word) and before != "--text"
            arguments.append(self.seq(word) if is_target else word)
        return self.keine.json(name, self.log.id, *arguments, "--yes")

    def edit(self, name, *words):
        result = self.queue_edit(name, *words)
        assert "error" not in result, result
        self.drain()
        return result

    def plan(self, kind, *words, own_turns=True, **options):
        """Straight from the planner, on top of what is queued."""
        session = self.session()
        targets = targets_of(session.history.nodes[self.seq(word)] for word in words)
        situation = Situation(session.with_queued_edits(), session.attachments.missing, own_turns)
        return kind(targets, **options).plan(situation)

    def hide_as_plugin(self, first, last=None, text="[deleted]", **source):
        """Another plugin's tombstone. With no text it is empty."""
        content = [text_block(text)] if text else []
        seq = self.log.replace(self.seq(first), self.seq(last or first), content, source or {"kind": "plugin:other"})
        self.log.save()
        return seq

    def put_in_inbox(self, text):
        message = self.log.message("user", [text_block(text)], {"kind": "user"})
        seq = self.log.emit("agent/inbox/spliced", {"target": "next-turn", "start": 0, "inserted": [message]})
        self.log.save()
        return seq

    def refusal(self, name, *words):
        return self.queue_edit(name, *words)["error"]["code"]

    def span(self, word):
        """The seq of the replacement that directly hides the word."""
        spans = self.keine.json("hidden", self.log.id)["spans"]
        return next(span["seq"] for span in spans if any(word in TAG.findall(m["text"]) for m in span["messages"]))

    def drain(self):
        for entry in self.queue.entries():
            if not entry.held:
                self.apply(entry.edit)
                self.queue.remove(entry)
        self.log.save()

    def apply(self, edit):
        log = self.log
        if edit.policy.turn != "none":
            log.turn += 1
            log.step = 0
            log.emit("turn/start", {"turn": log.turn})
        for step in edit.replacing:
            self._write(step)
        for step in edit.steps:
            if isinstance(step, Renaming):
                title = {"title": step.title, "messageSeqs": [], "source": {"kind": "user"}}
                log.emit("session/title", title | {"keine": step.mark.to_json()})
        if edit.policy.turn != "none":
            log.end()
        for step in edit.steps:
            if isinstance(step, Sending):
                log.events[log.prompt("stand-in")]["data"] = step.prompt
                log.reply(self.answer)

    def _write(self, step):
        log = self.log
        began = {}
        for write in step.writes:
            if write.type == "step/start":
                log.step += 1
            data = write.data if write.type == "user/message" else {"turn": log.turn, "step": log.step} | write.data
            if write is step.message_writes[0]:
                self._replace(self._place_of(step), write, data)
            elif write.type == "tool/result":
                cited = [began[write.message["toolCallId"]]]
                log.surface.append(log.emit(write.type, data, sourceEventSeqs=cited, surfaceOp="append"))
            elif write.role:
                log.surface.append(log.emit(write.type, data, surfaceOp="append"))
            else:
                began[data.get("callId")] = log.emit(write.type, data)

    def _place_of(self, step):
        """A replay that was cut off covers what it left."""
        ids = [message["id"] for message in self.messages()]
        first = step.message_writes[0].message.get("id")
        if step.way == "replay" and first in ids:
            return Place(tuple(ids[ids.index(first) :]))
        return step.place

    def _replace(self, place, write, data):
        log = self.log
        ids = [message["id"] for message in self.messages()]
        starts = [at for at in range(len(ids)) if tuple(ids[at : at + len(place.ids)]) == place.ids]
        assert len(starts) == place.occurrences, "the step does not fit"
        start = starts[place.occurrence]
        stop = start + len(place.ids)
        assert not place.to_end or stop == len(ids), "the step does not reach the end"

        seqs = log.surface[start:stop]
        if write.type == "tool/result":
            old = log.events[seqs[0]]["data"]
            data = old | {"message": old["message"] | write.message}
        prune = {"shadowedRange": {"start": seqs[0], "end": seqs[-1]}, "shadowedSeqs": seqs, "shadowedTokenCount": 0}
        log.emit("compaction/prune", prune | ({"keine": write.mark.to_json()} if write.mark else {}))
        operation = {"op": "replace", "startSeq": seqs[0], "endSeq": seqs[-1]}
        log.surface[start:stop] = [log.emit(write.type, data, sourceEventSeqs=seqs, surfaceOp=operation)]

    def cut_off(self, events):
        """Apply the first queued edit only up to this many events, as a crash would, and leave it in the queue."""
        log = self.log
        keep = len(log.events) + events
        self.apply(self.queue.entries()[0].edit)
        del log.events[keep:]
        log.surface = []
        for event in log.events:
            operation = event.get("surfaceOp")
            if operation == "append":
                log.surface.append(event["seq"])
            elif operation:
                start = log.surface.index(operation["startSeq"])
                log.surface[start : log.surface.index(operation["endSeq"]) + 1] = [event["seq"]]
        log.save()

    def reopen(self):
        """Close the turn that a crash left open, as DSH does."""
        log = self.log
        unanswered = {}
        in_step = False
        for event in log.events:
            if event["type"] in ("step/start", "step/end"):
                in_step = event["type"] == "step/start"
                log.step = event["data"]["step"]
            elif event["type"] == "assistant/message":
                unanswered = {block["id"]: None for block in message_of(event)["content"] if "id" in block}
            elif event["type"] == "tool/result":
                unanswered.pop(message_of(event)["toolCallId"], None)
        at = {"turn": log.turn, "step": log.step}
        for call in unanswered:
            message = {"id": f"interrupted-tool-result-{call}-{len(log.events)}", "role": "tool", "toolCallId": call}
            message |= {"content": [], "isError": True, "source": {"kind": "tool", "callId": call}}
            data = at | {"message": message, "error": {"code": "TOOL_NOT_STARTED"}}
            log.surface.append(log.emit("tool/result", data, surfaceOp="append"))
        if in_step:
            log.emit("step/end", at)
        log.emit("turn/end", {"turn": log.turn, "reason": {"kind": "interrupted"}})
        log.save()


def host_with_three_calls(home):
    """Three turns like Q1 A1a OUT1 A1b."""
    host = PaperHost(SessionWriter(home, "s"))
    for n in (1, 2, 3):
        host.talk(f"Q{n}", (f"A{n}a", f"OUT{n}"), (f"A{n}b",))
    return host
