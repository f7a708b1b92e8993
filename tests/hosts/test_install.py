"""`keine connect` and the user's own cordis.patch.yml."""

import json
import os

import pytest
from ruamel.yaml import YAML

from keine_tui.hosts import install
from keine_tui.hosts.bundle import build
from tests.support.tools import files_under, posix_only

ROW = "- id: mine  # why\n  config:\n    port: !!js process.env.PORT\n    note: |\n      - text\n"
FILES = {
    "rows": f"# top\n{ROW}\n# bottom\n",
    "crlf and a bom": "\ufeff" + ROW.replace("\n", "\r\n"),
    "indented": "  - id: mine\n    disabled: true\n",
    "document markers": f"---\n{ROW}...\n",
    "empty list": "# nothing yet\n[]\n",
    "json": '[{"id": "mine", "config": {"a": "中文"}}]\n',
    "anchors": "- &a {id: mine}\n- {<<: *a, id: other}\n",
}


def rows(path):
    return YAML().load(path.read_text(encoding="utf-8-sig"))


def ours(path):
    return [item["name"] for row in rows(path) for item in row.get("insert", ()) if "keine" in item["id"]]


@pytest.mark.parametrize("name", FILES)
def test_both_can_be_repeated_and_give_back_the_users_file_byte_for_byte(home, keine, name):
    patch = home / "cordis.patch.yml"
    patch.write_bytes(FILES[name].encode())
    count = len(rows(patch))
    for _again in range(2):
        assert keine.json("connect")["state"] == "installed"
        assert ours(patch) == [f"./keine-tui/{build()}/index.mjs"] and len(rows(patch)) == count + 1
        assert (home / ours(patch)[0]).is_file()
    for _again in range(2):
        assert keine.run("disconnect").status == 0
        assert patch.read_bytes() == FILES[name].encode()


@pytest.mark.parametrize("text", [None, "", "# only a comment", "- id: mine"])
def test_the_file_is_never_left_without_a_list(home, keine, text):
    patch = home / "cordis.patch.yml"
    if text is not None:
        patch.write_text(text)
    keine.json("connect")
    assert "DSH has not loaded it" in keine.run("status").out
    keine.json("disconnect")
    assert isinstance(rows(patch), list) and patch.read_text().startswith(text or "")
    assert keine.json("status")["state"] == "not-installed"


ODD_FILES = {
    "a tab before a comment": "- id: mine\t# why\n\t# more\n  disabled:\ttrue\t\n\t\n",
    "a tab in a text": "- id: mine\n  config:\n    note: |\n      a\n      \tb\tc\n",
    "json with tabs": '[\n\t{\n\t\t"id":\t"mine"\n\t}\n]\n',
    "a recursive alias": "- id: mine\n  config: &loop\n    self: *loop\n",
    "an anchor used twice": "- &a {id: mine}\n- &a {id: other}\n",
    "aliases of aliases": "- id: mine\n  config:\n    a0: &a0 [x]\n"
    + "".join(f"    a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ODD_FILES)
def test_any_yaml_that_dsh_takes_will_do(home, keine, name):
    patch = home / "cordis.patch.yml"
    patch.write_bytes(ODD_FILES[name].encode())
    assert keine.json("connect")["state"] == "installed"
    assert install.installed(home) == build()
    keine.json("disconnect")
    assert patch.read_bytes() == ODD_FILES[name].encode()


def test_what_the_user_added_after_connecting_stays(home, keine):
    keine.json("connect")
    patch = home / "cordis.patch.yml"
    patch.write_text(f"{patch.read_text()}    - id: theirs\n      name: ./x.mjs\n# later\n{ROW}")
    keine.json("disconnect")
    assert patch.read_text() == f"- insert:\n    - id: theirs\n      name: ./x.mjs\n# later\n{ROW}"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"- a\n- [b\n", "line 3"),
        (b"- id: a\n\tdisabled: true\n", "line 2"),
        (b"key: value\n", "not a YAML list"),
        ("- 中".encode("gbk"), "UTF-8"),
        pytest.param(b"- " * 2000 + b"a", "nested too deeply", id="deep"),
    ],
)
def test_a_file_that_keine_cannot_read_is_left_alone(home, keine, data, cause):
    (home / "cordis.patch.yml").write_bytes(data)
    before = files_under(home)
    assert cause in keine.json("connect")["error"]["message"] and files_under(home) == before


@posix_only
def test_a_link_stays_a_link(home, keine, tmp_path):
    real = tmp_path / "dotfile.yml"
    real.write_text("[]\n")
    (home / "cordis.patch.yml").symlink_to(real)
    keine.json("connect")
    assert (home / "cordis.patch.yml").is_symlink() and ours(real)


def test_connect_upgrades_the_one_file_bridge_of_0_1(home, keine):
    folder = home / "keine-tui"
    folder.mkdir()
    (folder / "bridge-0123456789ab.mjs").write_text("export function apply() {}")
    row = "- insert:\n    - id: keine-tui-bridge-0123456789ab\n      name: ./keine-tui/bridge-0123456789ab.mjs\n"
    patch = home / "cordis.patch.yml"
    patch.write_text(ROW + row)
    assert keine.json("status")["state"] == "outdated"
    assert keine.json("connect")["state"] == "installed"
    assert ours(patch) == [f"./keine-tui/{build()}/index.mjs"] and patch.read_text().startswith(ROW)
    assert [path.name for path in folder.iterdir()] == [build()]


def dsh_would_start(home):
    """It does not if a row's folder has a manifest whose browser half is missing. A missing plugin is a warning."""
    patch = home / "cordis.patch.yml"
    for name in ours(patch) if patch.exists() else []:
        manifest = (home / name).with_name("package.json")
        if (
            manifest.exists()
            and not (manifest.parent / json.loads(manifest.read_bytes())["exports"]["./client"]).exists()
        ):
            return False
    return True


def test_a_crash_between_any_two_writes_leaves_a_home_that_boots(home, monkeypatch):
    states = []

    def noting_the_state(change):
        def changed(*args, **options):
            change(*args, **options)
            manifests = home.glob("keine-tui/bridge-*/package.json")
            states.append(dsh_would_start(home) and all(path.with_name("window.js").exists() for path in manifests))

        return changed

    for name in ("replace", "unlink"):
        monkeypatch.setattr(os, name, noting_the_state(getattr(os, name)))
    with monkeypatch.context() as older:
        older.setattr(install, "build", lambda: "bridge-older")
        install.connect(home)
    install.connect(home)
    install.disconnect(home)
    assert len(states) > 100 and all(states)


def test_connect_mends_a_bridge_whose_browser_half_was_lost(home, keine):
    keine.json("connect")
    (home / "keine-tui" / build() / "window.js").unlink()
    assert not dsh_would_start(home)
    keine.json("connect")
    assert dsh_would_start(home)
