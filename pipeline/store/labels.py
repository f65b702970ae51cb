"""The labels that an archive brings with it: a column of its catalogue, or its folders."""

import os

import numpy as np
import pyarrow.compute as pc

from framesift.pipeline.store.snapshot import Snapshot
from framesift.tasks.arrays import Int64s
from framesift.tasks.errors import UsageError


def keyframe_labels(snapshot: Snapshot, column: str | None) -> tuple[str | None, Int64s]:
    """Say where the labels come from, and number that of each live keyframe; -1 is none.

    Without `column` they come from the one called "label", or else from the folder at which paths part.
    """
    table = snapshot.source_table
    sources = np.concatenate([np.empty(0, np.int64), *(segment.source_ids for segment in snapshot.segments)])
    used, owners = np.unique(sources[snapshot.live], return_inverse=True)
    table = table.select(["path", "columns"]).take(np.asarray(table["id"]).searchsorted(used))
    rows, paths = table["columns"].combine_chunks(), table["path"].combine_chunks()
    names = {name.casefold(): name for name in pc.unique(rows.keys).to_pylist()}
    if name := names.get((column or "label").casefold()):
        origin, cells = f"column {name}", pc.map_lookup(rows, name, "first")
    elif column:
        raise UsageError(
            f"The index has no column {column!r}. It has: {', '.join(names.values()) or 'none'}."
        )
    else:
        ends = [path or "" for path in pc.min_max(paths).as_py().values()]
        root = os.path.commonprefix(ends).rfind("/") + 1  # noqa: RUF071 - commonpath would spoil a URL
        below = pc.utf8_slice_codeunits(paths, root)
        origin, cells = "folders", pc.struct_field(pc.extract_regex(below, "^(?P<first>[^/]*)/"), 0)
    cells = pc.if_else(pc.equal(cells, ""), None, pc.utf8_normalize(cells, "NFC"))
    labels = np.asarray(cells.dictionary_encode().indices.fill_null(-1), np.int64)[owners]
    return origin if (labels >= 0).any() else None, labels
