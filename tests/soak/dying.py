"""`python dying.py N ARGS...` runs keine, and kills it at the Nth edge of a write. Each write has two edges."""

import os
import signal
import socket
import sys

from keine_tui.cli.main import main

QUEUED = "an edit is in the queue"


def die_at(edge):
    edges_left = edge

    def pass_edge():
        nonlocal edges_left
        if edges_left == 0:
            os.kill(os.getpid(), signal.SIGKILL)
        edges_left -= 1

    def watched(write):
        def watched_write(*args, **options):
            pass_edge()
            result = write(*args, **options)
            if write.__name__ == "replace" and is_new_entry(*args):
                os.write(2, QUEUED.encode())
            pass_edge()
            return result

        return watched_write

    def watch_sending(*_args, **_options):
        """Only once there is something to deliver: before that, keine only asks how the host stands."""
        socket.socket.sendall = watched(socket.socket.sendall)

    def is_new_entry(scratch, target):
        is_entry = str(target).endswith(".json") and not {"queue", "copies"}.isdisjoint(target.parts)
        is_new = is_entry and str(scratch).endswith(".tmp")
        if is_new:
            watch_sending()
        return is_new

    for name in ("fsync", "replace", "unlink"):
        setattr(os, name, watched(getattr(os, name)))


if __name__ == "__main__":
    die_at(int(sys.argv[1]))
    sys.exit(main(sys.argv[2:]))
