"""Real `dask scheduler` and `dask worker` processes over TLS, and a build that loses one of them."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from distributed import Security

from framesift.pipeline.cluster.commands import key_files, private_flags
from tests.pipeline.archives import FRAMESIFT, wait_until


class Host(NamedTuple):
    address: str = "127.0.0.1"
    enter: tuple[str, ...] = ()  # goes before a command that is to run there


@contextmanager
def daemon(command, log, **options):
    """Run a command in a process group of its own, and kill the group afterwards."""
    with open(log, "w") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def write_keys(folder):
    """Give the flags that name them, which Dask's commands and ours spell alike."""
    folder.mkdir()
    for name, content in key_files(Security.temporary()).items():
        (folder / name).write_text(content)
    return [flag for flag in private_flags(str(folder)) if flag.startswith("--tls")]


@contextmanager
def dask_cluster(scratch, scheduler, workers, environment):
    """Give the options with which to join it, and the workers' processes."""
    keys, file = write_keys(scratch / "keys"), scratch / "scheduler.json"

    def start(role, host, log, *more):
        command = [*host.enter, sys.executable, "-m", f"distributed.cli.dask_{role}", "--protocol=tls", *more]
        command += ["--host", host.address, "--scheduler-file", file, *private_flags(str(scratch / "keys"))]
        return stack.enter_context(daemon(command, log, env=environment))

    with ExitStack() as stack:
        start("scheduler", scheduler, scratch / "scheduler.log", "--port=0")
        logs = [scratch / f"worker-{number}.log" for number in range(len(workers))]
        processes = [
            start("worker", host, log, "--nthreads=1", "--no-nanny", "--name", log.stem)
            for host, log in zip(workers, logs, strict=True)
        ]
        wait_until(lambda: all("Registered to" in log.read_text() for log in logs))
        yield ["--scheduler", str(file), *keys], processes


def build_with_outage(driver, arguments, environment, stage, cut):
    """Call `cut` once a first shard of `stage` is done. Give the build's summary and messages."""
    command = [*driver.enter, *FRAMESIFT, "build", *arguments, "--format=json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment, **pipes) as process:
        try:
            before = ""
            for line in process.stderr:
                before += line
                if line.startswith(stage):
                    cut()
                    break
            output, after = process.communicate(timeout=400)
        finally:
            process.kill()
    assert process.returncode == 0, before + after
    return json.loads(output), before + after


def rankings(index, queries):
    """The hits for each picture and box, in a form that does not depend on where the archive lies."""
    from framesift.pipeline.query import Index

    opened = Index.open(index)
    return [
        [
            (hit.source.rpartition("/")[2], hit.score, hit.inliers)
            for hit in opened.search(file, box=box, top=100)
        ]
        for file, box in queries
    ]
