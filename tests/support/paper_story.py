"""A story of random edits that a paper host applies."""

from keine_tui.demo.writer import SessionWriter
from keine_tui.history.content import text_block
from keine_tui.log.reader import VERIFY_ALL
from tests.support.paper_host import PaperHost
from tests.support.stories import Story


class PaperStory(Story):
    WRITER = SessionWriter

    def __init__(self, home, rng):
        self.host = PaperHost(self.WRITER(home, "s"))
        self._earlier = []
        """The request from before each edit that has been made since the conversation last went on."""
        self._later = []
        self._request = None
        super().__init__(self.host.keine, "s", rng)

    def session(self):
        return self.host.session(verify=VERIFY_ALL)

    def run_turn(self, prompt, steps):
        self.host.talk(prompt, *steps)

    def will_answer(self, text):
        self.host.answer = text

    def settle(self):
        self.host.drain()

    def stop(self):
        pass

    def start(self):
        pass

    def hide_as_plugin(self, seqs):
        self.host.log.replace(seqs[0], seqs[-1], [text_block("[deleted]")], {"kind": "plugin:other"})
        self.host.log.save()

    def check_host(self, move):
        assert self.host.words() == self.model.words(), self.told
        # After an undo or a redo the request is the very one from before, with its markers and call ids.
        request = self.host.request()
        if move == "undo" and self._earlier:
            assert request == self._earlier.pop(), self.told
            self._later.append(self._request)
        elif move == "redo" and self._later:
            assert request == self._later.pop(), self.told
            self._earlier.append(self._request)
        elif move in ("talk", "stop_or_start", "undo", "redo") or self._request is None:
            self._earlier = []
            self._later = []
        else:
            self._earlier.append(self._request)
            self._later = []
        self._request = request
