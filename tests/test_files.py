import os

from keine_tui.files import write_atomically


def test_a_write_clears_away_what_a_killed_keine_left_half_written(tmp_path):
    for name in (".keine-killed.tmp", ".keine-being-written.tmp", ".of-dsh.tmp"):
        (tmp_path / name).write_text("typed text")
    for old in (".keine-killed.tmp", ".of-dsh.tmp"):
        os.utime(tmp_path / old, (0, 0))

    write_atomically(tmp_path / "draft.json", b"{}")

    assert sorted(os.listdir(tmp_path)) == [".keine-being-written.tmp", ".of-dsh.tmp", "draft.json"]
