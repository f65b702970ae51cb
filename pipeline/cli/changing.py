"""Commands that change an index."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

import typer

from framesift import pipeline
from framesift.pipeline.cli.computing import computing, resumable
from framesift.pipeline.cli.options import FormatOption, IndexArgument
from framesift.pipeline.cli.output import print_record, say
from framesift.pipeline.cluster import DEFAULT_TIMEOUT
from framesift.pipeline.settings import read_settings
from framesift.tasks.features.settings import PRESETS, Detector

if TYPE_CHECKING:
    from distributed import Client

Sources = Annotated[
    list[str],
    typer.Argument(
        metavar="SOURCE...",
        help="Files, folders, globs, URLs, or CSV or Parquet catalogues with a path column.",
    ),
]
Strict = Annotated[
    bool, typer.Option("--strict", help="Exit with 1 if any source failed, wholly or in part.")
]
Timeout = Annotated[
    float,
    typer.Option(metavar="SECONDS", help="Give up on a file whose decoder makes no progress for so long."),
]


@computing
def build(
    sources: Sources,
    out: Annotated[str, typer.Option(metavar="INDEX", help="A new folder, or an index to bring up to date.")],
    preset: Annotated[str | None, typer.Option(metavar="|".join(PRESETS), help="Speed or accuracy.")] = None,
    detector: Annotated[Detector | None, typer.Option(help="The kind of region to describe.")] = None,
    pixels: Annotated[
        int | None, typer.Option(metavar="N", help="Scale pictures to about this size.")
    ] = None,
    max_features: Annotated[int | None, typer.Option(metavar="N", help="Features of one picture.")] = None,
    words: Annotated[int | None, typer.Option(metavar="N", help="Fix the size of the vocabulary.")] = None,
    keep_descriptors: Annotated[bool | None, typer.Option(help="Also store the SIFT descriptors.")] = None,
    stability: Annotated[bool | None, typer.Option(help="Keep only video features that persist.")] = None,
    settings: Annotated[
        str | None, typer.Option(metavar="FILE.toml", help="Settings; flags override them.")
    ] = None,
    vocabulary: Annotated[
        str | None, typer.Option(metavar="INDEX", help="Share this index's vocabulary.")
    ] = None,
    encode: Annotated[bool, typer.Option("--encode", help="Also store bags of words and pyramids.")] = False,
    topics: Annotated[
        int | None, typer.Option(min=1, metavar="K", help="Also find this many topics.")
    ] = None,
    timeout: Timeout = DEFAULT_TIMEOUT,
    strict: Strict = False,
    format: FormatOption = "table",
    *,
    client: "Client | None",
    workers: int | None,
) -> None:
    """Index photos and video. Run again, it reads only what is new or changed."""
    flags = {
        "preset": preset,
        "detector": detector,
        "pixels": pixels,
        "max_features": max_features,
        "words": words,
        "keep_descriptors": keep_descriptors,
        "stability": stability,
    }
    changes = read_settings(settings) if settings else {}
    changes |= {name: value for name, value in flags.items() if value is not None}
    summary = pipeline.build(
        sources,
        out,
        client,
        settings=changes,
        vocabulary=vocabulary,
        encode=encode,
        topics=topics,
        workers=workers,
        timeout=timeout,
        progress=True,
    )
    _report(summary, out, strict, format)


@computing
def add(
    index: IndexArgument,
    sources: Sources,
    timeout: Timeout = DEFAULT_TIMEOUT,
    strict: Strict = False,
    format: FormatOption = "table",
    *,
    client: "Client | None",
    workers: int | None,
) -> None:
    """Add new or changed sources to an index."""
    summary = pipeline.add(index, sources, client, workers=workers, timeout=timeout, progress=True)
    _report(summary, index, strict, format)


@computing
def retrain(
    index: IndexArgument,
    timeout: Timeout = DEFAULT_TIMEOUT,
    strict: Strict = False,
    format: FormatOption = "table",
    *,
    client: "Client | None",
    workers: int | None,
) -> None:
    """Read every source again, with a new vocabulary. This also repairs a damaged index."""
    summary = pipeline.retrain(index, client, workers=workers, timeout=timeout, progress=True)
    _report(summary, index, strict, format)


@computing
def remove(
    index: IndexArgument,
    sources: Sources,
    format: FormatOption = "table",
    *,
    client: "Client | None",
    workers: int | None,
) -> None:
    """Take sources out of an index. The files themselves are left alone."""
    print_record(pipeline.remove(index, sources, client, workers=workers), format)


@computing
def compact(
    index: IndexArgument,
    format: FormatOption = "table",
    *,
    client: "Client | None",
    workers: int | None,
) -> None:
    """Erase removed sources' features and thumbnails from the disk."""
    print_record(pipeline.compact(index, client, workers=workers, progress=True), format)


def relocate(
    index: IndexArgument,
    old: Annotated[str, typer.Argument(help="Where the archive, or a part of it, was.")],
    new: Annotated[str, typer.Argument(help="Where it is now.")],
    format: FormatOption = "table",
) -> None:
    """Point an index at an archive that has moved."""
    with resumable():
        print_record(pipeline.relocate(index, old, new), format)


def forget(
    index: IndexArgument,
    analysis: Annotated[str, typer.Argument(help="encoding, topics, embedding, clusters or labels.")],
    format: FormatOption = "table",
) -> None:
    """Delete an analysis from an index."""
    with resumable():
        print_record(pipeline.forget(index, analysis), format)


def _report(summary: Mapping[str, int], index: str, strict: bool, format: str) -> None:
    print_record(summary, format)
    if faulty := summary["failed"] + summary["partial"]:
        say(f"{faulty:,} of the sources failed, wholly or in part. `framesift errors {index}` says why.")
        if strict:
            raise typer.Exit(1)
