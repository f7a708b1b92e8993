"""Every screen, on the demo's sessions. The snapshot tests and the screenshots share these."""

from keine_tui.demo.detour import write_detour
from keine_tui.demo.samples import write_samples
from keine_tui.demo.writer import SessionWriter
from keine_tui.editor import session_filter
from keine_tui.edits import planning
from keine_tui.hosts.install import connect
from keine_tui.locale import units
from tests.support.paper_host import PaperHost

NOW = 1_798_905_600_000
DAY = 86_400_000
SCENES = {
    "picker": (None, []),
    "transcript": ("{talk}", ["[", "[", "j", "j", "j", "j"]),
    "preview": ("{talk}", ["[", "[", "j", "j", "j", "j", "d"]),
    "queued": ("{talk}", ["[", "x", "enter"]),
    "unfolded": ("{talk}", ["g", "j", "j", "enter", "j", "enter"]),
    "model": ("{talk}", ["m"]),
    "hidden": ("{talk}", ["h", "j"]),
    "composer": ("{talk}", ["g", "e", "tab"]),
    "image": ("{talk}", ["g", "p"]),
    "weight": ("typing", ["w", "space", "space"]),
    "compacted": ("typing", ["g", *"]" * 8, "k"]),
    "problems": ("broken", ["!"]),
    "queue": ("{talk}", ["[", "r", "enter", "escape", "Q"]),
    "history": ("{talk}", ["[", "x", "enter", "H"]),
    "help": ("{talk}", ["?"]),
    "palette": ("{talk}", ["ctrl+p", *"del"]),
    "search": (None, ["/", *"password", "enter"]),
    "rescue": ("rescue", []),
    "copy": ("rescue", ["C"]),
    "rewrite": ("{talk}", ["E", *["backspace"] * 6, *"again."]),
    "trim": ("{talk}", ["[", "[", "j", "j", "j", "j", "t", "k"]),
    "lines": ("{talk}", ["[", "[", "j", "j", "j", "j", "t", "l", "j", "v", "j", "j"]),
    "redact": ("{talk}", ["R", *"session", "enter"]),
    "summary": ("{talk}", ["[", "s", *"Done."]),
    "shrink": ("typing", ["z", "space"]),
    "outline": ("checkout", ["tab", "4", "v", "9"]),
    "turns": ("checkout", ["tab", "4", "v", "9", "d"]),
    "hit": ("checkout", ["/", *"failed", "enter", "N"]),
    "waiting": ("asked", []),
    "versions": ("asked", ["k", "<"]),
    "connect": ("{talk}", ["c"]),
}


def stage(monkeypatch, root):
    """A home whose every detail is the same on each run."""
    for module in (units, planning, session_filter):
        monkeypatch.setattr(module, "now", lambda: NOW)
    monkeypatch.setenv("HOME", str(root))
    monkeypatch.setenv("USERPROFILE", str(root))
    (root / "shop").mkdir(exist_ok=True)
    monkeypatch.chdir(root / "shop")
    home = root / ".dsh"
    write_samples(home, str(root / "shop"), NOW)
    connect(home)
    return home


def a_weeks_edits(home):
    """One edit on each day, in the session with the detour. Returns the host that has applied them."""
    log = SessionWriter(home, "week", str(home.parent / "shop"), NOW - 7 * DAY)
    write_detour(log)
    log.save()
    host = PaperHost(log)

    def seq(text):
        return host.keine.seq("week", text)

    def next_day(*command):
        log.time += DAY
        host.edit(*command)

    next_day("rewrite", seq("Where does"), "--text", "Where does the time go? Profile it.")
    next_day("trim", seq("SELECT"), seq("def step_1"))
    next_day(
        "delete",
        seq("Let's try"),
        seq("Run the"),
        seq("Invalidate"),
        seq("And now"),
        seq("Put the"),
        seq("Is it"),
        "--turn",
    )
    next_day("rewrite", seq("Where does"), "--text", "Where does the time go? Profile a full cart.")
    next_day("delete", seq("Write the changelog"), "--turn")
    next_day("undo")
    return host


def write_asked(home):
    """A prompt has been resent, and another waits in DSH's inbox."""
    host = PaperHost(SessionWriter(home, "demo-asked", str(home.parent / "shop"), NOW - 600_000))
    host.talk("Name the new discount table.", ("I suggest `discounts`: it is short, and matches `orders`.",))
    host.answer = "Then `coupon_rules`:\n\n- it says that a row is a rule\n- it leaves `coupons` free for the codes"
    host.edit("resend", "last-prompt", "--text", "Name the new table of coupon rules.")
    host.put_in_inbox("Now write its migration.")


def scene(name, language="en"):
    session, keys = SCENES[name]
    return session and "demo-" + session.format(talk="login" if language == "en" else "sales"), keys
