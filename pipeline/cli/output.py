"""Print results on stdout and messages on stderr. Users' text stays text in every format."""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from framesift.pipeline.secrets import redacted
from framesift.pipeline.text import clock, plain, write_csv

Row = Mapping[str, Any]

_TIMES = re.compile(r"(.*_)?(time|start|end)")  # fields that hold seconds


def say(message: str) -> None:
    """Print one line on stderr."""
    print(plain(redacted(message)), file=sys.stderr, flush=True)


def print_record(record: Row, format: str) -> None:
    """Print one result, such as a summary."""
    if format == "json":
        print(json.dumps(record, indent=2))
    elif format == "csv":
        print_rows([record], list(record), format)
    else:
        _print_table([[name, _shown(name, value)] for name, value in record.items()], right=[False, True])


def print_rows(rows: Sequence[Row], fields: Sequence[str], format: str) -> None:
    """Print a list of results. A table leaves out the fields that no row has."""
    if format == "json":
        print(json.dumps([{name: row.get(name) for name in fields} for row in rows], indent=2))
    elif format == "csv":
        write_csv(sys.stdout, rows, fields)
    elif rows:
        fields = [name for name in fields if any(row.get(name) is not None for row in rows)]
        cells = [[_shown(name, row.get(name)) for name in fields] for row in rows]
        numbers = [any(type(row.get(name)) in (int, float) for row in rows) for name in fields]
        _print_table([list(map(plain, fields)), *cells], right=numbers)


def _print_table(lines: Sequence[Sequence[str]], right: Sequence[bool]) -> None:
    """Align columns, and never cut or wrap a path."""
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [
            gap + cell if at_right else cell + gap
            for cell, gap, at_right in zip(line, gaps, right, strict=True)
        ]
        print("  ".join(cells).rstrip())


def _shown(name: str, value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float) and _TIMES.fullmatch(name):
        return clock(value)
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.3f}" if isinstance(value, float) else plain(str(value))
