"""Which home keine takes when the user has named none."""

import sys

import pytest
from platformdirs import user_config_path

from keine_tui.config import Config
from keine_tui.hosts.install import installed
from keine_tui.log.homes import likely_homes
from keine_tui.ui.app import KeineApp
from tests.support.app import Driver
from tests.support.tools import Terminal, posix_only, run_keine, three_turns


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.delenv("DSH_HOME")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "data"))
    assert user_config_path(roaming=True).is_relative_to(tmp_path), "these tests would reach the user's own homes"
    return tmp_path


@pytest.fixture
def own(user):
    path = user / ".dsh"
    path.mkdir()
    return path


@pytest.fixture
def desktop(user):
    path = user / ("Library/Application Support" if sys.platform == "darwin" else "data") / "dsh-desktop/harness"
    path.mkdir(parents=True)
    return path


@pytest.fixture
def both(own, desktop):
    three_turns(own, "old")
    three_turns(desktop, "new", time=1_900_000_000_000)


def listed():
    return [session["id"] for session in run_keine("list", "--json").json["sessions"]]


def test_the_desktop_home_is_taken_if_only_it_has_sessions(own, desktop):
    three_turns(desktop, "new")
    assert listed() == ["new"]
    connected = run_keine("connect")
    assert installed(desktop)
    assert not installed(own)
    assert str(own) in connected.out


def test_a_new_desktop_without_sessions_is_named_when_the_other_home_is_connected(own, desktop):
    three_turns(own, "old")
    assert f'keine connect --home "{desktop}"' in run_keine("connect").out


def test_with_two_a_script_gets_dshs_own_and_is_told_of_the_other(own, desktop, both):
    assert listed() == ["old"]
    assert str(desktop) in run_keine("list").err
    for command in ("status", "connect"):
        found = run_keine(command, "--json").json
        assert (found["home"], found["other_homes"]) == (str(own), [str(desktop)])
        assert "DSH Desktop" in run_keine(command).out


def test_a_named_home_wins_in_silence(desktop, both, monkeypatch):
    monkeypatch.setenv("DSH_HOME", str(desktop))
    assert listed() == ["new"]
    assert run_keine("list").err == ""


@posix_only
def test_two_names_of_one_home_are_one_home(user, desktop):
    three_turns(desktop)
    (user / ".dsh").symlink_to(desktop)
    assert run_keine("status", "--json").json["other_homes"] == []
    assert run_keine("list").err == ""


@pytest.mark.parametrize(("answer", "connected"), [("1", [True, False]), ("2", [False, True]), ("", [False, False])])
def test_on_a_terminal_connect_asks_which(own, desktop, both, monkeypatch, answer, connected):
    monkeypatch.setattr("sys.stdin", Terminal(f"{answer}\n"))
    run_keine("connect", streams=Terminal)
    assert [bool(installed(own)), bool(installed(desktop))] == connected


def test_the_app_looks_for_a_named_session_in_both(both):
    assert run_keine("new", "--json").json["error"]["code"] == "no-terminal"
    assert run_keine("neither", "--json").json["error"]["code"] == "unknown-session"


@pytest.mark.parametrize(("keys", "chosen"), [([], "new"), (["down"], "old")])
async def test_the_app_asks_and_keeps_edits_in_the_chosen_home(user, own, desktop, both, keys, chosen):
    app = KeineApp(likely_homes(), (), Config())
    async with app.run_test() as pilot:
        driver = Driver(pilot)
        await driver.until("DSH Desktop")
        await driver.press(*keys, "enter")
        assert "Which DSH home" not in driver.text
        await driver.press("enter")
        await driver.until("A4")
        await driver.press("i", "x", "escape")
    app.finish()
    (draft,) = user.rglob("drafts/*/*.json")
    assert draft.parent.name == f"s-{chosen}"
    assert draft.is_relative_to(desktop if chosen == "new" else own)
