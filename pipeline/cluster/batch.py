"""Workers as batch jobs, which dask-jobqueue scripts and submits. The scheduler is in the driver."""

import asyncio
import inspect
import logging
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import uuid
from collections.abc import Awaitable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import dask
from dask_jobqueue.core import Job
from distributed import Client, Scheduler, Security, SpecCluster

from framesift.pipeline.cluster.clients import LOOPBACK, NO_HTTP
from framesift.pipeline.cluster.commands import ENVIRONMENT, key_files, private_flags
from framesift.pipeline.cluster.description import Description
from framesift.tasks.errors import FramesiftError, UsageError

_HOME = "~/.local/state/framesift"  # a cache folder is often a node's own
# A job is one worker with a thread for each core, since sandboxes do the computing.
_FIXED = {"scheduler", "name", "processes", "nanny", "protocol", "security", "worker_command", "config_name"}
_RENAMED = {"extra", "job_extra", "env_extra", "header_skip"}  # by dask-jobqueue, which still takes them
_TYPES: dict[str, type] = {
    **dict.fromkeys(["job_script_prologue", "worker_extra_args", "job_directives_skip"], list),
    **dict.fromkeys(["shared_temp_directory", "log_directory", "interface", "python"], str),
    "scheduler_options": dict,
}
_SCHEDULER_OPTIONS = "host", "port", "interface", "contact_address"
_ENDED_IN_SLURM = (
    "squeue --me --noheader --format=%i --states=boot_fail,cancelled,completed,deadline,failed,"
    "node_fail,out_of_memory,preempted,timeout"
)
_LAST_LINES = 3
_COMMAND_SECONDS = 60

_log = logging.getLogger("framesift")


class BatchFleet:
    """Keeps the jobs of one cluster. What it starts, `stack` ends."""

    def __init__(self, description: Description, stack: ExitStack) -> None:
        self._description, self._stack = description, stack
        self._job_class = _job_class(description)
        self._options = dict(description.options)
        self._wanted = description.jobs
        self._jobs: dict[str, Job] = {}  # by the name of their worker
        self._joined: set[str] = set()

    def start(self, security: Security) -> Client:
        """Start the scheduler. Jobs follow when it is tended."""
        listening = self._options.pop("scheduler_options", {})
        if unknown := listening.keys() - _SCHEDULER_OPTIONS:
            raise UsageError(
                f"scheduler_options takes {', '.join(_SCHEDULER_OPTIONS)}, not {min(unknown)!r}."
            )
        if "host" not in listening:
            listening = {"interface": self._setting("interface"), **listening}
        self._folder = self._private_folder()
        for name, content in key_files(security).items():
            (self._folder / name).touch(0o600)
            (self._folder / name).write_text(content)
        options = {"protocol": "tls", "security": security, "dashboard": False, "dashboard_address": LOOPBACK}
        try:
            self._job("trial", "tls://scheduler:8786")
            with dask.config.set(NO_HTTP):
                cluster = SpecCluster(
                    scheduler={"cls": Scheduler, "options": {"port": 0, **listening, **options}},
                    security=security,
                    silence_logs=logging.CRITICAL,
                )
        except (ValueError, TypeError, RuntimeError) as error:
            raise UsageError(f"Cannot set up the {self._description.kind} cluster: {error}") from error
        self._stack.enter_context(cluster)
        self._stack.callback(lambda: self._cancel(list(self._jobs)))
        self._address = listening.get("contact_address") or cluster.scheduler_address
        return Client(cluster, security=security, set_as_default=False)

    def tend(self, present: Collection[str], stopping: threading.Event) -> None:
        """Replace the jobs whose workers have left. One that never worked is not tried again."""
        self._joined.update(present)
        duds = self._ended([name for name in self._jobs if name not in self._joined])
        for name in duds:
            cause = f"Job {self._jobs[name].job_id} ended before its worker joined. {self._last_words(name)}"
            self._make_do(self._wanted - 1, cause)
        self._cancel(duds + [name for name in self._jobs if name in self._joined and name not in present])
        while len(self._jobs) < self._wanted and not stopping.is_set():
            job = self._job(f"framesift-{uuid.uuid4().hex[:8]}", self._address)
            try:
                _command(job.start())
            except (OSError, RuntimeError, ValueError) as error:
                refusal = " ".join(str(error).rpartition("stderr:")[2].split())
                self._make_do(len(self._jobs), f"{job.submit_command.strip()} did not take a job: {refusal}")
            else:
                self._jobs[job.name] = job

    def _make_do(self, jobs: int, cause: str) -> None:
        if not jobs:
            raise FramesiftError(cause)
        if self._wanted == self._description.jobs:  # the others most likely have the same cause
            _log.warning("Going on with fewer jobs. %s", cause)
        self._wanted = jobs

    def _setting(self, name: str) -> Any:
        """Give an option or, failing that, what the site's configuration of dask-jobqueue has for it."""
        return self._options.get(name, dask.config.get(f"jobqueue.{self._description.kind}.{name}", None))

    def _private_folder(self) -> Path:
        """Make the folder for keys and logs, which only this user can open, and every node must see."""
        parent = Path(self._setting("shared_temp_directory") or _HOME).expanduser().absolute()
        self._options.pop("shared_temp_directory", None)
        if any(map(str.isspace, str(parent))):
            raise UsageError(
                f"Job scripts cannot name {parent}: choose a shared_temp_directory without spaces."
            )
        parent.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="cluster-", dir=parent))
        self._stack.callback(_delete, folder)
        return folder

    def _job(self, name: str, address: str) -> Job:
        # Dask's worker can hang on SIGTERM, and would then outlive its script, so the script kills it.
        at_end = f"pkill -KILL -P $$ || true; touch {shlex.quote(str(self._folder / f'{name}.ended'))}"
        ours = {
            "cores": self._description.cores,
            "memory": self._description.memory,
            "processes": 1,
            "nanny": False,
            "protocol": "tls",
            "python": self._setting("python") or shlex.quote(sys.executable),
            "log_directory": str(self._logs),
            "job_script_prologue": [
                f"trap {shlex.quote(at_end)} EXIT",
                *(self._setting("job_script_prologue") or []),
                *(f"export {variable}={shlex.quote(value)}" for variable, value in ENVIRONMENT.items()),
            ],
            "worker_extra_args": [
                *(self._setting("worker_extra_args") or []),
                *map(shlex.quote, private_flags(str(self._folder))),
            ],
        }
        return self._job_class(address, name=name, **{"job_name": "framesift", **self._options, **ours})

    @property
    def _logs(self) -> Path:
        return Path(self._setting("log_directory") or self._folder / "logs").expanduser().absolute()

    def _ended(self, names: list[str]) -> list[str]:
        """A script notes its own end. SLURM also tells of a job that never got so far."""
        listed = []
        if names and self._description.kind == "slurm":
            with suppress(OSError, subprocess.SubprocessError):
                listed = subprocess.check_output(
                    _ENDED_IN_SLURM.split(), stderr=subprocess.DEVNULL, text=True, timeout=20
                ).split()
        return [n for n in names if self._jobs[n].job_id in listed or (self._folder / f"{n}.ended").exists()]

    def _last_words(self, name: str) -> str:
        logs = sorted(self._logs.glob(f"*{self._jobs[name].job_id}*"), reverse=True)  # errors after output
        if lines := [line for log in logs for line in log.read_text(errors="replace").splitlines() if line]:
            return f"Its log ends: {' | '.join(lines[-_LAST_LINES:])}"
        return f"It left no log in {self._logs}, which every node must see; set shared_temp_directory if not."

    def _cancel(self, names: list[str]) -> None:
        jobs = [self._jobs.pop(name) for name in names]
        for number, job in enumerate(jobs):
            try:
                _command(job.close())
            except OSError as error:
                left = " ".join(job.job_id for job in jobs[number:])
                _log.warning("Run `%s %s`, as that failed here: %s", job.cancel_command, left, error)
                return


def _delete(folder: Path) -> None:
    """Move it aside first, or a job that is ending could leave its note there while it is being emptied."""
    with suppress(OSError):
        folder = folder.rename(folder.with_suffix(".ended"))
    shutil.rmtree(folder, ignore_errors=True)


def _command(call: Awaitable[None]) -> None:
    """Run a command of the batch system, in a thread since a notebook's own has a running loop."""
    with ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(asyncio.run, asyncio.wait_for(call, _COMMAND_SECONDS)).result()
        except TimeoutError:
            raise TimeoutError(f"no answer in {_COMMAND_SECONDS} s") from None


def _job_class(description: Description) -> type[Job]:
    """Find dask-jobqueue's class for this kind of job, and check that it takes the options given."""
    module = import_module(f"dask_jobqueue.{description.kind}")
    found: type[Job] = next(
        value for name, value in vars(module).items() if name.lower() == f"{description.kind}job"
    )
    taken = {
        name
        for base in found.__mro__
        if issubclass(base, Job)
        for name, parameter in inspect.signature(base).parameters.items()
        if parameter.kind is not parameter.VAR_KEYWORD
    }
    directives = dict if description.kind == "htcondor" else list
    known = (taken | _TYPES.keys()) - _FIXED - _RENAMED - {"cores", "memory"}
    description.check_options(known, {**_TYPES, "job_extra_directives": directives})
    return found
