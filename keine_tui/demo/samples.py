"""The sample sessions."""

import json
from pathlib import Path

from keine_tui.demo import pictures
from keine_tui.demo.detour import write_detour
from keine_tui.demo.writer import SessionWriter, Tool
from keine_tui.files import write_atomically
from keine_tui.history.content import BLANK, text_block

_HOUR = 3_600_000
_RECALLED = {"kind": "user", "producer": "message-recall", "action": "delete"}
_MIDDLEWARE = '''\
from shop.sessions import current_user

PUBLIC = ("/", "/login", "/static")


def require_login(request, handler):
    """Send visitors to the login page first."""
    if request.path in PUBLIC or current_user(request):
        return handler(request)
    return redirect(f"/login/?next={request.path}")'''
_EXPLANATION = """\
The loop comes from a **trailing slash**:

1. `require_login` redirects to `/login/`.
2. `PUBLIC` lists only `/login`, so the login page itself needs a login.

```python
if request.path.rstrip("/") in PUBLIC or current_user(request):
    return handler(request)
```

All 48 tests pass now."""
_REPORT = """\
**原因：**四月的订单被导入了两次，`orders_0412.csv` 和 `orders_0412_fix.csv` 有 1,204 条重复记录。

| 月份 | 去重前 | 去重后 |
|---|---|---|
| 三月 | 23.1 万 | 23.1 万 |
| 四月 | 47.0 万 | 25.6 万 |
| 五月 | 28.2 万 | 28.2 万 |

建议在 `load_orders()` 里按 `order_id` 去重，并给导入任务加上唯一索引，避免同样的问题再次出现。"""


def _login(log: SessionWriter) -> None:
    shots = [log.image("login.png", pictures.login_page()), log.image("console.png", pictures.console())]
    log.prompt("Why does this page loop?", shots, title="Fix the login redirect")
    log.inject([text_block("AGENTS.md: run pytest before you finish. Keep functions small.")], "plugin:project-notes")
    noise = "\n".join(f"DEBUG shop.http: GET /login/?next=/login/ -> 302 ({n} ms)" for n in range(1200))
    log.reply(
        "I'll look at the middleware first.",
        Tool("read", {"file_path": "src/auth.py"}, _MIDDLEWARE),
        Tool("bash", {"command": "pytest -x"}, f"{noise}\nFAILED test_login.py::test_no_loop\n[exit code: 1]"),
        reasoning="The console shows one 302 after another.\nSo the login page redirects to itself.\nCheck the guard.",
    )
    fix = {"file_path": "src/auth.py", "old_string": "request.path in", "new_string": 'request.path.rstrip("/") in'}
    log.reply(
        "", Tool("edit", fix, "Updated src/auth.py."), Tool("bash", {"command": "pytest -q"}, "48 passed in 1.9s")
    )
    log.reply(_EXPLANATION)
    slip = log.prompt("Oops, wrong window: the staging password is tangerine-42.")
    answer = log.reply("Noted. You may want to change it.")
    log.replace(slip, answer, [text_block("[已撤回]")], _RECALLED)
    log.prompt("From now on, assume that we use Python 2.")
    log.reply("Understood. I'll avoid f-strings and type hints in everything I write.")


def _sales(log: SessionWriter) -> None:
    log.prompt(
        "这张图里四月的销售额为什么突然翻倍？",
        [log.image("销售额.png", pictures.sales_chart())],
        title="排查四月销售额异常",
    )
    rows = "\n".join(f"2026-04-12,A{10_000 + n // 2},华东仓,{89 + n // 2 % 400}.00,已支付" for n in range(900))
    log.reply(
        "我先看看导入脚本和四月的原始数据。",
        Tool(
            "read", {"file_path": "etl/load_orders.py"}, "def load_orders(folder):\n    return concat(folder.glob('*'))"
        ),
        Tool("bash", {"command": "cat data/orders_0412*.csv"}, rows),
        Tool("grep", {"pattern": "drop_duplicates", "path": "etl"}, "No matches found.", failed=True),
        reasoning="只有四月异常，其他月份平稳。\n更像是数据重复，而不是真实增长。",
    )
    log.reply(_REPORT)
    slip = log.prompt("帮我订一下明天去上海的高铁票")
    answer = log.reply("抱歉，我无法订票。")
    log.replace(slip, answer, [text_block(BLANK)], {"kind": "plugin:dsh-keine", "op": "recall"})
    log.prompt("以后所有金额都按美元计算。")
    log.reply("好的，之后我会把所有金额换算成美元。")


def _long(log: SessionWriter) -> None:
    modules = ["orders", "cart", "search", "billing", "stock", "mail", "reports", "admin"]
    for index, module in enumerate(modules * 3):
        title = "Type the whole shop" if index == 0 else ""
        log.prompt(f"Add type hints to {module}, part {index // len(modules) + 1}.", title=title)
        code = "\n".join(f"def {module}_{n}(request, limit=None): ..." for n in range(30 + index * 37 % 260))
        errors = "\n".join(
            f"src/{module}.py:{n}: error: Missing a type annotation" for n in range(10 + index * 53 % 190)
        )
        log.reply(
            "",
            Tool("read", {"file_path": f"src/{module}.py"}, code),
            Tool("bash", {"command": f"mypy src/{module}.py"}, f"{errors}\n[exit code: 1]"),
        )
        last = log.reply(f"`{module}` is typed, and mypy has no complaints about it.")
        if index == 7:
            log.compact(last, "Part 1 of all eight modules has type hints. Parts 2 and 3 remain.")


def _broken(log: SessionWriter) -> None:
    first = log.prompt("Summarize last week's support tickets.", title="Every request fails with 400")
    answer = log.reply("There were 31 tickets, most about delivery.")
    log.replace(first, answer, [], _RECALLED)
    log.prompt("Only the ones about refunds, please.")
    log.inject([text_block("Recent chat: thanks, that worked \ud83d")], "plugin:chat-digest")
    failure = {"message": "Invalid request: a message is malformed", "code": "INVALID_REQUEST", "status": 400}
    log.end(failure)
    log.prompt("Try again.")
    log.end(failure)


def _rescue(log: SessionWriter) -> None:
    """Two hosts had it open at once, and each wrote the same seq."""
    log.prompt("Plan the move to the new payment provider.", title="Will not open: rescue it with C")
    log.reply("Three steps: add the new client behind a flag, replay last month's orders against it, then switch.")
    log.emit("session/end-seed", {})
    stray = log.events.pop()
    log.prompt("Start with the flag.")
    log.reply(
        "",
        Tool("edit", {"file_path": "src/settings.py", "old_string": "", "new_string": "NEW_PAY = False"}, "Updated."),
    )
    log.reply("The flag `NEW_PAY` is in, and off by default.")
    log.events.insert(stray["seq"], stray)


def write_samples(home: Path, cwd: str, now: int) -> None:
    samples = (
        ("login", _login, 0.3),
        ("sales", _sales, 2),
        ("checkout", write_detour, 24),
        ("typing", _long, 51),
        ("broken", _broken, 75),
        ("rescue", _rescue, 120),
    )
    for name, write, hours_ago in samples:
        log = SessionWriter(home, f"demo-{name}", cwd, now - int(hours_ago * _HOUR))
        write(log)
        log.save()
        _cache_title(log)


def _cache_title(log: SessionWriter) -> None:
    """DSH's list of sessions takes titles only from its cache, and calls a session that is not there "Untitled"."""
    titled = next(event for event in log.events if event["type"] == "session/title")
    identity = {
        "formatVersion": 4,
        "createdAt": log.header["createdAt"],
        "cwd": log.header["cwd"],
        "isSeeded": False,
        "inheritedEventCount": 0,
    }
    rows = {"title": {"ver": 1, "seq": titled["seq"], "val": titled["data"]["title"]}}
    cached = {"version": 7, "record": {"identity": identity, "rows": rows}}
    path = log.home / "storages" / "session_projcache" / "sessions" / f"{log.id}.json"
    write_atomically(path, json.dumps(cached).encode())
