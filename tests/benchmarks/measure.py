"""Timing, and the record that every contender's run leaves."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


class Stopwatch(dict[str, float]):
    """Wall-clock seconds, summed by name."""

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self[name] = self.get(name, 0.0) + time.perf_counter() - start


@dataclass(frozen=True)
class Run:
    """One contender on one set."""

    stages: dict[str, float]  # seconds of the build
    query_seconds: float  # mean of warm queries, from the file to the ranking
    mean_average_precision: float

    @property
    def build_seconds(self) -> float:
        return sum(self.stages.values())
