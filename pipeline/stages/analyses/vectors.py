"""Spread the vectors of an index, or a user's matrix, over the workers for embedding and clustering."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from framesift.pipeline.cluster.progress import Stage
from framesift.pipeline.cluster.resident import Resident
from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.locations import Location
from framesift.pipeline.stages.analyses.analysing import with_held
from framesift.pipeline.stages.analyses.batches import HOLDERS, Batch, Keyframes, Over
from framesift.pipeline.stages.analyses.method import Options
from framesift.tasks.checks import check_choice, settings_from
from framesift.tasks.maps.settings import Settings
from framesift.tasks.maps.vectors import Matrix, Step, Vectors, dense, distinct, prepared, stacked

Chosen = TypeVar("Chosen", bound=Settings)
Reader = Callable[[], Matrix]

BLOCK = 4096  # rows
_WIDEST_DENSE = 1024  # a picture uses so much of a small vocabulary that dense products are quicker
_MOST_HELD = 600 << 20  # bytes; larger vectors are read again in each pass
_RESETS = {
    "method": ["neighbours", "start", "restarts", "linkage", "bandwidth"],
    "over": ["distance", "bandwidth"],
    "distance": ["bandwidth"],
    "k": ["bandwidth"],
    "bandwidth": ["k"],
}


def options_for(kind: type[Settings], index: Location, name: str, given: Mapping[str, Any]) -> Options:
    """Check what a user asks of an index, and complete it."""
    asked = with_held(index, name, given, _RESETS)
    over = asked.pop("over", "words")
    check_choice("kind of vector", over, Over)
    asked["distance"] = asked.get("distance") or ("euclidean" if over == "pixels" else "hellinger")
    return {"over": over, **asdict(settings_from(kind, asked, "This analysis"))}


def stored_settings(kind: type[Chosen], options: Options) -> Chosen:
    return kind(**{name: value for name, value in options.items() if name != "over"})


def holder(options: Options) -> str | None:
    return HOLDERS[options["over"]]


def over_pixels(options: Options) -> bool:
    """Axes and centres of pixels show the pictures that they were made from."""
    return bool(options["over"] == "pixels")


def read(options: Options, batch: Batch) -> Matrix:
    rows, distance = batch.vectors(options["over"]), options["distance"]
    if options["over"] == "topics":  # LSA's may be negative, and their roots keep the sign
        return np.copysign(prepared(np.abs(rows), distance), rows)
    return prepared(dense(rows) if rows.shape[1] <= _WIDEST_DENSE else rows, distance)


@contextmanager
def index_vectors(runner: Runner, keyframes: Keyframes, options: Options) -> Iterator[Vectors]:
    drawn = keyframes.sample(options["sample"], 512, options["seed"])
    parts = runner.chores(partial(_keyed, options), drawn, Stage("Sampling", "batches"))
    by_key = np.argsort(np.concatenate([keys for keys, _ in parts]))  # whatever the order of segments
    sample = stacked([rows for _, rows in parts])[np.random.default_rng(options["seed"]).permutation(by_key)]
    row_bytes = (2 * sample.data.nbytes if sparse.issparse(sample) else sample.nbytes) / sample.shape[0]
    readers = [partial(read, options, batch) for batch in keyframes.batches(BLOCK)]
    with _spread(
        runner, readers, sample, len(keyframes), row_bytes * len(keyframes) <= _MOST_HELD
    ) as vectors:
        yield vectors


@contextmanager
def matrix_vectors(runner: Runner, rows: Matrix, settings: Settings) -> Iterator[Vectors]:
    drawn = np.random.default_rng(settings.seed).permutation(rows.shape[0])[: settings.sample]
    readers = [partial(prepared, block, settings.distance) for block in blocks_of(rows)]
    with _spread(runner, readers, prepared(rows[drawn], settings.distance), rows.shape[0], True) as vectors:
        yield vectors


def blocks_of(rows: Matrix) -> list[Matrix]:
    return [rows[start : start + BLOCK] for start in range(0, rows.shape[0], BLOCK)]


@contextmanager
def _spread(
    runner: Runner, readers: Sequence[Reader], sample: Matrix, count: int, hold: bool
) -> Iterator[Vectors]:
    with Resident(runner, partial(_load, hold), readers) as blocks:
        yield Vectors(
            count, distinct(sample), lambda step, shared: blocks.reduce(partial(_run, step), shared)
        )


def _keyed(options: Options, batch: Batch) -> tuple[Matrix, Matrix]:
    return batch.keys, read(options, batch)


def _load(hold: bool, reader: Reader) -> Matrix | Reader:
    return reader() if hold else reader


def _run(step: Step, block: Matrix | Reader, shared: Any) -> Any:
    return step(block() if callable(block) else block, shared)
