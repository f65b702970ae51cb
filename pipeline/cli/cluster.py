"""The commands that cluster: the keyframes of an index, and the pixels of one picture."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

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
    save_sheets,
)
from framesift.pipeline.cli.computing import computing
from framesift.pipeline.cli.options import (
    FormatOption,
    IndexArgument,
    SheetOption,
    file_option,
    parse_time,
)
from framesift.pipeline.cli.output import print_rows
from framesift.pipeline.results import save_sheet
from framesift.tasks.errors import UsageError
from framesift.tasks.maps.settings import ClusterMethod, ClusterSettings, Linkage, Start

if TYPE_CHECKING:
    from distributed import Client

    from framesift.pipeline.store.snapshot import Snapshot

_HINT = "Mean shift takes k only as a hint."
Weight = Annotated[float, typer.Option(metavar="WEIGHT", help="How much this cue counts.")]

_SIDE = 512  # pixels along the longer side of a picture's regions


@computing
def cluster(
    index: IndexArgument,
    method: Annotated[ClusterMethod | None, kept(_HINT, ClusterSettings.method)] = None,
    k: Annotated[
        str | None,
        typer.Option("--k", "-k", metavar="N|auto", help="Clusters; auto chooses on a validation split."),
    ] = None,
    over: OverOption = None,
    distance: DistanceOption = None,
    start: Annotated[Start | None, kept("The first centres of k-means.", ClusterSettings.start)] = None,
    restarts: Annotated[int | None, kept("Of k-means.", ClusterSettings.restarts, "N")] = None,
    linkage: Annotated[Linkage | None, kept("For agglomerative.", ClusterSettings.linkage)] = None,
    bandwidth: Annotated[float | None, kept("For mean shift.", metavar="RADIUS")] = None,
    sample: SampleOption = None,
    seed: SeedOption = None,
    label: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Measure purity by it.  [default: label, or folders]")
    ] = None,
    sheet: SheetOption = None,
    sheets: Annotated[
        Path | None, typer.Option(metavar="FOLDER", file_okay=False, help="Draw a sheet for each cluster.")
    ] = None,
    listing: ListOption = False,
    format: FormatOption = "table",
    *,
    client: "Client | None",
    workers: int | None,
) -> None:
    """Group the keyframes into clusters of like ones.

    Settings that aren't given stay as the index has them.
    """
    from framesift.pipeline.store.snapshot import Snapshot

    settings = given(method=method, over=over, distance=distance, sample=sample, seed=seed)
    settings |= given(start=start, restarts=restarts, linkage=linkage, bandwidth=bandwidth)
    settings |= given(k=int(k) if k and k.isdecimal() else k)
    summary = pipeline.cluster_keyframes(
        index, client, label=label, workers=workers, progress=True, **settings
    )
    snapshot = Snapshot.open(index)
    if listing:
        columns = {
            field: snapshot.rows("clusters", field)[:, 0].tolist() for field in ("cluster", "distortion")
        }
        print_keyframes(snapshot, columns, format)
    else:
        print_summary(summary, format)
        sizes = [{"cluster": number, "keyframes": size} for number, size in enumerate(summary["sizes"])]
        for rows in filter(None, [summary["validation"], sizes] if format == "table" else []):
            print()
            print_rows(rows, list(rows[0]), format)
    if sheet or sheets:
        _draw_clusters(snapshot, sheet, sheets)


def _draw_clusters(snapshot: "Snapshot", sheet: Path | None, sheets: Path | None) -> None:
    from framesift.pipeline.query.map_clusters import draw_clusters, draw_overview

    if sheet:
        save_sheet(draw_overview(snapshot), sheet)
    if sheets:
        save_sheets(sheets, "cluster", draw_clusters(snapshot))


def _is_masks(path: Path) -> bool:
    import numpy as np

    with suppress(ValueError, EOFError):
        masks = np.lib.format.open_memmap(path, "r")
        return bool(masks.dtype == np.int32 and masks.ndim == 3 and max(masks.shape[1:]) <= _SIDE)
    return False


def regions(
    file: Annotated[str, typer.Argument(help="A picture or video.")],
    k: Annotated[
        str, typer.Option("--k", "-k", metavar="N,...", help="How many regions, at each granularity.")
    ] = "2,4,8",
    method: Annotated[ClusterMethod, typer.Option(help=_HINT)] = ClusterSettings.method,
    colour: Weight = 1,
    texture: Weight = 1,
    position: Weight = 1,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="Seconds or h:mm:ss into a video.")] = None,
    page: Annotated[int, typer.Option(min=1, metavar="N", help="The page of a multi-page picture.")] = 1,
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed gives other regions.")] = 0,
    sheet: SheetOption = None,
    masks: Annotated[
        Path | None, file_option("Also save each pixel's region.", ".npy", is_result=_is_masks)
    ] = None,
    format: FormatOption = "table",
) -> None:
    """Segment one picture into regions, by colour, texture and position."""
    import numpy as np

    from framesift.pipeline.media import open_media
    from framesift.tasks.maps import regions as dividing
    from framesift.tasks.media.query import read_query

    typed = k.replace(",", " ").split()
    if not all(map(str.isdecimal, typed)):
        raise UsageError(f"--k takes whole numbers, such as 4 or 2,4,8, not {k!r}.")
    counts, time = list(dict.fromkeys(map(int, typed))), None if at is None else parse_time(at)
    with open_media(file) as opened:
        picture = read_query(opened, _SIDE**2, time, page=page, side=_SIDE)
    found = dividing.regions(
        picture.preview, counts, method, colour=colour, texture=texture, position=position, seed=seed
    )
    rows = [
        {"k": count, **region}
        for count, labels in zip(counts, found, strict=True)
        for region in dividing.measure(picture.preview, labels, picture.width, picture.height)
    ]
    print_rows(rows, list(rows[0]), format)
    if sheet:
        save_sheet(dividing.draw(picture.preview, found), sheet)
    if masks:
        with masks.open("wb") as target_file:
            np.save(target_file, found)
