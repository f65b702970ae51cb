"""The encode command."""

from typing import TYPE_CHECKING, Annotated, Literal

from framesift import pipeline
from framesift.pipeline.cli.analyses import given, kept
from framesift.pipeline.cli.computing import computing
from framesift.pipeline.cli.options import FormatOption, IndexArgument
from framesift.pipeline.cli.output import print_record

if TYPE_CHECKING:
    from distributed import Client


@computing
def encode(
    index: IndexArgument,
    features: Annotated[
        Literal["dense", "index"] | None, kept("Dense SIFT, or the features that the index holds.", "dense")
    ] = None,
    words: Annotated[int | None, kept("The size of the small vocabulary.", 400, "N")] = None,
    levels: Annotated[int | None, kept("The finest level has 2^L × 2^L cells.", 2, "L")] = None,
    step: Annotated[int | None, kept("Pixels between dense patches.", 8, "4|8|12|16")] = None,
    scales: Annotated[int | None, kept("Sizes of dense patches.", 1, "N")] = None,
    format: FormatOption = "table",
    *,
    client: "Client | None",
    workers: int | None,
) -> None:
    """Store a bag of words and a spatial pyramid for each keyframe.

    Settings that aren't given stay as the index has them.
    """
    settings = given(features=features, words=words, levels=levels, step=step, scales=scales)
    print_record(pipeline.encode(index, client, workers=workers, progress=True, **settings), format)
