"""Start a Dask cluster on this machine, or join one."""

import json
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dask
from distributed import Client, LocalCluster, Security

from framesift.tasks.errors import FramesiftError, UsageError

LOOPBACK = "127.0.0.1:0"
# Dask listens for HTTP even without a dashboard, so give it nothing to serve.
NO_HTTP: dict[str, Any] = {"distributed.scheduler.http.routes": [], "distributed.worker.http.routes": []}
_BARE = {
    **NO_HTTP,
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
            dashboard_address=LOOPBACK,
            worker_dashboard_address=LOOPBACK,
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


def join(
    scheduler: str, ca_file: Path | None = None, cert: Path | None = None, key: Path | None = None
) -> Client:
    """Connect to a running scheduler, by its address or its scheduler file.

    TLS files that aren't given come from Dask's configuration.
    """
    address = _address(scheduler)
    files = {"tls_ca_file": ca_file, "tls_client_cert": cert, "tls_client_key": key}
    given = {name: str(path) for name, path in files.items() if path}
    if given and "://" not in address:
        address = f"tls://{address}"
    if given and not address.startswith(("tls://", "wss://")):
        raise UsageError(f"TLS files were given, but {address} is not a tls:// address.")
    security = Security(**given)
    if address.startswith("tls://"):
        _check_keys(security, address)
    try:
        return Client(address, security=security, set_as_default=False, timeout=10)
    except (OSError, ValueError, RuntimeError) as error:
        cause = (str(error.__cause__ or error) or "refused").rstrip(".")
        hint = "Are these its TLS files?" if address.startswith("tls://") else "Does it use TLS?"
        raise FramesiftError(f"Cannot reach a Dask scheduler at {address}: {cause}. {hint}") from error


def _address(scheduler: str) -> str:
    """Read a scheduler file here, since Dask would wait for ever for a missing one."""
    if ":" in scheduler and ("://" in scheduler or not Path(scheduler).is_file()):
        return scheduler
    try:
        return str(json.loads(Path(scheduler).expanduser().read_bytes())["address"])
    except (OSError, ValueError, LookupError, TypeError) as error:
        cause = getattr(error, "strerror", None) or "it is not JSON with an address"
        raise UsageError(
            f"{scheduler!r} is neither an address, such as tls://host:8786, nor a scheduler file: {cause}."
        ) from error


def _check_keys(security: Security, address: str) -> None:
    try:
        context = security.get_connection_args("client")["ssl_context"]
    except OSError as error:
        raise UsageError(
            f"The TLS files must be PEM, and the key that of the certificate: {error}"
        ) from error
    if context is None:
        raise UsageError(f"{address} needs --tls-ca-file, --tls-cert and --tls-key.")
