"""How names, times, boxes and tables are written by and for people."""

import csv
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

from framesift.tasks.errors import UsageError

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")  # these would steer a terminal
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def printable(text: str) -> str:
    r"""Spell the bytes of a file name that aren't UTF-8 as \xe9 and the like."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def clock(seconds: float) -> str:
    """Write a time as h:mm:ss.s."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"


def plain(text: str) -> str:
    """Make `text` printable, with its control characters spelled out."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], printable(text))


def write_csv(file: TextIO, rows: Iterable[Mapping[str, Any]], fields: Sequence[str]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_cell, fields))
    writer.writerows([_cell(row.get(name)) for name in fields] for row in rows)


def parse_box(text: str) -> tuple[float, float, float, float]:
    try:
        x0, y0, x1, y1 = corners = [float(number) for number in text.strip("()[] ").replace(",", " ").split()]
    except ValueError:
        corners = [math.nan]
    if not all(map(math.isfinite, corners)):
        raise UsageError(f"A box is four numbers of pixels, X0,Y0,X1,Y1, not {text!r}.")
    return x0, y0, x1, y1


def _cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value)
    # A spreadsheet would run such a cell as a formula; the apostrophe is its own mark for text.
    return "'" * bool(_FORMULA.match(value) and not _NUMBER.fullmatch(value)) + plain(value)
