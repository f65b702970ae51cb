"""Builds and runs that several sections share, each made once."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from framesift.pipeline.query import Index
from tests.benchmarks.datasets import LOADERS, Dataset, mean_average_precision
from tests.benchmarks.measure import Run


class Built(NamedTuple):
    index: Path
    seconds: float
    summary: dict[str, int]


class Searched(NamedTuple):
    rankings: list[list[str]]
    mean_average_precision: float
    query_seconds: float


class Workbench:
    def __init__(self, data: Path, folder: Path, cores: list[int], peer_sets: list[str]) -> None:
        self.data, self.folder, self.cores, self.peer_sets = data, folder, cores, peer_sets
        self._built: dict[tuple, Built] = {}
        self._searched: dict[tuple, Searched] = {}
        self._peers: dict[str, dict[str, Future[Run]]] = {}

    def dataset(self, name: str) -> Dataset:
        return LOADERS[name](self.data)

    def build(
        self,
        sources: Sequence[Path],
        *options: str,
        workers: int = 1,
        environment: Mapping[str, str] | None = None,
    ) -> Built:
        """Time `framesift build` on as many cores as workers, with compiled kernels and cached files."""
        files = [file for source in sources for file in sorted(source.rglob("*")) if file.is_file()]
        for file in files:
            file.read_bytes()
        self._run_build([min(files, key=os.path.getsize)], options, 1, environment)
        return self._run_build(sources, options, workers, environment)

    def built(self, name: str, *options: str) -> Built:
        """A set's index, by one worker."""
        key = name, *options
        if key not in self._built:
            self._built[key] = self.build([self.dataset(name).folder], *options)
        return self._built[key]

    def searched(self, name: str, *options: str) -> Searched:
        key = name, *options
        if key not in self._searched:
            self._searched[key] = search(self.built(*key).index, self.dataset(name))
        return self._searched[key]

    def start_peer(self, peer: str, core: int) -> None:
        """Run a module of peers/ in a process of its own, since the peers' OpenMP runtimes may clash."""
        pool = ProcessPoolExecutor(1, get_context("spawn"), os.sched_setaffinity, (0, [core]))
        self._peers[peer] = {name: pool.submit(run_peer, peer, self.dataset(name)) for name in self.peer_sets}
        pool.shutdown(wait=False)

    def peer(self, peer: str) -> dict[str, Run]:
        if peer not in self._peers:
            self.start_peer(peer, self.cores[0])
        return {name: future.result() for name, future in self._peers[peer].items()}

    def _run_build(self, sources, options, workers, environment) -> Built:
        index = Path(mkdtemp(dir=self.folder)) / "index"
        pinned = ["taskset", "--cpu-list", ",".join(map(str, self.cores[:workers]))]
        command = [Path(sys.executable).with_name("framesift"), "build", *sources, "--out", index]
        command += ["--workers", str(workers), "--format", "json", *options]
        start = time.perf_counter()
        done = subprocess.run(
            [*pinned, *command], capture_output=True, env={**os.environ, **(environment or {})}
        )
        seconds = time.perf_counter() - start
        if done.returncode:
            raise RuntimeError(f"framesift build failed: {done.stderr.decode()}")
        return Built(index, seconds, json.loads(done.stdout))


def run_peer(peer: str, dataset: Dataset) -> Run:
    return import_module(f"tests.benchmarks.peers.{peer}").run(dataset)


def search(location: Path, dataset: Dataset, **options) -> Searched:
    """Time warm queries from their files, and score their whole rankings."""
    index, top = Index.open(location), len(dataset.pictures)
    for query in dataset.queries[:3]:
        index.search(query.path, box=query.box, **options)
    start = time.perf_counter()
    hits = [index.search(query.path, box=query.box, top=top, **options) for query in dataset.queries]
    seconds = (time.perf_counter() - start) / len(hits)
    rankings = [[hit.source for hit in each] for each in hits]
    return Searched(rankings, mean_average_precision(rankings, dataset.queries), seconds)
