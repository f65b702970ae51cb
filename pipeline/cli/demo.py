"""The command that shows framesift at work."""

from pathlib import Path
from typing import TYPE_CHECKING

from framesift import pipeline
from framesift.pipeline.cli.computing import computing
from framesift.pipeline.cli.options import FormatOption
from framesift.pipeline.cli.output import say
from framesift.pipeline.cli.searching import search

_FOLDER = Path("framesift-demo")
_HITS = 5  # with the query, they fill one row of the sheet

if TYPE_CHECKING:
    from distributed import Client


@computing
def demo(format: FormatOption = "table", *, client: "Client | None", workers: int | None) -> None:
    """Make a short film and some stills in ./framesift-demo, index them, and search them."""
    from framesift.pipeline.demo import make_demo

    index, sheet = _FOLDER / "archive.idx", _FOLDER / "hits.jpg"
    made = make_demo(_FOLDER)
    say(f"$ framesift build {made.archive} --out {index}")
    pipeline.build([made.archive], index, client, workers=workers, progress=True)
    box = ",".join(map(str, made.box))
    say(f"$ framesift search {index} {made.query} --box {box} --top {_HITS} --sheet {sheet}")
    search(str(index), str(made.query), box=box, top=_HITS, sheet=sheet, format=format)
    say(f"Open {sheet} to see the hits.")
