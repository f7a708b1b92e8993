"""Puts the bridge's row into the text of cordis.patch.yml, or takes it out.

The YAML library finds the places, and only those are changed: the user's rows, comments, tags and line ends stay
byte for byte. A result is used only if it parses to the user's rows and ours.
"""

import re
import warnings
from contextlib import suppress
from typing import NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from keine_tui.errors import Refusal
from keine_tui.locale import _

PREFIX = "keine-tui-"
_INDENT_OR_TAB = re.compile(r"(?P<indent>^[ \t]++(?=[^#\r\n]))|\t", re.MULTILINE)


class _OurItem(NamedTuple):
    parent: SequenceNode
    node: Node
    """A whole row of the file, unless the user has added to its `insert`."""
    row_id: str


def _with_spaces_for_tabs(text: str) -> str:
    """DSH takes a tab wherever it takes a space, except as indentation, and this library does not. No place moves."""
    return _INDENT_OR_TAB.sub(lambda found: found["indent"] or " ", text)


def _parse(text: str) -> SequenceNode | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # An anchor may be used twice.
            root = YAML().compose(_with_spaces_for_tabs(text))
    except RecursionError as error:
        message = _("cordis.patch.yml is nested too deeply. keine has left it as it is.")
        raise Refusal("bad-patch", message) from error
    except YAMLError as error:
        where = getattr(error, "problem_mark", None)
        line = where.line + 1 if where else 1
        message = _("cordis.patch.yml is not valid YAML at line {line}. Fix it first; keine has left it as it is.")
        raise Refusal("bad-patch", message.format(line=line)) from error
    if root is not None and not isinstance(root, SequenceNode):
        raise Refusal("bad-patch", _("cordis.patch.yml is not a YAML list. Fix it first; keine has left it as it is."))
    return root


def _field(node: Node, name: str) -> object:
    if isinstance(node, MappingNode):
        for key, value in node.value:
            if key.value == name:
                return value
    return None


def _our_items(root: SequenceNode | None) -> list[_OurItem]:
    if root is None:
        return []
    found = []
    for row in root.value:
        inserted = _field(row, "insert")
        if not isinstance(inserted, SequenceNode):
            continue
        for item in inserted.value:
            row_id = _field(item, "id")
            if not isinstance(row_id, ScalarNode) or not row_id.value.startswith(PREFIX):
                continue
            if len(inserted.value) == 1 and len(row.value) == 1:
                found.append(_OurItem(root, row, row_id.value))
            else:
                found.append(_OurItem(inserted, item, row_id.value))
    return found


def row_ids(text: str) -> list[str]:
    return [item.row_id for item in _our_items(_parse(text))]


def _users_rows(text: str) -> object:
    """All but our items, as plain values that can be compared."""
    root = _parse(text)
    ours = {id(item.node) for item in _our_items(root)}
    seen: dict[int, int] = {}

    def plain(node: Node) -> object:
        if id(node) in seen:  # An alias. It may lie inside what it names, or name a great deal.
            return seen[id(node)]
        seen[id(node)] = len(seen)
        if isinstance(node, SequenceNode):
            return [plain(item) for item in node.value if id(item) not in ours]
        if isinstance(node, MappingNode):
            return [(plain(key), plain(value)) for key, value in node.value]
        return (str(node.tag), node.value)

    return plain(root) if root else []


def _end(node: Node) -> int:
    """A block collection's own end mark lies past the comments that follow it."""
    if isinstance(node, ScalarNode) or getattr(node, "flow_style", False) or not node.value:
        return int(node.end_mark.index)
    if isinstance(node, MappingNode):
        _key, last_value = node.value[-1]
        return _end(last_value)
    return _end(node.value[-1])


def _without(text: str, item: _OurItem) -> str:
    before = text[: item.node.start_mark.index]
    after = text[_end(item.node) :]
    if item.parent.flow_style:
        comma = re.match(r"\s*, ?", after)
        if comma:
            return before + after[comma.end() :]
        return before.rstrip(", ") + after

    dash = before.rfind("-")
    if len(item.parent.value) == 1:  # DSH does not boot on a file without a list.
        return f"{before[:dash]}[]{after}"
    line_start = before.rfind("\n", 0, dash) + 1
    return before[:line_start] + re.sub(r"\A[ \t]*(\r?\n)?", "", after)


def _with_row(text: str, build: str) -> str:
    root = _parse(text)
    row_id = f"{PREFIX}{build}"
    file = f"./keine-tui/{build}/index.mjs"
    if root and root.flow_style and root.value:
        at = root.start_mark.index + 1
        return f'{text[:at]}{{"insert": [{{"id": "{row_id}", "name": "{file}"}}]}}, {text[at:]}'

    newline = "\r\n" if "\r\n" in text else "\n"
    indent = " " * root.start_mark.column if root else ""
    row = f"- insert:{newline}{indent}    - id: {row_id}{newline}{indent}      name: {file}"
    if root and not root.value:  # A row after `[]` would stop DSH from booting, so it takes the place of `[]`.
        return text[: root.start_mark.index] + row + text[root.end_mark.index :]

    at = root.end_mark.index if root else len(text)
    before = text[:at]
    if before.strip() and not before.endswith("\n"):
        before += newline
    return f"{before}{indent}{row}{newline}{text[at:]}"


def with_bridge(text: str, build: str | None) -> str:
    """The text with exactly this build's row, or with none of ours. Raises Refusal rather than risk the file."""
    wanted = [f"{PREFIX}{build}"] if build else []
    present = row_ids(text)
    if present == wanted:
        return text

    with suppress(Refusal, IndexError, RecursionError):  # Our own change has made it unreadable.
        changed = text
        for _row_id in present:  # Each cut moves what follows it, so the text is parsed again.
            changed = _without(changed, _our_items(_parse(changed))[0])
        if build:
            changed = _with_row(changed, build)
        is_list = _parse(changed) is not None
        if is_list and row_ids(changed) == wanted and _users_rows(changed) == _users_rows(text):
            return changed
    message = _(
        "keine cannot change this cordis.patch.yml safely, and has left it. docs/bridge.md shows the row to add."
    )
    raise Refusal("bad-patch", message)
