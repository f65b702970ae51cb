"""The command that cuts one video into shots."""

from bisect import bisect_left
from pathlib import Path
from typing import Annotated

import typer

from framesift.pipeline.cli.export import ExportOption, write_export
from framesift.pipeline.cli.options import FormatOption, SheetOption
from framesift.pipeline.cli.output import print_rows, say
from framesift.pipeline.results import save_sheet
from framesift.pipeline.text import clock
from framesift.tasks.media.shots import Shot, join_shots


def shots(
    video: Annotated[str, typer.Argument(metavar="VIDEO", help="A file or URL.")],
    sheet: SheetOption = None,
    export: ExportOption = None,
    format: FormatOption = "table",
) -> None:
    """List the shots of a video: it is divided at cuts, dissolves, wipes and fades."""
    import cv2

    from framesift.pipeline.locations import absolute
    from framesift.pipeline.media import open_media
    from framesift.tasks.media.scan import PREVIEW_ONLY, scan_video
    from framesift.tasks.media.thumbnails import encode_thumbnail

    source = absolute(video) if export else video  # it refuses a URL whose token the export would hold
    cv2.setNumThreads(1)  # sharing out such small pictures costs more than it saves
    with open_media(video) as file:
        scan = scan_video(file, PREVIEW_ONLY if sheet else None)
        thumbnails = {keyframe.time: encode_thumbnail(keyframe.picture) for keyframe in scan}
    found = join_shots([scan.part])
    rows = [
        {"start": shot.start, "end": shot.end, "first_frame": frame}
        for shot, frame in zip(found, [0, *scan.boundary_frames], strict=True)
    ]
    print_rows(rows, ["start", "end", "first_frame"], format)
    for start, end in scan.part.lost:
        say(f"The video is damaged from {clock(start)} to {clock(end)}.")
    if sheet:
        _draw(found, thumbnails, sheet)
    if export:
        write_export(export, [(source, shot.start, shot.end) for shot in found])


def _draw(found: list[Shot], thumbnails: dict[float, bytes], path: Path) -> None:
    """Show each shot by its middle keyframe, which is the furthest from any transition."""
    from framesift.tasks.media.contact_sheet import contact_sheet

    times = list(thumbnails)
    ranges = [(bisect_left(times, shot.start), bisect_left(times, shot.end)) for shot in found]
    chosen = [thumbnails[times[(first + stop) // 2]] if first < stop else None for first, stop in ranges]
    captions = [f"{number}   {clock(shot.start)} - {clock(shot.end)}" for number, shot in enumerate(found, 1)]
    save_sheet(contact_sheet(chosen, captions), path)
