"""One line of input."""

from textual.widgets import Input

from keine_tui.safe import safe


class LineInput(Input):
    def __init__(self, placeholder: str, value: str = "") -> None:
        super().__init__(value, placeholder, select_on_focus=False)
        self.cursor_blink = False

    def take_text(self, text: str, *, pasted: bool) -> None:
        self.replace(text.strip("\n")[:4096], *sorted(self.selection))

    def replace(self, text: str, start: int, end: int) -> None:
        super().replace(safe(text, one_line=True), start, end)

    def put(self, text: str) -> None:
        self.replace(text, 0, len(self.value))
