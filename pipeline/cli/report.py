"""The report command."""

from typing import Annotated

import typer

from framesift.pipeline.cli.options import FormatOption, IndexArgument
from framesift.pipeline.cli.output import print_record, print_rows
from framesift.tasks.errors import FramesiftError

_TABLES = "stages", "workers"


def report(
    index: IndexArgument,
    every: Annotated[bool, typer.Option("--all", help="Sum up each of the latest runs on a line.")] = False,
    format: FormatOption = "table",
) -> None:
    """Show the last run on an index: time and throughput by stage, retries, and peak memory in bytes."""
    from framesift.pipeline.store.places import folder_at
    from framesift.pipeline.store.reports import read_reports

    if not (reports := read_reports(folder_at(index))):
        raise FramesiftError(f"{index} is no index, or holds no report of a run.")
    last = reports[-1]
    totals = [name for name in last if name not in _TABLES]
    if every:
        print_rows(reports, list(last) if format == "json" else totals, format)
    elif format == "json":
        print_record(last, format)
    elif format == "csv":
        print_rows(last["stages"], list(last["stages"][0]), format)
    else:
        print_record({name: last[name] for name in totals if last[name] is not None}, format)
        for rows in filter(None, map(last.get, _TABLES)):
            print()
            print_rows(rows, list(rows[0]), format)
