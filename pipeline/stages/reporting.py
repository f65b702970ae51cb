"""A run that changes an index: its workers are checked first, and it leaves a report last."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.cluster.usage import OTHER, Ledger, Usage, peak_memory
from framesift.pipeline.stages.editing import changing
from framesift.pipeline.stages.preflight import checking_index
from framesift.pipeline.store.folder import Folder
from framesift.pipeline.store.reports import Report, write_report
from framesift.pipeline.store.writer import Writer
from framesift.tasks.errors import FramesiftError


@contextmanager
def running(runner: Runner, folder: Folder, command: str) -> Iterator[Writer]:
    """As `changing`, for a change that runs jobs. However it ends, it is reported under `command`."""
    with changing(folder) as writer:
        outcome = "failed"
        try:
            with checking_index(runner, folder):
                yield writer
            outcome = "done"
        except KeyboardInterrupt:
            outcome = "stopped"
            raise
        finally:
            try:
                write_report(folder, _report(runner.ledger, command, outcome))
            except (OSError, FramesiftError) as error:  # this must hide neither a success nor its own cause
                if outcome == "done":
                    logging.getLogger("framesift").warning("The run's report was not saved: %s", error)


def _report(ledger: Ledger, command: str, outcome: str) -> Report:
    """It holds no argument, path or message, so neither a credential nor the name of a removed source."""
    ledger.settle()
    total = Usage()
    for account in ledger.stages.values():
        total.add(account.usage)
    stages = [
        {
            "stage": stage.name,
            "seconds": round(account.seconds, 3),
            "done": round(account.done) if account.done else None,
            "unit": stage.unit if account.done else None,
            "per_second": round(account.done / account.seconds, 2) if account.done else None,
            **_figures(account.usage),
        }
        for stage, account in sorted(ledger.stages.items(), key=lambda entry: entry[0] == OTHER)
    ]
    return {
        "command": command,
        "version": version("framesift"),
        "started": datetime.fromtimestamp(ledger.started, UTC).isoformat(timespec="seconds"),
        "outcome": outcome,
        "ended_in": None if outcome == "done" else (ledger.stopped_in or OTHER).name,
        "seconds": round(time.time() - ledger.started, 3),
        **_figures(total),
        "driver_memory": peak_memory(),
        "lost_workers": ledger.lost_workers,
        "stages": stages,
        "workers": [{"worker": name, **_figures(usage)} for name, usage in sorted(ledger.workers.items())],
    }


def _figures(usage: Usage) -> dict[str, Any]:
    return asdict(usage) | {"cpu_seconds": round(usage.cpu_seconds, 3)}
