"""The duplicates command."""

from dataclasses import fields
from typing import TYPE_CHECKING, Annotated

import typer

from framesift import pipeline
from framesift.pipeline.cli.computing import computing
from framesift.pipeline.cli.options import FormatOption, IndexArgument, SheetOption
from framesift.pipeline.cli.output import print_rows, say
from framesift.pipeline.results import save_sheet

if TYPE_CHECKING:
    from distributed import Client

_FIELDS = ["a", "b", "a_time", "b_time", "inliers", "overlap"]


@computing
def duplicates(
    index: IndexArgument,
    against: Annotated[
        str | None, typer.Option(metavar="OTHER", help="List only what INDEX shares with this index.")
    ] = None,
    groups: Annotated[
        bool, typer.Option("--groups", help="List groups, with the copies to keep, in place of pairs.")
    ] = False,
    sheet: SheetOption = None,
    format: FormatOption = "table",
    *,
    client: "Client | None",
    workers: int | None,
) -> None:
    """List copies and partial copies among stills and shots. It deletes nothing."""
    found = pipeline.duplicates(index, client, against=against, groups=groups, workers=workers, progress=True)
    if found.groups is not None:
        from framesift.pipeline.stages.copies.report import Member

        print_rows(list(map(vars, found.groups)), [field.name for field in fields(Member)], format)
    else:
        pages = ["a_page", "b_page"] * any(pair.a_page or pair.b_page for pair in found.pairs)
        print_rows(list(map(vars, found.pairs)), _FIELDS + pages, format)
    if format == "table" and not (found.groups if groups else found.pairs):
        say("There are no groups of copies." if groups else "There are no duplicates.")
    if sheet:
        save_sheet(found.sheet(), sheet)
