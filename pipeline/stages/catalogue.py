"""Read a catalogue: a table with a `path` column, whose other columns are kept with each source."""

import csv
import io
import logging
from collections.abc import Iterator
from itertools import chain, islice
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from framesift.pipeline.locations import file_system, open_file, split
from framesift.pipeline.store.sources import Columns
from framesift.tasks.errors import FramesiftError

_TITLE_ROWS = 50  # rows above the header that are passed over

Rows = Iterator[list[str]]


def is_catalogue(location: str) -> bool:
    if not split(location)[1].lower().endswith((".csv", ".tsv", ".parquet")):
        return False
    files, path = file_system(location)
    return bool(files.isfile(path))


def warn_if_meant_as_catalogue(location: str) -> None:
    """Excel's "Unicode text" ends in .txt, and Dask and Spark save Parquet as a folder."""
    if location.lower().endswith((".txt", ".xls", ".xlsx", ".ods", ".parquet")) and not is_catalogue(
        location
    ):
        logging.getLogger("framesift").warning(
            "%s is not read as a catalogue, which is one .csv, .tsv or .parquet file. "
            "From a spreadsheet, save it as CSV UTF-8.",
            location,
        )


def read_catalogue(location: str) -> Iterator[tuple[str, Columns]]:
    """Yield each row's path, as written, and its other cells as text."""
    read_rows = _parquet_rows if split(location)[1].lower().endswith(".parquet") else _text_rows
    with open_file(location) as file:
        try:
            yield from _records(read_rows(file))
        except UnicodeDecodeError:
            raise FramesiftError(f"The catalogue {location} is not UTF-8. Save it as CSV UTF-8.") from None
        except (csv.Error, pa.ArrowException, ValueError) as error:
            raise FramesiftError(f"Cannot read the catalogue {location}: {error}.") from error


def _records(rows: Rows) -> Iterator[tuple[str, Columns]]:
    header = [name.strip() for name in next(rows, [])]
    names = [name.casefold() for name in header]
    if "path" not in names:
        raise ValueError("it has no column named 'path'")
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise ValueError(f"it has two columns named {twice[0]!r}")
    at = names.index("path")
    for row in rows:
        cells = [cell.strip() for cell in row]
        if any(cells[len(header) :]):
            raise ValueError(
                f"the row {cells[0]!r} has more cells than the header; quote those with separators"
            )
        if at < len(cells) and cells[at] and cells != header:
            pairs = zip(header, cells, strict=False)
            yield cells[at], tuple(pair for place, pair in enumerate(pairs) if place != at and all(pair))


def _text_rows(file: BinaryIO) -> Rows:
    """Yield rows from the header on. The separator is the one that gives a cell named `path`."""
    lines = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
    for line in islice(lines, _TITLE_ROWS):
        # Tab first: a lone column is split at it alone, so its names may hold commas and semicolons.
        for separator in "\t,;|":
            header = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            if "path" in (name.strip().casefold() for name in header):
                rest = chain([line], lines)  # a name may go on to the next line
                return csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
    return iter(())


def _parquet_rows(file: BinaryIO) -> Rows:
    table = pq.ParquetFile(file)
    yield table.schema_arrow.names
    for batch in table.iter_batches():
        for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            yield ["" if cell is None else str(cell) for cell in row]
