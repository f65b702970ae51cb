"""The embed command, and what the cluster command shares with it."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from framesift import pipeline
from framesift.pipeline.cli.computing import computing
from framesift.pipeline.cli.options import FormatOption, IndexArgument, SheetOption, check_target
from framesift.pipeline.cli.output import print_record, print_rows
from framesift.tasks.maps.settings import Distance, EmbeddingMethod, EmbeddingSettings, Settings

if TYPE_CHECKING:
    from distributed import Client

    from framesift.pipeline.store.snapshot import Snapshot

OverOption = Annotated[
    Literal["words", "pyramids", "topics", "pixels"], typer.Option(help="What stands for a keyframe.")
]
DistanceOption = Annotated[
    Distance | None, typer.Option(help="Between keyframes.  [default: hellinger; euclidean for pixels]")
]
SampleOption = Annotated[int, typer.Option(metavar="N", help="Keyframes for the steps that don't scale.")]
SeedOption = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same result.")]
ListOption = Annotated[bool, typer.Option("--list", help="Print a row for each keyframe, not the summary.")]


@computing
def embed(
    index: IndexArgument,
    method: Annotated[
        EmbeddingMethod, typer.Option(help="far-isomap keeps separate clusters at their distances.")
    ] = EmbeddingSettings.method,
    over: OverOption = "words",
    distance: DistanceOption = None,
    dimensions: Annotated[
        int, typer.Option(metavar="N", help="Coordinates of a keyframe; the map shows the first two.")
    ] = EmbeddingSettings.dimensions,
    neighbours: Annotated[
        int, typer.Option(metavar="N", help="Of each keyframe, for LLE and Isomap.")
    ] = EmbeddingSettings.neighbours,
    sample: SampleOption = Settings.sample,
    seed: SeedOption = Settings.seed,
    sheet: SheetOption = None,
    listing: ListOption = False,
    format: FormatOption = "table",
    *,
    client: "Client | None",
    workers: int | None,
) -> None:
    """Lay the keyframes out on a map, on which like ones lie together."""
    from framesift.pipeline.query.map import Map
    from framesift.pipeline.store.snapshot import Snapshot

    check_target(sheet, indexes=[index])
    summary = pipeline.embed(
        index,
        client,
        method=method,
        over=over,
        distance=distance,
        dimensions=dimensions,
        neighbours=neighbours,
        sample=sample,
        seed=seed,
        workers=workers,
        progress=True,
    )
    snapshot = Snapshot.open(index)
    if listing:
        axes = snapshot.rows("embedding", "coordinates").T
        print_keyframes(snapshot, {f"x{n}": axis.tolist() for n, axis in enumerate(axes, 1)}, format)
    else:
        print_summary(summary, format)
    if sheet:
        Map(snapshot).draw().save(sheet)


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
