"""List the pictures of a folder, a catalogue or an index, each with its label if it has one."""

from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.locations import Location, absolute, exists, file_system, join
from framesift.pipeline.stages.catalogue import is_catalogue
from framesift.pipeline.stages.classifying.examples import Example, Examples
from framesift.pipeline.stages.listing import list_sources
from framesift.pipeline.store.labels import column_labels, folder_labels, keyframe_labels
from framesift.pipeline.store.manifest import MARKER
from framesift.pipeline.store.segment import Segment
from framesift.pipeline.store.snapshot import Snapshot
from framesift.tasks.errors import FramesiftError


def list_examples(runner: Runner, location: Location) -> Examples:
    """The pictures in order of source, and the sources that are known to be of no use."""
    location = absolute(location)
    is_index = exists(join(location, MARKER))
    examples = _keyframes(runner, Snapshot.open(location)) if is_index else _files(runner, location)
    if not examples.examples:
        raise FramesiftError(f"There are no pictures in {location}.")
    return examples


def _files(runner: Runner, location: str) -> Examples:
    listing = list_sources([location])
    sources = sorted(listing.sources.values())
    usable = [source for source in sources if source.status == "indexed"]
    files, path = file_system(location)
    paths = [source.path for source in usable]
    if is_catalogue(location):
        labels = column_labels([source.columns for source in usable])
    else:
        labels = folder_labels(paths, location if files.isdir(path) else None)
    examples = Examples(runner, list(map(Example, paths, labels.spelled())))
    for source in sources:
        if source.status == "failed":
            examples.leave_out(source.path, source.reason)
        elif source.status == "skipped":
            examples.unread[source.path] = source.reason
    return examples


def keyframe_examples(snapshot: Snapshot) -> list[Example]:
    """An index's keyframes, labelled by its catalogue, or else by its folders."""
    paths, examples = {source.id: source.path for source in snapshot.sources()}, []
    for keyframe, label in zip(snapshot.live.tolist(), keyframe_labels(snapshot).spelled(), strict=True):
        row = Segment.row(*snapshot.locate(keyframe))
        examples.append(Example(paths[row.source], label, row.page, row.time, keyframe))
    return sorted(examples, key=lambda example: (example.source, example.page or 0, example.time or 0))


def _keyframes(runner: Runner, snapshot: Snapshot) -> Examples:
    unread = {row["source"]: row["reason"] for row in snapshot.errors() if row["status"] != "partial"}
    return Examples(runner, keyframe_examples(snapshot), snapshot, unread)
