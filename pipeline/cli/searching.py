"""The search command."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from framesift.pipeline.cli.export import ExportOption, write_export
from framesift.pipeline.cli.options import FormatOption, IndexArgument, SheetOption, parse_time
from framesift.pipeline.cli.output import print_rows, say
from framesift.pipeline.results import save_sheet
from framesift.pipeline.text import parse_box

if TYPE_CHECKING:
    from framesift.pipeline.query import Hit


def search(
    index: IndexArgument,
    file: Annotated[str, typer.Argument(help="A picture or video to search with.")],
    at: Annotated[str | None, typer.Option(metavar="TIME", help="Seconds or h:mm:ss into a video.")] = None,
    page: Annotated[int, typer.Option(min=1, metavar="N", help="The page of a multi-page picture.")] = 1,
    box: Annotated[str | None, typer.Option(metavar="X0,Y0,X1,Y1", help="Search for this part only.")] = None,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many hits to print.")] = 20,
    ranking: Annotated[
        Literal["default", "tfidf", "topics"],
        typer.Option(help="tfidf is Video Google's own; topics finds more of the same kind."),
    ] = "default",
    where: Annotated[
        list[str] | None, typer.Option(metavar="CONDITION", help="On a catalogue column, as in 'year>=1950'.")
    ] = None,
    sheet: SheetOption = None,
    export: ExportOption = None,
    format: FormatOption = "table",
) -> None:
    """Find where else a picture, or a thing in it, appears."""
    time, region = None if at is None else parse_time(at), None if box is None else parse_box(box)
    from framesift.pipeline.query import Index

    opened = Index.open(index)
    picture = opened.read(file, at=time, page=page, box=region)
    hits = opened.search_picture(picture, top=top, ranking=ranking, where=where or ())
    print_hits(hits, format)
    if sheet:
        from framesift.pipeline.query.sheet import draw_sheet

        save_sheet(draw_sheet(opened, picture, hits), sheet)
    if export:
        shots = [(hit.source, hit.start, hit.end) for hit in hits if hit.verified]
        write_export(export, [(path, start, end) for path, start, end in shots if start is not None and end])


def print_hits(hits: Sequence["Hit"], format: str) -> None:
    """Print hits with their catalogue columns: nested in JSON, and beside the rest otherwise."""
    from framesift.pipeline.query.hit import FIELDS, as_table

    if format == "json":
        fields = [*FIELDS, *["columns"] * any(hit.columns for hit in hits)]
        rows = [{name: getattr(hit, name) for name in fields} for hit in hits]
    else:
        rows, fields = as_table(hits, [name for name in FIELDS if name != "outline" or format == "csv"])
    print_rows(rows, fields, format)
    if not hits and format == "table":
        say("Nothing matches.")
