"""Makes text from a log or a user harmless to print."""

import re

UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufff9-\ufffb\ufffe\uffff]"
)
"""Terminal controls, bidi controls, line separators other than LF, and lone surrogates."""

_HARMLESS_ASCII = b"\t\n" + bytes(range(0x20, 0x7F))


def picture(char: str) -> str:
    """A visible stand-in for one unsafe character."""
    code = ord(char)
    if code < 0x20:
        return chr(0x2400 + code)
    return "␡" if code == 0x7F else f"‹U+{code:04X}›"


def unsafe_in(text: str) -> set[str]:
    """The pattern is slow, so it gets only what is left without plain ASCII."""
    rest = text.encode(errors="surrogatepass").translate(None, _HARMLESS_ASCII)
    if not rest:
        return set()
    return set(UNSAFE.findall(rest.decode(errors="surrogatepass")))


def safe(text: str, *, one_line: bool = False) -> str:
    """`text` with every control character made visible. Line feeds and tabs stay, unless `one_line`."""
    if text.isprintable():
        return text
    unsafe = unsafe_in(text)
    if "\r" in unsafe:
        text = text.replace("\r\n", "\n")
    for char in unsafe:
        text = text.replace(char, picture(char))
    return text.replace("\n", " ").replace("\t", " ") if one_line else text
