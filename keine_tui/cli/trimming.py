"""`keine trim` and `keine shrink`."""

from argparse import Namespace

from keine_tui.cli.context import Context
from keine_tui.cli.editing import carry_out, edit, finish, named_messages
from keine_tui.editor.session import Session
from keine_tui.editor.shrinking import OfferedTrim, options_for, shrink_of
from keine_tui.edits.kinds.trim import Trim
from keine_tui.edits.targets import lasting_target
from keine_tui.edits.trimming import LineRange
from keine_tui.errors import Refusal
from keine_tui.history.lookup import Names
from keine_tui.history.nodes import Kind, Node
from keine_tui.locale import _, sentences
from keine_tui.locale.units import short
from keine_tui.log.values import Json


def run_trim(context: Context) -> int:
    args = context.args
    session = context.session()
    takes_outputs = bool(args.edges or args.lines or args.drop) or not (args.reasoning or args.arguments)
    nodes = named_messages(context, session) or _all_that_may_be_meant(session, args, takes_outputs=takes_outputs)
    if args.over is not None:
        nodes = [node for node in nodes if node.facts.tokens > args.over]
        if not nodes:
            message = _("Nothing of that kind weighs more than {n} tokens. Nothing was changed.")
            raise Refusal("nothing-to-trim", message.format(n=int(args.over)))
    trim = Trim(
        targets=tuple(map(lasting_target, nodes)),
        edges=args.edges,
        images=tuple(args.drop),
        lines=LineRange(*args.lines) if args.lines else None,
        outputs=takes_outputs,
        reasoning=args.reasoning,
        calls=args.arguments,
    )
    return edit(context, session, trim)


def _all_that_may_be_meant(session: Session, args: Namespace, *, takes_outputs: bool) -> list[Node]:
    kinds = []
    if takes_outputs:
        kinds.append(Kind.RESULT)
    if args.reasoning or args.arguments:
        kinds.append(Kind.REPLY)
    return [node for node in session.with_queued_edits().nodes() if node.kind in kinds]


def run_shrink(context: Context) -> int:
    session = context.session()
    options = options_for(session)
    target = options.target_in_tokens(context.args.to)
    if options.tokens <= target:
        message = _("The context has ~{tokens} tokens, which is within the target. Nothing was changed.")
        raise Refusal("nothing-to-do", message.format(tokens=short(options.tokens)))

    kept = {node.id for node in Names(session.history).all_of(context.args.keep)}
    chosen = options.reaching(target, spared={line for line in options.trims if line.target.id in kept})
    outcome = options.outcome_text(chosen, target)
    if not chosen:
        raise Refusal("nothing-to-trim", sentences(_("There is nothing left to trim."), outcome))

    result = carry_out(context, session, shrink_of(chosen), rows=[*map(_row_for, chosen), outcome])
    after = options.tokens_after(chosen)
    figures = {"before": options.tokens, "after": after, "target": target, "reached": after <= target}
    return finish(context, result | figures | {"proposal": [_line_json(line) for line in chosen]})


def _row_for(line: OfferedTrim) -> str:
    turn = _("turn {n}").format(n=line.turn)
    return f"  ~ {line.target.seq:>6}  {turn}  {line.who}  {line.subject[:50]}  ~{short(line.frees)}  {line.reason}"


def _line_json(line: OfferedTrim) -> Json:
    return line.target._asdict() | {"part": line.part, "turn": line.turn, "frees": line.frees, "reason": line.reason}
