"""The composer's text. What cannot be printed is shown by a stand-in, and comes back as it was."""

from collections.abc import Callable
from itertools import chain

from textual.widgets import TextArea

from keine_tui.errors import Refusal
from keine_tui.locale import _
from keine_tui.safe import UNSAFE, picture

LONGEST = 1_000_000
_CIRCLED_NUMBERS = range(0x2460, 0x24B6)
_PRIVATE_USE = range(0xF0000, 0xFFFFE)


def require_room(length: int) -> None:
    if length > LONGEST:
        message = _(
            "The composer holds {limit} characters at most. `keine resend` and `keine rewrite` have no such limit."
        )
        raise Refusal("too-long", message.format(limit=f"{LONGEST:,}"))


class StandIns:
    """A reversible mapping to single printable characters."""

    def __init__(self) -> None:
        self._shown: dict[str, str] = {}
        self._meant: dict[int, str] = {}
        self._seen: set[str] = set()

    def show(self, text: str) -> str:
        present = set(text)
        self._seen |= present
        for char in sorted(present - self._shown.keys()):
            if UNSAFE.match(char) or ord(char) in self._meant:  # a stand-in that is typed needs one too
                stand_in = self._unused_stand_in(char)
                self._shown[char] = stand_in
                self._meant[ord(stand_in)] = char
                self._seen.add(stand_in)
        return text.translate({ord(char): stand_in for char, stand_in in self._shown.items()})

    def _unused_stand_in(self, char: str) -> str:
        own_picture = picture(char)
        if len(own_picture) == 1 and own_picture not in self._seen:
            return own_picture
        spare = map(chr, chain(_CIRCLED_NUMBERS, _PRIVATE_USE))
        return next(choice for choice in spare if choice not in self._seen)

    def mean(self, text: str) -> str:
        return text.translate(self._meant) if self._meant else text


class PromptArea(TextArea):
    def __init__(self, text: str, on_paste: Callable[[str], str]) -> None:
        """`on_paste` takes what it wants of a paste, and gives back what stays text."""
        require_room(len(text))
        self._stand_ins = StandIns()
        super().__init__(self._stand_ins.show(text), highlight_cursor_line=False)
        self._filter_paste = on_paste
        self.cursor_blink = False

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)

    def on_resize(self) -> None:
        """TextArea wraps its text anew, and paints that only if the number of lines has changed."""
        self.refresh()

    @property
    def typed(self) -> str:
        return self._stand_ins.mean(self.text)

    def put(self, text: str) -> None:
        """As one step that ctrl+z takes back."""
        self.replace(self._stand_ins.show(text), (0, 0), self.document.end, maintain_selection_offset=False)

    def take_text(self, text: str, *, pasted: bool) -> None:
        if pasted:
            text = self._filter_paste(text)
        if text:
            require_room(len(self.text) + len(text))
            self.replace(self._stand_ins.show(text), *sorted(self.selection), maintain_selection_offset=False)

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self._stand_ins.mean(self.selected_text).encode(errors="replace").decode())
