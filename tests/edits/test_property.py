"""Random edits, restores, undos and redos against a plain model of the context. KEINE_STORIES makes a longer run."""

import os
import random

import pytest

from tests.support.paper_story import PaperStory
from tests.support.signed_story import SignedStory


@pytest.mark.parametrize("seed", range(int(os.environ.get("KEINE_STORIES", 12))))
def test_the_context_is_always_the_plain_models(home, seed):
    PaperStory(home, random.Random(seed)).play(40)


@pytest.mark.parametrize("seed", range(int(os.environ.get("KEINE_STORIES", 6))))
def test_no_random_edit_leaves_a_stale_signature(home, seed):
    SignedStory(home, random.Random(5000 + seed)).play(40)
