"""The command that traces a clip to its sources."""

from dataclasses import asdict, fields
from typing import Annotated

import typer

from framesift.pipeline.cli.export import ExportOption, write_export
from framesift.pipeline.cli.options import FormatOption, IndexArgument
from framesift.pipeline.cli.output import print_rows, say


def locate(
    index: IndexArgument,
    clip: Annotated[str, typer.Argument(metavar="CLIP", help="A video: a file or URL.")],
    export: ExportOption = None,
    format: FormatOption = "table",
) -> None:
    """Find which ranges of which sources a clip or montage was cut from."""
    from framesift.pipeline.query import Index
    from framesift.pipeline.query.locate import locate
    from framesift.tasks.tracing.pieces import Piece

    pieces = locate(Index.open(index), clip)
    print_rows([asdict(piece) for piece in pieces], [field.name for field in fields(Piece)], format)
    if not pieces and format == "table":
        say("No part of the clip is in the index.")
    if export:
        write_export(export, [(piece.source, piece.source_start, piece.source_end) for piece in pieces])
