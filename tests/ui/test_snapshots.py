"""How every screen looks. `pytest tests/ui/test_snapshots.py -n0 --snapshot-update` accepts a change."""

import re

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from keine_tui.locale import use_language
from tests.support.app import NARROW, running
from tests.support.tools import posix_only
from tests.ui.scenes import SCENES, scene, stage, write_asked

pytestmark = posix_only  # The pictures hold paths.
TWO_PANES = (150, 30)
CASES = [
    *(pytest.param(name, "en", "dark", NARROW, id=f"{name}-en-dark") for name in SCENES),
    *(
        pytest.param(name, "zh", "light", NARROW, id=f"{name}-zh-light")
        for name in ("transcript", "preview", "composer")
    ),
    *(
        pytest.param(name, "en", "dark", TWO_PANES, id=f"{name}-wide")
        for name in ("picker", "outline", "hidden", "weight", "composer", "versions")
    ),
]


class SvgFile(SingleFileSnapshotExtension):
    file_extension = "svg"
    _write_mode = WriteMode.TEXT


@pytest.mark.parametrize(("name", "language", "theme", "size"), CASES)
async def test_screen(snapshot, monkeypatch, tmp_path, name, language, theme, size):
    use_language(language)
    session, keys = scene(name, language)
    home = stage(monkeypatch, tmp_path)
    if session == "demo-asked":
        write_asked(home)

    async with running(home, session, size, theme=theme) as driver:
        await driver.press(*keys)
        if name == "picker":
            await driver.until("2 failed")
        await driver.pilot.pause()
        svg = driver.app.export_screenshot(simplify=True)

    without_random_ids = re.sub(r"terminal-\d+-", "terminal-", svg)
    assert without_random_ids == snapshot(extension_class=SvgFile)
