"""Has the session's own model draft a summary of some turns."""

from collections.abc import Iterator
from typing import NamedTuple

from keine_tui.editor.delivery import learn_projections
from keine_tui.editor.limits import require_feature
from keine_tui.editor.session import Session, SessionOwner
from keine_tui.edits.copying.settings import model_for
from keine_tui.edits.kinds.summary import messages_to_summarize
from keine_tui.edits.targets import Target
from keine_tui.errors import Refusal
from keine_tui.history.content import block_text, blocks, estimate, whole_characters
from keine_tui.history.nodes import Node
from keine_tui.hosts.capabilities import Feature
from keine_tui.hosts.finder import Hosts
from keine_tui.locale import _

_INSTRUCTION = (
    "Above is a part of a conversation between a user and a coding assistant. The user is about to remove that part "
    "from the assistant's context, and a note will stand in its place. Write that note, and nothing else. Keep only "
    "what later work needs: what was tried, what came of it, what was decided, and which files were changed. "
    "Use a few short sentences, in the language that the user writes in."
)
_LONGEST_BLOCK = 16_000
_SHORTEST_BLOCK = 100
_MOST_TOKENS = 100_000


class _Question(NamedTuple):
    provider: str
    model: str
    prompt: str


def draft_summary(owner: SessionOwner, targets: tuple[Target, ...], hosts: Hosts) -> str:
    """The model gets those turns as text, with the queued edits made, and nothing else. It waits for the model."""
    bridge = next((bridge for bridge in hosts.bridges if bridge.current), None)
    if bridge is None:
        message = _(
            "Only a running DSH can call the model. Start it, and run `keine connect`; or write the note yourself."
        )
        raise Refusal("no-host", message)
    require_feature(hosts, Feature.DRAFT)
    learn_projections(owner, hosts)
    question = owner.use(lambda session: _question(session, targets))
    text = bridge.ask_model(question.provider, question.model, question.prompt).strip()
    if not text:
        raise Refusal("model-failed", _("The model answered with no text."))
    return text


def _question(session: Session, targets: tuple[Target, ...]) -> _Question:
    model = model_for(session.history)
    if model is None:
        raise Refusal("no-model", _("The log does not say which model this session uses."))
    nodes = messages_to_summarize(targets, session.with_queued_edits())
    window = session.history.state.context_window
    room = min(_MOST_TOKENS, window // 2) if window else _MOST_TOKENS

    longest = _LONGEST_BLOCK
    turns = "\n".join(_lines_of(nodes, longest))
    while estimate(turns) > room:
        longest //= 2
        if longest < _SHORTEST_BLOCK:
            raise Refusal("too-long", _("These turns are too many for the model to read at once. Mark fewer."))
        turns = "\n".join(_lines_of(nodes, longest))
    prompt = whole_characters(f"<turns>\n{turns}\n</turns>\n\n{_INSTRUCTION}")
    return _Question(model["provider"], model["model"], prompt)


def _lines_of(nodes: list[Node], longest: int) -> Iterator[str]:
    for node in nodes:
        for block in blocks(node.message, "text", "tool-call", "image", "file"):
            text = block_text(block)
            if len(text) > longest:
                text = f"{text[: longest // 2]} […] {text[-longest // 2 :]}"
            what = node.kind if block["type"] == "text" else block["type"]
            yield f"[{what}] {text}"
