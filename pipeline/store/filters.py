"""Conditions on catalogue columns, such as `year>=1950`. They are parsed, and never run as code."""

import logging
import operator
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from framesift.tasks.arrays import Bools
from framesift.tasks.errors import UsageError

_log = logging.getLogger("framesift")

_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_COMPARISON = r"(?:<=|>=|!=|<>|==|[<>=~])"
_CONDITION = re.compile(
    rf"""\s*(?P<name>[^<>=!~]+?)\s*(?P<comparison>{_COMPARISON})\s*
    (?P<value>"[^"]*"|'[^']*'|.*?)\s*
    (?:$|\s(?P<joint>and|or)\s(?=[^<>=!~]+{_COMPARISON}))""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_NUMBER = re.compile(r"[-+]?\d*\.?\d+(e[-+]?\d+)?", re.IGNORECASE)
_DATE = re.compile(r"\d{4}(-\d\d(-\d\d)?)?")


def matching_sources(columns: pa.ChunkedArray, conditions: Sequence[str]) -> Bools:
    """Mark the sources, given as their catalogue rows, that meet every condition."""
    rows = columns.combine_chunks()
    names = {spelled_alike(name).casefold(): name for name in pc.unique(rows.keys).to_pylist()}
    matching = np.ones(len(rows), np.bool_)
    for name, comparison, value in (parsed for text in conditions for parsed in _parse(spelled_alike(text))):
        if name.casefold() not in names:
            known = (
                f"It has: {', '.join(sorted(names.values()))}."
                if names
                else "It was not built from a catalogue."
            )
            raise UsageError(f"The index has no column {name!r}. {known}")
        cells = column_cells(rows, names[name.casefold()]).fill_null("").dictionary_encode()
        distinct = list(map(spelled_alike, cells.dictionary.to_pylist()))
        verdicts = _compare(distinct, comparison, value)
        matching &= np.array(verdicts, np.bool_)[np.asarray(cells.indices)]
    return matching


def column_cells(rows: pa.MapArray, name: str) -> pa.Array:
    """One column of some catalogue rows; null where it is empty."""
    return pc.map_lookup(rows, pa.scalar(name, rows.type.key_type), "first")


def spelled_alike(text: str) -> str:
    """Spell alike what looks alike: macOS decomposes accents, and spreadsheets hold no-break spaces."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def _parse(text: str) -> list[tuple[str, str, str]]:
    conditions: list[tuple[str, str, str]] = []
    rest = text
    while rest or not conditions:
        match = _CONDITION.match(rest)
        if not match or (match["joint"] or "").lower() == "or":
            raise UsageError(
                f"Cannot read the condition {text!r}. Write a column, one of = != < <= > >= ~, and a value, "
                "as in year>=1950; join conditions with 'and'."
            )
        conditions.append((_unquoted(match["name"]), match["comparison"], _unquoted(match["value"])))
        rest = rest[match.end() :]
    return conditions


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def _compare(cells: list[str], comparison: str, value: str) -> list[bool]:
    if comparison == "~":
        return [value.casefold() in cell.casefold() for cell in cells]
    if comparison not in _ORDERINGS:
        return [(_text(cell) == _text(value)) == (comparison in ("=", "==")) for cell in cells]
    # Dates such as 01/02/2024 and numbers such as 1,234 have no one meaning, so they are never guessed at.
    if not _NUMBER.fullmatch(value) and not _DATE.fullmatch(value):
        raise UsageError(f"{comparison} takes a number like 1234.5 or a date like 2024-01-31, not {value!r}.")
    verdicts = [_in_order(cell, _ORDERINGS[comparison], value) for cell in cells]
    if odd := [cell for cell, verdict in zip(cells, verdicts, strict=True) if cell and verdict is None]:
        problem = f"Values such as {odd[0]!r} cannot be compared with {value}"
        if all(verdict is None for verdict in verdicts):
            raise UsageError(
                f"{problem}. In the catalogue, write numbers like 1234.5 and dates like 2024-01-31."
            )
        _log.warning("%s, so they do not match.", problem)
    return list(map(bool, verdicts))


def _in_order(cell: str, ordering: Callable[[Any, Any], bool], value: str) -> bool | None:
    if _NUMBER.fullmatch(cell) and _NUMBER.fullmatch(value):
        return ordering(float(cell), float(value))
    date = _DATE.fullmatch(re.split("[T ]", cell)[0])
    if date and _DATE.fullmatch(value) and len(date[0]) >= len(value):
        return ordering(date[0][: len(value)], value)  # all of March is <= 2024-03
    return None


def _text(cell: str) -> str:
    """Equality is of text, as 1.10 may be a shelf mark; but exports do write 1950 as 1950.0."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", cell).casefold()
