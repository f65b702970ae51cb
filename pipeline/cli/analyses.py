"""The options and the output that the commands of analyses share."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from framesift.pipeline.cli.output import print_record, print_rows, say
from framesift.pipeline.results import check_replaceable, save_sheet
from framesift.tasks.maps.settings import Distance, Settings

if TYPE_CHECKING:
    from PIL.Image import Image

    from framesift.pipeline.store.snapshot import Snapshot


def kept(help: str, default: object = None, metavar: str | None = None) -> Any:
    """The option for a setting that stays as the index has it, unless it is given."""
    return typer.Option(metavar=metavar, help=help if default is None else f"{help}  [default: {default}]")


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


OverOption = Annotated[
    Literal["words", "pyramids", "topics", "pixels"] | None, kept("What stands for a keyframe.", "words")
]
DistanceOption = Annotated[Distance | None, kept("Between keyframes.", "hellinger; euclidean for pixels")]
SampleOption = Annotated[int | None, kept("Keyframes for the steps that don't scale.", Settings.sample, "N")]
SeedOption = Annotated[int | None, kept("The same seed gives the same result.", Settings.seed, "N")]
ListOption = Annotated[bool, typer.Option("--list", help="Print a row for each keyframe, not the summary.")]


def save_sheets(folder: Path, kind: str, sheets: Iterable[tuple[int, "Image"]]) -> None:
    """Write `kind`-000.jpg and so on. An earlier model's sheets go, as they would pass for this one's."""
    folder.mkdir(parents=True, exist_ok=True)
    earlier = [path for path in folder.iterdir() if re.fullmatch(rf"{kind}-\d{{3,4}}\.jpg", path.name)]
    for path in earlier:
        check_replaceable(path)
    for path in earlier:
        path.unlink()
    for number, sheet in sheets:
        save_sheet(sheet, folder / f"{kind}-{number:03}.jpg")
    say(f"Drew a sheet for each {kind} in {folder}.")


def print_summary(summary: Mapping[str, Any], format: str) -> None:
    """A table leaves out lists, and figures that don't apply."""
    plain = {name: value for name, value in summary.items() if not isinstance(value, list | None)}
    print_record(plain if format == "table" else summary, format)


def print_keyframes(snapshot: "Snapshot", columns: Mapping[str, Iterable[Any]], format: str) -> None:
    """Print each live keyframe with its values, in order of source."""
    fields, rows = ["source", "page", "time", *columns], []
    for number, *values in zip(snapshot.live.tolist(), *columns.values(), strict=True):
        keyframe = snapshot.keyframe(*snapshot.locate(number))
        rows.append(dict(zip(fields, [keyframe.source, keyframe.page, keyframe.time, *values], strict=True)))
    rows.sort(key=lambda row: (row["source"], row["page"] or 0, row["time"] or 0))
    print_rows(rows, fields, format)
