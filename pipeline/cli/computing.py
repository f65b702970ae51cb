"""The options and the life cycle that every command that computes on a cluster shares."""

import inspect
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from framesift.pipeline.cli.output import say
from framesift.tasks.errors import UsageError

if TYPE_CHECKING:
    from distributed import Client


def _tls_file(help: str) -> Any:
    return typer.Option(metavar="FILE.pem", exists=True, dir_okay=False, help=help)


@contextmanager
def _cluster(
    *,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Processes on this machine.  [default: one a core]")
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="FILE.toml", help="Launch workers on SLURM, Kubernetes or the like.")
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Use this running Dask scheduler; or name its scheduler file."),
    ] = None,
    tls_ca_file: Annotated[Path | None, _tls_file("The authority of the scheduler's certificate.")] = None,
    tls_cert: Annotated[Path | None, _tls_file("The certificate to show the scheduler.")] = None,
    tls_key: Annotated[Path | None, _tls_file("That certificate's key.")] = None,
) -> Iterator["Client | None"]:
    choices = {"--workers": workers, "--cluster": cluster, "--scheduler": scheduler}
    if len(given := [name for name, value in choices.items() if value is not None]) > 1:
        raise UsageError(f"Give either {given[0]} or {given[1]}, not both.")
    if scheduler is None and (tls_ca_file or tls_cert or tls_key):
        raise UsageError("The --tls options go with --scheduler. A launched cluster makes its own keys.")
    if cluster is not None:
        from framesift.pipeline.cluster.launching import launch

        with launch(cluster) as client:
            yield client
    elif scheduler is not None:
        from framesift.pipeline.cluster.clients import join

        with join(scheduler, tls_ca_file, tls_cert, tls_key) as client:
            yield client
    else:
        yield None


def computing(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that choose a cluster. It takes the keywords `client` and `workers`."""
    shared = inspect.signature(_cluster).parameters
    own = [p for p in inspect.signature(command).parameters.values() if p.name not in ("client", "workers")]

    def run(**options: Any) -> None:
        chosen = {name: options.pop(name) for name in shared}
        with resumable(), _cluster(**chosen) as client:
            command(client=client, workers=chosen["workers"], **options)

    signature = inspect.Signature([*own, *shared.values()])
    run.__name__, run.__doc__, run.__signature__ = command.__name__, command.__doc__, signature  # type: ignore[attr-defined]
    run.__annotations__ = {name: parameter.annotation for name, parameter in signature.parameters.items()}
    return run


@contextmanager
def resumable() -> Iterator[None]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as batch systems stop a job
    try:
        yield
    except KeyboardInterrupt:
        say("Stopped. Nothing is lost: run the same command again to resume.")
        raise typer.Exit(130) from None
