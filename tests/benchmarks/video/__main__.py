"""Measure the video features. Needs Linux, FFmpeg's command-line tools and the benchmarks extra."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.video import boundaries, montages, speed, stills
from tests.benchmarks.video.studio import Studio

ITEMS = {
    "boundaries": boundaries.labelled,
    "transitions": boundaries.generated,
    "speed": speed.ten_minutes,
    "long": speed.two_hours,
    "locate": montages.locate,
    "formats": stills.formats,
    "stability": stills.stability,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.video", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with video/, shots/ and formats/")
    parser.add_argument("--only", nargs="+", choices=ITEMS, default=list(ITEMS), help="the items to run")
    parser.add_argument("--montages", type=int, default=100, help="how many to locate (default: 100)")
    parser.add_argument("--keep", type=Path, help="keep the generated videos in this folder, and reuse them")
    arguments = parser.parse_args()
    with TemporaryDirectory(prefix="framesift-video-") as scratch:
        studio = Studio(arguments.data.resolve(), Path(scratch), arguments.keep, arguments.montages)
        for item in arguments.only:
            ITEMS[item](studio)


if __name__ == "__main__":
    main()
