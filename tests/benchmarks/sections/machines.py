"""Builds on more workers, and on older CPUs."""

import os
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.report import at_least, duration, say, speed_row, table, verdict
from tests.benchmarks.workbench import Workbench, search

LARGE_CORPUS = ("oxford/images", "ukbench", "covers", "caltech", "scene15")
AVX2_ONLY = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+popcnt",
}
KERNEL_TESTS = Path(__file__).parents[2] / "tasks"


def workers(bench: Workbench) -> None:
    if len(bench.cores) < 2:
        raise RuntimeError("This section needs two cores.")
    oxford, sources = bench.dataset("oxford"), [bench.data / folder for folder in LARGE_CORPUS]
    one, two = (bench.build(sources, workers=count) for count in (1, 2))
    three = search(bench.build([oxford.folder], workers=3).index, oxford)
    same = sum(a == b for a, b in zip(three.rankings, bench.searched("oxford").rankings, strict=True))
    speed_up, queries = one.seconds / two.seconds, len(oxford.queries)
    say("## Workers")
    say(
        f"Builds of {one.summary['images']:,} pictures ({', '.join(f'`{name}`' for name in LARGE_CORPUS)}), "
        "with a core for each worker."
    )
    table(
        ["figure", "measured", "target"],
        [
            ["one worker", duration(one.seconds), ""],
            ["two workers", duration(two.seconds), ""],
            ["speed-up", f"{speed_up:.2f}×", at_least(speed_up, 1.8, "×")],
            [
                "`oxford` rankings that are the same from one worker and from three",
                f"{same} of {queries}",
                verdict(same == queries, "all"),
            ],
        ],
    )


def avx2(bench: Workbench) -> None:
    name = bench.peer_sets[0]
    built = bench.build([bench.dataset(name).folder], environment=AVX2_ONLY)
    theirs = bench.peer("baseline")[name]
    tests = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", KERNEL_TESTS],
        capture_output=True,
        text=True,
        env=os.environ | AVX2_ONLY,
    )
    say("## AVX2 only")
    say(
        f"Our kernels are compiled with `{' '.join(map('='.join, AVX2_ONLY.items()))}`; "
        "the baseline uses all that the CPU has."
    )
    table(
        ["figure", "framesift", "baseline", "ratio", "target"],
        [
            speed_row(f"`{name}` build", built.seconds, theirs.build_seconds, 4),
            [
                "`pytest tests/tasks`",
                tests.stdout.splitlines()[-1],
                "",
                "",
                verdict(not tests.returncode, "pass"),
            ],
        ],
    )
