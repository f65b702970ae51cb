"""The embed command."""

from typing import TYPE_CHECKING, Annotated

from framesift import pipeline
from framesift.pipeline.cli.analyses import (
    DistanceOption,
    ListOption,
    OverOption,
    SampleOption,
    SeedOption,
    given,
    kept,
    print_keyframes,
    print_summary,
)
from framesift.pipeline.cli.computing import computing
from framesift.pipeline.cli.options import FormatOption, IndexArgument, SheetOption
from framesift.pipeline.results import save_sheet
from framesift.tasks.maps.settings import EmbeddingMethod, EmbeddingSettings

if TYPE_CHECKING:
    from distributed import Client


@computing
def embed(
    index: IndexArgument,
    method: Annotated[
        EmbeddingMethod | None,
        kept("far-isomap keeps separate clusters at their distances.", EmbeddingSettings.method),
    ] = None,
    over: OverOption = None,
    distance: DistanceOption = None,
    dimensions: Annotated[
        int | None,
        kept("Coordinates of a keyframe; the map shows the first two.", EmbeddingSettings.dimensions, "N"),
    ] = None,
    neighbours: Annotated[
        int | None, kept("Of each keyframe, for LLE and Isomap.", EmbeddingSettings.neighbours, "N")
    ] = None,
    sample: SampleOption = None,
    seed: SeedOption = None,
    sheet: SheetOption = None,
    listing: ListOption = False,
    format: FormatOption = "table",
    *,
    client: "Client | None",
    workers: int | None,
) -> None:
    """Lay the keyframes out on a map, on which like ones lie together.

    Settings that aren't given stay as the index has them.
    """
    from framesift.pipeline.store.snapshot import Snapshot

    settings = given(method=method, over=over, distance=distance, sample=sample, seed=seed)
    settings |= given(dimensions=dimensions, neighbours=neighbours)
    summary = pipeline.embed(index, client, workers=workers, progress=True, **settings)
    snapshot = Snapshot.open(index)
    if listing:
        axes = snapshot.rows("embedding", "coordinates").T
        print_keyframes(snapshot, {f"x{n}": axis.tolist() for n, axis in enumerate(axes, 1)}, format)
    else:
        print_summary(summary, format)
    if sheet:
        from framesift.pipeline.query.map import Map

        save_sheet(Map(snapshot).draw(), sheet)
