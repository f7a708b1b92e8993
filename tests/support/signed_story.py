"""A paper story with a provider that signs each reply together with all that came before it."""

import hashlib
import json

from keine_tui.demo.writer import SessionWriter
from tests.support.paper_host import message_of
from tests.support.paper_story import PaperStory

GATEWAY = {"kind": "pi-ai", "api": "anthropic-messages", "provider": "mine", "model": "claude-x"}


def signature_of(message):
    return message["source"].get("replayState", {"blocks": [{}]})["blocks"][0].get("thinkingSignature")


def signature_after(messages):
    sent = [(message["role"], message["content"], signature_of(message)) for message in messages if message["content"]]
    return hashlib.sha256(json.dumps(sent).encode()).hexdigest()


def assert_signatures_hold(messages, told):
    for at, message in enumerate(messages):
        assert signature_of(message) in (None, signature_after(messages[:at])), (at, told)


class SigningWriter(SessionWriter):
    def reply(self, text="", *tools, reasoning=""):
        signature = signature_after([message_of(self.events[seq]) for seq in self.surface])
        seq = super().reply(text, *tools, reasoning="hmm")
        message = message_of(self.events[seq])
        entries = [{"type": block["type"]} for block in message["content"]]
        entries[0]["thinkingSignature"] = signature
        message["source"]["replayState"] = {"response": GATEWAY, "blocks": entries}
        return seq


class SignedStory(PaperStory):
    WRITER = SigningWriter

    def foreign(self):
        """Another plugin would leave stale signatures."""
        return False

    def check_host(self, move):
        super().check_host(move)
        assert_signatures_hold(self.host.messages(), self.told)
