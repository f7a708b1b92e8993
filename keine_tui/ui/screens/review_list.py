"""The rows of the history: its edits, and under those that are unfolded, the messages that they hide."""

from keine_tui.editor.review import HiddenMessage, Reviewed
from keine_tui.history.frozen import Message

Row = Reviewed | Message


def name_of(row: Row) -> str | int:
    return row.edit.key if isinstance(row, Reviewed) else row.seq


class ReviewList:
    def __init__(self) -> None:
        self.shows_system_prompts = False
        self.has_system_prompts = False
        self.messages: list[Message] = []
        """Of all the edits that are shown, folded or not."""
        self._all: tuple[Reviewed, ...] = ()
        self._shown: list[Reviewed] = []
        self._by_seq: dict[int, tuple[Reviewed, HiddenMessage]] = {}
        self._open_keys: set[str] = set()
        self._opened_by_search: str | None = None

    def take(self, edits: tuple[Reviewed, ...]) -> None:
        self._all = edits
        self.has_system_prompts = any(edit.changes_system_prompt for edit in edits)
        # Rows that are on their way out may still be asked about, so earlier ones stay.
        self._by_seq |= {hidden.message.seq: (edit, hidden) for edit in edits for hidden in edit.hidden}
        self.show_system_prompts(shown=self.shows_system_prompts)

    def show_system_prompts(self, *, shown: bool) -> None:
        self.shows_system_prompts = shown
        self._shown = [edit for edit in self._all if shown or not edit.changes_system_prompt]
        self.messages = [hidden.message for edit in self._shown for hidden in edit.hidden]

    def rows(self) -> list[Row]:
        rows: list[Row] = []
        for edit in self._shown:
            rows.append(edit)
            if self.is_open(edit):
                rows += [hidden.message for hidden in edit.hidden]
        return rows

    # ---- Which belongs to which

    def hidden(self, message: Message) -> HiddenMessage:
        return self._by_seq[message.seq][1]

    def edit_hiding(self, message: Message) -> Reviewed:
        return self._by_seq[message.seq][0]

    def edit_of(self, row: Row | None) -> Reviewed | None:
        return self.edit_hiding(row) if isinstance(row, Message) else row

    def edit_with(self, replacement_seq: int) -> Reviewed | None:
        for edit in self._shown:
            if any(hidden.replacement.seq == replacement_seq for hidden in edit.hidden):
                return edit
        return None

    # ---- Folding

    def is_open(self, edit: Reviewed) -> bool:
        key = edit.edit.key
        return bool(edit.hidden) and (key in self._open_keys or key == self._opened_by_search)

    @property
    def has_open_edits(self) -> bool:
        return bool(self._open_keys) or self._opened_by_search is not None

    def set_open(self, edit: Reviewed, *, is_open: bool) -> None:
        if self._opened_by_search == edit.edit.key:
            self._opened_by_search = None
        if is_open:
            self._open_keys.add(edit.edit.key)
        else:
            self._open_keys.discard(edit.edit.key)

    def set_all_open(self, *, is_open: bool) -> None:
        self._opened_by_search = None
        self._open_keys = {edit.edit.key for edit in self._shown} if is_open else set()

    def open_for_search(self, message: Message | None) -> bool:
        """What the search opened before is closed again. True if that may change the rows."""
        before = self._opened_by_search
        self._opened_by_search = self.edit_hiding(message).edit.key if message else None
        return self._opened_by_search != before
