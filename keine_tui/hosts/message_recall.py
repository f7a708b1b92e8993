"""The route of the dsh-message-recall plugin. It can hide one message, one step, or everything from a message on."""

from keine_tui.edits.edit import Edit
from keine_tui.edits.extents import whole_step
from keine_tui.edits.notes import Reason
from keine_tui.edits.progress import Progress
from keine_tui.edits.steps import Replacing
from keine_tui.history.authors import producer
from keine_tui.history.fold import History
from keine_tui.history.marks import Op
from keine_tui.history.nodes import Kind, Node
from keine_tui.history.recall_plugin import RECALL_PRODUCER
from keine_tui.hosts.http import Answer, Unreachable, ask
from keine_tui.hosts.plugins import CannotGoOn, PluginRoute, Request, Unable, as_removal, hold, left_to_hide, wait
from keine_tui.hosts.route import SessionState
from keine_tui.locale import _
from keine_tui.log.events import Role
from keine_tui.log.values import Json, number, obj, string

PATH = "/dsh-message-recall"
_WAITS = {"AGENT_BUSY": Reason.BUSY, "SESSION_NOT_LIVE": Reason.COLD, "INTERNAL": Reason.HOST_ERROR}


def migrates(node: Node) -> bool:
    """Whether this is one of the plugin's own empty tombstones, which its `migrate` covers."""
    return node.kind is Kind.MARKER and node.facts.empty and producer(node.source) == RECALL_PRODUCER


class MessageRecall(PluginRoute):
    name = "dsh-message-recall"

    def _inspect(self, session_id: str) -> Json:
        answer = ask(self.url, PATH, {"sessionId": session_id, "action": "inspect"}, timeout=30)
        return obj(answer.body.get("value"))

    def state(self, session_id: str) -> SessionState | None:
        try:
            if ask(self.url, PATH, timeout=2).status != 405:  # Where it is installed, it refuses a GET.
                return None
            view = self._inspect(session_id) if session_id else {}
        except Unreachable:
            return None
        if view.get("live") is True:
            return SessionState(live=True, events=number(view.get("eventCount")))
        return SessionState()

    def _hosts_view(self, session_id: str) -> Json:
        view = self._inspect(session_id)
        if view.get("live") is not True:
            raise wait(Reason.COLD)
        return view

    def _agrees(self, view: Json, history: History, request: Request) -> bool:
        return view.get("surfaceNodes") == [node.seq for node in history.surface.nodes()]

    def _refusal(self, answer: Answer) -> CannotGoOn:
        error = obj(answer.body.get("error"))
        code = string(error.get("code"))
        detail = string(error.get("message")) or f"HTTP {answer.status}"
        if code in _WAITS or not code:
            return wait(_WAITS.get(code, Reason.HOST_ERROR), detail)
        if code == "TARGET_NOT_FOUND":
            return hold(Reason.MOVED, detail)
        return hold(Reason.REFUSED, detail)

    def _requests(self, edit: Edit, history: History, uploads: dict[str, bytes]) -> list[Request]:
        if not all(as_removal(step) for step in edit.steps):
            raise Unable(_("it can only hide messages"))
        progress = Progress(edit, history)
        requests = []
        for step in edit.replacing:
            if not step.optional and not progress.step_done(step):
                requests += _requests_for(edit, step, left_to_hide(step, progress, history), history)

        along_the_way = {step.place.ids[0] for step in edit.replacing if step.optional}
        empty = [node for node in history.surface.nodes() if node.id in along_the_way and migrates(node)]
        if empty:
            requests.append(_migrate(edit, empty))
        return requests


def _migrate(edit: Edit, tombstones: list[Node]) -> Request:
    return Request(PATH, {"sessionId": edit.session, "action": "migrate"}, tombstones)


def _action(edit: Edit, action: str, hides: list[Node]) -> Request:
    if not hides[0].appended:
        raise Unable(_("it cannot start at a message that an earlier edit wrote"))
    body: Json = {"sessionId": edit.session, "action": action, "seq": hides[0].seq}
    if action == "recall":
        body["includeReply"] = False  # From version 0.3 on, the default removes the prompt's replies too.
    return Request(PATH, body, hides)


def _requests_for(edit: Edit, step: Replacing, nodes: list[Node], history: History) -> list[Request]:
    if len(nodes) == 1 and migrates(nodes[0]):
        return [_migrate(edit, nodes)]
    if step.place.to_end:
        if nodes[0].role is Role.TOOL:  # It would leave the call unanswered.
            raise Unable(_("it cannot cut at a tool result"))
        return [_action(edit, "deleteFrom", nodes)]
    action = "recall" if edit.op is Op.RECALL else "delete"
    return [_action(edit, action, unit) for unit in _units(nodes, history.surface.nodes())]


def _units(nodes: list[Node], surface: list[Node]) -> list[list[Node]]:
    """The plugin takes one prompt or one step a request."""
    positions = {node: position for position, node in enumerate(surface)}
    left = set(nodes)
    units = []
    for node in nodes:
        if node not in left:
            continue
        members = whole_step(surface, positions[node])
        unit = [surface[position] for position in members]
        if not left.issuperset(unit):
            raise hold(Reason.MOVED)
        unbroken = members[-1] - members[0] + 1 == len(members)
        if node.role in (Role.SYSTEM, Role.DEVELOPER) or not unbroken:
            raise Unable(_("it hides only prompts and unbroken steps"))
        left.difference_update(unit)
        units.append(unit)
    return units
