"""Highlighted code."""

from functools import lru_cache

lazy from pygments.lexer import Lexer
lazy from pygments.lexers import get_all_lexers, get_lexer_by_name

from keine_tui.ui.draw.lines import Line, source_lines, wrap

_INKS = (
    ("Token.Comment", "muted"),
    ("Token.Keyword", "keyword"),
    ("Token.Operator.Word", "keyword"),
    ("Token.Literal.String", "string"),
    ("Token.Literal.Number", "number"),
    ("Token.Name.Function", "name"),
    ("Token.Name.Class", "name"),
    ("Token.Name.Tag", "name"),
    ("Token.Name.Builtin", "number"),
    ("Token.Generic.Inserted", "good"),
    ("Token.Generic.Deleted", "bad"),
)
_LONGEST_LINE = 500
"""Some lexers take time that grows faster than the line."""


@lru_cache(maxsize=64)
def _lexer(language: str) -> Lexer | None:
    # Asking for an unknown name would scan every installed package for plugins.
    known = any(language in aliases for _name, aliases, _files, _types in get_all_lexers(plugins=False))
    return get_lexer_by_name(language, stripnl=False, ensurenl=False) if known else None


@lru_cache(maxsize=256)
def _ink(token: object) -> str:
    return next((ink for prefix, ink in _INKS if str(token).startswith(prefix)), "")


def _highlight(sources: list[str], lexer: Lexer) -> list[Line] | None:
    """None if the lexer changes the text."""
    text = "\n".join(sources) + "\n"
    tokens = [(token, value) for _at, token, value in lexer.get_tokens_unprocessed(text)]
    if "".join(value for _token, value in tokens) != text:
        return None
    lines: list[Line] = [[]]
    for token, value in tokens:
        first, *later = value.split("\n")
        lines[-1].append((first, _ink(token)))
        lines += [[(part, _ink(token))] for part in later]
    return lines[:-1]


def code(text: str, language: str, width: int) -> list[Line]:
    sources = source_lines(text)
    lines = None
    if language and max(map(len, sources)) <= _LONGEST_LINE:
        lexer = _lexer(language.lower())
        if lexer:
            lines = _highlight(sources, lexer)
    if lines is None:
        lines = [[(source, "")] for source in sources]
    return [wrapped for line in lines for wrapped in wrap(line, width)]
