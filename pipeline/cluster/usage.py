"""What jobs cost, added up by stage and by worker."""

import re
import resource
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from framesift.pipeline.cluster.progress import Stage

OTHER = Stage("Other", "")  # whatever happens outside a named stage


@dataclass
class Usage:
    """Of one job, or of many."""

    jobs: int = 0
    retries: int = 0
    cpu_seconds: float = 0.0  # in sandboxes
    sandbox_memory: int = 0  # bytes, at the peak of the largest
    worker_memory: int = 0  # and of the process that supervises them

    def add(self, other: "Usage") -> None:
        self.jobs += other.jobs
        self.retries += other.retries
        self.cpu_seconds += other.cpu_seconds
        self.sandbox_memory = max(self.sandbox_memory, other.sandbox_memory)
        self.worker_memory = max(self.worker_memory, other.worker_memory)


@dataclass
class Account:
    """One stage, however often it was entered."""

    seconds: float = 0.0  # less those of stages within it
    done: float = 0.0  # in the stage's unit
    usage: Usage = field(default_factory=Usage)


class Ledger:
    """One run."""

    def __init__(self) -> None:
        self.started = time.time()
        self.stages = defaultdict[Stage, Account](Account)
        self.workers = defaultdict[str, Usage](Usage)
        self.lost_workers = 0
        self.stopped_in: Stage | None = None  # the stage that the latest error came out of
        self._current, self._since = OTHER, time.monotonic()

    @contextmanager
    def during(self, stage: Stage) -> Iterator[Account]:
        """Put the time and the jobs of this block down to `stage`."""
        outer = self._switch(stage)
        self.stopped_in = None
        try:
            yield self.stages[stage]
        except BaseException:
            self.stopped_in = self.stopped_in or stage
            raise
        finally:
            self._switch(outer)

    def charge(self, worker: str | None, usage: Usage) -> None:
        self.stages[self._current].usage.add(usage)
        if worker:
            self.workers[worker].add(usage)

    def settle(self) -> None:
        """Bring the current stage's time up to now."""
        now = time.monotonic()
        self.stages[self._current].seconds += now - self._since
        self._since = now

    def _switch(self, stage: Stage) -> Stage:
        self.settle()
        former, self._current = self._current, stage
        return former


def peak_memory() -> int:
    """The most bytes that this process has held."""
    if sys.platform == "linux":  # where getrusage would count the parent's peak too
        return int(re.findall(rb"VmHWM:\s*(\d+)", Path("/proc/self/status").read_bytes())[0]) << 10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
