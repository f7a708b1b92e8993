"""The sample session with a detour in its middle: six turns about a cache that did not help."""

from typing import NamedTuple

from keine_tui.demo import pictures
from keine_tui.demo.writer import SessionWriter, Tool


class _Turn(NamedTuple):
    prompt: str
    tools: tuple[Tool, ...]
    answer: str


def _lines(pattern: str, count: int, last: str = "") -> str:
    return "\n".join([*(pattern.format(n=n, ms=3 + n * 7 % 40) for n in range(1, count + 1)), last]).strip()


def _run(command: str, output: str) -> Tool:
    return Tool("bash", {"command": command}, output)


def _read(path: str, lines: int) -> Tool:
    return Tool("read", {"file_path": path}, _lines("def step_{n}(cart, request):  # {ms} callers", lines))


def _edit(path: str, old: str, new: str) -> Tool:
    return Tool("edit", {"file_path": path, "old_string": old, "new_string": new}, f"Updated {path}.")


def _write(path: str, lines: int) -> Tool:
    return Tool("write", {"file_path": path, "content": _lines("TTL_{n} = {ms}", lines)}, f"Wrote {path}.")


def _tests(count: int, failing: str = "") -> Tool:
    output = _lines("tests/test_shop.py::test_case_{n} PASSED ({ms} ms)", count).split("\n")
    if failing:
        output[count * 2 // 3] = f"tests/test_cart.py::{failing} FAILED"
        output.append("[exit code: 1]")
    return _run("pytest -v", "\n".join(output))


_QUERIES = "SELECT * FROM product WHERE id = {n}  -- {ms} ms"
_ITEMS_BEFORE = "def items(cart):\n    rows = cart.lines.all()\n    return [Item(row, row.product) for row in rows]"
_ITEMS_AFTER = _ITEMS_BEFORE.replace("all()", 'select_related("product")')
_CAUSE = """\
The time goes into **one query for each line of the cart**:

| Lines in the cart | Queries | Time |
|---|---|---|
| 3 | 9 | 0.2 s |
| 120 | 360 | 4.1 s |

`items()` now loads the products with their lines, in one query."""

_TURNS = (
    _Turn(
        "Where does the time go?",
        (_run("python -m shop.profile /checkout", _lines(_QUERIES, 360)),),
        "Nearly all of it is spent in the database.",
    ),
    _Turn(
        "Show me the checkout view.", (_read("src/checkout.py", 140),), "It builds the cart, prices it, and renders it."
    ),
    _Turn(
        "Let's try a Redis cache for the prices.",
        (_write("src/cache.py", 180), _run("pip install redis", "Installed.")),
        "Prices are cached for five minutes now.",
    ),
    _Turn(
        "Run the tests.",
        (_tests(2000, "test_total_after_discount"),),
        "One fails: a discount is served from the cache.",
    ),
    _Turn(
        "Invalidate the cache on each discount.",
        (_read("src/discounts.py", 260), _write("src/signals.py", 90)),
        "Each change to a discount clears its prices.",
    ),
    _Turn("And now?", (_tests(420, "test_two_currencies"),), "Another fails. The key has no currency in it."),
    _Turn(
        "Put the currency into the key.",
        (_edit("src/cache.py", "key = sku", "key = (sku, currency)"), _tests(420)),
        "All tests pass.",
    ),
    _Turn(
        "Is it faster?",
        (_run("python -m shop.profile /checkout", _lines(_QUERIES, 340)),),
        "Hardly: 4.1 s before, and 3.9 s now.",
    ),
    _Turn(
        "Drop the cache. Look at the queries instead.",
        (_run("git checkout .", "Updated 3 paths."), _edit("src/cart.py", _ITEMS_BEFORE, _ITEMS_AFTER)),
        _CAUSE,
    ),
    _Turn(
        "Measure it again.",
        (_run("python -m shop.profile /checkout", _lines(_QUERIES, 4)),),
        "**0.18 s** for a cart of 120 lines, with four queries.",
    ),
    _Turn(
        "Add a test that counts the queries.",
        (_write("tests/test_queries.py", 24), _tests(48)),
        "It fails if checkout ever takes more than five queries.",
    ),
    _Turn(
        "Write the changelog entry.",
        (_edit("CHANGELOG.md", "## Next", "## Next\n- Checkout is 20 times as fast."),),
        "Done. The entry is under **Next**.",
    ),
)


def write_detour(log: SessionWriter) -> None:
    shot = log.image("network.png", pictures.console())
    log.prompt("Checkout takes four seconds with a full cart.", [shot], title="Speed up the checkout")
    log.reply("I can reproduce that with 120 lines in the cart.")
    for turn in _TURNS:
        log.prompt(turn.prompt)
        for tool in turn.tools:
            log.reply("", tool)
        log.reply(turn.answer)
