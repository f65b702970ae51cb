"""The classify command."""

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from framesift import pipeline
from framesift.pipeline.cli.computing import computing
from framesift.pipeline.cli.options import FormatOption, picture_option
from framesift.pipeline.cli.output import print_record, print_rows, say

if TYPE_CHECKING:
    from distributed import Client

_METHODS = (
    "spm (default), knn, naive-bayes, gaussian-bayes, weighted-iso, iso-ada, eigenfaces or constellation."
)
_PICTURES = "A folder of class folders, a catalogue with a label column, or an index"
_MOST_LISTED = 1000  # predictions in a table


def _number(help: str) -> Any:
    return typer.Option(metavar="N", help=help)


@computing
def classify(
    train: Annotated[str, typer.Argument(metavar="TRAIN", help=f"{_PICTURES}; or a saved model.")],
    test: Annotated[
        str | None, typer.Argument(metavar="TEST", help=f"{_PICTURES}. It needs no labels.")
    ] = None,
    method: Annotated[str | None, typer.Option(metavar="NAME", help=_METHODS)] = None,
    over: Annotated[
        Literal["residuals", "pyramids", "words", "topics", "pixels"] | None,
        typer.Option(help="The vectors that pictures are compared by."),
    ] = None,
    prepare: Annotated[
        Literal["none", "centre", "standardise", "whiten"] | None,
        typer.Option(help="What is done to the vectors first."),
    ] = None,
    components: Annotated[int | None, _number("Principal components to keep.")] = None,
    words: Annotated[int | None, _number("The size of the vocabulary.")] = None,
    levels: Annotated[int | None, _number("A pyramid's finest level has 2^N × 2^N cells.")] = None,
    step: Annotated[int | None, _number("Pixels between dense patches: 4, 8, 12 or 16.")] = None,
    scales: Annotated[int | None, _number("Sizes of dense patches.")] = None,
    topics: Annotated[int | None, _number("Topics, with --over topics.")] = None,
    neighbours: Annotated[int | None, _number("Neighbours, for the methods that have them.")] = None,
    dimensions: Annotated[int | None, _number("Of the embedding of weighted-iso and iso-ada.")] = None,
    rejection: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Of known people's photos, that eigenfaces may call unknown."),
    ] = None,
    parts: Annotated[int | None, _number("Parts of a constellation.")] = None,
    rotation: Annotated[bool | None, typer.Option(help="Let a constellation turn by any angle.")] = None,
    context: Annotated[
        bool | None, typer.Option(help="Judge by all regions too, not only by a constellation's parts.")
    ] = None,
    save: Annotated[
        str | None, typer.Option(metavar="MODEL.npz", help="Keep the model in this file.")
    ] = None,
    store: Annotated[bool, typer.Option(help="Keep the labels in TEST, if that is an index.")] = True,
    sheet: Annotated[Path | None, picture_option("Draw the confusion matrix.")] = None,
    model_sheet: Annotated[Path | None, picture_option("Draw the eigenfaces or the constellation.")] = None,
    format: FormatOption = "table",
    *,
    client: "Client | None",
    workers: int | None,
) -> None:
    """Learn classes from labelled pictures, and label others."""
    asked = {name: value for name, value in locals().items() if value is not None and name != "format"}
    result = pipeline.classify(**asked, lazy=True, progress=True)
    if format == "json":
        _print_json(result)
    elif format == "table" and result["classes"]:
        _print_accuracies(result)
    elif format == "table" and len(result["predictions"]) > _MOST_LISTED:
        sizes = Counter(row["label"] for row in result["predictions"]).most_common()
        print_rows(
            [{"label": label, "pictures": size} for label, size in sizes], ["label", "pictures"], format
        )
        say("--format csv lists each picture's label.")
    else:
        print_rows(result["predictions"], ["source", "page", "time", "label", "score", "truth"], format)
    if left_out := len(result["left_out"]):
        say(f"Files left out: {left_out:,}. --format json lists them, each with its reason.")
    if save:
        say(f"Saved the model. `framesift classify {save} TEST` uses it.")


def _print_json(result: Mapping[str, Any]) -> None:
    """One prediction at a time, so that they are never all in memory."""
    rest = json.dumps({name: value for name, value in result.items() if name != "predictions"}, indent=2)
    print(rest.removesuffix("\n}"), '"predictions": [', sep=",\n  ", end="")
    for number, row in enumerate(result["predictions"]):
        print("," * bool(number), json.dumps(row), sep="\n    ", end="")
    print("\n  ]\n}")


def _print_accuracies(result: Mapping[str, Any]) -> None:
    print_rows(result["classes"], ["label", "pictures", "accuracy"], "table")
    print()
    print_record({name: value for name, value in result.items() if isinstance(value, str | float)}, "table")
