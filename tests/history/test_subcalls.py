"""Tools that the model calls from inside `run_code`, as under DSH's `ptc` preset."""

import json

import pytest

from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.edits.trimming import shorter_call
from keine_tui.history.content import text_block
from keine_tui.history.labels import gist
from keine_tui.history.shares import Part, shares
from keine_tui.history.subcalls import list_subcalls
from keine_tui.history.weights import Standing, gauge, select
from tests.support.app import running
from tests.support.paper_host import PaperHost
from tests.support.tools import opened

FILE_TEXT = "".join(f"{number}: OUT1 line\n" for number in range(200))
READ = Tool("read", {"file_path": "a.py"}, FILE_TEXT)
WRITE = Tool("write", {"file_path": "a.py", "content": "new\n"}, "Updated file")
EDIT = Tool("edit", {"file_path": "b.py", "old_string": "old_name", "new_string": "new_name"}, "Updated file")
FAILING_COMMAND = Tool("bash", {"command": "pytest -x"}, "1 failed\n[exit code: 1]")


class ProgramWriter(SessionWriter):
    def run_program(self, *tools, output=None):
        """Write a turn with one `run_code`. Without `output`, the program prints what each tool returned."""
        self._subcalls = tools
        self.prompt("Q")
        output = "\n".join(tool.output for tool in tools) if output is None else output
        self.reply("", Tool("run_code", {"code": "await run()", "description": "Do the work"}, output))
        result_seq = self.surface[-1]
        self.reply("A1")
        self.save()
        return result_seq

    def _append_message(self, kind, data, **envelope):
        if kind == "tool/result":
            root_id = data["message"]["toolCallId"]
            for index, tool in enumerate(self._subcalls):
                call = {"rootCallId": root_id, "parentCallId": root_id, "subCallId": f"{root_id}:{index}"}
                call |= {"name": tool.name, "arguments": tool.arguments}
                self.emit("tool/ptc-dispatch-start", call)
                self.emit("tool/ptc-dispatch", call | {"isError": tool.failed, "content": [text_block(tool.output)]})
        return super()._append_message(kind, data, **envelope)


@pytest.fixture
def log(home):
    return ProgramWriter(home, "s")


def select_seqs(home, terms):
    history = opened(home).history
    surface = history.surface.nodes()
    return [node.seq for node in select(surface, terms, Standing.of(surface, history.state.only_folder))]


async def test_transcript_shows_each_subcall_with_its_outcome_while_folded(log):
    log.run_program(READ, FAILING_COMMAND, EDIT)
    async with running(log.home, "s") as app:
        assert "↳ read a.py ✓ 200 lines ↳ bash pytest -x ✗ exit 1 ↳ edit b.py ✓ +1 −1" in app.words


async def test_transcript_shows_the_diff_of_a_subcall_when_unfolded(log):
    log.run_program(EDIT)
    async with running(log.home, "s") as app:
        await app.press("k", "enter")
        assert "− old_name" in app.cursor and "+ new_name" in app.cursor


async def test_transcript_counts_the_subcalls_that_do_not_fit(log):
    log.run_program(*[EDIT] * 8, FAILING_COMMAND)
    async with running(log.home, "s") as app:
        assert "4 more calls ✗ 1 failed" in app.words


def test_gist_names_the_subcalls(log):
    seq = log.run_program(READ, FAILING_COMMAND)
    assert gist(opened(log.home).history.nodes[seq]) == "read a.py, bash pytest -x"


def test_show_lists_the_subcalls(log, keine):
    log.run_program(READ, FAILING_COMMAND)
    (result,) = [message for message in keine.messages("s") if message["kind"] == "result"]
    assert [(call["name"], call["failed"]) for call in result["subcalls"]] == [("read", False), ("bash", True)]
    assert "↳ bash pytest -x" in keine.run("show", "s").out


def test_select_matches_the_tools_and_failures_of_subcalls(log):
    failed_seq = log.run_program(FAILING_COMMAND, EDIT)
    read_seq = log.run_program(READ)
    assert select_seqs(log.home, "tool:bash") == select_seqs(log.home, "is:failed") == [failed_seq]
    assert select_seqs(log.home, "tool:run_code") == [failed_seq, read_seq]


def test_shares_give_tokens_to_the_tool_whose_output_was_printed(log):
    log.run_program(READ, Tool("bash", {"command": "cat big"}, "unprinted\n" * 5000), output=FILE_TEXT)
    history = opened(log.home).history
    surface = history.surface.nodes()
    (outputs,) = [share for share in shares(surface, gauge(history, surface)) if share.part is Part.OUTPUTS]
    assert outputs.tools == (("read", outputs.tokens),)


@pytest.mark.parametrize(
    ("first_tools", "later_tool", "later_output", "is_superseded"),
    [
        ([READ], READ, None, True),
        ([READ], WRITE, "", True),
        ([READ], READ, "200 lines", False),
        ([READ], WRITE._replace(failed=True), "", False),
        ([READ, Tool("bash", {"command": "ls"}, "a.py")], READ, None, False),
    ],
)
def test_program_is_superseded_only_if_all_its_output_is(log, first_tools, later_tool, later_output, is_superseded):
    seq = log.run_program(*first_tools)
    log.run_program(later_tool, output=later_output)
    assert select_seqs(log.home, "is:superseded") == ([seq] if is_superseded else [])


def test_subcalls_outlast_a_trim_after_a_replay(log):
    log.run_program(READ)
    host = PaperHost(log)
    host.edit("delete", "OUT1")
    host.edit("undo")
    host.edit("trim", "OUT1")
    (result,) = [node for node in host.session().history.chat() if node.role == "tool"]
    assert [subcall.call.name for subcall in list_subcalls(result)] == ["read"]


def trim_program(code):
    block = {"type": "tool-call", "name": "run_code", "arguments": json.dumps({"code": code, "description": "d"})}
    return json.loads(shorter_call(block)["arguments"])["code"]


@pytest.mark.parametrize("quote", ["'", '"', "`"])
def test_trim_keeps_the_calls_of_a_program_and_shortens_its_literals(quote):
    literal = quote + "line\\n" * 500 + quote
    code = trim_program(f"await tools.write({{content: {literal}, file_path: 'a.py'}})\nawait tools.bash('pytest')")
    assert len(code) < 250 and "[argument trimmed: " in code
    assert code.endswith(f"characters]{quote}, file_path: 'a.py'}})\nawait tools.bash('pytest')")


def test_trim_cuts_a_long_program_that_has_no_large_literal():
    assert trim_program("step()\n" * 500) == "step()\n[argument trimmed: 3494 more characters]"
