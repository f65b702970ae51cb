"""Builds on real clusters, and `plan` against real builds. Linux only; `network` and `slurm` need root."""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

SECTIONS = ["network", "slurm", "plan"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the folder of data sets")
parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
parser.add_argument("--sets", default="", help="plan only the sets whose name holds this, such as video")
options = parser.parse_args()
for section in options.only:
    with tempfile.TemporaryDirectory(prefix="framesift-") as scratch:
        import_module(f"{__package__}.{section}").run(options.data.resolve(), Path(scratch), options)
