"""`python -m tests.screenshot_in_xterm` pastes an image from a real clipboard into keine, in a real xterm.

It checks that no picture outlasts its screen, and makes screenshots/image.png. With `kitty` as its argument it does the
same in kitty, and saves nothing. It needs Debian's xvfb, xterm, xclip and xdotool.
"""

import io
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from PIL import Image, ImageGrab

from keine_tui.demo.samples import write_samples
from keine_tui.hosts.install import connect
from keine_tui.locale.units import now
from tests.bench.timing import KEINE
from tests.support.rig import Rig, wait_for
from tests.support.tools import ROOT, Keine

TERMINALS = {
    "xterm": [
        *("xterm", "-ti", "vt340", "-xrm", "XTerm*numColorRegisters: 256", "-xrm", "XTerm*maxGraphicSize: 2000x2000"),
        *("-fa", "Fira Code", "-fs", "11", "-bg", "#15171e", "-b", "0", "-geometry", "144x42+0+0", "-e"),
    ],
    "kitty": ["kitty", "-o", "remember_window_size=no", "-o", "initial_window_width=144c"],
}
TERMINALS["kitty"] += ["-o", "initial_window_height=42c"]
SIGNAL = (80, 0, 255)
"""The colour of a frame around the pasted image, which nothing else on the screen has."""


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def image_to_paste():
    """A screenshot with small text, which half blocks could not show."""
    inner = Image.open(ROOT / "screenshots/window.en.png").convert("RGB")
    inner = inner.crop((inner.width - 900, 0, inner.width, inner.height))
    framed = Image.new("RGB", (inner.width + 40, inner.height + 40), SIGNAL)
    framed.paste(inner, (20, 20))
    file = io.BytesIO()
    framed.save(file, "PNG")
    return file.getvalue()


class Desktop:
    def __init__(self, env):
        self.env = env

    def press(self, *keys):
        subprocess.run(["xdotool", "mousemove", "200", "200", "key", *keys], env=self.env, check=True)

    def grab(self):
        return ImageGrab.grab(xdisplay=self.env["DISPLAY"])

    def signal_pixels(self):
        colours = self.grab().getcolors(1 << 24)
        return sum(count for count, (red, green, blue) in colours if 60 < red < 100 and green < 20 and blue > 235)

    def expect(self, what, is_right):
        wait_for(lambda: is_right(self.signal_pixels()), what, 20)
        print(f"ok: {what}")


def tour(desktop):
    """Returns the picture of the preview."""
    wait_for(lambda: len(desktop.grab().getcolors(1 << 24)) > 500, "the first screen")
    desktop.press("i", "ctrl+v")
    desktop.expect("the pasted image is on its chip", lambda pixels: 100 < pixels < 5000)
    desktop.press("h", "i", "Tab", "Return")
    desktop.expect("it is in the preview", lambda pixels: pixels > 20_000)
    preview = desktop.grab()
    for keys, what, is_right in (
        (["F1"], "help has no picture", lambda pixels: pixels == 0),
        (["Escape"], "the preview has it again", lambda pixels: pixels > 20_000),
        (["Escape"], "only the chip has it", lambda pixels: 100 < pixels < 5000),
        (["d"], "a removed chip has none", lambda pixels: pixels == 0),
        (["d"], "one that is put back has", lambda pixels: pixels > 100),
        (["F8"], "no picture lies over a dialog", lambda pixels: pixels == 0),
        (["Escape"], "it is back after the dialog", lambda pixels: pixels > 100),
        (["Escape"], "the transcript has no picture", lambda pixels: pixels == 0),
    ):
        desktop.press(*keys)
        desktop.expect(what, is_right)
    return preview


def main(terminal):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        rig = stack.enter_context(Rig(folder))
        write_samples(rig.home, str(rig.cwd), now())
        connect(rig.home)
        rig.start()
        wait_for(lambda: Keine(rig.home).json("status")["hosts"], "the bridge")

        server = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x1000x24", "-nolisten", "tcp"]
        number = stack.enter_context(running(server, stdout=subprocess.PIPE, text=True)).stdout.readline().strip()
        env = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "TMUX")}
        env |= {"DISPLAY": f":{number}", "LANG": "C.UTF-8", "LANGUAGE": "en"}
        env |= {"HOME": str(folder), "KEINE_CONFIG": str(folder / "none")}
        (folder / "copied.png").write_bytes(image_to_paste())
        clipboard = ["xclip", "-quiet", "-selection", "clipboard", "-t", "image/png", folder / "copied.png"]
        stack.enter_context(running(clipboard, env=env, stderr=subprocess.DEVNULL))
        stack.enter_context(
            running(
                [*TERMINALS[terminal], "env", "COLORTERM=truecolor", KEINE, "demo-login", "--home", rig.home], env=env
            )
        )
        preview = tour(Desktop(env))
    return preview.crop(preview.getbbox())


if __name__ == "__main__":
    if sys.argv[1:] == ["kitty"]:
        main("kitty")
    else:
        main("xterm").save(ROOT / "screenshots/image.png", optimize=True)
