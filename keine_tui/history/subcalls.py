"""The tool calls that a `run_code` program made. The model gets only what the program printed of their output."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from keine_tui.history.content import text_of
from keine_tui.history.facts import Facts, facts_of
from keine_tui.history.readable import Readable
from keine_tui.history.tools import WRITING_TOOLS, Call, call_of, tool_name
from keine_tui.log.events import Role
from keine_tui.log.values import Json


class Subcall(NamedTuple):
    call: Call
    result: Json
    """It has the `content` and `isError` of a tool result."""

    @property
    def output(self) -> str:
        return text_of(self.result)

    @property
    def facts(self) -> Facts:
        return facts_of(self.result, Role.TOOL)

    def is_printed_in(self, program_output: str) -> bool:
        output = self.output.strip()
        return bool(output) and output in program_output


def list_subcalls(result: Readable) -> list[Subcall]:
    """Return the calls made inside the call that `result` answers, in the order in which they ended."""
    subcalls = []
    for event in result.subcall_events:
        data = event.data()
        if data.get("rootCallId") == result.first_call_id:
            subcalls.append(Subcall(Call.of(data.get("subCallId"), data.get("name"), data.get("arguments")), data))
    return subcalls


def list_tool_names(result: Readable) -> list[str]:
    """Return the name of the tool that gave `result`, followed by those of its subcalls."""
    return [tool_name(result), *(subcall.call.name for subcall in list_subcalls(result))]


def has_failed_call(node: Readable) -> bool:
    """A program succeeds even if a command that it ran exits with an error."""
    return node.facts.failed or any(subcall.facts.failed for subcall in list_subcalls(node))


def find_subagent_call(result: Readable) -> Call | None:
    """Return the call, or else the first subcall, with which `result` started a subagent."""
    calls = [call_of(result), *(subcall.call for subcall in list_subcalls(result))]
    return next((call for call in calls if call.starts_subagent), None)


def split_tokens_by_tool(result: Readable, token_count: int) -> Counter[str]:
    """Divide the `token_count` of `result` among the tools whose output it holds. The rest goes to its own tool.

    If the program printed no output verbatim, it is taken to have printed a part of each.
    """
    token_counts: Counter[str] = Counter()
    subcalls = list_subcalls(result)
    if subcalls:
        program_output = text_of(result.message)
        printed = [subcall for subcall in subcalls if subcall.is_printed_in(program_output)] or subcalls
        total_length = max(1, len(program_output), sum(len(subcall.output) for subcall in printed))
        for subcall in printed:
            token_counts[subcall.call.name] += token_count * len(subcall.output) // total_length
    token_counts[tool_name(result)] += token_count - token_counts.total()
    return +token_counts


def list_changed_files(nodes: Iterable[Readable]) -> list[str]:
    """The files that these steps are known to have written. What a shell command changed cannot be known."""
    paths: dict[str, None] = {}
    for node in nodes:
        if tool_name(node) not in (*WRITING_TOOLS, "run_code"):
            continue
        for call, outcome in [(call_of(node), node.message), *list_subcalls(node)]:
            if call.writes and call.path and not outcome.get("isError"):
                paths[call.path] = None
    return list(paths)
