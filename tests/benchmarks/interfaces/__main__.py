"""Time every command, function and request beside its floor, on archives of odd shapes. Needs FFmpeg."""

import argparse
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from framesift import pipeline
from tests.benchmarks.interfaces.case import Case
from tests.benchmarks.interfaces.floors import importing, timed
from tests.benchmarks.interfaces.inputs import archive
from tests.benchmarks.interfaces.operations import KERNELS, operations
from tests.benchmarks.interfaces.server import requests
from tests.benchmarks.report import at_most, table

ARCHIVES = ["three", "huge", "tiny", "long", "clips"]
_SMALLEST_FLOOR = 0.01  # seconds; a ratio to less says nothing

Timings = Iterator[tuple[str, float, float]]  # name, seconds and floor


def framesift(*arguments: object, **options: object) -> None:
    command = [Path(sys.executable).with_name("framesift"), *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)
    if done.returncode:
        raise RuntimeError(f"{arguments}: {done.stderr}")


def start(photos: Path, scratch: Path) -> None:
    """The small job, with no compiled kernels at first."""
    cold = {"env": os.environ | {"NUMBA_CACHE_DIR": str(scratch / "cache")}, "cwd": scratch}
    search = partial(framesift, "search", "first.idx", photos / "1.jpg", **cold)
    rows = [
        ("`--help`", timed(partial(framesift, "--help"), 7), "sys"),
        (
            "The first `build`",
            timed(partial(framesift, "build", photos, "--out", "first.idx", **cold)),
            KERNELS,
        ),
        ("The first `search`", timed(search), KERNELS),
        ("`demo`", timed(partial(framesift, "demo", **cold)), KERNELS),
        ("`search`", timed(search, 7), KERNELS),
    ]
    cells = [
        [name, _shown(seconds), f"`import {modules}`", _shown(floor), f"{seconds / floor:.1f}×", ""]
        for name, seconds, modules in rows
        for floor in [importing(modules)]
    ]
    cells[-1][-1] = at_most(rows[-1][1] / importing(KERNELS), 3, "×")
    table(["On three photos", "Time", "Floor", "Its time", "Ratio", "Target"], cells)


def shell(case: Case) -> Timings:
    for step in operations(case):
        if step.command:
            seconds = timed(partial(framesift, *step.command), step.repeats)
            yield step.name, seconds, importing(step.imports) + case.floors[step.floor]


def python(case: Case) -> Timings:
    for step in operations(case):
        if step.call:
            yield step.name, timed(step.call, step.repeats), case.floors[step.floor]


def _shown(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def _cell(seconds: float, floor: float) -> str:
    return _shown(seconds) + (f" ({seconds / floor:.1f}×)" if floor >= _SMALLEST_FLOOR else "")


def measure(data: Path, kept: Path, names: list[str], interfaces: list[str]) -> None:
    """Print a table for each interface, with a column for each archive."""
    tables = defaultdict(lambda: defaultdict(dict))
    for name in names:
        for interface in [each for each in (shell, python) if each.__name__ in interfaces]:
            with TemporaryDirectory(dir=kept) as scratch:
                case = Case(name, data, kept, Path(scratch))
                runs = {interface.__name__: interface(case)}
                if interface is shell and "http" in interfaces:
                    runs["http"] = requests(case)
                for title, timings in runs.items():
                    for row, seconds, floor in timings:
                        tables[title][f"`{row}`"][name] = cell = _cell(seconds, floor)
                        print(name, title, row, cell, sep=": ", file=sys.stderr)
                for row, seconds in case.floors.items():
                    tables["floor"][row].setdefault(name, _shown(seconds) if seconds else "")
    for title, rows in tables.items():
        table([title, *names], [[row, *(own.get(name, "") for name in names)] for row, own in rows.items()])


def main() -> None:
    sections = ["start", "shell", "http", "python"]
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.interfaces", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with oxford/ and the other sets")
    parser.add_argument("--only", nargs="+", choices=sections, default=sections, help="http needs shell")
    parser.add_argument("--archives", nargs="+", choices=ARCHIVES, default=ARCHIVES)
    parser.add_argument("--keep", type=Path, help="keep the archives in this folder, and reuse them")
    given = parser.parse_args()
    with TemporaryDirectory(prefix="framesift-interfaces-") as scratch:
        data, kept = given.data.resolve(), (given.keep or Path(scratch)).resolve()
        photos = archive("three", data, kept)
        if "start" in given.only:
            start(photos, Path(scratch))
        pipeline.classify(data / "scene15" / "test", save=kept / "scenes.npz")
        # Once untimed, to compile the kernels and load this process's libraries.
        for name in "three", "trailer":
            list(python(Case(name, data, kept, Path(scratch))))
        measure(data, kept, given.archives, given.only)


if __name__ == "__main__":
    main()
