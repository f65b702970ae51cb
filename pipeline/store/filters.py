"""Conditions on catalogue columns, such as `year>=1950`. They are parsed, and never run as code."""

import logging
import operator
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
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
_NUMBER = re.compile(r"[-+]?\d*\.?\d+")


def matching_sources(columns: pa.ChunkedArray, conditions: Sequence[str]) -> Bools:
    """Mark the sources, given as their catalogue rows, that meet every condition."""
    rows = columns.combine_chunks()
    names = {name.casefold(): name for name in pc.unique(rows.keys).to_pylist()}
    matching = np.ones(len(rows), np.bool_)
    for name, comparison, value in (parsed for text in conditions for parsed in _parse(text)):
        if name.casefold() not in names:
            known = (
                f"It has: {', '.join(sorted(names.values()))}."
                if names
                else "It was not built from a catalogue."
            )
            raise UsageError(f"The index has no column {name!r}. {known}")
        cells = pc.map_lookup(rows, names[name.casefold()], "first").fill_null("").dictionary_encode()
        verdicts = _compare(cells.dictionary.to_pylist(), comparison, value)
        matching &= np.array(verdicts, np.bool_)[np.asarray(cells.indices)]
    return matching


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
    wanted, keys = _key(value), [_key(cell) for cell in cells]
    if comparison not in _ORDERINGS:
        return [(key == wanted) == (comparison in ("=", "==")) for key in keys]
    if odd := [cell for cell, key in zip(cells, keys, strict=True) if cell and type(key) is not type(wanted)]:
        _log.warning("Values such as %r cannot be compared with %r, so they do not match.", odd[0], value)
    return [key != "" and type(key) is type(wanted) and _ORDERINGS[comparison](key, wanted) for key in keys]


def _key(text: str) -> Decimal | str:
    """Numbers compare as numbers, and all else as text of any case."""
    return Decimal(text) if _NUMBER.fullmatch(text) else text.casefold()
