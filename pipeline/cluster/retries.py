"""What a worker does with a job: run it in a sandbox, retry passing faults, and single out bad items."""

import errno
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from framesift.pipeline.cluster.sandbox import Pool, SandboxDiedError
from framesift.pipeline.cluster.usage import Usage
from framesift.tasks.errors import FramesiftError

Item = TypeVar("Item")
Result = TypeVar("Result")

PAUSES = (0.5, 2.0, 6.0)  # seconds before each new attempt at unreachable storage
OUTAGE_SECONDS = 600.0  # for which the driver then keeps sending the job, as a file server may be restarting
_OUTAGE_PAUSE = 15.0
_DEATHS = 5  # a job that dies this often with no item to suspect will never finish
_NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}
_LASTING = {*_NO_ROOM, errno.EROFS, errno.EACCES, errno.EPERM}

pools = {"shared": Pool()}  # a user's workers use this one; our own cluster adds another while it runs


class StorageError(OSError):
    """An item could not be read. It is a passing fault, unless it persists and there is a `suspect`."""

    suspect: object = None


@dataclass(frozen=True)
class Culprit(Generic[Item]):
    """An item that stops every shard that it is in."""

    item: Item
    reason: str
    certain: bool  # else the machine may be to blame


class Supervisor:
    """Sees one job through, and counts what it costs. With no `pool`, the job runs in this process."""

    def __init__(self, pool: str | None, timeout: float) -> None:
        self._pool, self._timeout = pool, timeout
        self.usage = Usage()

    def run(self, function: Callable[[Item], Result], job: Item) -> Result:
        """Run a job until it succeeds, fails for good, or dies on a suspect."""
        pauses, deaths = list(PAUSES), 0
        while True:
            try:
                return self._attempt(function, job)
            except SandboxDiedError as death:
                if death.suspect is not None:
                    raise
                if (deaths := deaths + 1) == _DEATHS:
                    raise FramesiftError(f"A worker process {death}, {deaths} times in a row.") from None
            except OSError as error:
                if error.errno in _LASTING or not pauses:
                    raise
                time.sleep(pauses.pop(0))
            self.usage.retries += 1

    def run_apart(
        self, function: Callable[[Sequence[Item]], Result], items: Sequence[Item]
    ) -> list[Result | Culprit[Item]]:
        """Run a shard. If it dies on an item, run that item alone, and its neighbours without it."""
        results: list[Result | Culprit[Item]] = []
        waiting = [(items, 0)]
        while waiting:
            batch, strikes = waiting.pop()
            try:
                results.append(self.run(function, batch))
            except (SandboxDiedError, StorageError) as fault:
                if fault.suspect is None:
                    raise
                self.usage.retries += 1
                at = batch.index(fault.suspect)
                alone = batch[at : at + 1]
                if isinstance(fault, StorageError):
                    results.append(Culprit(batch[at], str(fault), certain=False))
                    alone = []
                # Workers get killed for many reasons, so that takes more proof than a crash does.
                elif strikes >= (_DEATHS - 1 if fault.killed else 1):
                    results.append(Culprit(batch[at], f"the decoder {fault}", certain=not fault.killed))
                    alone = []
                parts = [(batch[at + 1 :], 0), (alone, strikes + 1), (batch[:at], 0)]
                waiting += [part for part in parts if part[0]]
        return results

    def _attempt(self, function: Callable[[Item], Result], job: Item) -> Result:
        if self._pool is None:
            return function(job)
        with pools[self._pool].borrow() as sandbox:
            try:
                return sandbox.call(function, job, timeout=self._timeout)
            finally:
                self.usage.add(sandbox.take_usage())


class Outage:
    """The driver's wait for storage that a worker has given up on. Here it can be seen, and stopped."""

    def __init__(self) -> None:
        self._deadline, self._finished = 0.0, -1

    def wait(self, error: OSError, finished: int) -> bool:
        """Pause, unless `error` is there to stay. The clock starts again when more jobs have `finished`."""
        fresh, self._finished = finished > self._finished, finished
        if fresh:
            self._deadline = time.monotonic() + OUTAGE_SECONDS
        left = self._deadline - time.monotonic()
        if error.errno in _LASTING or left <= 0:
            return False
        if fresh:
            logging.getLogger("framesift").warning(
                "%s. Waiting up to %g minutes for the storage.", error, OUTAGE_SECONDS / 60
            )
        time.sleep(min(_OUTAGE_PAUSE, left))
        return True


def is_full_disk(error: OSError) -> bool:
    return error.errno in _NO_ROOM
