"""Run the jobs of a stage: on the user's cluster, on one of our own, or, for little work, on none."""

import logging
import os
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self, TypeVar

from framesift.pipeline.cluster import DEFAULT_TIMEOUT
from framesift.pipeline.cluster.progress import Stage, showing
from framesift.pipeline.cluster.retries import Culprit, Supervisor, pools
from framesift.pipeline.cluster.sandbox import Pool
from framesift.tasks.errors import FramesiftError, UsageError

if TYPE_CHECKING:
    from distributed import Client, Future

Job = TypeVar("Job")
Result = TypeVar("Result")

_BACKLOG = 5_000  # jobs that a user's scheduler holds at once
_LOST_WORKERS = 5  # times that a job is submitted again after Dask has given up on it


class Runner:
    """The one adapter between the stages and Dask. Use it in a `with` block."""

    def __init__(
        self,
        client: "Client | None" = None,
        workers: int | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        progress: bool = False,
    ) -> None:
        if client is not None and workers is not None:
            raise UsageError("Give either a number of local workers or a cluster to join, not both.")
        if (workers is not None and workers < 1) or not timeout > 0:
            raise UsageError("The number of workers and the timeout must be above zero.")
        self._client, self._workers, self._progress = client, workers, progress
        self._pool = Pool() if client is None else None
        self._supervisor = Supervisor(uuid.uuid4().hex if self._pool else "shared", timeout)
        self._warm_up: Callable[[], object] | None = None
        self._cluster = ExitStack()

    def __enter__(self) -> Self:
        if self._pool:
            pools[self._supervisor.pool] = self._pool
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.close()  # first, so that no thread of the cluster is left waiting for a job
            self._cluster.close()
            del pools[self._supervisor.pool]

    @cached_property
    def workers(self) -> int:
        """How many jobs can run at once."""
        if self._pool is None:
            assert self._client
            return max(1, sum(self._client.nthreads().values()))
        if self._workers:
            return self._workers
        if hasattr(os, "sched_getaffinity") and len(os.sched_getaffinity(0)) == 1:
            return 1
        from dask.system import CPU_COUNT  # heeds a container's quota

        return int(CPU_COUNT)

    @property
    def active(self) -> int:
        """How many jobs can run at once without starting a cluster."""
        return self.workers if self._client else 1

    def warm_up(self, function: Callable[[], object]) -> None:
        """Have a first sandbox, and each that follows, run `function` while the driver is busy planning."""
        self._warm_up = function
        if self._pool:
            self._pool.fill(1, function)

    def expect(self, jobs: int) -> None:
        """Start our own cluster if there are this many jobs, each worth a worker."""
        if self._pool is None or jobs < 2 or self.workers < 2:
            return
        if self._warm_up:
            self._pool.fill(min(jobs, self.workers), self._warm_up)
        if self._client is None:
            from framesift.pipeline.cluster.clients import local_client  # loads Dask, as the sandboxes start

            self._client = self._cluster.enter_context(local_client(self.workers))

    def dask_client(self) -> "Client | None":
        """Give the user's client, or start our own. With one local worker there is none."""
        self.expect(self.workers)
        return self._client

    def call(self, function: Callable[[Job], Result], job: Job) -> Result:
        """Run one job."""
        return self.map(function, [job])[0]

    def map(
        self, function: Callable[[Job], Result], jobs: Sequence[Job], stage: Stage | None = None
    ) -> list[Result]:
        """Run jobs, and give their results in the same order."""
        return self._gather(partial(self._supervisor.run, function), jobs, [1] * len(jobs), stage)

    def map_shards(
        self,
        function: Callable[[Sequence[Job]], Result],
        shards: Sequence[Sequence[Job]],
        stage: Stage,
        weigh: Callable[[Job], int] = lambda _: 1,
    ) -> list[Result | Culprit[Job]]:
        """Run shards of items that may crash or hang. A shard that has to be split gives several results."""
        self.expect(len(shards))
        weights = [sum(map(weigh, shard)) for shard in shards]
        results = self._gather(partial(self._supervisor.run_apart, function), shards, weights, stage)
        return [result for parts in results for result in parts]

    def showing(self, stage: Stage | None, total: float) -> AbstractContextManager[Callable[[float], None]]:
        """Show a stage's progress, if it is wanted."""
        return showing(stage, total) if self._progress and stage and total else nullcontext(lambda _: None)

    def _gather(
        self, task: Callable[[Job], Result], jobs: Sequence[Job], weights: Sequence[int], stage: Stage | None
    ) -> list[Result]:
        results = {}
        with self.showing(stage, sum(weights)) as advance:
            alone = self._client is None or (self._pool is not None and len(jobs) < 2)
            for number, result in enumerate(map(task, jobs)) if alone else self._on_cluster(task, jobs):
                results[number] = result
                advance(weights[number])
        return [results[number] for number in range(len(jobs))]

    def _on_cluster(self, task: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[tuple[int, Result]]:
        from distributed import as_completed

        assert self._client
        if jobs and self._pool is None and not self._client.nthreads():
            logging.getLogger("framesift").warning("The cluster has no workers yet; waiting for one.")
        backlog = 4 * self.workers if self._pool else _BACKLOG
        waiting, losses = deque(range(len(jobs))), Counter[int]()
        running: dict[Future[Any], int] = {}
        finished = as_completed(loop=self._client.loop)
        try:
            while waiting or running:
                while waiting and len(running) < backlog:
                    number = waiting.popleft()
                    key = f"framesift-{uuid.uuid4().hex}"
                    future = self._client.submit(
                        _outcome, task, _Opaque(jobs[number]), key=key, priority=-number
                    )
                    running[future] = number
                    finished.add(future)
                future = next(finished)
                number = running.pop(future)
                try:
                    result, error = future.result()
                except Exception as loss:  # the task itself never raises, so this is the cluster's fault
                    losses[number] += 1
                    if losses[number] > _LOST_WORKERS or self._client.status != "running":
                        raise FramesiftError(f"The cluster cannot run a job: {loss}") from loss
                    waiting.append(number)
                    continue
                if error:
                    raise error
                yield number, result
        finally:
            for future in running:
                future.release()


class _Opaque:
    """Keeps Dask from searching a job's lists and tuples for futures, and rebuilding them."""

    def __init__(self, job: Any) -> None:
        self.job = job


def _outcome(task: Callable[[Any], Result], job: _Opaque) -> tuple[Result | None, Exception | None]:
    """Return an error in place of raising it, which would have Dask log it as a crash."""
    try:
        return task(job.job), None
    except Exception as error:
        return None, error
