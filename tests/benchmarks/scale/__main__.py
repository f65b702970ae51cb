"""Measure how a build and its queries grow with the corpus. Needs Linux."""

import argparse
import os
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from framesift.pipeline.query import Index
from tests.benchmarks.datasets import Dataset, mean_average_precision, oxford
from tests.benchmarks.report import at_least, at_most, table, verdict
from tests.benchmarks.scale.corpus import built, frames, measure

_ROUNDS = 3  # of queries, taking turns between the indexes
_RANKED = 2000  # hits that count towards average precision


def growth(data: Path, folder: Path) -> None:
    small, large = builds = [built(data, folder, count, with_oxford=True) for count in (10_000, 100_000)]
    dataset, indexes = oxford(data), [Index.open(build.index) for build in builds]
    precisions = [_precision(index, dataset) for index in indexes]
    seconds = [[], []]
    for _ in range(_ROUNDS):
        for index, own in zip(indexes, seconds, strict=True):
            for query in dataset.queries:
                start = time.perf_counter()
                index.search(query.path, box=query.box)
                own.append(time.perf_counter() - start)

    def ratio(name, values, unit, limit):
        return [
            name,
            *(f"{value:,.1f} {unit}" for value in values),
            f"{values[1] / values[0]:.2f}×",
            at_most(values[1] / values[0], limit, "×"),
        ]

    def counts(name, key):
        return [name, *(f"{build.summary[key]:,}" for build in builds), "", ""]

    per_frame = [1000 * build.seconds / build.summary["keyframes"] for build in builds]
    workers = ratio("Peak memory of a worker", [build.worker_bytes / 1e6 for build in builds], "MB", 1.25)
    workers[-1] += "; " + at_most(large.worker_bytes / 1e9, 2, " GB")
    drivers = [f"{build.driver_bytes / 1e6:,.0f} MB" for build in (small, large)]
    change = precisions[1] - precisions[0]
    table(
        ["Frames, oxford among them", "10,000", "100,000", "Change", "Target"],
        [
            counts("Features", "features"),
            counts("Words", "words"),
            counts("Bytes", "bytes"),
            ratio("Build time a frame, on all cores", per_frame, "ms", 1.25),
            workers,
            ["Peak memory of the driver", *drivers, "", at_most(large.driver_bytes / 1e9, 1, " GB")],
            ratio("Median query", [1000 * median(own) for own in seconds], "ms", 3),
            ["mAP", *(f"{value:.3f}" for value in precisions), f"{change:+.3f}", at_least(change, -0.04)],
        ],
    )


def million(data: Path, folder: Path) -> None:
    """One folder is the worst case. A borrowed vocabulary takes the build straight to its shards."""
    sources, lender = _links(data, folder), built(data, folder, 1000).index
    with TemporaryDirectory(dir=folder) as out:
        runs = {
            "`framesift plan`": measure("plan", sources),
            "`framesift build`, until its first shard is done": measure(
                "build", sources, "--out", out, "--vocabulary", lender, until="Indexing"
            ),
        }
    table(
        ["A million sources in one folder", "Time", "Peak memory of the driver", "Target"],
        [
            [
                name,
                f"{run.seconds:.0f} s",
                f"{run.driver_bytes / 1e6:,.0f} MB",
                at_most(run.driver_bytes / 1e9, 1, " GB")
                + "; "
                + verdict("Warning" not in run.messages, "no warning"),
            ]
            for name, run in runs.items()
        ],
    )


def _precision(index: Index, dataset: Dataset) -> float:
    hits = [index.search(query.path, box=query.box, top=_RANKED) for query in dataset.queries]
    return mean_average_precision([[hit.source for hit in own] for own in hits], dataset.queries)


def _links(data: Path, folder: Path) -> Path:
    links, originals = folder / "million", sorted(frames(data, folder, 500)[0].iterdir())
    links.mkdir(exist_ok=True)
    for number in range(len(os.listdir(links)), 1_000_000):
        os.link(originals[number % len(originals)], f"{links}/collection-1950-box-{number:07}.jpg")
    return links


def main() -> None:
    sections = {"growth": growth, "million": million}
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.scale", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with oxford/ and the other sets")
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections))
    parser.add_argument(
        "--keep", type=Path, help="keep the frames and indexes in this folder, and reuse them"
    )
    arguments = parser.parse_args()
    with TemporaryDirectory(prefix="framesift-scale-") as scratch:
        for name in arguments.only:
            sections[name](arguments.data.resolve(), (arguments.keep or Path(scratch)).resolve())


if __name__ == "__main__":
    main()
