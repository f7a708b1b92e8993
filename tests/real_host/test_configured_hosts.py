"""Hosts that are set up otherwise than DSH's defaults: with TLS, without a web server, or with other stores."""

import json
import shutil
import ssl
import subprocess

import pytest

from keine_tui.hosts.http import Connection
from tests.support.acp import acp_host
from tests.support.rig import Rig, connected_rig, wait_for
from tests.support.talks import next_request, talk, without
from tests.support.tools import Keine, picture
from tests.support.wire import items, words


def with_tls(rig):
    """The certificate is self-signed, and for another name than the host's address."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    files = {"certFile": str(rig.root / "cert.pem"), "keyFile": str(rig.root / "key.pem")}
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=dsh.example"]
    subprocess.run([*command, "-out", files["certFile"], "-keyout", files["keyFile"]], check=True, capture_output=True)
    rig.rows.append({"id": "webserver", "config": {"host": "127.0.0.1", "port": 0, "tls": files}})
    rig.tls_context = ssl.create_default_context(cafile=files["certFile"])
    rig.tls_context.check_hostname = False
    return rig


def test_a_host_with_its_own_certificate_is_reached_and_no_other_certificate_will_do(tmp_path, monkeypatch):
    with connected_rig(tmp_path) as rig:
        keine = Keine(with_tls(rig).start().home)
        sid = talk(rig)
        status = keine.json("status")
        assert status["state"] == "connected"
        assert status["hosts"][0]["url"].startswith("https://")
        keine.edit("delete", sid, keine.seq(sid, "Q3"))
        assert words(next_request(rig, sid)) == without("Q3")

        asked = []
        monkeypatch.setattr(Connection, "ask", lambda *args, **_options: asked.append(args))
        (published,) = rig.home.glob("keine-tui/hosts/*.json")
        for certificate in ("0" * 64, ""):
            published.write_text(json.dumps(json.loads(published.read_text()) | {"certificate": certificate}))
            assert keine.json("status")["hosts"] == []
        assert asked == []


def test_dsh_boots_on_a_patch_file_with_tabs_after_keine_has_connected(tmp_path):
    with Rig(tmp_path) as rig:
        (rig.home / "cordis.patch.yml").write_text("- id: session-title-llm\t# why\n\t# more\n  disabled:\ttrue\n")
        keine = Keine(rig.home)
        assert keine.json("connect")["state"] == "installed"
        rig.start()
        wait_for(lambda: keine.json("status")["state"] == "connected", "the bridge")


def test_under_acp_keine_says_that_dsh_runs_and_each_forecast_comes_true(tmp_path):
    with connected_rig(tmp_path) as rig:
        keine = Keine(rig.home)
        with acp_host(rig) as acp:
            sid = acp.create()
            acp.ask(sid, "Q1")
            acp.ask(sid, "Q2")
            wait_for(lambda: "DSH is running without a web server" in keine.json("status")["message"], "the truth")
            assert "DSH is running" in keine.json("connect")["message"]

            def sent_with(text):
                acp.ask(sid, text)
                return json.dumps(rig.model.requests[-1]["messages"])

            queued = keine.edit("delete", sid, keine.seq(sid, "Q1"), "--turn", state="queued")
            assert "in force for the agent's next turn" in " ".join(queued["preview"])
            assert "Q1" not in sent_with("Q3")

            wait_for(lambda: not rig.session(sid).history.state.turn_open, "the log")
            queued = keine.edit("undo", sid, state="queued")
            assert "close it and open it again" in " ".join(queued["preview"])
            acp.reopen(sid)
            assert "Q1" in sent_with("Q4")
        assert "DSH has not loaded it" in keine.json("status")["message"]


def test_keine_follows_a_host_that_keeps_things_elsewhere_and_takes_other_images(tmp_path):
    with connected_rig(tmp_path) as rig:
        rig.rows += [
            {"id": "session-persistence-jsonl", "config": {"root": str(tmp_path / "logs")}},
            {"id": "storage-json", "config": {"root": str(tmp_path / "state")}},
            {"id": "attachment-local", "config": {"maxImageDimension": 9000, "maxImagesPerMessage": 2}},
        ]
        keine = Keine(rig.start().home)
        sid = talk(rig)
        assert not (rig.home / "sessions").exists()
        assert [session["id"] for session in keine.json("list")["sessions"]] == [sid]

        wide = tmp_path / "wide.png"
        wide.write_bytes(picture(size=(8500, 40)))
        assert "takes 2 images" in keine.refusal("send", sid, *["--image", wide] * 3)["message"]
        keine.edit("resend", sid, "last-prompt", "--image", wide)
        rig.idle(sid)
        assert "image" in dict(items(rig.model.requests[-1]))

        copy = keine.edit("copy", sid, "--archive")["copy"]
        assert "image" in dict(items(next_request(rig, copy)))
        rig.stop()
        assert rig.session(sid).home.archived() == {sid}
        keine.edit("delete", copy, keine.seq(copy, "Q1"), state="queued")
        assert "Q1" not in words(next_request(rig.start(), copy))
