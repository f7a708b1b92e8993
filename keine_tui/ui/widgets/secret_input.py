"""A line of input that shows a dot for each character."""

from textual.widgets import Input


class SecretInput(Input):
    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholder=placeholder, password=True, select_on_focus=False)
        self.cursor_blink = False

    def take_text(self, text: str, *, pasted: bool) -> None:
        """A pasted key keeps its line breaks, since none of it is ever drawn."""
        self.replace(text, *sorted(self.selection))
