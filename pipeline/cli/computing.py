"""The options and the life cycle that every command that computes on a cluster shares."""

import inspect
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from framesift.pipeline.cli.output import say
from framesift.tasks.errors import UsageError

if TYPE_CHECKING:
    from distributed import Client


@contextmanager
def _cluster(
    *,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Processes on this machine.  [default: one a core]")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Use this running Dask scheduler.")
    ] = None,
) -> Iterator["Client | None"]:
    if scheduler is None:
        yield None
        return
    if workers is not None:
        raise UsageError("Give either --workers or --scheduler, not both.")
    from framesift.pipeline.cluster.clients import join

    with join(scheduler) as client:
        yield client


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
