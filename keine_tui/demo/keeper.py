"""The demo's throw-away home. A second process keeps it, so that even a killed keine leaves nothing behind."""

import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from keine_tui.demo.host import WINDOW_ROWS, host_binary, note_end, start_host, stop_host
from keine_tui.locale import use_language
from keine_tui.locale.units import now
lazy from keine_tui.demo.model import serve, stand_in
lazy from keine_tui.demo.samples import write_samples
lazy from keine_tui.hosts.install import connect


@contextmanager
def demo_home(language: str) -> Iterator[Path]:
    root = Path(tempfile.mkdtemp(prefix="keine-demo-")).resolve()
    command = [sys.executable, "-m", __name__, str(root), language]
    quiet = subprocess.DEVNULL
    # The keeper acts when this pipe closes, which it does however keine ends.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True) as keeper:
        (root / "shop").mkdir()
        write_samples(root / "home", str(root / "shop"), now())
        connect(root / "home")
        if keeper.stdin:
            keeper.stdin.write(b"ready\n")
            keeper.stdin.flush()
        yield root / "home"


def _keep(root: Path, language: str) -> None:
    use_language(language)
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, lambda *_args: sys.exit())
    with ExitStack() as cleanup:
        cleanup.callback(shutil.rmtree, root, ignore_errors=True)
        binary = host_binary()
        if sys.stdin.readline() and binary:
            try:
                host = start_host(binary, root, serve(stand_in).server_port, WINDOW_ROWS)
            except OSError:
                note_end(root)
            else:
                watcher = threading.Thread(target=_await_end, args=(host, root))
                watcher.start()
                cleanup.callback(watcher.join)  # It writes to the folder, so that goes only afterwards.
                cleanup.callback(stop_host, host)
        sys.stdin.read()


def _await_end(host: subprocess.Popen[bytes], root: Path) -> None:
    host.wait()
    note_end(root)


if __name__ == "__main__":
    _keep(Path(sys.argv[1]), sys.argv[2])
