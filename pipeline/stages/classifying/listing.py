"""List the pictures of a folder, a catalogue or an index, each with its label if it has one."""

import unicodedata
from collections.abc import Iterable, Sequence

from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.locations import Location, absolute, below, exists, file_system, join, levels, split
from framesift.pipeline.stages.catalogue import is_catalogue
from framesift.pipeline.stages.classifying.examples import Example, Examples
from framesift.pipeline.stages.listing import list_sources
from framesift.pipeline.store.manifest import MARKER
from framesift.pipeline.store.segment import Segment
from framesift.pipeline.store.snapshot import Snapshot
from framesift.pipeline.store.sources import Source
from framesift.pipeline.text import printable
from framesift.tasks.errors import FramesiftError


def is_index(location: Location) -> bool:
    return exists(join(absolute(location), MARKER))


def list_examples(runner: Runner, location: Location) -> Examples:
    """The pictures in order of source, and the sources that are known to be of no use."""
    location = absolute(location)
    examples = _keyframes(runner, Snapshot.open(location)) if is_index(location) else _files(runner, location)
    if not examples.examples:
        raise FramesiftError(f"There are no pictures in {location}.")
    return examples


def _files(runner: Runner, location: str) -> Examples:
    listing = list_sources([location])
    sources = sorted(listing.sources.values())
    usable = [source for source in sources if source.status == "indexed"]
    files, path = file_system(location)
    if is_catalogue(location):
        labels = list(map(_column_label, usable))
    else:
        labels = _folder_labels(usable, location if files.isdir(path) else None)
    examples = Examples(
        runner, [Example(source.path, label) for source, label in zip(usable, labels, strict=True)]
    )
    for source in sources:
        if source.status == "failed":
            examples.leave_out(source.path, source.reason)
        elif source.status == "skipped":
            examples.unread[source.path] = source.reason
    return examples


def keyframe_examples(snapshot: Snapshot) -> list[Example]:
    """An index's keyframes, labelled by its catalogue, or else by its folders."""
    usable = [source for source in snapshot.sources() if source.searchable]
    labels = list(map(_column_label, usable))
    if not any(labels):
        labels = _folder_labels(usable, None)
    named = {source.id: (source.path, label) for source, label in zip(usable, labels, strict=True)}
    examples = []
    for keyframe in snapshot.live.tolist():
        row = Segment.row(*snapshot.locate(keyframe))
        examples.append(Example(*named[row.source], row.page, row.time, keyframe))
    return sorted(examples, key=lambda example: (example.source, example.page or 0, example.time or 0))


def _keyframes(runner: Runner, snapshot: Snapshot) -> Examples:
    unread = {row["source"]: row["reason"] for row in snapshot.errors() if row["status"] != "partial"}
    return Examples(runner, keyframe_examples(snapshot), snapshot, unread)


def _column_label(source: Source) -> str | None:
    return next((_spelled(value) for name, value in source.columns if name.casefold() == "label"), None)


def _folder_labels(sources: Sequence[Source], root: str | None) -> list[str | None]:
    """The first folder below `root`, which defaults to the deepest one that holds all the sources."""
    root = root or _common_folder({split(source.path)[0] for source in sources})
    routes = [(below(root, source.path) or "").partition("/") for source in sources]
    return [_spelled(first) if deeper else None for first, deeper, _ in routes]


def _common_folder(folders: Iterable[str]) -> str:
    routes = list(map(levels, folders))
    shared = set.intersection(*map(set, routes)) if routes else set()
    return max(shared, key=len, default="")


def _spelled(label: str) -> str:
    """Spell alike what looks alike: macOS decomposes accents, and spreadsheets hold no-break spaces."""
    return unicodedata.normalize("NFC", printable(label)).replace("\xa0", " ")
