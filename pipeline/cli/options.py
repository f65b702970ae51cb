"""Arguments and options that several commands take."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from framesift.tasks.errors import UsageError

if TYPE_CHECKING:
    from distributed import Client

IndexArgument = Annotated[str, typer.Argument(metavar="INDEX", help="The folder of an index.")]
FormatOption = Annotated[Literal["table", "json", "csv"], typer.Option(help="How to print the result.")]
Workers = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Processes on this machine.  [default: one a core]")
]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use this running Dask scheduler.")]


def _picture_file(path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise UsageError(f"--sheet takes a file that ends in .jpg or .png, not {path}.")
    return path


SheetOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE.jpg", callback=_picture_file, help="Also draw the results on one page."),
]


@contextmanager
def joining(scheduler: str | None, workers: int | None) -> Iterator["Client | None"]:
    """Connect to `scheduler`, if one was named."""
    if scheduler is None:
        yield None
        return
    if workers is not None:
        raise UsageError("Give either --workers or --scheduler, not both.")
    from framesift.pipeline.cluster.clients import join

    with join(scheduler) as client:
        yield client


def parse_time(text: str) -> float:
    """Read seconds, or a time as tables show it."""
    try:
        parts = [float(part) for part in reversed(text.split(":"))]
    except ValueError:
        parts = []
    if not 1 <= len(parts) <= 3 or "-" in text or not all(map(math.isfinite, parts)):
        raise UsageError(f"A time is in seconds or h:mm:ss, such as 83.5 or 0:01:23.5, not {text!r}.")
    return sum(part * 60.0**place for place, part in enumerate(parts))
