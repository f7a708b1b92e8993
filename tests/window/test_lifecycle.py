"""No order of installing, upgrading and removing the browser half may stop DSH or its page from booting."""

import pytest

from keine_tui.hosts import install
from tests.support.rig import Reply, wait_for
from tests.support.talks import talk
from tests.support.tools import Keine
from tests.support.window import window_rig

AS_LOGGED = ["Q1", "A1", "Q2", "A2", "A3", "Q3", "A4"]
EDITED = ["Q1", "A1", "Q3", "A4"]


def test_an_open_page_takes_an_install_an_upgrade_and_a_removal(tmp_path, window, monkeypatch):
    with window_rig(tmp_path) as rig:
        keine = Keine(rig.home)
        sid = talk(rig.start())
        window.open(rig.login, sid)
        window.expect(window.said, AS_LOGGED)
        keine.edit("delete", sid, keine.seq(sid, "Q2"), "--turn", state="queued")
        with monkeypatch.context() as older:
            older.setattr(install, "build", lambda: "bridge-older")
            install.connect(rig.home)
        window.expect(window.said, EDITED)

        keine.json("connect")
        wait_for(lambda: keine.json("status")["state"] == "connected", "the upgrade")
        assert "window" not in " ".join(keine.edit("delete", sid, keine.seq(sid, "A4"))["preview"])
        window.expect(window.said, EDITED[:-1])
        window.open(rig.login, sid)
        window.expect(window.said, EDITED[:-1])

        keine.json("disconnect")
        window.expect(window.said, AS_LOGGED)
        assert window.warnings == []


@pytest.mark.parametrize("name", ["startSeq", "getSnapshot", "binding", "revision"])
def test_on_a_page_that_it_does_not_understand_it_does_nothing(rig, keine, window, name):
    def serve_changed(route):
        """The half is given another name for something of the page's, as if the page had changed."""
        script = route.fetch().text()
        start = script.index("window.__ModuleLoader__.load({ id: 'keine-tui'")
        end = script.index("applyToPage(ctx, 'bridge", start)
        script = script[:start] + script[start:end].replace(name, f"{name}Renamed") + script[end:]
        route.fulfill(body=script, content_type="text/javascript")

    sid = talk(rig)
    keine.edit("delete", sid, keine.seq(sid, "Q2"), "--turn")
    window.page.route(lambda url: "/plugins/??" in url and "keine-tui" in url, serve_changed)
    window.open(rig.login, sid)
    window.expect(window.said, AS_LOGGED)
    window.expect(lambda: bool(window.warnings), True)
    rig.ask(sid, "Q4", Reply("A5"))
    window.expect(window.said, [*AS_LOGGED, "Q4", "A5"])
    assert window.errors == []
