"""`keine redact`."""

from keine_tui.cli.context import Context, one_at_a_time
from keine_tui.cli.editing import confirm, finish, planned_json, preview_lines
from keine_tui.cli.output import line
from keine_tui.cli.typing_in import ask_for_secret, text_option
from keine_tui.editor import redacting
from keine_tui.editor.delivery import State
from keine_tui.editor.preview import Preview
from keine_tui.editor.redacting import Found, Result
from keine_tui.edits.secret import Secret
from keine_tui.errors import Refusal
from keine_tui.locale import sentences
from keine_tui.log.lookup import require_home
from keine_tui.log.values import Json


def run_redact(context: Context) -> int:
    if context.args.all:
        return _redact_everywhere(context)

    session = context.session()
    secret = _secret(context)
    found = redacting.find_in(session, secret, session.probe_hosts())
    if isinstance(found.preview, Preview):
        shown = preview_lines(found.preview)
        if not confirm(context, shown):
            return finish(context, planned_json(found.preview, shown))

    (found,) = redacting.queue_all(context.home, [found])
    result = redacting.read_back(session, found, secret, session.probe_hosts())
    lines = redacting.report_lines([result], everywhere=False)
    if isinstance(found.preview, Refusal):
        raise Refusal(found.preview.code, sentences(*lines))
    if result.outcome and result.outcome.state is State.CONFLICT:
        raise Refusal("conflict", sentences(*lines))
    return _report(context, [result], lines, _result_json(result))


def _redact_everywhere(context: Context) -> int:
    require_home(context.home)
    secret = _secret(context)
    found = redacting.find_everywhere(context.home, one_at_a_time(context.home.sessions()), context.urls, secret)
    lines = redacting.sweep_lines(found, secret)
    has_edits = any(isinstance(each.preview, Preview) for each in found)
    if has_edits and not confirm(context, lines):
        return finish(context, {"state": "planned", "preview": lines, "edits": [_found_json(each) for each in found]})

    found = redacting.queue_all(context.home, found)
    results = redacting.read_back_everywhere(context.home, one_at_a_time(found), context.urls, secret)
    described = {"preview": lines, "edits": list(map(_result_json, results)), "still_in": redacting.files_of(results)}
    return _report(context, results, redacting.report_lines(results, everywhere=True), described)


def _secret(context: Context) -> Secret:
    text = context.args.text
    return Secret(ask_for_secret() if text is None else text_option(text))


def _report(context: Context, results: list[Result], lines: list[str], described: Json) -> int:
    if not context.json:
        print("\n".join(map(line, lines)))
    finish(context, described)
    return 1 if any(map(_has_failed, results)) else 0


def _has_failed(result: Result) -> bool:
    return result.found.is_obstructed or (result.outcome is not None and result.outcome.state is State.CONFLICT)


def _found_json(found: Found) -> Json:
    if isinstance(found.preview, Preview):
        return planned_json(found.preview, preview_lines(found.preview))
    return {"session": found.ref.id, "error": {"code": found.preview.code, "message": found.preview.message}}


def _result_json(result: Result) -> Json:
    described = _found_json(result.found)
    if result.outcome:
        described |= {"state": result.outcome.state, "reason": result.outcome.reason}
    if result.traces:
        described["left"] = result.traces.in_context
        described["in_system_prompt"] = result.traces.in_system_prompt
        described["still_in"] = result.traces.files
    return described
