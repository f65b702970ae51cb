"""The plan command."""

from typing import TYPE_CHECKING, Annotated

import typer

from framesift import pipeline
from framesift.pipeline.cli.changing import Sources
from framesift.pipeline.cli.computing import computing
from framesift.pipeline.cli.options import FormatOption
from framesift.pipeline.cli.output import print_record
from framesift.pipeline.settings import read_settings
from framesift.tasks.features.settings import PRESETS

if TYPE_CHECKING:
    from distributed import Client


@computing
def plan(
    sources: Sources,
    preset: Annotated[str | None, typer.Option(metavar="|".join(PRESETS), help="As for build.")] = None,
    settings: Annotated[str | None, typer.Option(metavar="FILE.toml", help="As for build.")] = None,
    format: FormatOption = "table",
    *,
    client: "Client | None",
    workers: int | None,
) -> None:
    """Count sources, and foresee from a small sample the time and disk that building an index will take."""
    changes = (read_settings(settings) if settings else {}) | ({"preset": preset} if preset else {})
    print_record(pipeline.plan(sources, client, settings=changes, workers=workers, progress=True), format)
