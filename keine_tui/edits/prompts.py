"""A prompt that is being written: its text, the attachments that it keeps, and new images."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from keine_tui.errors import Refusal
from keine_tui.history.content import Attachment, blocks, text_block, text_of
from keine_tui.locale import _
from keine_tui.locale.units import mebibytes
from keine_tui.log.stores import ImageLimits
from keine_tui.log.values import Json
lazy from keine_tui.edits.images import NewImage


@dataclass(frozen=True, slots=True)
class Prompt:
    text: str = ""
    attachments: tuple[Json, ...] = ()
    """Blocks. Those that the host already stores go by reference."""
    uploads: dict[str, bytes] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, message: Json) -> Prompt:
        attached = [block for block in blocks(message) if block.get("type") != "text"]
        return cls(text_of(message), tuple(attached))

    def to_json(self) -> Json:
        """The new images are stored beside it."""
        return {"text": self.text, "attachments": self.attachments}

    @classmethod
    def from_json(cls, stored: Json, uploads: dict[str, bytes] | None = None) -> Prompt:
        return cls(stored["text"], tuple(stored["attachments"]), uploads or {})

    def with_image(self, image: NewImage, limits: ImageLimits) -> Prompt:
        uploads = self.uploads | {image.block["upload"]: image.data}
        added = replace(self, attachments=(*self.attachments, image.block), uploads=uploads)
        added.check_limits(limits)
        return added

    def without(self, numbers: Collection[int]) -> Prompt:
        """Drop attachments, counted from 1."""
        require_attachments(numbers, len(self.attachments))
        kept = [block for number, block in enumerate(self.attachments, 1) if number not in numbers]
        return replace(self, attachments=tuple(kept))

    def used_uploads(self) -> dict[str, bytes]:
        wanted = {block.get("upload") for block in self.attachments}
        return {name: data for name, data in self.uploads.items() if name in wanted}

    def check_limits(self, limits: ImageLimits) -> None:
        images = [Attachment.of(block) for block in self.attachments if block.get("type") == "image"]
        total = 0
        for count, image in enumerate(images, 1):
            total += image.size
            if count > limits.images or total > limits.message_bytes:
                message = _("{name} does not fit: DSH takes {n} images and {size} MiB a message. Remove one first.")
                size = mebibytes(limits.message_bytes)
                raise Refusal("too-many-images", message.format(name=image.name, n=limits.images, size=size))

    def content(self, original: Json | None = None) -> list[Json]:
        """The blocks to send. If the prompt is that of `original`, its blocks keep their order."""
        has_text = bool(self.text.strip())
        if not has_text and not self.attachments:
            raise Refusal("empty-prompt", _("The text is empty. Type something, or add an image."))
        for block in self.attachments:
            if "upload" in block and block["upload"] not in self.uploads:
                message = _("The saved copy of {name} is gone. Remove it, and add it again.")
                raise Refusal("bad-image", message.format(name=Attachment.of(block).name))

        if original and self == Prompt.of(original):
            return blocks(original)
        if has_text:
            return [*self.attachments, text_block(self.text)]
        return list(self.attachments)


def require_attachments(numbers: Collection[int], count: int) -> None:
    for wanted in numbers:
        if not 1 <= wanted <= count:
            message = _("There is no attachment {wanted}: the message has {n}, counted from 1.")
            raise Refusal("no-attachment", message.format(wanted=wanted, n=count))
