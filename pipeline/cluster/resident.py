"""Blocks that stay on the workers while an iterative method runs its steps over them.

A step is a pure, module-level function that releases the GIL for most of its time: it runs in a worker
thread, with no sandbox. Results are combined in a tree whose shape depends on the number of blocks alone,
so the number of workers leaves no trace in them.
"""

import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial, reduce
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from framesift.pipeline.cluster.runner import Runner
from framesift.tasks.errors import FramesiftError

if TYPE_CHECKING:
    from distributed import Client, Future

Job = TypeVar("Job")
Block = TypeVar("Block")
Shared = TypeVar("Shared")
Result = TypeVar("Result")
Step = Callable[[Any, Any], Any]

_BRANCHES = 4  # results that one task of the tree combines
_LOSSES = 5  # in a row, after which the cluster is given up


class BlocksLostError(FramesiftError):
    """A worker was lost with blocks that `advance` had changed. Start again from a checkpoint."""


def add(first: Any, second: Any) -> Any:
    """Add numbers or arrays, or tuples of them field by field."""
    if not isinstance(first, tuple):
        return first + second
    return getattr(first, "_make", tuple)(map(add, first, second))


class Resident(Generic[Block]):
    """The blocks `load(job)` of one or more jobs. Use it in a `with` block.

    Jobs and what steps share may hold arrays, which never enter the graph. A lost block is loaded again.
    """

    def __init__(self, runner: Runner, load: Callable[[Job], Block], jobs: Sequence[Job]) -> None:
        client = runner.dask_client()
        self._place = _Cluster(client, load, jobs) if client else _Threads(runner, load, jobs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._place.close()

    def map(self, step: Callable[[Block, Shared], Result], shared: Shared) -> Iterator[Result]:
        """Give `step(block, shared)` of each block in turn."""
        return self._place.map(step, shared)

    def reduce(
        self,
        step: Callable[[Block, Shared], Result],
        shared: Shared,
        combine: Callable[[Result, Result], Result] = add,
    ) -> Result:
        """Combine `step(block, shared)` of all blocks. `combine` must leave its arguments as they are."""
        result: Result = self._place.reduce(step, shared, combine, keep=False)
        return result

    def advance(
        self,
        step: Callable[[Block, Shared], tuple[Block, Result]],
        shared: Shared,
        combine: Callable[[Result, Result], Result] = add,
    ) -> Result:
        """As `reduce`, for a step that also gives its block's successor.

        From then on, any call may raise `BlocksLostError`.
        """
        result: Result = self._place.reduce(step, shared, combine, keep=True)
        return result


def _tree(parts: Iterator[Any], count: int, join: Callable[[list[Any]], Any]) -> Any:
    """Join the next `count` parts, holding few at a time."""
    if count == 1:
        return next(parts)
    branches = min(count, _BRANCHES)
    return join([_tree(parts, (count + branch) // branches, join) for branch in range(branches)])


class _Threads:
    """On one machine, threads share the blocks, and a step costs no scheduling or copying."""

    def __init__(self, runner: Runner, load: Callable[[Any], Any], jobs: Sequence[Any]) -> None:
        self._workers = min(runner.workers, len(jobs)) if len(jobs) > 1 else 1  # counting cores loads Dask
        self._executor = ThreadPoolExecutor(self._workers)
        self._blocks = list(self._each(lambda number: load(jobs[number]), len(jobs)))

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)
        self._blocks.clear()

    def map(self, step: Step, shared: Any) -> Iterator[Any]:
        return self._each(lambda number: step(self._blocks[number], shared), len(self._blocks))

    def reduce(self, step: Step, shared: Any, combine: Step, keep: bool) -> Any:
        def advance(number: int) -> Any:
            self._blocks[number], result = step(self._blocks[number], shared)
            return result

        results = self._each(advance, len(self._blocks)) if keep else self.map(step, shared)
        return _tree(results, len(self._blocks), partial(reduce, combine))

    def _each(self, task: Callable[[int], Any], count: int) -> Iterator[Any]:
        """Results in order. The threads stay only a little ahead, so that results don't pile up."""
        if self._workers == 1:
            yield from map(task, range(count))
            return
        ahead = min(count, 2 * self._workers)
        running = deque(self._executor.submit(task, number) for number in range(ahead))
        for number in range(ahead, ahead + count):
            result = running.popleft().result()
            if number < count:
                running.append(self._executor.submit(task, number))
            yield result


class _Cluster:
    """Every future holds a pair: a block or None, and the result of the task that made it."""

    def __init__(self, client: "Client", load: Callable[[Any], Any], jobs: Sequence[Any]) -> None:
        self._client, self._load, self._jobs = client, load, jobs
        self._pairs: dict[int, Future[Any]] = {}
        self._changed = False

    def close(self) -> None:
        self._pairs.clear()

    def map(self, step: Step, shared: Any) -> Iterator[Any]:
        return self._results(lambda given: self._steps(step, shared, False, self._settle(), first=given))

    def reduce(self, step: Step, shared: Any, combine: Step, keep: bool) -> Any:
        steps: list[Future[Any]] = []

        def bare(pair: "Future[Any]", home: str) -> "Future[Any]":
            """The result without the block, which must not travel with it."""
            return self._submit(home, _combined, combine, pair)

        def join(branches: list[tuple["Future[Any]", str]]) -> tuple["Future[Any]", str]:
            home = branches[0][1]
            pairs = [pair if own == home else bare(pair, own) for pair, own in branches]
            return self._submit(home, _combined, combine, *pairs), home

        def plan(_: int) -> list["Future[Any]"]:
            homes = self._settle()
            steps[:] = self._steps(step, shared, keep, homes)
            root = _tree(zip(steps, homes, strict=True), len(homes), join)
            return [root[0] if len(homes) > 1 else bare(*root)]

        (result,) = self._results(plan)
        if keep:
            self._pairs, self._changed = dict(enumerate(steps)), True
        return result

    def _results(self, plan: Callable[[int], list["Future[Any]"]]) -> Iterator[Any]:
        """Give the results of `plan(how many are given already)`, planning again after each loss."""
        from distributed import KilledWorker
        from distributed.comm.core import CommClosedError

        given = losses = 0
        while True:
            try:
                futures = deque(plan(given))
                while futures:
                    yield futures.popleft().result()[1]
                    given, losses = given + 1, 0
                return
            except (CancelledError, CommClosedError, KilledWorker) as loss:
                if (losses := losses + 1) > _LOSSES or self._client.status != "running":
                    raise FramesiftError(f"The cluster cannot run a step: {loss}") from loss

    def _settle(self) -> list[str]:
        """Load the blocks that are missing, and give each block's worker. Neighbours share one."""
        while not (workers := self._client.nthreads()):
            self._client.wait_for_workers(1)
        threads = [address for address, count in sorted(workers.items()) for _ in range(count)]
        homes = [threads[number * len(threads) // len(self._jobs)] for number in range(len(self._jobs))]
        # Every thread gets its first block before any gets a second, so that all start at once.
        for number in sorted(range(len(homes)), key=lambda number: number * len(threads) % len(homes)):
            if number in self._pairs and self._pairs[number].status in ("pending", "finished"):
                continue
            if self._changed:
                raise BlocksLostError("The cluster keeps losing workers.")
            (job,) = self._client.scatter([self._jobs[number]], workers=[homes[number]], hash=False)
            self._pairs[number] = self._submit(homes[number], _loaded, self._load, job)
        return homes

    def _steps(
        self, step: Step, shared: Any, keep: bool, homes: list[str], first: int = 0
    ) -> list["Future[Any]"]:
        (sent,) = self._client.scatter([shared], hash=False)
        return [
            self._submit(homes[number], _stepped, step, keep, self._pairs[number], sent)
            for number in range(first, len(homes))
        ]

    def _submit(self, home: str, function: Callable[..., Any], *arguments: Any) -> "Future[Any]":
        key = f"framesift{function.__name__}-{uuid.uuid4().hex}"
        future: Future[Any] = self._client.submit(
            function, *arguments, key=key, workers=[home], allow_other_workers=True
        )
        return future


def _loaded(load: Callable[[Any], Any], job: Any) -> tuple[Any, None]:
    return load(job), None


def _stepped(step: Step, keep: bool, pair: tuple[Any, Any], shared: Any) -> Any:
    outcome = step(pair[0], shared)
    return outcome if keep else (None, outcome)


def _combined(combine: Step, *pairs: tuple[Any, Any]) -> tuple[None, Any]:
    return None, reduce(combine, (result for _, result in pairs))
