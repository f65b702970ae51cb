"""A report of each of the latest runs, as plain JSON. They are no part of the published state."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from framesift.pipeline.store.folder import Folder

Report = dict[str, Any]

KEPT = 100
_PARENT = "reports"
_OUR_NAMES = re.compile(r"\d{8}T\d{12}Z\.json")


def write_report(folder: Folder, report: Report) -> None:
    """Add a report, and delete the oldest beyond those that are kept."""
    name = f"{_PARENT}/{datetime.now(UTC):%Y%m%dT%H%M%S%fZ}.json"
    folder.write(name, [json.dumps(report, indent=1).encode()])
    for old in _names(folder)[:-KEPT]:
        folder.delete(old)


def read_reports(folder: Folder) -> list[Report]:
    """Give the reports, the oldest first."""
    reports = []
    for name in _names(folder):
        with suppress(FileNotFoundError, ValueError):  # it is being written or deleted, or was cut short
            reports.append(json.loads(folder.read(name)))
    return reports


def _names(folder: Folder) -> list[str]:
    return [f"{_PARENT}/{name}" for name in folder.names(_PARENT) if _OUR_NAMES.fullmatch(name)]
