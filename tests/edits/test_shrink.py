"""What a shrink proposes, and in which order."""

import pytest

from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.editor.shrinking import Options
from keine_tui.errors import Refusal
from keine_tui.history.superseded import superseded_reads
from keine_tui.history.weights import gauge
from tests.support.paper_host import PaperHost
from tests.support.tools import picture


def text(word, tokens):
    return f"{word} " + "abc " * tokens


def read(path, output="text", **arguments):
    return Tool("read", {"file_path": path, **arguments}, output)


@pytest.fixture
def host(home):
    log = SessionWriter(home, "s")
    log.prompt(text("Q1", 900), [log.image("shot.png", picture(size=(600, 600)))])
    log.reply(text("A1", 900), Tool("bash", {}, text("OUT1", 100)), Tool("bash", {}, text("OUT2", 2000)))
    log.reply("A2", Tool("write", {"file_path": "b.py", "content": text("body", 700)}, "done"))
    log.reply("A3", Tool("bash", {}, text("OUT3", 300)), read("a.py", text("OUT4", 300)), Tool("bash", {}, "tiny"))
    log.reply("A4")
    log.prompt("Q2")
    log.reply("A5", Tool("bash", {}, text("OUT3", 300)), read("/home/user/project/a.py", text("OUT5", 600)))
    log.reply("A6")
    log.prompt("Q3")
    log.reply("A7", Tool("bash", {}, text("OUT6", 5000)))
    log.reply("A8")
    log.save()
    return PaperHost(log)


def proposal(host, *options):
    return host.keine.json("shrink", "s", *options, "--dry-run")


def test_the_least_harmful_come_first_and_the_newest_turns_last(host):
    planned = proposal(host, "--to", "0")
    assert [(line["turn"], line["reason"]) for line in planned["proposal"]] == [
        (1, "read or written again later"),
        (1, "the same output comes later"),
        (1, "a large output"),
        (1, "images"),
        (1, "large arguments"),
        (1, "a small output"),
        (2, "a large output, in a recent turn"),
        (2, "a small output, in a recent turn"),
        (3, "a large output, in a recent turn"),
    ]
    assert not planned["reached"] and "Trimming cannot reach 0" in " ".join(planned["preview"])


def test_it_stops_at_the_target_and_the_gauge_then_shows_what_it_promised(host):
    before = proposal(host, "--to", "0")["before"]
    result = host.edit("shrink", "--to", before - 2500)
    assert len(result["proposal"]) == 3 and result["reached"]
    history = host.session().history
    assert gauge(history, history.surface.nodes()).tokens == result["after"] == before - result["freed"]
    assert host.refusal("shrink", "--to", before - 2500) == "nothing-to-do"


def test_the_words_of_prompts_and_replies_stay_and_undo_takes_all_of_it_back(host):
    def words():
        said = [m["text"] for m in host.keine.messages("s") if m["kind"] != "result"]
        return [each.removeprefix("[image removed]\n") for each in said]

    request = host.request()
    before = words()
    host.edit("shrink", "--to", "0")
    assert words() == before and host.refusal("shrink", "--to", "0") == "nothing-to-trim"
    host.edit("undo")
    assert host.request() == request


def test_a_kept_message_is_made_up_for_and_queued_edits_count(host):
    before = proposal(host, "--to", "0")["before"]
    kept = proposal(host, "--to", before - 100, "--keep", host.seq("OUT4"))
    assert [line["reason"] for line in kept["proposal"]] == ["the same output comes later"]
    freed = host.queue_edit("rewrite", "A1", "--text", "A1b")["freed"]
    assert proposal(host, "--to", "0")["before"] == before - freed
    host.edit("shrink", "--to", "0")
    assert "OUT2" not in host.words()


@pytest.mark.parametrize(
    ("typed", "tokens"),
    [("40k", 40_000), ("40 K", 40_000), ("40,000", 40_000), ("1.5m", 1_500_000), ("４０％", 80_000)],
)
def test_a_target_is_read_as_people_type_it(typed, tokens):
    assert Options((), 0, 200_000).target_in_tokens(typed) == tokens


@pytest.mark.parametrize(("typed", "window"), [("", 1), ("-5", 1), ("1,5k", 1), ("140%", 1), ("40%", 0)])
def test_any_other_target_is_refused(typed, window):
    with pytest.raises(Refusal):
        Options((), 0, window).target_in_tokens(typed)


@pytest.mark.parametrize(
    ("first", "later", "is_superseded"),
    [
        (read("a.py"), read("./a.py"), True),
        (read("a.py", offset=5, limit=10), read("a.py", limit=20), True),
        (read("a.py"), Tool("write", {"file_path": "a.py"}, "done"), True),
        (read("a.py"), read("b.py"), False),
        (read("a.py"), read("a.py", offset=5), False),
        (read("a.py"), read("a.py", "(Output capped. Showing lines 1-50. Use offset=51 to continue.)"), False),
        (read("a.py"), read("a.py", "[output trimmed: 9 lines]"), False),
        (read("a.py"), Tool("edit", {"file_path": "a.py"}, "done"), False),
        (read("a.py"), Tool("write", {"file_path": "a.py"}, "denied", failed=True), False),
    ],
)
def test_a_read_is_superseded_only_by_what_has_all_of_it(home, first, later, is_superseded):
    log = SessionWriter(home, "s")
    log.prompt("Q1")
    log.reply("", first, later)
    log.save()
    nodes = PaperHost(log).session().history.surface.nodes()
    assert superseded_reads(nodes, "/p") == ({nodes[-2].seq} if is_superseded else set())


def test_after_the_agent_has_moved_one_relative_path_may_be_two_files(home):
    log = SessionWriter(home, "s")
    log.prompt("Q1")
    log.reply("A1", read("a.py", text("OUT1", 100)), read("/b.py", text("OUT2", 100)))
    log.emit("working-directory/change", {"cwd": "/elsewhere"})
    log.reply("A2", read("a.py", text("OUT3", 100)), read("/b.py", text("OUT4", 100)))
    log.reply("A3")
    log.save()
    host = PaperHost(log)
    proposed = proposal(host, "--to", "0")["proposal"]
    superseded = [trim["seq"] for trim in proposed if "again later" in trim["reason"]]
    assert superseded == [host.keine.seq("s", "OUT2")]
