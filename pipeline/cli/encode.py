"""The encode command."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from framesift import pipeline
from framesift.pipeline.cli.computing import computing
from framesift.pipeline.cli.options import FormatOption, IndexArgument
from framesift.pipeline.cli.output import print_record

if TYPE_CHECKING:
    from distributed import Client


@computing
def encode(
    index: IndexArgument,
    features: Annotated[
        Literal["dense", "index"], typer.Option(help="Dense SIFT, or the features that the index holds.")
    ] = "dense",
    words: Annotated[int, typer.Option(metavar="N", help="The size of the small vocabulary.")] = 400,
    levels: Annotated[int, typer.Option(metavar="L", help="The finest level has 2^L × 2^L cells.")] = 2,
    step: Annotated[int, typer.Option(metavar="4|8|12|16", help="Pixels between dense patches.")] = 8,
    scales: Annotated[int, typer.Option(metavar="N", help="Sizes of dense patches.")] = 1,
    format: FormatOption = "table",
    *,
    client: "Client | None",
    workers: int | None,
) -> None:
    """Store a bag of words and a spatial pyramid for each keyframe."""
    settings = {"features": features, "words": words, "levels": levels, "step": step, "scales": scales}
    print_record(pipeline.encode(index, client, workers=workers, progress=True, **settings), format)
