"""What a user does with one archive, in order: as a command, and as a call."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from PIL import Image

from framesift import pipeline
from framesift.pipeline.query import Index
from framesift.pipeline.query.locate import locate
from framesift.pipeline.store.snapshot import Snapshot
from framesift.tasks.maps.regions import regions
from tests.benchmarks.interfaces.case import Case

# What a command can't do without importing.
TABLES, KERNELS = "pyarrow.parquet", "numpy, numba, pyarrow"
MODELS = f"{TABLES}, scipy.sparse.linalg"


class Operation(NamedTuple):
    name: str
    floor: str  # a key of `Case.floors`
    imports: str
    command: list[object] | None
    call: Callable[[], object] | None
    repeats: int = 1  # more for what is quick and changes nothing


def operations(case: Case) -> Iterator[Operation]:
    yield from _building(case)
    yield from _reading(case)
    yield from _analysing(case)
    yield from _changing(case)


def _building(case: Case) -> Iterator[Operation]:
    build = ["build", case.folder, "--out", case.index], partial(pipeline.build, case.folder, case.index)
    yield Operation("build", "features", KERNELS, *build)
    yield Operation("build, with nothing new", "listing", TABLES, *build)
    yield Operation("plan", "sample", KERNELS, ["plan", case.folder], partial(pipeline.plan, case.folder))


def _reading(case: Case) -> Iterator[Operation]:
    index = case.index
    yield Operation("info", "nothing", "typer", ["info", index], lambda: Snapshot.open(index).summary(), 3)
    yield Operation("errors", "nothing", TABLES, ["errors", index], lambda: Snapshot.open(index).errors(), 3)
    yield Operation("report", "nothing", TABLES, ["report", index], None, 3)
    yield Operation("verify", "index", TABLES, ["verify", index], partial(pipeline.verify, index), 3)
    yield Operation("Index.open", "nothing", TABLES, None, partial(Index.open, index), 3)
    yield _search(case, "default")
    yield _search(case, "tfidf")
    if case.is_video:
        yield Operation("shots", "source", "numpy, av", ["shots", case.query], None)
        traced = ["locate", index, case.clip], lambda: locate(Index.open(index), case.clip)
        yield Operation("locate", "clip", f"{KERNELS}, av", *traced)
    else:
        segmented = ["regions", case.query], lambda: regions(np.asarray(Image.open(case.query)))
        yield Operation("regions", "source", MODELS, *segmented)
    yield Operation("duplicates", "features", KERNELS, *_on(index, "duplicates", pipeline.duplicates))


def _analysing(case: Case) -> Iterator[Operation]:
    index, counts = case.index, cache(lambda: Snapshot.open(case.index).rows("encoding", "words"))
    yield Operation("encode", "thumbnails", KERNELS, *_on(index, "encode", pipeline.encode))
    yield Operation("topics", "index", KERNELS, *_on(index, "topics", pipeline.topics))
    yield _search(case, "topics")
    yield Operation("embed", "index", MODELS, *_on(index, "embed", pipeline.embed))
    yield Operation("cluster", "index", MODELS, *_on(index, "cluster", pipeline.cluster_keyframes))
    labelled = ["classify", case.classifier, index], partial(pipeline.classify, case.classifier, index)
    yield Operation("classify MODEL", "thumbnails", KERNELS, *labelled)
    for fit in pipeline.fit_topics, pipeline.fit_embedding, pipeline.fit_clusters:
        yield Operation(fit.__name__, "index", MODELS, None, lambda fit=fit: fit(counts()))
    yield Operation("forget", "nothing", TABLES, *_on(index, "forget", pipeline.forget, "labels"))


def _changing(case: Case) -> Iterator[Operation]:
    """With the analyses in place, which each change keeps up to date."""
    index = case.index
    yield Operation("add, one photo", "nothing", KERNELS, *_on(index, "add", pipeline.add, case.newcomer))
    yield Operation("remove", "nothing", TABLES, *_on(index, "remove", pipeline.remove, case.newcomer))
    yield Operation("compact", "index", TABLES, *_on(index, "compact", pipeline.compact))
    moved = _on(index, "relocate", pipeline.relocate, case.folder, case.moved)
    yield Operation("relocate", "listing", TABLES, *moved)
    if len(case.files) < 100 and not case.is_video:  # it is a build, and the others' are timed already
        yield Operation("retrain", "features", KERNELS, *_on(index, "retrain", pipeline.retrain))


def _search(case: Case, ranking: str) -> Operation:
    opened = cache(partial(Index.open, case.index))
    return Operation(
        "search" if ranking == "default" else f"search --ranking {ranking}",
        "query",
        f"{KERNELS}, av" if case.is_video else KERNELS,
        ["search", case.index, case.query, "--ranking", ranking, *(["--at", case.at] if case.at else [])],
        lambda: opened().search(case.query, at=case.at, ranking=ranking),
        3,
    )


def _on(index: object, command: str, function: Callable, *more: object) -> tuple[list[object], Callable]:
    return [command, index, *more], partial(function, index, *more)
