"""The blocks of a copied message. Each is built afresh from known fields, so nothing rides along unseen."""

import hashlib
import json

from keine_tui.edits.copying.mends import Mend, Mends
from keine_tui.edits.images import admit, open_image
from keine_tui.errors import Refusal
from keine_tui.history.content import (
    Attachment,
    escapes_lone_surrogate,
    text_block,
    whole_characters,
    without_lone_escapes,
)
from keine_tui.log.attachments import Attachments, digest_in
from keine_tui.log.events import Role
from keine_tui.log.stores import ImageLimits
from keine_tui.log.values import Json, array, number, obj, string

LOST_ATTACHMENT = "[attachment lost]"
_KINDS_BY_ROLE = {
    Role.SYSTEM: ("text",),
    Role.DEVELOPER: ("text",),
    Role.USER: ("text", "image", "file"),
    Role.TOOL: ("text", "image", "file"),
    Role.ASSISTANT: ("text", "reasoning", "tool-call"),
}


class ContentCopier:
    def __init__(self, attachments: Attachments, mends: Mends, *, same_store: bool) -> None:
        """With `same_store`, the host that will write the copy has the original's attachments already."""
        self._attachments = attachments
        self._mends = mends
        self._same_store = same_store
        self.uploads: dict[str, bytes] = {}
        """What the host has to store first, by digest."""

    def content(self, message: Json, role: Role) -> list[Json]:
        stored = message.get("content")
        if isinstance(stored, str):
            stored = [text_block(stored)]
        copied = (self._block(obj(block), role) for block in array(stored))
        return [block for block in copied if block]

    def text(self, value: object) -> str:
        text = string(value)
        whole = whole_characters(text)
        if whole != text:
            self._mends[Mend.HALF_CHARACTER] += 1
        return whole

    def _block(self, block: Json, role: Role) -> Json | None:
        kind = string(block.get("type"))
        if kind in ("tool-addition", "tool-removal"):
            self._mends[Mend.TOOL_ANNOUNCEMENT] += 1
            return None
        if kind not in _KINDS_BY_ROLE[role]:
            self._mends[Mend.UNKNOWN_BLOCK] += 1
            return None
        if kind == "tool-call":
            return self._call(block)
        if kind in ("image", "file"):
            return self._attached(block)
        return {"type": kind, "text": self.text(block.get("text"))}

    def _call(self, block: Json) -> Json:
        arguments = block.get("arguments", {})
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments, ensure_ascii=False)
        if escapes_lone_surrogate(arguments):
            self._mends[Mend.HALF_CHARACTER] += 1
            arguments = without_lone_escapes(arguments)
        name = self.text(block.get("name")) or "unknown"
        return {"type": "tool-call", "id": string(block.get("id")), "name": name, "arguments": self.text(arguments)}

    def _attached(self, block: Json) -> Json:
        attached = Attachment.of(block)
        digest = digest_in(attached.id)
        if digest is None:
            self._mends[Mend.LOST_ATTACHMENT] += 1
            return text_block(LOST_ATTACHMENT)

        copied: Json = {"type": attached.kind, "attachment": self._reference(obj(block.get("attachment")), attached)}
        if attached.offloaded:
            copied["offloaded"] = True
        read = self._attachments.read_image if attached.kind == "image" else self._attachments.read_file
        data = read(attached.id)
        if data is None or hashlib.sha256(data).hexdigest() != digest:
            self._mends[Mend.LOST_ATTACHMENT] += 1
        elif attached.kind == "image":
            self._upload_image_if_needed(copied, digest, data)
        elif not self._same_store:
            copied["upload"] = digest
            self.uploads[digest] = data
        return copied

    def _reference(self, stored: Json, attached: Attachment) -> Json:
        reference: Json = {"attachmentId": attached.id, "bytes": attached.size}
        if attached.kind == "file" or "name" in stored:
            reference["name"] = self.text(attached.name)
        if attached.kind == "image":
            reference |= {
                "mediaType": string(stored.get("mediaType")),
                "width": attached.width,
                "height": attached.height,
            }
        original = obj(stored.get("originalDimensions"))
        if original:
            reference["originalDimensions"] = {side: number(original.get(side)) for side in ("width", "height")}
        return reference

    def _upload_image_if_needed(self, block: Json, digest: str, data: bytes) -> None:
        """The host refuses to send an image whose reference does not fit it, and makes a right one as it stores it."""
        reference = block["attachment"]
        try:
            actual = admit("", lambda: open_image(data), ImageLimits(), data).block["attachment"]
        except Refusal:  # It is beyond the default limits, which the host may have raised.
            actual = reference
        fits = all(reference[name] == actual[name] for name in ("mediaType", "width", "height", "bytes"))
        if not fits or not self._same_store:
            reference["mediaType"] = actual["mediaType"]
            block["upload"] = digest
            self.uploads[digest] = data
