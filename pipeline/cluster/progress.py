"""Progress of one stage on stderr: a bar on a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import NamedTuple

_SECONDS_BETWEEN_LINES = 15


class Stage(NamedTuple):
    """How a stage is shown."""

    name: str
    unit: str


@contextmanager
def showing(stage: Stage, total: float) -> Iterator[Callable[[float], None]]:
    """Give a function to call with each amount of work done."""
    meter = _Meter(stage, total)
    with _bar(meter) if sys.stderr.isatty() else _lines(meter) as advance:
        yield advance


class _Meter:
    def __init__(self, stage: Stage, total: float) -> None:
        self.stage, self.total, self.done = stage, total, 0.0
        self._start = time.monotonic()

    def __str__(self) -> str:
        elapsed = time.monotonic() - self._start
        counts = f"{self.done:,.0f}/{self.total:,.0f} {self.stage.unit}"
        if not self.done:
            return counts
        rate = self.done / max(elapsed, 1e-3)
        if self.done >= self.total:
            return f"{counts}, {rate:,.1f}/s, took {timedelta(seconds=round(elapsed))}"
        return f"{counts}, {rate:,.1f}/s, {timedelta(seconds=round((self.total - self.done) / rate))} left"


@contextmanager
def _lines(meter: _Meter) -> Iterator[Callable[[float], None]]:
    due = 0.0  # the first result is shown, as it gives the first estimate

    def advance(amount: float) -> None:
        nonlocal due
        meter.done += amount
        if time.monotonic() >= due or meter.done >= meter.total:
            print(f"{meter.stage.name}: {meter}", file=sys.stderr, flush=True)
            due = time.monotonic() + _SECONDS_BETWEEN_LINES

    yield advance


@contextmanager
def _bar(meter: _Meter) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress

    columns = "{task.description:<11}", BarColumn(24), "{task.fields[state]}"
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=4, redirect_stdout=False) as bar:
        task = bar.add_task(meter.stage.name, total=meter.total, state=str(meter))

        def advance(amount: float) -> None:
            meter.done += amount
            bar.update(task, completed=meter.done, state=str(meter))

        yield advance
