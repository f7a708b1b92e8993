"""The benchmark: `python -m tests.bench [--cache DIR] [--seed N] [PART...]`. Linux only. It prints Markdown tables."""

import argparse
import compileall
import os
import tempfile
from pathlib import Path

import keine_tui
from tests.bench import growth, homes, live, timing


def print_table(title, columns):
    rows = dict.fromkeys(row for column in columns.values() for row in column)
    print(f"\n### {title}\n")
    print(f"| ms | {' | '.join(columns)} |")
    print(f"|---|{'--:|' * len(columns)}")
    for row in rows:
        cells = [f"{column[row]:,}" if row in column else "" for column in columns.values()]
        print(f"| {row} | {' | '.join(cells)} |", flush=True)


def one_session(home):
    return timing.commands(home) | timing.in_the_app(home) | timing.on_a_wide_terminal(home)


PARTS = {
    "sizes": ("Realistic sessions", homes.SIZES, one_session),
    "many": ("A large home", homes.MANY, timing.on_many),
    "live": ("On a live host", ["20k events"], live.on_the_host),
    "shapes": ("Unusual shapes", homes.SHAPES, one_session),
}


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}, growth, or one home's name")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "keine-bench"), help="for the homes")
    parser.add_argument("--seed", type=int, default=11, help="of the realistic logs")
    return parser.parse_args()


def main():
    args = parse_arguments()
    os.environ |= {"LANGUAGE": "en", "KEINE_CONFIG": str(args.cache / "no-config")}
    os.environ.pop("PYTHONUNBUFFERED", None)
    compileall.compile_dir(keine_tui.__path__[0], quiet=1)  # As an install does. Python may be set not to.

    for part, (title, names, measure) in PARTS.items():
        if args.parts and part not in args.parts:
            names = [name for name in names if name in args.parts and part != "live"]
        if names:
            print_table(title, {name: measure(homes.home_for(args.cache, name, args.seed)) for name in names})
    if not args.parts or "growth" in args.parts:
        print_table("Growth", {"at that size": growth.at_scale(1), "at ten times": growth.at_scale(10)})


if __name__ == "__main__":
    main()
