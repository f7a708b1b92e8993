"""What terminals paste when files are dropped on them."""

import os
import shlex
from pathlib import Path

import pytest

from keine_tui.ui.paths import completions, dropped, to_path
from tests.support.tools import picture, posix_only

FORMS = {
    "bare": str,
    "double quotes": lambda path: f'"{path}"',
    "url": Path.as_uri,
    "powershell": lambda path: f"& '{path}'",
    "single quotes": lambda path: shlex.quote(str(path)),
    "backslashes": lambda path: str(path).replace(" ", "\\ ") if os.name == "posix" else str(path),
}


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / "屏幕 截图 1.png", tmp_path / "no extension"]
    for path in paths:
        path.write_bytes(picture())
    return paths


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("between", [" ", "\n"])
def test_every_form_alone_and_several_at_once(files, form, between):
    assert dropped(FORMS[form](files[0]) + " ") == (files[:1], "")
    assert dropped(between.join(map(FORMS[form], files))) == (files, "")


def test_what_is_not_an_existing_image_stays_text(files, tmp_path):
    fake = tmp_path / "fake.png"
    fake.write_text("text")
    for text in (str(fake), str(tmp_path / "gone.png"), f'look at "{files[0]}" please', "it's\x00", " \n", "a" * 9000):
        assert dropped(text) == ([], text)
    assert dropped(f'"{files[0]}" "{fake}"') == (files[:1], str(fake))


@posix_only
def test_a_drive_letter_path_means_its_mount_in_wsl():
    assert (
        to_path('"C:\\Users\\我\\a b.png"')
        == to_path("file:///C:/Users/%E6%88%91/a%20b.png")
        == Path("/mnt/c/Users/我/a b.png")
    )


def test_completion_lists_what_starts_so(files, tmp_path):
    (tmp_path / "notes").mkdir()
    assert completions(str(tmp_path / "NO")) == [str(files[1]), f"{tmp_path / 'notes'}{os.sep}"]
