"""The labels that an archive brings with it: a column of its catalogue, or its folders."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from framesift.pipeline.store.filters import column_cells, spelled_alike
from framesift.pipeline.store.snapshot import Snapshot
from framesift.pipeline.store.sources import Columns
from framesift.pipeline.text import printable
from framesift.tasks.arrays import Int64s
from framesift.tasks.errors import UsageError


class Labels(NamedTuple):
    origin: str | None  # None if nothing is labelled
    names: list[str]
    numbers: Int64s  # places in `names`; -1 is no label

    def spelled(self) -> list[str | None]:
        names = [*self.names, None]
        return [names[number] for number in self.numbers.tolist()]


def keyframe_labels(snapshot: Snapshot, column: str | None = None) -> Labels:
    """Label each live keyframe by `column`, or else by the one called "label", or else by folder."""
    table = snapshot.source_table
    sources = np.concatenate([np.empty(0, np.int64), *(segment.source_ids for segment in snapshot.segments)])
    used, owners = np.unique(sources[snapshot.live], return_inverse=True)
    table = table.select(["path", "columns"]).take(np.asarray(table["id"]).searchsorted(used))
    labels = _by_column(table["columns"].combine_chunks(), column)
    if not (column or labels.origin):
        labels = _by_folder(table["path"].combine_chunks(), None)
    return labels._replace(numbers=labels.numbers[owners])


def column_labels(rows: Sequence[Columns]) -> Labels:
    """Label the rows of a catalogue by its column "label"."""
    return _by_column(pa.array(rows, pa.map_(pa.string(), pa.string())), None)


def folder_labels(paths: Sequence[str], root: str | None) -> Labels:
    """Label files by the first folder below `root`, which defaults to the deepest that holds them all."""
    return _by_folder(pa.array(map(printable, paths), pa.string()), root and printable(root))


def _by_column(rows: pa.Array, column: str | None) -> Labels:
    names = pc.unique(rows.keys).to_pylist()
    spellings = [name for name in names if name.casefold() == (column or "label").casefold()]
    if spellings:  # several, if catalogues differ
        cells = pc.coalesce(*(column_cells(rows, name) for name in spellings))
        return _numbered(f"column {spellings[0]}", cells)
    if column:
        raise UsageError(f"The index has no column {column!r}. It has: {', '.join(names) or 'none'}.")
    return Labels(None, [], np.full(len(rows), -1))


def _by_folder(paths: pa.Array, root: str | None) -> Labels:
    paths = _innermost(paths)
    if root:
        ends = [_innermost(pa.array([root]))[0].as_py().removesuffix("/") + "/"]
    else:
        ends = [path or "" for path in pc.min_max(paths).as_py().values()]
    levels = zip(ends[0].split("/")[:-1], ends[-1].split("/")[:-1], strict=False)  # commonpath spoils a URL
    start = sum(len(name) + 1 for name, _ in takewhile(lambda names: names[0] == names[1], levels))
    folders = pc.extract_regex(pc.utf8_slice_codeunits(paths, start), "^(?P<first>[^/]*)/")
    return _numbered("folders", pc.struct_field(folders, 0))


def _innermost(paths: pa.Array) -> pa.Array:
    """In zip://cats/1.jpg::/data/pets.zip, the folders that count are those within the archive."""
    return pc.replace_substring_regex(paths, r"^(\w+://.*?)::.*", r"\1")


def _numbered(origin: str, cells: pa.Array) -> Labels:
    found = cells.dictionary_encode()
    spelled = list(map(spelled_alike, found.dictionary.to_pylist()))
    places = {name: place for place, name in enumerate(sorted(set(spelled) - {""}))}
    numbers = np.array([*(places.get(name, -1) for name in spelled), -1], np.int64)
    return Labels(origin if places else None, list(places), numbers[np.asarray(found.indices.fill_null(-1))])
