"""Sheets of the clusters of an index. They need none of the sources."""

from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image

from framesift.pipeline.query.sheet import keyframe_caption
from framesift.pipeline.store.snapshot import Snapshot
from framesift.tasks.arrays import Int64s
from framesift.tasks.media.contact_sheet import contact_sheet

_SHOWN = 36  # keyframes on a cluster's sheet


def members(snapshot: Snapshot) -> dict[int, Int64s]:
    """The keyframes of each cluster, from the nearest to its centre to the farthest."""
    clusters, gaps = (snapshot.rows("clusters", field)[:, 0] for field in ("cluster", "distortion"))
    order = np.lexsort((gaps, clusters))
    numbers, firsts = np.unique(clusters[order], return_index=True)
    return dict(zip(numbers.tolist(), np.split(snapshot.live[order], firsts[1:]), strict=False))


def draw_overview(snapshot: Snapshot) -> Image.Image:
    """Each cluster's most typical keyframe."""
    clusters = members(snapshot)
    captions = [f"cluster {number}  ({len(own):,})" for number, own in clusters.items()]
    return contact_sheet(_thumbnails(snapshot, [own[0] for own in clusters.values()]), captions)


def draw_clusters(snapshot: Snapshot) -> Iterator[tuple[int, Image.Image]]:
    """A sheet for each cluster, with keyframes at even steps from its most typical to its least."""
    for number, own in members(snapshot).items():
        shown = own[np.linspace(0, len(own) - 1, min(len(own), _SHOWN)).round().astype(int)].tolist()
        captions = [keyframe_caption(snapshot.keyframe(*snapshot.locate(keyframe))) for keyframe in shown]
        yield number, contact_sheet(_thumbnails(snapshot, shown), captions)


def _thumbnails(snapshot: Snapshot, keyframes: Sequence[int]) -> list[bytes]:
    return [segment.thumbnail(number) for segment, number in map(snapshot.locate, keyframes)]
