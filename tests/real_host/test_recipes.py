"""The keys of docs/recipes.md, each judged by the model's next request."""

from keine_tui.history.content import text_block
from tests.support.app import running
from tests.support.rig import Reply, wait_for
from tests.support.talks import ALL, foreign_write, next_request, talk, without
from tests.support.tools import picture
from tests.support.wire import items, words


async def test_prune_a_detour_and_keep_its_lesson(rig):
    sid = talk(rig)
    async with running(rig.home, sid) as app:
        await app.press("tab", "1", "v", "2", "s")
        await app.type("Q9")
        await app.press("ctrl+s")
        await app.until("Applied")
    assert words(next_request(rig, sid)) == ["Q9", "Q3", "A4"]


async def test_ask_again_with_another_screenshot(rig, tmp_path):
    sid = talk(rig, images=[picture("red")])
    (old_image,) = [value for kind, value in items(rig.model.requests[-1]) if kind == "image"]
    (tmp_path / "new.png").write_bytes(picture("blue"))
    async with running(rig.home, sid) as app:
        await app.press("[", "[", "e", "tab", "d", "ctrl+o")
        await app.paste(str(tmp_path / "new.png"))
        await app.press("enter", "ctrl+s")
        await app.until("‹ 2/2 ›")
    rig.idle(sid)
    (new_image,) = [value for kind, value in items(rig.model.requests[-1]) if kind == "image"]
    assert new_image != old_image
    assert words(rig.model.requests[-1]) == ["Q1", "A1", "Q2"]


async def test_shrink_the_context(rig):
    sid = talk(rig, lines=500)
    async with running(rig.home, sid) as app:
        await app.press("z", "enter", "enter")
        await app.until("Applied")
    assert words(next_request(rig, sid)) == without("OUT1")


async def test_remove_a_secret_and_go_on_in_a_copy(rig):
    sid = talk(rig)
    rig.ask(sid, "my key is hunter2", Reply("A5"))
    async with running(rig.home, sid) as app:
        await app.press("R")
        await app.paste("hunter2")
        await app.press("enter", "enter")
        await app.until("session.v4.jsonl.zstd")
        await app.press("enter", "C", "enter")
        await app.until("Copied")
        await app.press("enter")
        await app.until_true(lambda: app.app.sessions[-1].ref.id != sid)
        copy = app.app.sessions[-1].ref.id
    request = next_request(rig, copy)
    assert words(request) == [*ALL, "A5"]
    assert "hunter2" not in str(request)


async def test_rescue_a_session_in_which_every_turn_fails(rig, keine):
    sid = talk(rig)
    foreign_write(rig, sid, [keine.seq(sid, "OUT2")], [text_block("x")], {"kind": "plugin:other"})
    async with running(rig.home, sid) as app:
        await app.press("!", "F", "enter")
        wait_for(lambda: keine.json("doctor", sid)["findings"] == [], "the fix")
    assert words(next_request(rig, sid)) == without("A2", "OUT1", "OUT2")
