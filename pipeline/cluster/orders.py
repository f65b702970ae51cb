"""What travels to a worker with each job, and what comes back."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from framesift.pipeline.cluster.retries import Supervisor
from framesift.pipeline.cluster.usage import Usage, peak_memory
from framesift.tasks.errors import FramesiftError

_passed: set[str] = set()  # the names of the checks that this process has passed
_checking = threading.Lock()


class UnfitWorkerError(FramesiftError):
    """A worker failed a check. Until the driver has put its name in front, the message starts with a verb."""


class Check(NamedTuple):
    """What each worker must pass before its first job. `test(subject)` raises in a sandbox if not."""

    name: str  # unique
    failing: str  # such as "cannot read the sources"
    test: Callable[[Any], None]
    subject: Any


class Reply(NamedTuple):
    """An error is returned, since Dask would log a raised one as a crash."""

    result: Any
    error: Exception | None
    usage: Usage


@dataclass(frozen=True)
class Orders:
    """How to run the jobs of one run."""

    pool: str | None  # None for no sandbox
    timeout: float
    checks: tuple[Check, ...] = ()

    def carry_out(self, method: Callable[..., Any] | None, *arguments: Any) -> Reply:
        """Pass the checks, and then call a method of a Supervisor, if one is given."""
        supervisor, result, fault = Supervisor(self.pool, self.timeout), None, None
        try:
            self._pass_checks(supervisor)
            result = method(supervisor, *arguments) if method else None
        except Exception as error:
            fault = error
        supervisor.usage.add(Usage(jobs=int(method is not None), worker_memory=peak_memory()))
        return Reply(result, fault, supervisor.usage)

    def _pass_checks(self, supervisor: Supervisor) -> None:
        for check in self.checks:
            with _checking:
                if check.name not in _passed:
                    try:
                        supervisor.run(check.test, check.subject)
                    except (OSError, FramesiftError) as error:
                        raise UnfitWorkerError(f"{check.failing}: {error}") from error
                    _passed.add(check.name)
