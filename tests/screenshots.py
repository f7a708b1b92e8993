"""`python -m tests.screenshots` makes screenshots/ from the real app and a connected DSH, in both languages.

It needs Chromium, and the fonts Fira Code and Noto Sans Mono CJK SC (Debian: fonts-firacode, fonts-noto-cjk).
"""

import asyncio
import io
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from PIL import Image

from keine_tui.demo.samples import write_samples
from keine_tui.hosts.install import connect
from keine_tui.locale import LANGUAGES, _, use_language
from keine_tui.locale.units import now
from tests.support.app import running
from tests.support.rig import wait_for
from tests.support.svg2png import to_png
from tests.support.tools import ROOT, Keine
from tests.support.window import Window, chromium, window_rig
from tests.ui.scenes import scene

FOLDER = ROOT / "screenshots"
TWO_PANES = (144, 32)
ONE_PANE = (80, 30)
ANIMATION_WIDTH = 1320

MAIN_JOB = [
    ([], 1200),
    (["down"], 400),
    (["down"], 1200),
    (["enter"], 1600),
    (["tab"], 900),
    (["4"], 1000),
    (["v"], 600),
    (["9"], 1600),
    (["d"], 3000),
    (["enter"], 3000),
    (["h"], 3000),
]
"""The keys of each frame, and for how many milliseconds it stands."""


@contextmanager
def samples_in_dsh(language):
    with (
        tempfile.TemporaryDirectory() as folder,
        window_rig(Path(folder)) as rig,
        pytest.MonkeyPatch.context() as patch,
    ):
        write_samples(rig.home, str(rig.cwd), now())
        connect(rig.home)
        rig.start()
        wait_for(lambda: Keine(rig.home).json("status")["hosts"], "the bridge")
        patch.delenv("NO_COLOR", raising=False)
        patch.setenv("HOME", folder)
        patch.chdir(rig.cwd)
        use_language(language)
        yield rig


def picture_of(app, keys=()):
    """The window's title has the keys that were pressed."""
    svg = app.app.export_screenshot(title=" ".join(keys) or " ")
    return Image.open(io.BytesIO(to_png(svg)))


async def shoot(home, session, keys, size=TWO_PANES, theme="dark"):
    async with running(home, session, size, theme=theme) as app:
        await app.until("● DSH 0.")
        assert _("not connected") not in app.words
        await app.press(*keys)
        return picture_of(app)


async def film(home):
    frames = []
    pressed = []
    async with running(home, size=TWO_PANES) as app:
        for keys, _milliseconds in MAIN_JOB:
            await app.press(*keys)
            pressed += keys
            frames.append(picture_of(app, pressed))
    return frames


def save_animation(frames, path):
    height = frames[0].height * ANIMATION_WIDTH // frames[0].width
    resized = (frame.convert("RGB").resize((ANIMATION_WIDTH, height), Image.Resampling.LANCZOS) for frame in frames)
    first, *rest = (frame.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE) for frame in resized)
    durations = [milliseconds for _keys, milliseconds in MAIN_JOB]
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


def side_by_side(rig, language):
    """keine after it has deleted a turn, and DSH's own window on the same session."""
    session, _keys = scene("transcript", language)
    left = asyncio.run(shoot(rig.home, session, ["[", "x", "enter"], ONE_PANE))
    with chromium() as browser:
        window = Window(browser, 900, 760, locale={"en": "en-US", "zh": "zh-CN"}[language])
        window.open(rig.login, session)
        window.page.locator("[data-chat-flow-kind=user] img").first.wait_for()
        window.page.wait_for_timeout(1000)
        right = Image.open(io.BytesIO(window.page.screenshot()))
    left = left.resize((left.width * right.height // left.height, right.height), Image.Resampling.LANCZOS)
    both = Image.new("RGB", (left.width + right.width, right.height), "white")
    both.paste(left, (0, 0), left.convert("RGBA"))
    both.paste(right, (left.width, 0))
    return both


def make_all(language):
    with samples_in_dsh(language) as rig:

        def save(name, session, keys, theme="dark"):
            picture = asyncio.run(shoot(rig.home, session, keys, theme=theme))
            picture.save(FOLDER / f"{name}.{language}.png", optimize=True)

        save("composer", *scene("composer", language))
        save("weight", "demo-checkout", ["w", "j", "j", "space", "space"])
        save("problems", *scene("problems", language), theme="light")
        save_animation(asyncio.run(film(rig.home)), FOLDER / f"prune.{language}.gif")

        keine = Keine(rig.home)
        profile = keine.seq("demo-checkout", "SELECT")
        keine.edit("trim", "demo-checkout", profile)
        question = keine.seq("demo-checkout", "Where does")
        keine.edit("rewrite", "demo-checkout", question, "--text", "Where does the time go with a full cart?")
        use_language(language)
        save("history", "demo-checkout", ["H", "j", "j"], theme="light")
        side_by_side(rig, language).save(FOLDER / f"window.{language}.png", optimize=True)


if __name__ == "__main__":
    for each in LANGUAGES:
        make_all(each)
