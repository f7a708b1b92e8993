"""Each rule by which the planner keeps a session from harm."""

from functools import partial

import pytest

from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.editor.preview import plan_for
from keine_tui.edits.changes import Hide, Reword, Send
from keine_tui.edits.extents import own_prompt, whole_turn
from keine_tui.edits.images import NewImage
from keine_tui.edits.kinds.deletions import Delete, DeleteFrom, DeleteTurn
from keine_tui.edits.kinds.mend import Mend
from keine_tui.edits.kinds.rewrite import Rewrite
from keine_tui.edits.kinds.trim import Trim
from keine_tui.edits.kinds.typed import Resend, SendNew
from keine_tui.edits.kinds.undo import Undo
from keine_tui.edits.planning import PlanBuilder, Situation
from keine_tui.edits.prompts import Prompt
from keine_tui.edits.targets import Target
from keine_tui.errors import Refusal
from keine_tui.history.content import BLANK, text_block, text_of
from keine_tui.history.marks import Op
from keine_tui.hosts.finder import Hosts
from keine_tui.log.reader import VERIFY_ALL
from keine_tui.log.stores import ImageLimits
from tests.support.paper_host import PaperHost, message_of
from tests.support.stories import words_of
from tests.support.tools import picture

ALL = ["Q1", "A1", "Q2", "A2", "OUT1", "OUT2", "A3", "Q3", "A4"]
TOOL_CHANGE = {"type": "tool-addition", "toolName": "x"}


def refused(make):
    with pytest.raises(Refusal) as caught:
        make()
    return caught.value


def build(host, change_of):
    """A plan of one change that no kind of edit would make. `change_of` gets the context's nodes."""
    session = host.session()
    builder = PlanBuilder(Situation(session.with_queued_edits(), session.attachments.missing, True), Op.DELETE)
    builder.add(change_of(builder.context.nodes()))
    return builder.finish({})


def going(plan):
    return [text_of(node.message).split("\n")[0] for node in plan.effects.goes]


def running_tools(host):
    """A turn whose reply has made its call, and has no result yet."""
    host.talk("Q4", ["A5", "OUT3"])
    del host.log.events[host.log.surface.pop() :]
    host.log.save()


@pytest.mark.parametrize(
    ("change_of", "cause"),
    [
        (lambda nodes: Hide(nodes[:2], [text_block(BLANK)]), "replaces the system prompt"),
        (lambda nodes: Reword(nodes[5:7], [text_block("x")]), "anything but one tool result"),
        (lambda nodes: Reword([nodes[1]], [TOOL_CHANGE]), "cannot hold"),
        (lambda nodes: Send([TOOL_CHANGE]), "cannot hold"),
        (lambda nodes: Hide([nodes[5]], [text_block(BLANK)]), "lost its result"),
        (lambda nodes: Hide([nodes[4]], [text_block(BLANK)]), "lost its call"),
        (lambda nodes: Reword([nodes[1]], [text_block("half \ud83d")]), "half an emoji"),
        (lambda nodes: Send([text_block("half \ud83d")]), "half an emoji"),
        (lambda nodes: Send([]), "empty user message"),
    ],
)
def test_no_plan_leaves_a_log_that_will_not_load_or_a_request_that_is_refused(host, change_of, cause):
    refusal = refused(lambda: build(host, change_of))
    assert refusal.code == "unsafe" and cause in refusal.message


def test_a_replay_is_checked_against_the_load_rules_too(host):
    host.edit("delete", "A1")
    host.log.header["version"] = 3  # The host does not check old logs as it checks what is added to them.
    del message_of(host.log.events[host.seq("A4")])["source"]["model"]
    host.log.save().rename(host.log.path.with_name("session.v3.jsonl.zstd"))
    assert "source that DSH does not accept" in refused(lambda: host.plan(Undo)).message


def test_a_fault_that_was_there_before_does_not_bar_other_edits_and_is_not_brought_back(host):
    message_of(host.log.events[host.seq("A4")])["content"] = [text_block("A4 \ud83d")]
    host.log.save()
    host.edit("delete", "A1")
    host.edit("undo")  # It replays the faulty reply, which makes nothing worse.
    host.edit("delete", "A4")
    assert host.refusal("undo") == "unsafe"


def test_an_image_that_is_gone_is_not_brought_back(host):
    host.log.prompt("Q4", [host.log.image("a.png", picture())])
    host.log.reply("A5")
    host.log.save()
    host.edit("delete", "Q4")
    next(path for path in host.log.home.glob("attachments/**/*") if path.is_file()).unlink()
    assert "is missing" in refused(lambda: host.plan(Undo)).message


def test_the_result_that_a_fork_wrote_is_not_rewritten(host):
    message_of(host.log.events[host.seq("OUT1")])["id"] = "forked-tool-result-1"
    host.log.save()
    assert host.refusal("trim", "OUT1") == "fork-result"


def test_each_target_that_cannot_be_edited_says_why(host):
    assert host.refusal("delete", host.log.surface[0]) == "system-prompt"
    assert host.refusal("recall", "A1") == "not-a-prompt"
    assert host.refusal("rewrite", "Q1") == "unchanged"
    assert host.refusal("rewrite", "Q1", "--text", " ") == "empty-prompt"
    assert host.refusal("trim", "A1") == host.refusal("trim", "Q1") == "nothing-to-trim"
    first = host.seq("Q1")
    hidden = host.seq("A3")
    queued = host.seq("A4")
    host.edit("delete", hidden)
    host.log.compact(host.seq("A1"), "short")
    host.log.save()
    host.queue_edit("delete", queued)
    assert [host.refusal("delete", seq) for seq in (first, hidden, queued)] == [
        "compacted",
        "already-hidden",
        "already-queued",
    ]


@pytest.mark.parametrize("word", ["A2", "OUT1", "OUT2"])
def test_a_step_goes_whole_from_any_of_its_messages(host, word):
    assert going(host.plan(Delete, word)) == ["A2", "OUT1", "OUT2"]
    assert going(host.plan(DeleteFrom, word)) == ALL[3:]
    assert going(host.plan(DeleteTurn, word)) == going(host.plan(DeleteTurn, "Q2", "A3")) == ALL[2:7]


def test_a_message_between_a_call_and_its_result_is_no_place_to_cut(host):
    log = host.log
    host.talk("Q4", ["A5", "OUT3"])
    result = log.events[log.surface[-1]]
    between = {"type": "user/message", "data": log.message("user", [text_block("Q5")], {"kind": "plugin:x"})}
    log.events.insert(result["seq"], between | {"time": 1, "surfaceOp": "append"})
    log.surface.append(result["seq"] + 1)
    for seq, event in enumerate(log.events):
        event["seq"] = seq
    log.reply("A6")
    log.save()
    assert going(host.plan(DeleteFrom, "Q5")) == ["A5", "Q5", "OUT3", "A6"]
    assert going(host.plan(Delete, "OUT3")) == ["A5", "OUT3"]
    assert going(host.plan(Delete, "Q5")) == ["Q5"]


def test_a_result_without_its_call_goes_alone(host):
    host.hide_as_plugin("A2")
    assert going(host.plan(Delete, "OUT2")) == ["OUT2"]


def test_steps_whose_calls_share_an_id_are_told_apart(host):
    host.talk("Q4", ["A5", "OUT3"], ["A6", "OUT4"], ["A7"])
    for event in host.log.events[host.seq("Q4") :]:
        message = message_of(event)
        if event["type"] == "tool/call":
            message["callId"] = "same"
        elif event["type"] == "tool/result":
            message["toolCallId"] = message["source"]["callId"] = "same"
        elif event["type"] == "assistant/message":
            message["content"][1:] = [call | {"id": "same"} for call in message["content"][1:]]
    host.log.save()
    assert going(host.plan(Delete, "OUT4")) == ["A6", "OUT4"]
    host.hide_as_plugin("OUT3")
    assert going(host.plan(Delete, "A5")) == ["A5"]


def test_a_turn_stops_at_a_summary_and_takes_its_steering(host):
    host.log.compact(host.seq("OUT2"), "A8 in short")
    host.log.save()
    assert going(host.plan(DeleteTurn, "A3")) == ["A3"]
    assert going(host.plan(DeleteTurn, "A8")) == ["A8 in short"]
    assert host.refusal("resend", "A3") == "no-prompt"

    log = host.log
    log.prompt("Q4")
    log.reply("A5", Tool("bash", {}, "OUT3"))
    steering = log.events[log.inject([text_block("Q5")], "user")]
    log.reply("A6")
    spliced = {"target": "next-step", "start": 0, "inserted": [steering["data"]]}
    log.events[steering["seq"] - 2].update(type="agent/inbox/spliced", data=spliced)
    log.events[steering["seq"] - 1].update(type="step/end", data={"turn": log.turn, "step": 1})
    taken = {"target": "next-step", "start": 0, "removedCount": 1, "inserted": []}
    log.events[steering["seq"] : steering["seq"]] = [
        {"type": "agent/inbox/spliced", "time": 1, "data": taken},
        {"type": "step/start", "time": 1, "data": {"turn": log.turn, "step": 2}},
    ]
    for seq, event in enumerate(log.events):
        event["seq"] = seq
    log.surface[-2:] = [seq + 2 for seq in log.surface[-2:]]
    log.save()
    assert going(host.plan(DeleteTurn, "A6")) == ["Q4", "A5", "OUT3", "Q5", "A6"]
    assert going(host.plan(Resend, "Q5", prompt=Prompt("again"))) == ["Q5", "A6"]


def test_a_running_turn_goes_only_if_nothing_is_added_to_it(host):
    assert not host.plan(DeleteTurn, "Q3").edit.to_end
    running_tools(host)
    first, last = host.plan(DeleteTurn, "Q1", "Q4").edit.steps
    assert not first.place.to_end and last.place.to_end
    assert len(last.place.open_calls) == 1 and first.place.open_calls == ()
    assert host.plan(DeleteTurn, "Q4").edit.policy.in_mid_turn == "hold"
    assert not host.plan(DeleteTurn, "Q3").edit.to_end

    host.queue_edit("delete", "A5")  # Its marker is then the end of the turn.
    assert going(host.plan(DeleteTurn, "Q4")) == ["Q4", BLANK] and host.plan(DeleteTurn, "Q4").edit.to_end


def test_a_cut_and_a_resend_hold_only_while_nothing_is_added(host):
    assert host.plan(DeleteFrom, "Q3").edit.to_end
    hide, send = host.plan(Resend, "A4", prompt=Prompt("again")).edit.steps
    assert hide.place.to_end and send.after.to_end
    assert send.after.ids == (hide.writes[0].message["id"],)
    assert send.prompt["source"]["kind"] == "user" and send.prompt["source"]["rpcId"] == send.prompt["id"]


def test_nothing_is_replayed_past_a_call_that_has_no_result(host):
    host.edit("delete", "A1")
    running_tools(host)
    assert host.refusal("undo") == "step-open"


def test_a_call_that_has_lost_its_result_is_not_replayed(host):
    host.hide_as_plugin("OUT1")
    host.edit("delete", "A1")
    assert "are apart" in refused(lambda: host.plan(Undo)).message


def test_a_queued_prompt_lets_a_second_one_wait_and_bars_any_edit_that_reaches_the_end(host):
    host.queue.put(host.plan(SendNew, prompt=Prompt("Q4")).edit)
    assert host.queue_edit("send", "--text", "Q5")["state"] == "queued"
    assert host.refusal("delete-from", "Q3") == "prompt-waiting"
    assert host.queue_edit("delete", "A1")["state"] == "queued"


def test_each_edit_asks_for_the_turn_that_its_events_need(host):
    def needs(*command):
        result = host.queue_edit(*command)
        assert "error" not in result, result
        policy = host.queue.entries()[-1].edit.policy
        host.drain()
        assert host.session(verify=VERIFY_ALL).faults() == []
        return policy.turn, policy.oldest_log_format

    assert [needs("rewrite", "Q1", "--text", "x"), needs("undo"), needs("delete", "A1")] == [("none", 3)] * 3
    assert [needs("trim", "OUT1"), needs("undo"), needs("undo")] == [("open", 4), ("open", 4), ("own", 4)]
    host.edit("trim", "OUT1")
    host.edit("delete-from", "A2")
    assert needs("restore", host.span("OUT1")) == ("own", 4)


def test_only_an_edit_that_sends_expires(host):
    sends = host.plan(SendNew, prompt=Prompt("Q4")).edit
    assert sends.policy.expires == sends.created + 24 * 3600 * 1000 and sends.policy.at_turn_start == "wait"
    assert host.plan(Rewrite, "Q1", prompt=Prompt("x")).edit.policy.expires is None


@pytest.mark.parametrize(
    ("targets", "markers"),
    [
        (["Q3"], ["[message removed]"]),
        (["A1"], [BLANK]),
        (["A4"], [BLANK]),
        (["A3"], [BLANK]),
        (["A2"], [BLANK]),
        (["Q1"], ["[message removed]"]),
        (["Q2", "A3", "Q3"], ["[message removed]", "[message removed]"]),
    ],
)
def test_a_marker_speaks_only_where_two_replies_would_meet(host, targets, markers):
    steps = host.plan(Delete, *targets).edit.steps
    assert [text_of(step.writes[0].message) for step in steps] == markers


def test_a_blank_marker_does_not_count_as_a_prompt_and_a_silent_one_as_nothing(host):
    host.edit("delete", "A3")
    host.edit("undo")  # It leaves a silent marker before A3.
    assert len(host.plan(Delete, "A2", "A3").edit.steps) == 1
    host.edit("delete", "A3")
    assert text_of(host.plan(Delete, "Q3").edit.steps[0].writes[0].message) == "[message removed]"


def test_every_edit_covers_empty_tombstones_and_does_not_depend_on_that(host):
    host.hide_as_plugin("A1", text="")
    plan = host.plan(Delete, "A4")
    assert [step.optional for step in plan.edit.steps] == [False, True] and len(plan.effects.mends) == 1
    host.edit("delete", "A4")
    assert all(content for _role, content, _call in host.request())
    assert host.messages()[2]["source"]["keine"]["op"] == "mend"
    host.edit("undo")
    host.edit("undo")
    assert host.words() == ALL
    host.edit("redo")
    assert all(content for _role, content, _call in host.request())


def test_a_copy_of_injected_context_sets_no_plugin_in_motion(home):
    host = PaperHost(SessionWriter(home, "s"))
    host.log.prompt("Q1")
    for kind in ("goal", "agent-instructions"):
        host.log.inject([text_block(kind)], kind)
    host.log.reply("A1")
    host.log.save()
    assert "Context from goal goes too" in " ".join(host.edit("delete-from", "Q1")["preview"])
    host.edit("undo")
    kinds = [message["source"]["kind"] for message in host.messages() if message["role"] == "user"]
    assert kinds == ["user", "plugin:keine-tui", "agent-instructions"]


def test_a_replay_keeps_call_ids_and_display_data_and_takes_new_message_ids(host):
    result = host.log.events[host.seq("OUT2")]["data"]
    result |= {"meta": {"path": "a.py"}, "error": {"code": "X"}}
    host.log.save()
    request = host.request()
    ids = {message["id"] for message in host.messages()[2:]}
    host.edit("delete", "A1")
    host.edit("undo")
    assert host.request() == request and not ids & {message["id"] for message in host.messages()}
    copy = host.log.events[host.seq("OUT2")]["data"]
    assert (copy["meta"], copy["error"]) == (result["meta"], result["error"])


def test_a_replay_leaves_out_what_the_host_puts_back_by_itself(host):
    log = host.log
    log.prompt("Q4")
    at = {"turn": log.turn, "step": log.step}
    for role, source in (("system", "system-prompt"), ("developer", "tools")):
        message = log.message(role, [text_block("update")], {"kind": source})
        log.surface.append(log.emit(f"{role}/message", at | {"message": message}, surfaceOp="append"))
    log.reply("A5")
    log.save()
    host.edit("delete-from", "Q4")
    host.edit("undo")
    assert "update" not in str(host.request()) and host.keine.json("hidden", "s")["spans"] == []
    host.edit("redo")
    assert host.words() == ALL


def test_undo_and_redo_leave_no_growing_trail_of_silent_markers(host):
    host.edit("delete", "A3")
    for _round in range(3):
        host.edit("undo")
        host.edit("redo")
    assert [message["role"] for message in host.messages()].count("developer") == 1


def test_repeated_ids_are_told_apart(host):
    message_of(host.log.events[host.seq("Q3")])["id"] = message_of(host.log.events[host.seq("Q1")])["id"]
    host.log.save()
    host.edit("delete", "Q3")
    assert host.words() == [*ALL[:-2], "A4"]


def trimmed(host, output, **options):
    host.log.prompt("Q4")
    host.log.reply("A5", Tool("bash", {}, output))
    host.log.reply("A6")
    host.log.save()
    return host.plan(Trim, "OUT3", **options).edit.steps[0].writes[0].message["content"]


def test_edges_keep_the_first_and_last_ten_lines(host):
    lines = ["OUT3", *(f"line {n}" for n in range(100))]
    (block,) = trimmed(host, "\n".join(lines), edges=True)
    kept = block["text"].split("\n")
    assert kept[:10] == lines[:10] and kept[11:] == lines[-10:]
    assert kept[10] == f"[output trimmed: {len(chr(10).join(lines[10:-10])) + 2} characters]"


def test_edges_do_not_cut_what_is_short(host):
    assert refused(lambda: trimmed(host, "OUT3\n" * 25, edges=True)).code == "nothing-to-trim"


def test_a_second_trim_tells_of_the_whole_output(host):
    host.edit("trim", "OUT1", "--edges")
    host.edit("trim", "OUT1")
    assert "[output trimmed: 32 lines]" in str(host.request())


def test_among_many_an_output_shorter_than_its_note_stays(host):
    assert trimmed(host, "OUT3") == [text_block("[output trimmed: 1 line]")]
    host.talk("Q5", ["A7", "OUT4"])
    assert words_of(host.plan(Trim, "OUT3", "OUT4").effects.changes) == ["OUT4"]
    assert words_of(host.plan(Trim, "A1", "OUT4").effects.changes) == ["OUT4"]


def test_a_trim_takes_the_chosen_images_and_no_file(host):
    file = {"type": "file", "attachment": {"attachmentId": "sha256:" + "0" * 64, "name": "a.csv", "bytes": 1}}
    red, green = (host.log.image("a.png", picture(colour)) for colour in ("red", "green"))
    host.log.prompt("Q4", [file, red, green])
    host.log.save()

    def left(*images):
        return host.plan(Trim, "Q4", images=images).edit.steps[0].writes[0].message["content"][:3]

    note = text_block("[image removed]")
    assert left() == [file, note, note] and left(3) == [file, red, note]
    assert refused(lambda: left(1)).code == "nothing-to-trim"
    assert refused(lambda: left(4)).code == refused(lambda: left(0)).code == "no-attachment"


def test_the_figures_are_of_what_the_provider_has_not_cached(host):
    nodes = host.session().history.surface.nodes()
    effects = host.plan(Delete, "A3").effects
    marker = 9
    assert effects.freed == nodes[-3].facts.tokens - marker
    assert effects.billed_again == marker + nodes[-2].facts.tokens + nodes[-1].facts.tokens
    host.edit("delete", "A4")
    host.edit("delete", "A3")
    back = host.plan(Undo).effects
    assert (
        back.freed == -effects.freed and back.billed_again == sum(node.facts.tokens for node in nodes[-3:-1]) + marker
    )


def test_a_mend_changes_only_what_is_broken(host):
    log = host.log
    gone, offloaded, kept = (log.image("a.png", picture(colour)) for colour in ("red", "green", "blue"))
    for image in (gone, offloaded):
        digest = image["attachment"]["attachmentId"].removeprefix("sha256:")
        next(log.home.glob(f"attachments/**/{digest}")).unlink()
    offloaded["offloaded"] = True
    file = {"type": "file", "attachment": {"attachmentId": "sha256:" + "0" * 64, "name": "\ud83d.csv", "bytes": 1}}
    log.prompt("Q4", [gone, offloaded, kept, file])
    log.reply("A5")
    log.save()
    host.keine.json("doctor", "s", "--fix", "--yes")
    host.drain()
    renamed = file | {"attachment": file["attachment"] | {"name": "\ufffd.csv"}}
    assert host.messages()[-2]["content"] == [text_block("[image removed]"), offloaded, kept, renamed, text_block("Q4")]


def test_a_mend_keeps_to_the_kind_of_fault_that_it_was_asked_for(host):
    host.hide_as_plugin("A1", text="")
    assert refused(lambda: host.plan(Mend, "Q1", codes=("empty-message",))).code == "nothing-to-do"
    host.log.prompt("Q4 \ud83d")
    host.log.save()
    assert refused(lambda: host.plan(Mend, "Q4", codes=("missing-image",))).code == "nothing-to-do"


def test_what_must_still_end_the_context_is_stored_as_that(host):
    host.queue_edit("resend", "Q3")
    assert host.queue.entries()[0].edit.steps[1].after.to_end
    host.drain()
    host.queue_edit("undo")
    assert host.queue.entries()[0].edit.steps[-1].place.to_end


def test_a_marker_looks_past_what_goes_with_it_and_what_is_silent(host):
    def markers(*words):
        return [text_of(step.writes[0].message) for step in host.plan(Delete, *words).edit.steps]

    host.talk("Q4", ["A5"])
    host.queue.put(host.plan(SendNew, prompt=Prompt("Q5")).edit)
    host.drain()
    host.edit("undo")  # A silent marker now hides that turn.
    assert markers("Q4", "A5") == [BLANK]
    host.talk("Q6", ["A6"])
    assert markers("A5", "Q6") == [BLANK, BLANK]
    assert markers("Q4", "A5", "Q6") == ["[message removed]"] * 2


def test_a_hidden_reply_does_not_end_its_turn_and_a_later_system_update_does_not_begin_one(host):
    log = host.log
    log.prompt("Q4")
    log.reply("A5", Tool("bash", {}, "OUT3"))
    log.inject([text_block("A6")], "plugin:x")
    update = log.message("system", [text_block("update")], {"kind": "system-prompt"})
    log.surface.append(log.emit("system/message", {"turn": 4, "step": 2, "message": update}, surfaceOp="append"))
    log.reply("A7")
    log.save()
    host.edit("delete", "A5")
    assert going(host.plan(DeleteTurn, "A7")) == ["Q4", BLANK, "A6", "update", "A7"]


def test_what_comes_before_any_prompt_is_a_turn_without_the_system_prompt(home):
    host = PaperHost(SessionWriter(home, "s"))
    host.talk("Q1", ["A1"])
    host.log.events[host.seq("Q1")]["data"]["source"]["kind"] = "goal"
    host.talk("Q2", ["A2"])
    assert going(host.plan(DeleteTurn, "A1")) == ["Q1", "A1"]
    session = host.session()
    without_a_system_prompt = session.history.surface.nodes()[1:]
    assert whole_turn(without_a_system_prompt, 1) == range(2)
    assert refused(lambda: own_prompt(without_a_system_prompt, 1)).code == "no-prompt"


def test_a_notice_is_no_target(host):
    host.log.prompt("Q4")
    host.log.end({"message": "boom"})
    host.log.save()
    assert refused(lambda: Target.of(host.session().history.chat()[-1])).code == "not-a-message"


def test_a_target_whose_seq_has_come_to_name_another_message_is_found_by_its_id(host):
    history = host.session().history
    wanted = history.nodes[host.seq("A3")]
    assert Target(wanted.id, host.seq("A1")).in_log(history) is wanted


def test_repeated_ids_are_counted_in_the_order_of_the_context(host):
    host.log.events[host.seq("Q3")]["data"]["id"] = "same"
    host.log.save()
    rewrite = host.plan(Rewrite, "Q1", prompt=Prompt("Q1b")).edit
    rewrite.steps[0].writes[0].data["id"] = "same"
    host.queue.put(rewrite)
    host.edit("delete", "Q3")
    assert host.words() == ["Q1b", *ALL[1:-2], "A4"]


def test_an_empty_tombstone_that_comes_back_is_not_empty(host):
    empty = host.hide_as_plugin("A1", text="")
    host.hide_as_plugin("Q1", "Q2")
    plan = host.plan(Undo)
    assert plan.effects.mends == [] and empty in [node.seq for node in plan.effects.returns]
    assert all(write.message["content"] for write in plan.edit.steps[0].writes if write.type == "user/message")


def test_a_prompt_has_the_hosts_limits_and_keeps_its_order_if_it_is_unchanged(host):
    def image(size):
        return {"type": "image", "attachment": {"attachmentId": "x", "name": "a.png", "bytes": size}}

    def send(attachments):
        return plan_for(host.session(), SendNew(prompt=Prompt("x", attachments)), Hosts())

    Prompt("x", (image(10 << 20),) * 20).check_limits(ImageLimits())
    for attachments in ((image(1),) * 21, (image(20 << 20),) * 10 + (image(1),)):
        assert "20 images and 200 MiB" in refused(partial(send, attachments)).message
    full = Prompt("x", (image(1),) * 20)
    one_more = NewImage(image(1) | {"upload": "u"}, b"")
    assert refused(lambda: full.with_image(one_more, ImageLimits())).code == "too-many-images"
    original = {"content": [text_block("x"), image(1)]}
    assert Prompt.of(original).content(original) == original["content"]


def test_one_image_goes_from_a_tool_result_and_its_text_stays(host):
    assert trimmed(host, [text_block("OUT3"), host.log.image("a.png", picture())], images=(1,)) == [
        text_block("OUT3"),
        text_block("[image removed]"),
    ]


def test_the_preview_tells_what_comes_back_from_what_is_only_replayed(host):
    assert not host.plan(Rewrite, "Q1", prompt=Prompt("x")).effects.undo_needs_turn
    assert host.plan(Trim, "OUT1").effects.undo_needs_turn
    host.edit("delete", "A3")
    effects = host.plan(Undo).effects
    assert words_of(effects.returns) == ["A3"]


def test_a_step_that_has_only_some_of_its_results_is_still_open(host):
    host.talk("Q4", ["A5", "OUT3", "OUT4"])
    del host.log.events[host.log.surface.pop() :]
    host.log.save()
    assert len(host.plan(Delete, "A5").edit.steps[0].place.open_calls) == 2


def test_a_turn_leaves_the_marker_at_its_end_and_takes_one_inside_it(host):
    host.edit("delete", "A2")
    assert going(host.plan(DeleteTurn, "Q2")) == ["Q2", BLANK, "A3"]
    host.edit("delete", "A1")
    assert going(host.plan(DeleteTurn, "Q1")) == ["Q1"]
