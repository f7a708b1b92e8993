"""The soak: random edits on the real host, with kills of the host and of keine aimed at their writes. POSIX only."""

import argparse
import math
import multiprocessing
import os
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

from tests.soak.run import EDITS_IN_A_STORY, Batch, play_batch

STORIES_IN_A_HOME = 5


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--edits", type=int, default=10_000, help="at least this many")
    parser.add_argument("--kills", type=int, default=1000, help="at least this many")
    parser.add_argument("--jobs", type=int, default=2, help="how many hosts run side by side")
    parser.add_argument("--story", type=int, help="play only this one, as it was in a run with the same options")
    return parser.parse_args()


def batches_for(args):
    stories = math.ceil(args.edits / EDITS_IN_A_STORY)
    kills = math.ceil(args.kills / stories)
    if args.story is not None:
        return [Batch(args.seed, range(args.story, args.story + 1), kills)]
    firsts = range(0, stories, STORIES_IN_A_HOME)
    return [Batch(args.seed, range(first, min(first + STORIES_IN_A_HOME, stories)), kills) for first in firsts]


def main():
    args = parse_arguments()
    folder = Path(tempfile.mkdtemp(prefix="keine-soak-"))
    os.environ |= {"LANGUAGE": "en", "KEINE_CONFIG": str(folder / "no-config")}
    total = Counter()
    with multiprocessing.Pool(args.jobs) as pool:
        for tally in pool.imap_unordered(partial(play_batch, folder=folder), batches_for(args)):
            total += tally
            kills = total["kills of the host"] + total["kills of keine"]
            print(f"{total['edits']} edits, {kills} kills, {total['failures']} failures", flush=True)
    for name, count in sorted(total.items()):
        print(f"{count:>7,}  {name}")
    if total["failures"]:
        return 1
    folder.rmdir()
    return 0


if __name__ == "__main__":
    sys.exit(main())
