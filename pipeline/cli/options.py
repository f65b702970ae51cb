"""Arguments and options that several commands take."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from framesift.tasks.errors import UsageError

PICTURE_SUFFIXES = ".jpg", ".jpeg", ".png"

IndexArgument = Annotated[str, typer.Argument(metavar="INDEX", help="The folder or URL of an index.")]
FormatOption = Annotated[Literal["table", "json", "csv"], typer.Option(help="How to print the result.")]


def file_option(help: str, *suffixes: str, is_result: Callable[[Path], bool] = lambda _: True) -> Any:
    """The option for a file to write, whose suffix chooses its format. It replaces only what `is_result`."""

    def checked(parameter: typer.CallbackParam, path: Path | None) -> Path | None:
        if path and path.suffix.lower() not in suffixes:
            known = " or ".join(filter(None, [", ".join(suffixes[:-1]), suffixes[-1]]))
            raise UsageError(f"{parameter.opts[0]} takes a file that ends in {known}, not {path}.")
        if path and not path.parent.is_dir():  # found now, not after an hour's work
            raise UsageError(f"There is no folder {path.parent} to write {path.name} in.")
        if path and path.is_file() and path.stat().st_size and not is_result(path):
            raise UsageError(
                f"That would overwrite {path}, which is no earlier result of {parameter.opts[0]}."
            )
        return path

    return typer.Option(metavar=f"FILE{suffixes[0]}", callback=checked, help=help)


def picture_option(help: str) -> Any:
    return file_option(help, *PICTURE_SUFFIXES)


SheetOption = Annotated[Path | None, picture_option("Also draw the results on one page.")]


def check_target(target: Path | None, *, files: Iterable[str] = (), indexes: Iterable[str] = ()) -> None:
    """Refuse to write over one of `files`, or over a source of one of `indexes`. An earlier result may go."""
    if not target or not target.exists():
        return
    from framesift.pipeline.locations import real
    from framesift.pipeline.store.snapshot import Snapshot

    size = target.stat().st_size
    sources = [source for index in indexes for source in Snapshot.open(index).sources()]
    alike = [source.path for source in sources if source.size == size or source.path.endswith(target.name)]
    if real(str(target)) in map(real, [*files, *alike]):
        raise UsageError(f"That would overwrite {target}, which is an input or a source of the index.")


def parse_time(text: str) -> float:
    """Read seconds, or a time as tables show it."""
    try:
        parts = [float(part) for part in reversed(text.split(":"))]
    except ValueError:
        parts = []
    if not 1 <= len(parts) <= 3 or "-" in text or not all(map(math.isfinite, parts)):
        raise UsageError(f"A time is in seconds or h:mm:ss, such as 83.5 or 0:01:23.5, not {text!r}.")
    return sum(part * 60.0**place for place, part in enumerate(parts))
