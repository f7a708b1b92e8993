"""The stories of edits/test_property.py on the real host. KEINE_STORIES makes a longer run."""

import os
import random

import pytest

from tests.support.host_story import HostStory


@pytest.mark.parametrize("seed", range(int(os.environ.get("KEINE_STORIES", 1))))
def test_every_request_is_the_plain_models(rig, keine, seed):
    story = HostStory(rig, keine, random.Random(seed))
    story.play(40)
    print(dict(story.tally))
