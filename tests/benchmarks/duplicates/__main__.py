"""Measure `framesift duplicates`, as a whole process on all cores. Needs Linux and the benchmarks extra."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.duplicates.accuracy import edited_copies
from tests.benchmarks.duplicates.collection import HALVES
from tests.benchmarks.duplicates.speed import crowds, growth

ITEMS = "accuracy", "growth", "crowds"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.duplicates", description=__doc__)
    parser.add_argument(
        "data", type=Path, help="the folder with oxford/, ukbench/, covers/, scene15/, caltech/"
    )
    parser.add_argument("--only", nargs="+", choices=ITEMS, default=ITEMS, help="the items to run")
    parser.add_argument("--half", choices=HALVES, default="report", help="the photos for accuracy")
    parser.add_argument("--share", type=float, default=1, help="of the pictures, for a quick trial")
    parser.add_argument(
        "--keep", type=Path, help="keep the pictures and index of accuracy here, and reuse them"
    )
    arguments = parser.parse_args()
    with TemporaryDirectory(prefix="framesift-duplicates-") as scratch:
        if "accuracy" in arguments.only:
            edited_copies(arguments.data, arguments.keep or Path(scratch), arguments.half, arguments.share)
        for item in growth, crowds:
            if item.__name__ in arguments.only:
                item(arguments.data, Path(scratch), arguments.share)


if __name__ == "__main__":
    main()
