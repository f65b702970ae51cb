"""The --export option of the commands whose results are ranges of video."""

from collections.abc import Sequence
from io import StringIO
from pathlib import Path
from typing import Annotated

from framesift.pipeline.cli.options import file_option
from framesift.pipeline.cli.output import say
from framesift.pipeline.text import write_csv

_CSV_FIELDS = "source", "start", "end", "timecode_in", "timecode_out", "rate"
_OUR_STARTS = (  # without white space
    ",".join(_CSV_FIELDS).encode(),
    b"TITLE:framesift",
    b'{"OTIO_SCHEMA":"Timeline.1","metadata":{},"name":"framesift"',
)


def _is_export(path: Path) -> bool:
    with path.open("rb") as file:
        return b"".join(file.read(200).split()).startswith(_OUR_STARTS)


ExportOption = Annotated[
    Path | None,
    file_option(
        "Also write the ranges of video as .csv, .otio or .edl.",
        ".csv",
        ".otio",
        ".edl",
        is_result=_is_export,
    ),
]


def write_export(path: Path, ranges: Sequence[tuple[str, float, float]]) -> None:
    """Write sources, each with a start and an end in seconds, in the format that `path` names."""
    if not ranges:
        say(f"There is no range of video to export, so {path} was not written.")
        return
    from framesift.pipeline.query import timeline

    events = timeline.events(ranges)
    if path.suffix.lower() == ".csv":
        rows = [
            (*seconds, event.clock.label(event.first), event.clock.label(event.stop), event.clock.rate)
            for seconds, event in zip(ranges, events, strict=True)
        ]
        printed = StringIO()
        write_csv(printed, [dict(zip(_CSV_FIELDS, row, strict=True)) for row in rows], _CSV_FIELDS)
        text = printed.getvalue()
    else:
        text = timeline.as_edl(events) if path.suffix.lower() == ".edl" else timeline.as_otio(events)
    path.write_text(text, encoding="utf-8")
