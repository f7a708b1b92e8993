"""Markdown that drops no text: HTML, entities, backslashes and link targets stay as they were written."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import zip_longest

lazy from markdown_it import MarkdownIt
lazy from markdown_it.tree import SyntaxTreeNode

from keine_tui.ui.draw.code import code
from keine_tui.ui.draw.lines import Line, indented, paragraph, parts, plain, rule, source_lines, spread, width_of, wrap

# CommonMark's own emphasis misses **注意：**请看, and eats the marks of __init__ and 2*3*4.
_INLINE = re.compile(
    r"(?P<ticks>`{1,3})(?P<code>[^`].{0,400}?)(?P=ticks)"
    r"|(?<![A-Za-z0-9*/])\*\*(?P<bold>[^\s*/].{0,400}?)(?<![\s/])\*\*"
    r"|(?<![\w*/.])\*(?P<italic>[^\s*/.][^*]{0,400}?)(?<![\s/.])\*(?![\w*])"
    r"|~~(?P<struck>\S.{0,400}?)~~"
    r"|(?<![\w\]])\[(?P<link>[^\[\]]{1,200})\]\((?P<target>[^\s()]{1,600})\)"
)
_BORDER = " │ "
_NARROWEST_COLUMN = 4
_FENCE = re.compile(r"^ {0,3}(`{3,}|~{3,})(.*)$", re.MULTILINE)
_STRUCTURE = re.compile(r"^\s*(?:[#>*+=|_-]|\d+[.)]|```|~~~)|\||^ {4}", re.MULTILINE)


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("zero").enable(["blockquote", "code", "fence", "heading", "hr", "list", "table"])


def _inline(text: str, ink: str = "") -> Line:
    line: Line = []
    at = 0
    for found in _INLINE.finditer(text):
        line.append((text[at : found.start()], ink))
        if found["code"]:
            line.append((found["code"], f"{ink} code"))
        elif found["link"]:
            line += [*_inline(found["link"], f"{ink} link"), (f" ({found['target']})", "muted")]
        else:
            line += _inline(found[found.lastgroup or 0], f"{ink} {found.lastgroup}")
        at = found.end()
    return [*line, (text[at:], ink)]


def _prose(text: str, width: int, ink: str = "") -> list[Line]:
    return [line for source in text.split("\n") for line in wrap(_inline(source, ink), width)]


def _column_widths(rows: list[list[Line]], width: int) -> list[int]:
    widths = [max(_NARROWEST_COLUMN, *map(width_of, cells)) for cells in zip(*rows, strict=True)]
    borders = len(_BORDER) * (len(widths) - 1)
    while sum(widths) + borders > width and max(widths) > _NARROWEST_COLUMN:
        widest = max(widths)
        widths[widths.index(widest)] -= max(1, (widest - width) // 2)
    return widths


def _table_row(row: list[Line], widths: list[int], width: int) -> list[Line]:
    cells = [wrap(cell, size) for cell, size in zip(row, widths, strict=True)]
    lines = []
    for side_by_side in zip_longest(*cells):
        line: Line = []
        for part, size in zip(side_by_side, widths, strict=True):
            if line:
                line.append((_BORDER, "rule"))
            line += spread(part or [], [], size)
        lines += wrap(line, width)
    return lines


def _table(node: SyntaxTreeNode, width: int) -> list[Line]:
    rows = []
    for section in node.children:
        ink = "bold" if section.type == "thead" else ""
        for row in section.children:
            rows.append([_inline(cell.children[0].content, ink) for cell in row.children])
    widths = _column_widths(rows, width)
    head, *body = rows
    lines = _table_row(head, widths, width)
    lines.append([("─┼─".join("─" * size for size in widths)[:width], "rule")])
    for cells in body:
        lines += _table_row(cells, widths, width)
    return lines


def _code_block(node: SyntaxTreeNode, width: int) -> list[Line]:
    label = node.info.strip()
    language = label.partition(" ")[0]
    lines = code(node.content.removesuffix("\n"), language, width - 2)
    if not label:
        return indented(lines, [("│ ", "rule")])
    return indented(paragraph(label, width - 2, "muted") + lines, [("│ ", "rule")], first=[("╭ ", "rule")])


def _list(node: SyntaxTreeNode, width: int) -> list[Line]:
    lines = []
    for item in node.children:
        bullet = f"{item.info}{item.markup} " if item.info else "• "
        body = _children(item, width - len(bullet), spaced=False) or [[]]
        lines += indented(body, [(" " * len(bullet), "")], first=[(bullet, "muted")])
    return lines


def _draw(node: SyntaxTreeNode, width: int) -> list[Line]:
    match node.type:
        case "paragraph":
            return _prose(node.children[0].content, width)
        case "heading":
            return _prose(node.children[0].content, width, "heading")
        case "fence" | "code_block":
            return _code_block(node, width)
        case "blockquote":
            return indented(_children(node, width - 2) or [[]], [("▎ ", "rule")])
        case "bullet_list" | "ordered_list":
            return _list(node, width)
        case "table":
            return _table(node, width)
        case _:
            return [rule(min(width, 24))]


def _children(node: SyntaxTreeNode, width: int, *, spaced: bool = True) -> list[Line]:
    lines: list[Line] = []
    for child in node.children:
        if spaced and lines:
            lines.append([])
        lines += _draw(child, width)
    return lines


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))


@lru_cache(maxsize=32)  # A reply that is being written is drawn again and again, and only its end changes.
def markdown(text: str, width: int) -> list[Line]:
    source = "\n".join(source_lines(text))
    if not _STRUCTURE.search(source):
        return _prose(source, width)
    lines = _children(SyntaxTreeNode(_parser().parse(source)), width)
    # The parser leaves out surplus table cells and very deep nesting. Then plain text is truer.
    if _letters("".join(map(plain, lines))) < _letters(source) or any(width_of(line) > width for line in lines):
        return paragraph(source, width)
    return lines


def sections(text: str) -> Iterator[str]:
    """Parts that can be drawn alone. One that begins inside a fence opens it again."""
    fence = ""
    for part in parts(text):
        yield f"{fence}\n{part}" if fence else part
        if "`" not in part and "~" not in part:  # This is far quicker than the pattern.
            continue
        for found in _FENCE.finditer(part):
            if not fence:
                fence = found[0].strip()[:80]
            elif _closes(found, fence):
                fence = ""


def _closes(found: re.Match[str], opening_line: str) -> bool:
    marks, language = found.groups()
    opening_marks = opening_line.removesuffix(opening_line.lstrip("`~"))
    return not language.strip() and marks.startswith(opening_marks)
