"""`python -m tests.support.catalog` brings the Chinese catalogue up to date with the source, and compiles it."""

import ast
import io

from babel.messages.catalog import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

from keine_tui.locale import FOLDER

PO = FOLDER / "zh_CN/LC_MESSAGES/keine.po"
MO = PO.with_suffix(".mo")


def in_source():
    """Each marked string, or pair of singular and plural. Babel's own extractor misses those inside f-strings."""
    found = {}
    for path in sorted(FOLDER.parent.rglob("*.py")):
        calls = [node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call)]
        for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
            texts = tuple(arg.value for arg in call.args[:2] if isinstance(arg, ast.Constant))
            if texts and getattr(call.func, "id", "") in ("_", "N_", "ngettext"):
                found[texts if len(texts) == 2 else texts[0]] = None
    return list(found)


def translated():
    with PO.open("rb") as file:
        return read_po(file)


def compiled(catalog):
    buffer = io.BytesIO()
    write_mo(buffer, catalog)
    return buffer.getvalue()


if __name__ == "__main__":
    old = translated()
    new = Catalog("zh_CN", project="keine", header_comment="# keine in Simplified Chinese.", fuzzy=False)
    new.mime_headers = old.mime_headers
    for message in in_source():
        known = old.get(message[0] if isinstance(message, tuple) else message)
        new.add(message, known.string if known else None).flags.clear()
    with PO.open("wb") as file:
        write_po(file, new, width=120, no_location=True)
    MO.write_bytes(compiled(new))
    print(
        *(f"untranslated: {message.id!r}" for message in new if message.id and not any(message.string or ())), sep="\n"
    )
