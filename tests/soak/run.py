"""Plays the soak's stories, each from a seed of its own."""

import random
import shutil
import traceback
from collections import Counter
from typing import NamedTuple

from keine_tui.hosts.install import connect
from tests.soak.story import SoakStory, WitnessedRig
from tests.support.tools import Keine

EDITS_IN_A_STORY = 50


class Batch(NamedTuple):
    """The stories that share one home."""

    seed: int
    stories: range
    kills_in_a_story: int


def play_batch(batch, folder, edits=EDITS_IN_A_STORY):
    """Returns what was done. The first story that fails ends the batch, and its home stays in the folder."""
    root = folder / f"stories-from-{batch.stories[0]}"
    tally = Counter()
    with WitnessedRig(root) as rig:
        connect(rig.home)
        for number in batch.stories:
            rng = random.Random(f"{batch.seed}/{number}")
            story = SoakStory(rig, Keine(rig.home), rng, edits, batch.kills_in_a_story)
            try:
                story.play(edits)
                story.finish()
            except Exception:
                print(f"Story {number} failed in {story.sid} of {rig.home}, after {story.told}", flush=True)
                print(traceback.format_exc(), flush=True)
                return tally + Counter(failures=1)
            tally += story.tally + Counter(edits=story.edits, stories=1)
            rig.model.requests.clear()
    shutil.rmtree(root)
    return tally
