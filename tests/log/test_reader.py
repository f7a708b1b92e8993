"""Frames, damage, limits and following."""

import json
import random
import subprocess
import sys
import zipfile
from itertools import islice

import pytest
import zstandard

from keine_tui.demo.writer import SessionWriter
from keine_tui.editor.loading import read_tail
from keine_tui.errors import Refusal
from keine_tui.history.content import BLANK, text_block
from keine_tui.log import inflating, pages
from keine_tui.log.events import GAP
from keine_tui.log.files import LogFile
from keine_tui.log.frames import MAGIC
from keine_tui.log.reader import TAIL, VERIFY_ALL, VERIFY_NONE, LogReader
from tests.support.tools import frame, opened, posix_only, three_turns


def rows_of(path, **options):
    reader = LogReader(LogFile(path), **options)
    return [event.row() for page in reader.read() for event in page], reader.faults


def packed(lines, rng):
    """Frames of random sizes, some of which end in the middle of a row."""
    text = b"".join(lines[1:])
    frames = [frame(lines[0])]
    at = 0
    while at < len(text):
        end = at + rng.randint(1, 900)
        end = end if rng.random() < 0.2 else text.find(b"\n", end) + 1 or len(text)
        frames.append(frame(text[at:end]))
        at = end
    return b"".join(frames)


@pytest.mark.parametrize("seed", range(6))
def test_a_cut_or_flipped_log_gives_true_rows_outside_the_damage_or_a_clear_error(home, seed, monkeypatch):
    rng = random.Random(seed)
    log = three_turns(home)
    monkeypatch.setattr(pages, "PAGE", rng.choice([1, 700, 1 << 16]))
    monkeypatch.setattr(inflating, "PIECE", rng.choice([300, 1 << 20]))
    monkeypatch.setattr(pages, "_BYTES_WORTH_A_THREAD", 0 if seed % 2 else 1 << 30)
    data = packed(log.lines(), rng)
    for _trial in range(150):
        harmed = bytearray(data)
        at = rng.randrange(len(data))
        flipped = rng.random() < 0.6
        if flipped:
            harmed[at] ^= 1 << rng.randrange(8)
        log.path.write_bytes(harmed if flipped else data[:at])
        try:
            reader = LogReader(LogFile(log.path), verify=rng.choice([VERIFY_NONE, VERIFY_ALL]))
        except Refusal as refusal:
            assert refusal.message and at < len(frame(log.lines()[0]))
            continue
        events = [event for page in reader.read() for event in page]
        vouched = [event.row() for event in events if event.type != GAP and not event.page.salvaged]
        assert all(row == log.events[row["seq"]] for row in vouched)
        if not reader.faults:
            assert vouched == log.events[: len(vouched)]
        elif flipped:
            assert len(vouched) >= len(log.events) - 12  # That is more than one frame holds.
        else:
            assert [fault.code for fault in reader.faults] == ["bad-row"]  # A frame ends inside a row.


def test_reading_ahead_gives_what_plain_reading_does_even_past_damage(home, monkeypatch):
    rng = random.Random(1)
    log = three_turns(home)
    monkeypatch.setattr(pages, "PAGE", 700)
    for _trial in range(100):
        data = bytearray(packed(log.lines(), rng))
        for _flip in range(rng.randrange(3)):
            data[rng.randrange(len(frame(log.lines()[0])), len(data))] ^= 1 << rng.randrange(8)
        log.path.write_bytes(data[: len(data) - rng.choice([0, 5])])
        monkeypatch.setattr(pages, "_BYTES_WORTH_A_THREAD", 1 << 30)
        plainly = rows_of(log.path)
        monkeypatch.setattr(pages, "_BYTES_WORTH_A_THREAD", 0)
        assert rows_of(log.path) == plainly


def test_output_is_the_same_when_pages_are_fetched_ahead(home, keine, monkeypatch):
    log = three_turns(home)
    log.compact(log.surface[2], "summary")
    log.save()
    monkeypatch.setattr(pages, "PAGE", 300)
    commands = [("hidden", "s"), ("export", "s", "--hidden"), ("show", "s", "--view", "all", "--json")]
    plainly = [keine.run(*command) for command in commands]
    monkeypatch.setattr(pages, "_ITEMS_WORTH_A_THREAD", 0)
    assert [keine.run(*command) for command in commands] == plainly


@pytest.mark.parametrize("shape", ["one frame", "deletions at the end", "the last turns deleted"])
def test_the_tail_has_the_last_messages_whatever_the_shape(home, shape):
    rng = random.Random(1)
    log = SessionWriter(home, "s")
    for _turn in range(1000):
        log.prompt(rng.randbytes(5000).hex())
        log.reply("an answer")
    if shape == "one frame":
        log.save()
        header, *rows = log.lines()
        log.path.write_bytes(frame(header) + frame(b"".join(rows[:-1])) + frame(rows[-1]))
    elif shape == "deletions at the end":
        for seq in log.surface[1:200]:
            log.replace(seq, seq, [text_block(rng.randbytes(6000).hex())], {"kind": "plugin:other"})
        log.save()
    else:
        log.replace(log.surface[-100], log.surface[-1], [text_block(BLANK)], {"kind": "plugin:other"})
        log.save()
    tail = [node.seq for node in read_tail(LogFile(log.path)).chat()]
    assert len(tail) > 20
    assert tail == [node.seq for node in opened(home).history.chat()][-len(tail) :]


def test_a_long_last_row_is_not_searched_as_a_run_of_deletions(home, monkeypatch):
    log = SessionWriter(home, "s")
    log.prompt("Q")
    log.reply(random.Random(1).randbytes(2_500_000).hex())
    log.save()
    lengths = set()
    skip_to_tail = LogReader.skip_to_tail

    def noting(reader, size):
        lengths.add(size)
        skip_to_tail(reader, size)

    monkeypatch.setattr(LogReader, "skip_to_tail", noting)
    read_tail(LogFile(log.path))
    assert lengths <= {TAIL, 8 * TAIL}


def test_a_torn_tail_is_no_error_and_keeps_its_whole_rows(home):
    log = three_turns(home)
    log.path.write_bytes(log.path.read_bytes()[:-2])
    assert rows_of(log.path) == (log.events, [])


def test_the_magic_inside_a_frame_is_not_taken_for_a_frame(home):
    log = three_turns(home)
    row = b'{"type":"plugin:x","seq":%d,"time":1,"data":{"x":"%b"},"ignorable":true}\n' % (len(log.events), MAGIC)
    raw_frame = MAGIC + b"\x00\x58" + (len(row) << 3 | 1).to_bytes(3, "little") + row
    log.path.write_bytes(log.path.read_bytes() + raw_frame)
    rows, faults = rows_of(log.path)
    assert len(rows) == len(log.events) + 1 and faults == []


@pytest.mark.parametrize("seed", range(5))
def test_skimming_gives_the_same_answers_whatever_the_order_of_keys(home, keine, seed, monkeypatch):
    def shuffled(value):
        if isinstance(value, dict):
            return {key: shuffled(value[key]) for key in rng.sample(list(value), len(value))}
        return [shuffled(item) for item in value] if isinstance(value, list) else value

    def read(verify):
        session = opened(home, verify=verify)
        return [(node.seq, node.kind, node.message) for node in session.history.chat()], session.faults()

    rng = random.Random(seed)
    log = three_turns(home)
    log.compact(log.surface[2], "summary")
    log.save()
    expected = read(VERIFY_ALL)
    assert read(VERIFY_NONE) == expected
    log.events = [event | {"data": shuffled(event["data"])} if seed % 2 else shuffled(event) for event in log.events]
    log.save()
    assert read(VERIFY_NONE) == expected


def test_following_survives_growth_in_pieces_shrinkage_and_a_new_generation(home):
    def texts():
        return [node.message["content"] for node in session.refresh().surface.nodes()]

    log = three_turns(home)
    data = log.path.read_bytes()
    whole = [node.message["content"] for node in opened(home).history.surface.nodes()]
    old = log.path.with_name("session.v3.jsonl.zstd")
    old.write_bytes(frame(log.lines()[0].replace(b'"version":4', b'"version":3')))
    log.path.unlink()
    session = opened(home)
    assert texts() == []
    for end in (*range(200, len(data), 37), len(data)):
        log.path.write_bytes(data[:end])
        assert texts() == whole[: len(texts())] and session.faults() == []
    assert texts() == whole and session.history.header.version == 4
    log.path.write_bytes(data[: len(data) // 2])
    assert 0 < len(texts()) < len(whole)
    log.path.unlink()
    old.unlink()
    assert texts() and "deleted" in [fault.code for fault in session.faults()]


def test_new_events_are_read_without_the_old_ones(home):
    log = three_turns(home)
    session = opened(home)
    seen = []
    count = len(log.events)
    log.prompt("Q4")
    log.save()
    session.refresh(lambda events, _part: seen.extend(event.seq for event in events))
    assert seen == list(range(count, len(log.events)))


RESAVED = {
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "blank lines": lambda text: text.replace(b"\n", b"\n\n"),
    "leading blank line": lambda text: b"\n" + text,
    "no last line feed": lambda text: text[:-1],
    "spaced": lambda text: b"".join(json.dumps(json.loads(line)).encode() + b"\n" for line in text.splitlines()),
}


@pytest.mark.parametrize("change", RESAVED)
def test_a_plain_log_saved_again_reads_the_same(home, keine, tmp_path, change):
    loose = tmp_path / "copy.jsonl"
    loose.write_bytes(RESAVED[change](b"".join(three_turns(home).lines())))
    assert keine.messages(loose) == keine.messages("s")


def test_a_plain_log_in_utf_16_is_refused_by_name(home, keine, tmp_path):
    loose = tmp_path / "copy.jsonl"
    loose.write_bytes(b"".join(three_turns(home).lines()).decode().encode("utf-16"))
    assert "UTF-8" in keine.json("show", loose)["error"]["message"]


@posix_only
@pytest.mark.parametrize("unit", [b"a", b"\n", b"row"], ids=["one row", "no rows", "rows"])
@pytest.mark.parametrize("container", ["zstd", "zip"])
def test_endless_expansion_is_refused_under_a_memory_cap(home, tmp_path, unit, container):
    def pieces():
        for seq in range(700):
            row = b'{"type":"plugin:x","seq":%d,"time":1,"data":{},"ignorable":true,"x":"%b"}\n' % (
                seq,
                b"a" * (1 << 20),
            )
            yield row if unit == b"row" else unit * (1 << 20)

    header = three_turns(home).lines()[0]
    path = tmp_path / f"bomb.{container}"
    if container == "zip":
        with (
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
            archive.open("session.v4.jsonl", "w") as entry,
        ):
            entry.writelines([header, *islice(pieces(), 80)])
    else:
        packer = zstandard.ZstdCompressor(level=1).compressobj()
        path.write_bytes(frame(header) + b"".join(map(packer.compress, pieces())) + packer.flush())
    program = (
        "import resource, sys; resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20));"
        "from keine_tui.log import pages; pages.MAX_TEXT = 70 << 20 if sys.argv[2].endswith('zip') else pages.MAX_TEXT;"
        "from keine_tui.cli.main import main; main()"
    )
    ran = subprocess.run([sys.executable, "-c", program, "show", path, "--json", "--home", home], capture_output=True)
    assert json.loads(ran.stdout)["error"]["code"] == "too-large", ran.stderr


def test_a_range_of_cited_seqs_cannot_fill_the_memory(home, keine):
    log = three_turns(home)
    log.replace(log.surface[1], log.surface[1], [], {"kind": "plugin:x"}, cites=[[0, 10**15]])
    log.save()
    assert "not earlier" in keine.json("show", "s")["read_only"]
