"""List the pictures of a folder, a catalogue or an index, each with its label if it has one."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.locations import Location, absolute, exists, file_system, join
from framesift.pipeline.stages.catalogue import is_catalogue
from framesift.pipeline.stages.classifying.examples import Example, Examples
from framesift.pipeline.stages.listing import list_sources
from framesift.pipeline.store.labels import column_labels, folder_labels, keyframe_labels
from framesift.pipeline.store.manifest import MARKER
from framesift.pipeline.store.pieces import numbers
from framesift.pipeline.store.snapshot import Snapshot
from framesift.pipeline.store.sources import source_rows
from framesift.tasks.errors import FramesiftError

_SOURCES = 4096  # rows of an index's table that are unpacked at once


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
    examples = Examples(
        runner, list(map(Example, paths, labels.spelled())), size=sum(source.size for source in usable)
    )
    for source in sources:
        if source.status == "failed":
            examples.leave_out(source.path, source.reason)
        elif source.status == "skipped":
            examples.unread[source.path] = source.reason
    return examples


class KeyframeExamples(Sequence[Example]):
    """An index's keyframes, labelled by its catalogue, or else by its folders. Each is made on demand."""

    def __init__(self, snapshot: Snapshot) -> None:
        table, self._live = snapshot.source_table, snapshot.live
        parts = (source_rows(table.slice(at, _SOURCES)) for at in range(0, len(table), _SOURCES))
        self._paths = [source.path for part in parts for source in part]
        ids, self._pages, self._times = (
            np.concatenate([np.empty(0, np.int64), *(numbers(own.table[name]) for own in snapshot.segments)])[
                self._live
            ]
            for name in ("source", "page", "time")
        )
        self._sources = numbers(table["id"]).searchsorted(ids)
        self._labels = keyframe_labels(snapshot).spelled()
        ranks = np.argsort(sorted(range(len(self._paths)), key=self._paths.__getitem__))
        self._order = np.lexsort((self._times, self._pages, ranks[self._sources]))

    def __len__(self) -> int:
        return len(self._order)

    def __getitem__(self, place: Any) -> Any:
        at = self._order[place]
        page, time = self._pages.item(at), self._times.item(at)
        return Example(
            self._paths[self._sources[at]],
            self._labels[at],
            None if math.isnan(page) else int(page),
            None if math.isnan(time) else time,
            self._live.item(at),
        )


def _keyframes(runner: Runner, snapshot: Snapshot) -> Examples:
    unread = {row["source"]: row["reason"] for row in snapshot.errors() if row["status"] != "partial"}
    return Examples(runner, KeyframeExamples(snapshot), snapshot, unread)
