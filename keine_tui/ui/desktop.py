"""The user's own programs: the clipboard, the image viewer, the pager and the text editor."""

import atexit
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

lazy from PIL import ImageGrab
lazy from PIL.Image import DecompressionBombError

from keine_tui.edits.images import NewImage, admit, is_image, load_image, open_image
from keine_tui.errors import Refusal
from keine_tui.files import delete
from keine_tui.locale import _
from keine_tui.log.stores import ImageLimits
from keine_tui.safe import safe


def _has_desktop() -> bool:
    if os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        return True
    if os.environ.get("SSH_CONNECTION"):
        return False
    return sys.platform in ("win32", "darwin") or "WSL_DISTRO_NAME" in os.environ


def clipboard_images(path_key: str, limits: ImageLimits) -> list[NewImage]:
    try:
        if not _has_desktop():
            raise NotImplementedError
        found = ImageGrab.grabclipboard()
    except (NotImplementedError, OSError) as error:
        message = _(
            "There is no clipboard here (over SSH, or without wl-paste or xclip). {key} adds an image by its path."
        )
        raise Refusal("no-clipboard", message.format(key=path_key)) from error
    if isinstance(found, list):
        images = [load_image(path, limits) for path in map(Path, found) if is_image(path)]
    elif found is None:
        images = []
    else:
        images = [admit("clipboard.png", lambda: found, limits)]
    if not images:
        raise Refusal("no-image", _("The clipboard holds no image. {key} adds one by its path.").format(key=path_key))
    return images


@cache
def _scratch() -> Path:
    """A private folder that goes when keine does."""
    folder = tempfile.mkdtemp(prefix="keine-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def view_image(data: bytes) -> bool:
    """False if there is no viewer. The file's name comes from its content alone, never from the log."""
    try:
        kind = (open_image(data).format or "png").lower()
    except (OSError, ValueError, DecompressionBombError) as error:
        raise Refusal("bad-image", _("The stored image is missing or damaged.")) from error
    if not _has_desktop():
        return False
    path = _scratch() / f"{os.urandom(4).hex()}.{kind}"
    path.write_bytes(data)
    if sys.platform == "win32":
        os.startfile(path)
        return True
    else:  # noqa: RET505 - mypy reads the platform from this shape
        return _open_with_posix_opener(path)


def _open_with_posix_opener(path: Path) -> bool:
    names = ["open"] if sys.platform == "darwin" else ["xdg-open", "wslview"]
    openers = [found for found in map(shutil.which, names) if found]
    if not openers:
        return False
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([openers[0], path], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
    try:
        return process.wait(2) == 0
    except subprocess.TimeoutExpired:  # Some openers stay until the viewer closes.
        return True


def _words_of(command: str) -> list[str]:
    """It may be a program's path with spaces in it, or a program and its options."""
    whole = shutil.which(command)
    if whole:
        return [whole]
    program, *options = shlex.split(command, posix=os.name != "nt")
    return [shutil.which(program.strip('"')) or program, *options]


@contextmanager
def _ctrl_c_is_not_for_keine() -> Iterator[None]:
    interrupt = signal.signal(signal.SIGINT, lambda *_args: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, interrupt)


def page_text(text: str) -> None:
    """Blocks until the pager ends. A pager may pass control characters on, so it gets none."""
    command = os.environ.get("PAGER", "").strip() or ("less" if shutil.which("less") else "more")
    try:
        with _ctrl_c_is_not_for_keine():
            subprocess.run(_words_of(command), input=f"{safe(text)}\n".encode(), check=False)
    except (OSError, ValueError) as error:
        message = _("The pager “{command}” did not start. Set PAGER. ({error})")
        raise Refusal("pager", message.format(command=command, error=error)) from error


def _discard(path: Path) -> None:
    with suppress(OSError):  # On Windows an editor may keep it open. The text is worth more than the tidiness.
        delete(path)


def edit_text(text: str) -> str:
    """Blocks until the editor ends."""
    command = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    handle, name = tempfile.mkstemp(".md", "keine-prompt-")
    path = Path(name)
    before = text.encode(errors="surrogatepass")
    with open(handle, "wb") as file:
        file.write(before)
    try:
        with _ctrl_c_is_not_for_keine():
            subprocess.run([*_words_of(command), name], check=True)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        if path.read_bytes() == before:  # Otherwise what it saved counts, however it ended.
            _discard(path)
            message = _("The editor “{command}” failed, and the text is as it was. Set EDITOR. ({error})")
            raise Refusal("editor", message.format(command=command, error=error)) from error
    try:
        edited = path.read_bytes().decode("utf-8-sig", "surrogatepass")
    except UnicodeDecodeError as error:
        message = _("The editor did not save UTF-8. Your text is in {path}.")
        raise Refusal("editor", message.format(path=path)) from error
    _discard(path)

    # Editors change line ends, and add a last one, of their own accord.
    if "\r" not in text:
        edited = edited.replace("\r\n", "\n")
    if not text.endswith("\n"):
        edited = edited.removesuffix("\n")
    return edited
