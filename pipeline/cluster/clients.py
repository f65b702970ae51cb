"""Start a Dask cluster on this machine, or join one."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import dask
from distributed import Client, LocalCluster

from framesift.tasks.errors import FramesiftError

_LOOPBACK = "127.0.0.1:0"
_BARE = {
    # Dask listens for HTTP even without a dashboard, so give it nothing to serve.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.worker-ttl": None,  # a laptop may sleep
    # One worker needs no balancing, and each of these checks would take time from the sandboxes.
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.admin.tick.interval": "10s",
    "distributed.admin.tick.limit": "1h",
    "distributed.admin.tick.cycle": "1m",
    "distributed.admin.system-monitor.interval": "1m",
}


@contextmanager
def local_client(workers: int) -> Iterator[Client]:
    """Run the scheduler and the supervising threads in this process; sandboxes do the computing.

    They talk through queues, so there is no port on which another user could submit code.
    """
    with dask.config.set(_BARE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Couldn't detect a suitable IP address")  # it needs none
        cluster = LocalCluster(
            n_workers=1,
            threads_per_worker=workers,
            processes=False,
            protocol="inproc://",
            memory_limit=None,
            dashboard_address=_LOOPBACK,
            worker_dashboard_address=_LOOPBACK,
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


def join(address: str) -> Client:
    """Connect to a running scheduler."""
    try:
        return Client(address, set_as_default=False, timeout=10)
    except (OSError, ValueError) as error:
        raise FramesiftError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
