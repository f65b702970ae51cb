"""Run framesift and its peers, and print the tables of docs/performance.md. Linux only."""

import argparse
import os
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

# Each section is a function of that name in that module of sections/.
SECTIONS = {
    "sift": "kernels",
    "vocabulary": "kernels",
    "accuracy": "retrieval",
    "presets": "retrieval",
    "ablation": "retrieval",
    "strangers": "verification",
    "burrow": "verification",
    "baseline": "peers",
    "avx2": "machines",
    "colmap": "peers",
    "workers": "machines",
}


def names_from(choices):
    def parse(text: str) -> list[str]:
        if unknown := set(text.split(",")) - set(choices):
            raise argparse.ArgumentTypeError(f"{', '.join(unknown)}: choose from {', '.join(choices)}")
        return text.split(",")

    return parse


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with oxford/, ukbench/, covers/ and the rest")
    parser.add_argument(
        "--only",
        type=names_from(SECTIONS),
        default=list(SECTIONS),
        metavar="NAME,...",
        help=f"sections to run, of: {', '.join(SECTIONS)}",
    )
    parser.add_argument(
        "--peer-sets",
        type=names_from(["oxford", "ukbench", "covers"]),
        default=["oxford"],
        metavar="NAME,...",
        help="the sets that the peers index (default: oxford)",
    )
    parser.add_argument(
        "--overlap",
        action="store_true",
        help="run COLMAP, which takes longest, on a second core while the other sections run",
    )
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    if arguments.overlap and len(os.sched_getaffinity(0)) < 2:
        parser.error("--overlap needs two cores")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    cores = sorted(os.sched_getaffinity(0))
    # Libraries size their thread pools as they load, so they are imported after this.
    os.sched_setaffinity(0, cores[:1])
    from tests.benchmarks.report import describe_machine, say
    from tests.benchmarks.workbench import Workbench

    say(describe_machine(len(cores)))
    failed = []
    with TemporaryDirectory(prefix="framesift-benchmarks-") as folder:
        bench = Workbench(arguments.data.resolve(), Path(folder), cores, arguments.peer_sets)
        if arguments.overlap and "colmap" in arguments.only:
            bench.start_peer("colmap", cores[1])
            say("COLMAP ran on a second core, at the same time as the sections before its own.")
        for name in arguments.only:
            start = time.perf_counter()
            try:
                getattr(import_module(f"tests.benchmarks.sections.{SECTIONS[name]}"), name)(bench)
            except Exception:
                traceback.print_exc()
                failed.append(name)
                say(f"**The section `{name}` failed.**")
            print(f"[{name}: {time.perf_counter() - start:.0f} s]", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
