"""Sessions that DSH refuses: the smallest log of each kind, and random damage."""

import copy
import json

from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.history.content import BLANK, text_block
from tests.support.old_formats import old_rows
from tests.support.tools import frame, picture, seq_of, three_turns

WORDS = ["Q1", "A1", "Q2", "A2", "OUT1", "OUT2", "A3", "Q3", "A4"]


def lines_of(rows):
    return [json.dumps(row, separators=(",", ":")).encode() + b"\n" for row in rows]


def write_frames(log, frames, version=4):
    log.path.parent.mkdir(parents=True, exist_ok=True)
    log.path.unlink(missing_ok=True)
    path = log.path.with_name(f"session.v{version}.jsonl.zstd" if version else "session.jsonl.zstd")
    path.write_bytes(b"".join(frames))


def write_old(log, version, change=lambda rows: None):
    """Without streamed pieces, so that the change is all that the host has against it."""
    rows = old_rows(log, max(version, 2))
    rows[0]["version"] = version
    if version < 2:
        del rows[0]["isSeeded"]
    for row in rows[1:]:
        if version < 2:
            row["data"].pop("stream", None)
        if row["type"] == "request/header":
            row["data"] |= {"reason": "initial"}
            row["data"]["header"]["config"] = {"provider": "deepseek-official", "model": "deepseek-flash"}
    change(rows)
    for seq, row in enumerate(rows[1:]):
        row["seq"] = seq
    write_frames(log, map(frame, lines_of(rows)), version)


def first(rows, kind):
    return next(row for row in rows if row["type"] == kind)


def _call_ids(new_id):
    def change(rows):
        for index, row in enumerate(rows):
            text = json.dumps(row)
            for call in [each["data"]["callId"] for each in originals]:
                text = text.replace(call, new_id)
            rows[index] = json.loads(text)

    def harm(log):
        originals.extend(event for event in log.events if event["type"] == "tool/call")
        write_old(log, 0, change)

    originals = []
    return harm


def _extra_source_field(log):
    def change(rows):
        first(rows, "user/message")["data"]["source"] = {"kind": "plugin", "plugin": "memo", "pinned": "x"}

    write_old(log, 0, change)


def _inbox_without_id(log):
    inserted = [{"content": [text_block("x")], "source": {"kind": "plugin", "plugin": "p"}}]
    log.emit("agent/inbox/spliced", {"target": "next-step", "start": 0, "inserted": inserted})
    write_old(log, 0)


def _ignorable_unknown(log):
    log.emit("fallback/used", {}, ignorable=True)
    write_old(log, 0)


def _turn_restarted(log):
    first(log.events, "turn/end").update(type="session/end-seed", data={})
    write_old(log, 3)


def _dangling_call(log):
    log.prompt("and then")
    reply = log.reply("", Tool("bash", {}, "lost"))
    log.events[reply + 2] = log.events[reply + 2] | {"type": "todo/write", "data": {"todos": []}}
    del log.events[reply + 2]["surfaceOp"], log.events[reply + 2]["sourceEventSeqs"]
    log.end()
    write_old(log, 3)


def _preset_gone(log):
    log.header["agentPreset"] = "gone"
    log.save()


def _unknown_type(log):
    log.emit("branch/version", {})
    log.save()


def _message_without_id(log):
    del log.events[seq_of(log, "Q2")]["data"]["id"]
    log.save()


def _two_writers(log):
    log.events.insert(8, {"type": "session/end-seed", "seq": 8, "time": log.time, "data": {}})
    log.save()


def _bad_checksum(log):
    frames = [frame(line) for line in log.lines()]
    at = seq_of(log, "Q2") + 1
    frames[at] = frames[at][:-1] + bytes([frames[at][-1] ^ 1])
    write_frames(log, frames)


def _bad_row(log):
    lines = log.lines()
    lines[first(log.events, "step/end")["seq"] + 1] = b'{"type":"step/end","se\n'
    write_frames(log, map(frame, lines))


def _no_header(log):
    write_frames(log, map(frame, log.lines()[1:]))


def _single_frame(log):
    write_frames(log, [frame(b"".join(log.lines()))])


REFUSED = {
    "v0-extra-field": (_extra_source_field, None),
    "v0-inbox-no-id": (_inbox_without_id, "broken-rule"),
    "v0-empty-call-id": (lambda log: _call_ids("")(log), "broken-rule"),
    "v0-repeated-call-id": (lambda log: _call_ids("c1")(log), "broken-rule"),
    "v0-ignorable-unknown": (_ignorable_unknown, None),
    "v3-turn-restarted": (_turn_restarted, "broken-rule"),
    "v3-dangling-call": (_dangling_call, "broken-rule"),
    "preset-gone": (_preset_gone, None),
    "unknown-type": (_unknown_type, None),
    "message-no-id": (_message_without_id, "broken-rule"),
    "two-writers": (_two_writers, "seq-repeat"),
    "bad-checksum": (_bad_checksum, "bad-frame"),
    "bad-row": (_bad_row, "bad-row"),
    "no-header": (_no_header, "no-header"),
    "single-frame": (_single_frame, "single-frame"),
}
"""By name: what harms a log, and the code of keine's own finding, or None where only a host can tell."""


def refused_session(home, name, cwd):
    log = three_turns(home, name, cwd=str(cwd))
    REFUSED[name][0](log)
    return log


def rich_session(home, name, cwd):
    """It has a bit of everything. SECRET is hidden."""
    log = SessionWriter(home, name, cwd=str(cwd))
    log.emit("sandbox/mode", {"mode": "workspace-write"})
    log.prompt("Q1", [log.image("red.png", picture())], title="A title")
    log.inject([text_block("a note")], "plugin:notes")
    log.reply("A1", Tool("bash", {"command": "ls"}, "OUT1\n" * 20), reasoning="hmm")
    log.compact(log.reply("A2"), "in short")
    slip = log.prompt("SECRET")
    log.replace(slip, log.reply("SECRET too"), [text_block(BLANK)], {"kind": "plugin:other"})
    log.prompt("Q3", [log.image("blue.png", picture("blue"))])
    log.reply(
        "A3", Tool("read", {"file_path": "a"}, "OUT2\n" * 20), Tool("bash", {}, [log.image("c.png", picture("teal"))])
    )
    log.emit("todo/write", {"todos": [{"content": "Q3", "status": "pending"}]})
    log.reply("A4")
    log.prompt("Q4")
    log.end({"message": "refused", "code": "INVALID_REQUEST", "status": 400})
    return log


_ODD_VALUES = [None, True, 0, -1, 7, 1.5, 10**30, "", "x", "\ud83d", [], [None], [[]], {}, {"type": "x"}, {"kind": 1}]


def _places_in(value):
    """Every (container, key) inside it."""
    keys = list(value) if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places_in(value[key])


def mutate_rows(rows, rng):
    """One change that leaves them valid JSON."""
    at = rng.randrange(1, len(rows))
    roll = rng.random()
    if roll < 0.1:
        del rows[at]
    elif roll < 0.2:
        rows.insert(rng.randrange(at, len(rows) + 1), copy.deepcopy(rows[at]))
    else:
        container, key = rng.choice(list(_places_in(rows[at])))
        if roll < 0.4:
            del container[key]
        else:
            container[key] = copy.deepcopy(rng.choice(_ODD_VALUES))


def mutate_bytes(data, rng):
    at = rng.randrange(len(data))
    length = rng.randint(1, 200)
    match rng.randrange(4):
        case 0:
            return data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :]
        case 1:
            return data[:at] + data[at + length :]
        case 2:
            return data[:at] + bytes(length) + data[at + length :]
        case _:
            return data[:at] + rng.randbytes(length) + data[at:]


def damage_at_random(log, rng):
    """Saves it in a random format, with one to three faults in its rows or its bytes."""
    version = rng.choice([0, 2, 3, 4, 4, 4])
    rows = copy.deepcopy([log.header, *log.events]) if version == 4 else old_rows(log, version)
    faults = [rng.choice([mutate_rows, mutate_rows, mutate_bytes]) for _fault in range(rng.randint(1, 3))]
    for _fault in range(faults.count(mutate_rows)):
        mutate_rows(rows, rng)
    data = b"".join(map(frame, lines_of(rows)))
    for _fault in range(faults.count(mutate_bytes)):
        data = mutate_bytes(data, rng)
    write_frames(log, [data], version)
