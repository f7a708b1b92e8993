"""A short story of the soak. `python -m tests.soak` is the whole of it."""

from tests.soak.run import Batch, play_batch
from tests.support.tools import posix_only


@posix_only
def test_no_kill_harms_a_session_or_loses_an_edit(tmp_path):
    tally = play_batch(Batch(seed=1, stories=range(1), kills_in_a_story=8), tmp_path, edits=30)
    assert tally["failures"] == 0
    assert tally["edits"] >= 30
    assert tally["kills of the host"] + tally["kills of keine"] >= 8
