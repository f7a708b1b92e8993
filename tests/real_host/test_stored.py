"""What each release queued still applies, and what it applied can still be undone."""

import pytest

from tests.support.plain_model import TRIMMED
from tests.support.rig import connected_rig
from tests.support.stored import AFTER_THE_QUEUE, EVERY_KIND, UNDONE_STEP_BY_STEP, install_stored, queue_again_today
from tests.support.talks import host_loads, next_request
from tests.support.tools import Keine
from tests.support.wire import words


@pytest.mark.parametrize("folder", EVERY_KIND)
def test_stored_edits_apply_and_are_undone(tmp_path, folder):
    def assert_next_request(sid, expected):
        assert words(next_request(rig, sid)) == [word for word in expected if word != TRIMMED], sid
        host_loads(rig, sid)

    with connected_rig(tmp_path) as rig:
        keine = Keine(rig.home)
        install_stored(folder, rig.home, rig.cwd)
        for sid in ("queued-resend", "queued-send"):
            queue_again_today(rig.home, sid)
        rig.start()
        for sid, expected in AFTER_THE_QUEUE.items():
            assert_next_request(sid, expected)
            assert rig.session(sid).queue.entries() == []
        for sid, (_now, *earlier) in UNDONE_STEP_BY_STEP.items():
            for expected in earlier:
                keine.edit("undo", sid)
                assert_next_request(sid, expected)
