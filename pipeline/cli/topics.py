"""The topics command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from framesift import pipeline
from framesift.pipeline.cli.analyses import SeedOption, given, kept, save_sheets
from framesift.pipeline.cli.computing import computing
from framesift.pipeline.cli.options import FormatOption, IndexArgument, picture_option
from framesift.pipeline.cli.output import print_record
from framesift.pipeline.results import save_sheet
from framesift.tasks.errors import UsageError
from framesift.tasks.topics.settings import Kind, TopicSettings

if TYPE_CHECKING:
    from distributed import Client


@computing
def topics(
    index: IndexArgument,
    model: Annotated[Kind | None, kept("lsa is the baseline.", TopicSettings.model)] = None,
    topics: Annotated[int | None, kept("How many topics.", TopicSettings.topics, "K")] = None,
    seed: SeedOption = None,
    iterations: Annotated[int | None, kept("Of EM, at most.", TopicSettings.iterations, "N")] = None,
    tempered: Annotated[bool | None, kept("Hold EM back from overfitting.", "tempered")] = None,
    sheets: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", file_okay=False, help="Draw each topic's keyframes and top words."),
    ] = None,
    plot: Annotated[Path | None, picture_option("Plot how EM converged.")] = None,
    format: FormatOption = "table",
    *,
    client: "Client | None",
    workers: int | None,
) -> None:
    """Find the topics of an index with LDA or pLSA.

    Settings that aren't given stay as the index has them.
    """
    if plot and model == "lsa":  # found now, not after the index's model is replaced
        raise UsageError("--plot shows how EM converged, and LSA has no EM.")
    settings = given(model=model, topics=topics, seed=seed, iterations=iterations, tempered=tempered)
    print_record(pipeline.topics(index, client, workers=workers, progress=True, **settings), format)
    if sheets or plot:
        _draw(index, sheets, plot)


def _draw(index: str, sheets: Path | None, plot: Path | None) -> None:
    from framesift.pipeline.query.topic_pictures import draw_convergence, draw_topic
    from framesift.pipeline.query.topics import Topics
    from framesift.pipeline.store.snapshot import Snapshot

    found = Topics(Snapshot.open(index))
    if sheets:
        drawn = ((topic.number, draw_topic(found, topic)) for topic in found.listed)
        save_sheets(sheets, "topic", drawn)
    if plot:
        save_sheet(draw_convergence(found.snapshot), plot)
