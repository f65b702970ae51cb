"""Arguments and options that several commands take."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from framesift.pipeline.results import check_replaceable, is_sheet
from framesift.tasks.errors import UsageError

IndexArgument = Annotated[str, typer.Argument(metavar="INDEX", help="The folder or URL of an index.")]
FormatOption = Annotated[Literal["table", "json", "csv"], typer.Option(help="How to print the result.")]


def file_option(help: str, *suffixes: str, is_result: Callable[[Path], bool]) -> Any:
    """The option for a file to write, whose suffix chooses its format. It replaces only what `is_result`."""

    def checked(parameter: typer.CallbackParam, path: Path | None) -> Path | None:
        if path and path.suffix.lower() not in suffixes:
            known = " or ".join(filter(None, [", ".join(suffixes[:-1]), suffixes[-1]]))
            raise UsageError(f"{parameter.opts[0]} takes a file that ends in {known}, not {path}.")
        if path:
            check_replaceable(path, is_result)
        return path

    return typer.Option(metavar=f"FILE{suffixes[0]}", callback=checked, help=help)


def picture_option(help: str) -> Any:
    return file_option(help, ".jpg", ".jpeg", ".png", is_result=is_sheet)


SheetOption = Annotated[Path | None, picture_option("Also draw the results on one page.")]


def parse_time(text: str) -> float:
    """Read seconds, or a time as tables show it."""
    try:
        parts = [float(part) for part in reversed(text.split(":"))]
    except ValueError:
        parts = []
    if not 1 <= len(parts) <= 3 or "-" in text or not all(map(math.isfinite, parts)):
        raise UsageError(f"A time is in seconds or h:mm:ss, such as 83.5 or 0:01:23.5, not {text!r}.")
    return sum(part * 60.0**place for place, part in enumerate(parts))
