"""The replacements that dsh-message-recall 0.3 writes for an edit and a reroll."""

from keine_tui.history.content import blocks, text_block
from tests.support.paper_host import message_of
from tests.support.talks import foreign_write

SOURCE = {"kind": "user", "producer": "message-recall"}
REROLL_SOURCE = SOURCE | {"action": "reroll"}


def build_edit_source(message):
    if message["role"] == "user":
        return SOURCE | {"action": "edit", "targetKind": "user"}
    route = {"originalProvider": message["source"]["provider"], "originalModel": message["source"]["model"]}
    return (
        SOURCE | route | {"action": "edit", "targetKind": "assistant", "preservedBlocks": blocks(message, "tool-call")}
    )


def edit_as_plugin(host, word, text):
    seq = host.seq(word)
    host.log.replace(seq, seq, [text_block(text)], build_edit_source(message_of(host.log.events[seq])))
    host.log.save()


def reroll_as_plugin(host, word, answer):
    log = host.log
    seq = host.seq(word)
    log.replace(seq, log.surface[-1], message_of(log.events[seq])["content"], REROLL_SOURCE)
    log.turn += 1
    log.step = 0
    log.emit("turn/start", {"turn": log.turn})
    log.reply(answer)
    log.save()


def write_plugin_edit(rig, keine, sid, word, text):
    """The same as `edit_as_plugin`, on the real host."""
    seq = keine.seq(sid, word)
    source = build_edit_source(rig.session(sid).history.nodes[seq].message)
    foreign_write(rig, sid, [seq], [text_block(text)], source)
