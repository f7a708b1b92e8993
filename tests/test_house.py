"""Rules of the code base: which way imports point, what is translated, and what ships."""

import ast
import gettext
import graphlib
import io
import re
import string
import subprocess
import sys
import zipfile

import pytest

from keine_tui.cli.commands import COMMANDS
from keine_tui.ui.keys import KEYS
from tests.support import catalog
from tests.support.tools import ROOT, three_turns

PACKAGE = ROOT / "keine_tui"
LAYERS = [{"log"}, {"history"}, {"edits"}, {"hosts"}, {"editor"}, {"demo", "ui"}, {"cli"}, {"__main__"}]
RANK = {name: rank for rank, names in enumerate(LAYERS, 1) for name in names}


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_point_one_way():
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).with_suffix("").parts
        for name in imports(path):
            top, layer, *_rest = [*name.split("."), ""]
            if top == "keine_tui" and layer != own[0] and layer in RANK:
                assert RANK[layer] < RANK.get(own[0], 0), f"{path} imports {name}"
            assert top != "textual" or (own[0] == "ui" and own[1] != "draw"), f"{path} imports {name}"


def test_no_module_imports_in_a_circle():
    """Imports inside functions, and those for types only, count too."""
    modules = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}
    needs = {}
    for module, path in modules.items():
        named = {part for name in imports(path) for part in (name, name.rpartition(".")[0])}
        needs[module] = named & modules.keys()
    assert needs["keine_tui.edits.planning"] and needs["keine_tui.ui.screens.transcript"]
    graphlib.TopologicalSorter(needs).prepare()  # It raises at a circle.


@pytest.mark.parametrize("command", [["list"], ["show", "s"], ["delete", "s", "last", "--dry-run"]])
def test_a_command_loads_no_library_that_it_does_not_need(home, command):
    three_turns(home)
    program = "import sys; from keine_tui.cli.main import main; main(); sys.stderr.write(' '.join(sys.modules))"
    loaded = subprocess.run(
        [sys.executable, "-c", program, *command, "--home", home], capture_output=True, text=True, encoding="utf-8"
    )
    assert loaded.stdout and "zstandard" in loaded.stderr
    assert not {"textual", "rich", "PIL", "ruamel", "markdown_it", "http.client"} & set(loaded.stderr.split())


def test_every_string_is_translated_with_the_same_placeholders():
    def fields(text):
        return {field for _text, field, _spec, _conversion in string.Formatter().parse(text) if field}

    chinese = catalog.translated()
    assert {message.id for message in chinese if message.id} == set(catalog.in_source()), catalog.__doc__
    for message in filter(lambda message: message.id, chinese):
        source, text = (message.id[1], message.string[0]) if message.pluralizable else (message.id, message.string)
        assert text and fields(text) == fields(source), source
    shipped = gettext.GNUTranslations(io.BytesIO(catalog.MO.read_bytes()))
    assert all(shipped.gettext(m.id) == m.string for m in chinese if m.id and not m.pluralizable), catalog.__doc__


def test_no_sentence_reaches_a_user_without_being_marked():
    outlets = {
        "Refusal",
        "Fault",
        "Damage",
        "Finding",
        "Unable",
        "Broken",
        "hold",
        "wait",
        "say",
        "warn",
        "print",
        "piece",
        "error",
        "Notice",
        "Confirm",
    }
    for path in PACKAGE.rglob("*.py"):
        for call in (node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call)):
            if getattr(call.func, "id", getattr(call.func, "attr", "")) in outlets:
                parts = [
                    part for arg in call.args for part in (arg.values if isinstance(arg, ast.JoinedStr) else [arg])
                ]
                texts = [part.value for part in parts if isinstance(part, ast.Constant) and isinstance(part.value, str)]
                assert not any(re.search(r"[A-Z][a-z]+ |[a-z]+ [a-z]+ [a-z]+", text) for text in texts), (path, texts)


def test_the_manual_has_every_key_and_command():
    keys, commands = ((ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("keys.md", "commands.md"))
    for action, key in KEYS.items():
        row = next((line for line in keys.split("\n") if f"| `{action}` |" in line), "")
        assert all(f"`{name}`" in row for name in key.keys.split(",") if name.isascii()), action
    assert all(f"keine {name}" in commands for name in COMMANDS)


def test_every_link_in_the_manual_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
        words = [re.sub(r"\]\(.*?\)|[^\w\s-]", "", heading) for heading in headings]
        return {each.lower().replace(" ", "-") for each in words}

    links = 0
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            assert not anchor or anchor in anchors(target), (page.name, path, anchor)
            links += 1
    assert links > 100


def test_javascript_that_is_not_exempt_opts_into_the_type_check():
    """tsc follows imports into the exempt files, so it checks only the files that ask for it."""
    exempt_patterns = (ROOT / ".ci/js/exempt.txt").read_text().splitlines()[1:]
    paths = [path for directory in (PACKAGE, ROOT / "tests") for path in directory.rglob("*.*js")]
    checked_paths = [path for path in paths if not any(map(path.full_match, exempt_patterns))]
    assert checked_paths
    assert [path for path in checked_paths if not path.read_bytes().startswith(b"// @ts-check\n")] == []


def test_the_wheel_has_all_that_the_package_reads(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        shipped = set(wheel.namelist())
    wanted = {
        path.relative_to(ROOT).as_posix() for kind in ("py", "mjs", "tcss", "mo") for path in PACKAGE.rglob(f"*.{kind}")
    }
    assert wanted <= shipped and len({name.rpartition(".")[2] for name in wanted}) == 4
