"""Windows does not rename or delete a file that is open, and by default takes no path of over 260 characters."""

import json
import os
import sys
import time

import pytest

from keine_tui.edits.queue import Queue
from keine_tui.hosts import install
from tests.support.rig import ask_bridge_code
from tests.support.tools import Keine, seq_of, three_turns, windows_only

MAX_PATH = 260


@pytest.fixture
def in_use(monkeypatch):
    """Each rename and deletion fails as often as `in_use["times"]` says, and then works."""
    setting = {"times": 0}

    def failing_at_first(change):
        failures = {}

        def changed(path, *args, **options):
            failures[path] = failures.get(path, 0) + 1
            if failures[path] <= setting["times"] and os.path.exists(path):
                raise PermissionError(13, "Access is denied", str(path))
            del failures[path]
            return change(path, *args, **options)

        return changed

    for name in ("replace", "unlink"):
        monkeypatch.setattr(os, name, failing_at_first(getattr(os, name)))
    monkeypatch.setattr(time, "sleep", lambda _seconds: None)
    return setting


def test_every_write_outlasts_a_file_that_is_open_for_a_moment(home, keine, in_use):
    log = three_turns(home)
    in_use["times"] = 3
    assert keine.json("connect")["state"] == "installed"
    keine.edit("recall", "s", seq_of(log, "Q3"), state="queued")
    keine.json("undo", "s", "--yes")
    assert keine.queue() == []
    key = keine.edit("redo", "s", state="queued")["key"]
    assert keine.run("queue", "drop", key, "--yes").status == 0
    assert Queue(home, "s").names() == []
    assert keine.json("disconnect")["state"] == "not-installed"


def test_connect_names_a_file_that_stays_open(home, keine, in_use):
    keine.json("connect")
    before = (home / "cordis.patch.yml").read_bytes()
    in_use["times"] = 1000
    error = keine.json("disconnect")["error"]
    assert error["code"] == "cannot-write"
    assert "cordis.patch.yml cannot be written" in error["message"]
    assert (home / "cordis.patch.yml").read_bytes() == before


@windows_only
def test_a_file_that_is_really_open_is_waited_for(home, keine, monkeypatch):
    patch = home / "cordis.patch.yml"
    patch.write_text("[]\n")
    with patch.open("rb") as reader:
        monkeypatch.setattr(time, "sleep", lambda _seconds: reader.close())
        assert install.connect(home)
        assert reader.closed


def test_the_bridge_waits_for_an_open_file_on_windows_and_for_nothing_else(tmp_path):
    answers = """given.map(([platform, code, failures]) => {
        Object.defineProperty(process, 'platform', { value: platform })
        Atomics.wait = () => {}
        let tries = 0
        try {
          patiently(() => {
            tries += 1
            if (tries <= failures) throw Object.assign(new Error(), { code })
          })
          return [tries, 'done']
        } catch (error) {
          return [tries, error.code]
        }
    })"""
    cases = [["win32", "EPERM", 3], ["win32", "EBUSY", 99], ["win32", "ENOENT", 1], ["linux", "EACCES", 1]]
    found = ask_bridge_code(tmp_path, {"files.mjs": "patiently"}, answers, cases)
    assert found == [[4, "done"], [10, "EBUSY"], [1, "ENOENT"], [1, "EACCES"]]


@windows_only
def test_the_bridge_knows_the_error_of_a_file_that_is_really_open(tmp_path):
    answer = """(() => {
        let pauses = 0
        Atomics.wait = () => pauses++
        try {
          rename(given, `${given}.claimed`)
        } catch {
          return pauses
        }
    })()"""
    with (tmp_path / "entry.json").open("wb") as entry:
        assert ask_bridge_code(tmp_path, {"files.mjs": "rename"}, answer, entry.name) == 9


@pytest.fixture
def short_paths_only(monkeypatch):
    """Wine, and a Windows with long paths turned on, take any path. This puts the default limit back."""
    is_on = [True]

    def check(path):
        if is_on and isinstance(path, str | os.PathLike):
            text = os.fspath(path)
            if not text.startswith("\\\\?\\") and len(os.path.abspath(text)) >= MAX_PATH:
                raise FileNotFoundError(2, "The system cannot find the path specified", text)

    def audit(event, args):
        if event in ("open", "os.scandir", "os.listdir", "os.mkdir", "os.remove", "os.rename", "os.utime"):
            for argument in args[:2]:
                check(argument)

    def checked_stat(path, *args, stat=os.stat, **options):
        check(path)
        return stat(path, *args, **options)

    def limit():
        monkeypatch.setattr(os, "stat", checked_stat)
        sys.addaudithook(audit)

    yield limit
    is_on.clear()


@windows_only
def test_a_long_path_hides_no_session_and_breaks_no_queue(tmp_path, short_paths_only):
    home = tmp_path / ("deep" * 25)
    sid = "session-0b1c2d3e-0000-4000-8000-123456789abc"
    log = three_turns(type(home)(f"\\\\?\\{home}"), sid, cwd="D:\\" + "项目" * 10)
    keine = Keine(home)
    short_paths_only()
    assert [session["id"] for session in keine.json("list")["sessions"]] == [sid]
    assert keine.json("search", "Q2")["hits"]
    assert keine.json("connect")["state"] == "installed"

    key = keine.edit("recall", sid, seq_of(log, "Q3"), state="queued")["key"]
    (entry,) = Queue(home, sid).entries()
    assert len(str(entry.path)) > MAX_PATH
    assert keine.run("queue", "drop", key, "--yes").status == 0
    assert keine.queue() == []
    assert "\\\\?" not in json.dumps(keine.edit("copy", sid, "--cwd", tmp_path, state="queued"))
