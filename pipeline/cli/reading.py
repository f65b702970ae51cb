"""Commands that only read an index. None of them loads Dask."""

import typer

from framesift import pipeline
from framesift.pipeline.cli.options import FormatOption, IndexArgument
from framesift.pipeline.cli.output import print_record, print_rows, say


def info(index: IndexArgument, format: FormatOption = "table") -> None:
    """Count what an index holds."""
    from framesift.pipeline.store.manifest import read_summary

    print_record(read_summary(index), format)


def errors(index: IndexArgument, format: FormatOption = "table") -> None:
    """List the sources that failed, are partial or were skipped, and why."""
    from framesift.pipeline.store.snapshot import Snapshot

    rows = Snapshot.open(index).errors()
    print_rows(rows, ["source", "status", "reason"], format)
    if not rows and format == "table":
        say("Every source is indexed.")


def verify(index: IndexArgument, format: FormatOption = "table") -> None:
    """Check every file of an index against its checksum."""
    problems = pipeline.verify(index)
    if format == "table":
        print_rows([{"problem": problem} for problem in problems], ["problem"], format)
    else:
        print_record({"ok": not problems, "problems": problems}, format)
    if problems:
        say("The index is not intact. `framesift retrain` rebuilds damaged segments from the sources.")
        if any("/analyses/" in problem for problem in problems):
            say("`framesift forget` deletes a damaged analysis, which its own command then makes again.")
        raise typer.Exit(1)
    if format == "table":
        print("The index is intact.")
