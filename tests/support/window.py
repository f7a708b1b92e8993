"""DSH's own window in headless Chromium, logged in to a rig's host."""

import contextlib
import json
import os
import shutil

import pytest

from keine_tui.demo.host import SKIP_WELCOME_ROW, WINDOW_ROWS
from tests.support.paper_host import TAG
from tests.support.rig import CUSTOM_HOST, Rig, wait_for

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

# With nothing but loopback Chromium says that it is offline, and the page then never opens its socket.
ALWAYS_ONLINE = "Object.defineProperty(Navigator.prototype, 'onLine', { get: () => true })"

CHAT_ROWS = """() => [...document.querySelectorAll('[data-chat-flow-kind]')].map(row => {
  const texts = []
  const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT)
  while (walker.nextNode()) texts.push(walker.currentNode.data)
  return { kind: row.dataset.chatFlowKind, turn: row.dataset.chatTurn, text: texts.join(' ') }
})"""

TRAJECTORY_ROWS = """() => [...document.querySelectorAll('[data-trajectory-row-key]')].map(row => row.innerText)"""
RAIL_TURNS = """() => {
  const box = document.querySelector('nav[aria-label="Turn navigation"] [data-index]')?.parentElement
  return box ? Math.floor(parseInt(box.style.height) / 10) : 0
}"""
LOAD_EARLIER = """() => {
  const button = document.querySelector('[class*=_older] button:enabled')
  button?.click()
  return Boolean(button)
}"""
SPOKEN = ("user", "steering", "assistant-step")


def window_rig(root):
    return Rig(root, [SKIP_WELCOME_ROW] if CUSTOM_HOST else WINDOW_ROWS)


@contextlib.contextmanager
def chromium():
    """KEINE_REQUIRE_BROWSER turns the skip into a failure."""
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        give_up = pytest.fail if os.environ.get("KEINE_REQUIRE_BROWSER") else pytest.skip
        give_up("there is no Chromium on PATH, and CHROMIUM names none")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


class Window:
    """One tab. `errors` has what the page throws or logs as an error, and `warnings` what keine's half warns of."""

    def __init__(self, browser, width=1800, height=1000, locale="en-US"):
        size = {"width": width, "height": height}
        self.page = browser.new_page(viewport=size, locale=locale, reduced_motion="reduce")
        self.page.add_init_script(ALWAYS_ONLINE)
        self.errors = []
        self.warnings = []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", self._logged)

    def _logged(self, line):
        if line.type == "error" and "/favicon" not in line.location["url"]:
            self.errors.append(f"{line.text} ({line.location['url'][:120]})")
        elif line.text.startswith("keine"):
            self.warnings.append(line.text)

    def open(self, login, sid):
        """Load the page afresh. No URL names a session; the page's storage does."""
        self.page.goto(login.partition("/?")[0] + "/favicon.svg")
        self.page.evaluate("it => localStorage.setItem('dsh.sessions.current', it)", json.dumps({"sessionId": sid}))
        self.page.goto(login)
        self.page.get_by_role("tab").first.wait_for()

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def rows(self):
        """Folded rows stay in the page, so these are all that are loaded."""
        return self.page.evaluate(CHAT_ROWS)

    def said(self):
        """The tagged words of the chat's prompts and replies."""
        rows = [row for row in self.rows() if row["kind"] in SPOKEN]
        return [word for row in rows for word in TAG.findall(row["text"])]

    def trajectory(self):
        """The tagged words of the rows that Trajectory has drawn, which are all of them in a short session."""
        texts = self.page.evaluate(TRAJECTORY_ROWS)
        return [word for text in texts for word in TAG.findall(text)]

    def rail(self):
        """How many turns the rail has a mark for. It draws only some of them, in a box that has room for all."""
        return self.page.evaluate(RAIL_TURNS)

    def empty_turns(self):
        """The turns that the chat says something of, without a prompt or a reply."""
        rows = self.rows()
        spoken = {row["turn"] for row in rows if row["kind"] in SPOKEN}
        return {row["turn"] for row in rows if row["kind"].startswith("turn-")} - spoken

    def page_back(self):
        """Press "Load earlier". Returns False if the page offers nothing earlier."""
        return self.page.evaluate(LOAD_EARLIER)

    def expect(self, read, wanted):
        """Wait until the page has come to show it."""
        with contextlib.suppress(TimeoutError):
            wait_for(lambda: read() == wanted, timeout=20)
            return
        pytest.fail(f"the page has {read()}, not {wanted}; it logged {self.errors + self.warnings}")
