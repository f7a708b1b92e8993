"""A story of random edits that the real host applies."""

from keine_tui.history.content import text_block
from tests.support.plain_model import TRIMMED
from tests.support.rig import ADAPTERS, Reply
from tests.support.stories import Story
from tests.support.talks import foreign_write, host_loads, output
from tests.support.wire import assert_sound, words


class HostStory(Story):
    def __init__(self, rig, keine, rng, *, restarts=True):
        self.rig = rig
        self.restarts = restarts
        super().__init__(keine, rig.create(rng.choice(list(ADAPTERS))), rng)

    def session(self):
        return self.rig.session(self.sid)

    def run_turn(self, prompt, steps):
        replies = [Reply(text, [output(word.removeprefix("OUT"), 30) for word in outputs]) for text, *outputs in steps]
        self.rig.ask(self.sid, prompt, *replies)

    def will_answer(self, text):
        self.rig.model.script(Reply(text))

    def settle(self):
        assert self.keine.json("queue", "flush") == {"edits": []}
        self.rig.idle(self.sid)

    def stop_or_start(self):
        return self.restarts and super().stop_or_start()

    def stop(self):
        self.rig.stop(kill=self.rng.random() < 0.5)

    def start(self):
        self.rig.start()

    def hide_as_plugin(self, seqs):
        foreign_write(self.rig, self.sid, seqs, [text_block("[deleted]")], {"kind": "plugin:other"})

    def check_host(self, move):
        host_loads(self.rig, self.sid)
        if move in ("talk", "resend", "send"):
            request = self.rig.model.requests[-1]
            assert_sound(request)
            *asked_with, _answer = [word for word in self.model.words() if word != TRIMMED]
            assert words(request) == asked_with, self.told
