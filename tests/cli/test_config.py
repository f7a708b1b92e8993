"""The config file, and the choice of language."""

import os
from pathlib import Path

import pytest

from keine_tui.cli.main import main
from keine_tui.config import load_config
from keine_tui.locale import system_language
from tests.support.tools import three_turns


def write(data):
    Path(os.environ["KEINE_CONFIG"]).write_bytes(data if isinstance(data, bytes) else data.encode())


def test_a_file_as_notepad_saves_it_sets_the_language_and_the_home(home, monkeypatch, capsys):
    three_turns(home)
    monkeypatch.setenv("DSH_HOME", " ")
    write(f"\ufeff# 设置\r\nlanguage = 'zh_CN'\r\nhome = '{home}'\r\n[keys]\r\ndelete = 'X'\r\n")
    assert main(["delete", "s", "2", "--yes"]) == 1 and "系统提示词" in capsys.readouterr().err
    assert load_config().keys == {"delete": "X"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('# theme = 1\nlanguage = "fr"', "line 2: language must be"),
        ('\n\ncolour = "red"', "line 3: colour is no setting"),
        ("[keys]\ndelete = 1", "line 2: delete must be text"),
        ('\nhome = "C:\\Users\\me"', "line 2"),
        ("theme = “dark”", "straight quotes"),
        ('\ntheme = "dark', "line 2"),
        ('theme = "dark"'.encode("utf-16"), "UTF-8"),
    ],
)
def test_an_error_names_the_line(keine, text, cause):
    write(text)
    ran = keine.run("list")
    assert ran.status == 1 and cause in ran.err and "config.toml" in ran.err


@pytest.mark.parametrize(
    ("setting", "language"), [("zh_CN.UTF-8", "zh"), ("zh_SG", "zh"), ("de_DE", "en"), ("C", "en")]
)
def test_the_systems_locale_chooses_the_language(monkeypatch, setting, language):
    monkeypatch.delenv("LANGUAGE")
    monkeypatch.setenv("LANG", setting)
    assert system_language() == language


def test_help_and_usage_errors_are_in_chinese_too(keine, monkeypatch):
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    assert keine.run("delete", "--help").out.startswith("用法：keine delete")
    assert "缺少必需的参数" in keine.run("delete").err
