"""Launch a cluster, keep it at strength, and always shut it down."""

import os
import signal
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Protocol

from distributed import Client, Security

from framesift.pipeline.cluster.description import Description, describe
from framesift.pipeline.cluster.dispatch import PROMISED_THREADS

_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 30.0  # seconds; a batch system must not be asked too often
_ENDINGS = signal.SIGTERM, signal.SIGHUP


class Fleet(Protocol):
    """The workers of one kind of cluster."""

    def start(self, security: Security) -> Client: ...

    def tend(self, present: Collection[str], stopping: threading.Event) -> None:
        """Called now and then with the names of the workers. It raises if there will never be one."""


@contextmanager
def launch(cluster: str | os.PathLike[str] | Mapping[str, Any]) -> Iterator[Client]:
    """Launch the cluster that a TOML file or a mapping describes, and give its client, before it has workers.

    It uses TLS with temporary keys. It is shut down when the block ends, be that by an error or a signal.
    """
    description = describe(cluster)
    with ExitStack() as signals, ExitStack() as stack:
        unhandled = [number for number in _ENDINGS if signal.getsignal(number) == signal.SIG_DFL]
        _handle(signals, unhandled, signal.default_int_handler)
        keeper = None
        try:
            fleet = _fleet(description, stack)
            client = fleet.start(Security.temporary())
            stack.callback(client.close)
            client.set_metadata(PROMISED_THREADS, description.jobs * description.cores)
            keeper = _Keeper(fleet, client)
            stack.callback(keeper.stop)
            keeper.begin()
            yield client
        except Exception:
            if keeper and keeper.fault:
                raise keeper.fault from None
            raise
        finally:  # a second Ctrl-C must not leave jobs behind
            _handle(signals, [signal.SIGINT, *_ENDINGS], signal.SIG_IGN)


def _fleet(description: Description, stack: ExitStack) -> Fleet:
    if description.kind == "kubernetes":
        from framesift.pipeline.cluster.kubernetes import KubernetesFleet

        return KubernetesFleet(description, stack)
    from framesift.pipeline.cluster.batch import BatchFleet

    return BatchFleet(description, stack)


def _handle(stack: ExitStack, numbers: Collection[int], handler: Callable[..., Any] | int) -> None:
    if threading.current_thread() is threading.main_thread():
        for number in numbers:
            stack.callback(signal.signal, number, signal.signal(number, handler))


class _Keeper(threading.Thread):
    """Tends a fleet in a thread, where no signal can come between submitting a job and noting its id."""

    def __init__(self, fleet: Fleet, client: Client) -> None:
        super().__init__(daemon=True)
        self._fleet, self._client = fleet, client
        self._begun, self._stopping = threading.Event(), threading.Event()
        self.fault: Exception | None = None

    def begin(self) -> None:
        """Start, and wait until the first jobs are submitted."""
        self.start()
        self._begun.wait()
        if self.fault:
            raise self.fault

    def stop(self) -> None:
        self._stopping.set()
        self.join()

    def run(self) -> None:
        start, pause = time.monotonic(), 0.0
        while not self.fault and not self._stopping.wait(pause):
            try:
                with suppress(OSError):  # the scheduler or a disk is out of reach for now
                    workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
                    self._fleet.tend({str(worker["name"]) for worker in workers}, self._stopping)
            except Exception as error:
                self.fault = error
                self._client.close()  # which wakes whoever waits for a worker
            self._begun.set()
            pause = min(_FIRST_PAUSE + (time.monotonic() - start) / 10, _LONGEST_PAUSE)
