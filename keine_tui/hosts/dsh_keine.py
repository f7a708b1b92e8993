"""The route of the dsh-keine plugin. It can hide everything from a prompt on, and send that prompt again."""

import base64
from urllib.parse import quote

from keine_tui.edits.edit import Edit
from keine_tui.edits.notes import Reason
from keine_tui.edits.progress import Progress
from keine_tui.edits.steps import Replacing, Sending
from keine_tui.history.content import attachments, blocks, text_of
from keine_tui.history.fold import History
from keine_tui.history.nodes import TYPED, Node
from keine_tui.hosts.http import Answer, Unreachable, ask
from keine_tui.hosts.plugins import CannotGoOn, PluginRoute, Request, Unable, as_removal, hold, left_to_hide, wait
from keine_tui.hosts.route import SessionState
from keine_tui.locale import _
from keine_tui.log.values import Json, array, number, obj, string

PATH = "/api/plugins/keine/"
_MAX_REQUEST = 24 << 20
_WAITS = {
    "busy": Reason.BUSY,
    "session-not-live": Reason.COLD,
    "agent-unavailable": Reason.COLD,
    "internal": Reason.HOST_ERROR,
}
_CONFLICTS = {"stale": Reason.MOVED, "image-refused": Reason.IMAGE_REFUSED}


def _only_from_a_prompt() -> Unable:
    return Unable(_("it can only hide everything from a prompt on"))


class DshKeine(PluginRoute):
    name = "dsh-keine"

    def _view(self, session_id: str) -> Answer:
        return ask(self.url, f"{PATH}messages?sessionId={quote(session_id, safe='', errors='replace')}", timeout=30)

    def state(self, session_id: str) -> SessionState | None:
        try:
            status, view = self._view(session_id or "none")
        except Unreachable:
            return None
        if status in (401, 404):
            return None
        if view.get("ok") is True:
            return SessionState(live=view.get("live") is not False, busy=view.get("busy") is True)
        if view.get("ok") is False and "code" in view:
            return SessionState()
        return None

    def _hosts_view(self, session_id: str) -> Json:
        view = self._view(session_id)
        if view.body.get("ok") is not True:
            raise self._refusal(view)
        if view.body.get("busy"):
            raise wait(Reason.BUSY)
        return view.body

    def _agrees(self, view: Json, history: History, request: Request) -> bool:
        listed = [number(obj(message).get("seq")) for message in array(view.get("messages"))]
        theirs = {seq for seq in listed if seq >= request.hides[0].seq}
        ours = {node.seq for node in request.hides if node.kind in TYPED and node.appended}
        return ours <= theirs <= history.surface.by_seq.keys()

    def _refusal(self, answer: Answer) -> CannotGoOn:
        code = string(answer.body.get("code"))
        detail = string(answer.body.get("error")) or f"HTTP {answer.status}"
        if code in _WAITS or not code:
            return wait(_WAITS.get(code, Reason.HOST_ERROR), detail)
        return hold(_CONFLICTS.get(code, Reason.REFUSED), detail)

    def _requests(self, edit: Edit, history: History, uploads: dict[str, bytes]) -> list[Request]:
        first, *rest = edit.required
        removal = as_removal(first)
        prompts = [step.prompt for step in rest if isinstance(step, Sending)]
        if removal is None or len(prompts) != len(rest):
            raise _only_from_a_prompt()
        progress = Progress(edit, history)
        if progress.step_done(removal):
            return []

        nodes = left_to_hide(removal, progress, history)
        _require_whole_end(removal, nodes, history)
        body = {"sessionId": edit.session, "seq": nodes[0].seq}
        if prompts:
            return [Request(f"{PATH}edit", body | _resend(prompts[0], nodes[0], uploads), nodes)]
        return [Request(f"{PATH}recall", body, nodes)]


def _require_whole_end(removal: Replacing, nodes: list[Node], history: History) -> None:
    first = nodes[0]
    end = history.surface.starting_at(first)
    reaches_end = removal.place.to_end or {node.id for node in end} <= set(removal.place.ids)
    if first.kind not in TYPED or not first.appended or not reaches_end:
        raise _only_from_a_prompt()
    # The plugin orders messages by seq, and is right only where that is their order by position too.
    end_by_seq = [node for node in history.surface.nodes() if node.seq >= first.seq]
    if end_by_seq != end or end[-1].seq != max(node.seq for node in end):
        raise Unable(_("it misreads a session that was edited in mid-history"))


def _resend(prompt: Json, original: Node, uploads: dict[str, bytes]) -> Json:
    text = text_of(prompt)
    images = blocks(prompt, "image")
    new = [image for image in images if "upload" in image]
    kept_ids = [image["attachment"]["attachmentId"] for image in images if "upload" not in image]
    if len(blocks(prompt)) > len(blocks(prompt, "text", "image")):
        raise Unable(_("it drops attached files"))
    if not text.strip():
        raise Unable(_("it refuses a prompt without text"))
    if [image.id for image in attachments(original.message) if image.id in kept_ids] != kept_ids:
        raise Unable(_("it cannot keep exactly these images"))

    # Base64 takes four bytes for three, and JSON up to six for a character.
    image_bytes = sum(image["attachment"]["bytes"] for image in new)
    if image_bytes * 4 // 3 + 6 * len(text) + 8192 > _MAX_REQUEST:
        raise Unable(_("it takes 24 MiB at most"))
    return {"text": text, "keep": kept_ids, "uploads": [_upload(image, uploads) for image in new]}


def _upload(image: Json, uploads: dict[str, bytes]) -> Json:
    attachment = image["attachment"]
    data = base64.b64encode(uploads.get(image["upload"], b"")).decode()
    return {"mediaType": attachment["mediaType"], "name": attachment["name"], "data": data}
