"""Run the jobs of a stage: on the user's cluster, on one of our own, or, for little work, on none."""

import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self, TypeVar

from framesift.pipeline.cluster import DEFAULT_TIMEOUT
from framesift.pipeline.cluster.dispatch import LOCAL, Call, Dispatcher, RemoteDispatcher, Replies
from framesift.pipeline.cluster.orders import Check, Orders
from framesift.pipeline.cluster.progress import Stage, showing
from framesift.pipeline.cluster.retries import Culprit, Outage, Supervisor, pools
from framesift.pipeline.cluster.sandbox import Pool
from framesift.pipeline.cluster.usage import Ledger
from framesift.tasks.errors import UsageError

if TYPE_CHECKING:
    from distributed import Client

Job = TypeVar("Job")
Result = TypeVar("Result")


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
        self.ledger = Ledger()
        self._workers, self._progress = workers, progress
        self._remote = None if client is None else RemoteDispatcher(client, self.ledger)
        self._dispatcher: Dispatcher | None = self._remote
        self._pool = Pool() if client is None else None
        self._pool_name = uuid.uuid4().hex if self._pool else "shared"
        self._orders = Orders(self._pool_name, timeout)
        self._greeted: Orders | None = None  # those that the remote workers were last checked with
        self._warm_up: Callable[[], object] | None = None
        self._cluster = ExitStack()

    def __enter__(self) -> Self:
        if self._pool:
            pools[self._pool_name] = self._pool
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.close()  # first, so that no thread of the cluster is left waiting for a job
            self._cluster.close()
            del pools[self._pool_name]

    @property
    def remote(self) -> bool:
        """Whether jobs run on a cluster that was given, whose machines may see other files than this one."""
        return self._remote is not None

    @property
    def workers(self) -> int:
        """How many jobs can run at once. It waits for a first worker, and may change after a map."""
        if self._remote is None:
            return self._workers or self._cores
        self._greet()
        return self._remote.threads

    @property
    def active(self) -> int:
        """How many jobs can run at once without starting a cluster."""
        return self.workers if self._dispatcher else 1

    def dask_client(self) -> "Client | None":
        """Give the client of a cluster that was given, once it has workers and they are checked."""
        self._greet()
        return self._remote.client if self._remote else None

    def require(self, failing: str, test: Callable[[Job], None], subject: Job) -> Check:
        """Have every worker, even one that joins later, pass `test(subject)` before its next job."""
        check = Check(uuid.uuid4().hex, failing, test, subject)
        self._orders = replace(self._orders, checks=(*self._orders.checks, check))
        return check

    def waive(self, check: Check) -> None:
        self._orders = replace(self._orders, checks=tuple(c for c in self._orders.checks if c is not check))

    def warm_up(self, function: Callable[[], object]) -> None:
        """Have a first sandbox, and each that follows, run `function` while the driver is busy planning."""
        self._warm_up = function
        if self._pool:
            self._pool.fill(1, function)

    def cool_down(self) -> None:
        """End our sandboxes, most of whose memory is decoders and kernels. Later jobs get new ones."""
        self._warm_up = None
        if self._pool:
            self._pool.close_idle()

    def expect(self, jobs: int) -> None:
        """Start our own cluster if there are this many jobs, each worth a worker."""
        if self._pool is None or jobs < 2 or self.workers < 2:
            return
        if self._warm_up:
            self._pool.fill(min(jobs, self.workers), self._warm_up)
        if self._dispatcher is None:
            from framesift.pipeline.cluster.clients import local_client  # loads Dask, as the sandboxes start

            client = self._cluster.enter_context(local_client(self.workers))
            self._dispatcher = Dispatcher(client, backlog=4 * self.workers)

    def call(self, function: Callable[[Job], Result], job: Job) -> Result:
        """Run one job."""
        return self.map(function, [job])[0]

    def map(
        self, function: Callable[[Job], Result], jobs: Sequence[Job], stage: Stage | None = None
    ) -> list[Result]:
        """Run jobs, and give their results in the same order."""
        return self._gather(Supervisor.run, function, jobs, [1] * len(jobs), stage)

    def chores(
        self, function: Callable[[Job], Result], jobs: Sequence[Job], stage: Stage | None = None
    ) -> list[Result]:
        """As `map`, for jobs that need no decoder or kernel, and so aren't worth starting a sandbox for."""
        here = self._pool is not None and not self._pool.started and self._dispatcher is None
        return self._gather(Supervisor.run, function, jobs, [1] * len(jobs), stage, sandboxed=not here)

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
        results = self._gather(Supervisor.run_apart, function, shards, weights, stage)
        return [result for parts in results for result in parts]

    @contextmanager
    def showing(self, stage: Stage | None, total: float) -> Iterator[Callable[[float], None]]:
        """Time a stage, and show its progress if that is wanted and `total` isn't 0.

        Gives a function to call with each amount of work done.
        """
        if stage is None:
            yield lambda _: None
            return
        shown = showing(stage, total) if self._progress and total else nullcontext(lambda _: None)
        with self.ledger.during(stage) as account, shown as show:

            def advance(amount: float) -> None:
                account.done += amount
                show(amount)

            yield advance

    @cached_property
    def _cores(self) -> int:
        if hasattr(os, "sched_getaffinity") and len(os.sched_getaffinity(0)) == 1:
            return 1
        from dask.system import CPU_COUNT  # heeds a container's quota

        return int(CPU_COUNT)

    def _greet(self) -> None:
        if self._remote and self._greeted is not self._orders:
            replies = self._remote.greet(partial(self._orders.carry_out, None))
            with self.showing(Stage("Checking", "workers"), 0) as advance, closing(replies):
                for _, worker, reply in replies:
                    self.ledger.charge(worker, reply.usage)
                    if reply.error:
                        raise reply.error
                    advance(1)
            self._greeted = self._orders

    def _gather(
        self,
        method: Callable[..., Any],
        function: Callable[..., Any],
        jobs: Sequence[Any],
        weights: Sequence[int],
        stage: Stage | None,
        sandboxed: bool = True,
    ) -> list[Any]:
        if not jobs:
            return []
        self._greet()
        orders = self._orders if sandboxed else replace(self._orders, pool=None)
        results, outage = dict[int, Any](), Outage()
        with self.showing(stage, sum(weights)) as advance:
            while left := [number for number in range(len(jobs)) if number not in results]:
                calls = [partial(orders.carry_out, method, function, jobs[number]) for number in left]
                with closing(self._send(calls)) as replies:  # which withdraws the jobs that are left
                    for place, worker, (result, error, usage) in replies:
                        self.ledger.charge(worker, usage)
                        if error:
                            break
                        results[left[place]] = result
                        advance(weights[left[place]])
                if error and not (isinstance(error, OSError) and outage.wait(error, len(results))):
                    raise error
        return [results[number] for number in range(len(jobs))]

    def _send(self, calls: Sequence[Call]) -> Replies:
        if self._dispatcher and (self._remote or len(calls) > 1):
            return self._dispatcher.run(calls)
        return ((number, LOCAL, call()) for number, call in enumerate(calls))
