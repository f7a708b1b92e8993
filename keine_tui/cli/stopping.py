"""The command that stops the agent."""

from keine_tui.cli.context import Context
from keine_tui.cli.output import emit, say
from keine_tui.editor.stopping import stop_agent, stopped_text
from keine_tui.hosts.finder import probe_hosts
from keine_tui.log.lookup import find_session


def run_stop(context: Context) -> int:
    """It does not read the log, which would keep the agent going for as long as that takes."""
    ref = find_session(context.home, context.args.session)
    was_working = stop_agent(ref.id, probe_hosts(context.home.path, (), ref.id))
    if context.json:
        emit({"session": ref.id, "stopped": was_working})
    else:
        say(stopped_text(was_working=was_working))
    return 0
