"""Sandboxes, as their Dask worker sees them.

Decoders crash and hang, and a user's workers may be threads with no nanny. So a worker thread only
supervises: each job runs in a child process, which needs neither Dask nor the user's main script.
"""

import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from framesift.pipeline.cluster.child import Message
from framesift.pipeline.cluster.usage import Usage
from framesift.pipeline.cluster.watch import read_state, read_suspect
from framesift.tasks.errors import FramesiftError

Result = TypeVar("Result")

_LOOKS = 20  # at a sandbox within one timeout; counting them, not seconds, forgives a suspended machine
_SERVE = "from framesift.pipeline.cluster.child import serve; serve({})"
_ENVIRONMENT = {
    # One core each: the cluster supplies the parallelism.
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"], "1"),
    **dict.fromkeys(["VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM", "ARROW_IO_THREADS"], "1"),
    # Have glibc keep the memory of one picture for the next, which spares a page fault for every 4 KB.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}


class SandboxDiedError(FramesiftError):
    """A sandbox crashed, was killed, or hung and so had to be."""

    def __init__(self, what_happened: str, suspect: object = None, killed: bool = False) -> None:
        super().__init__(what_happened)
        self.suspect = suspect  # the item that it was decoding, if any
        self.killed = killed  # by someone else


class Sandbox:
    """One child process, which runs one job at a time."""

    def __init__(self) -> None:
        self._output, self._watch = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _SERVE.format(self._watch.fileno())],
            pass_fds=[self._watch.fileno()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._output,
            env={**os.environ, **_ENVIRONMENT, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )
        self._replies: queue.SimpleQueue[tuple[Message, Any] | None] = queue.SimpleQueue()
        self._unanswered, self._killed = 0, False
        self._cpu_seconds, self._charged, self._peak_memory = 0.0, 0.0, 0
        threading.Thread(target=self._receive, daemon=True).start()

    @property
    def alive(self) -> bool:
        return not self._killed and self._process.poll() is None

    def send(self, function: Callable[..., object], *arguments: object) -> None:
        """Start a job whose outcome is of no interest."""
        assert self._process.stdin
        self._unanswered += 1
        with suppress(OSError, ValueError):  # it has died, as its replies will show
            pickle.dump(pickle.dumps((function, arguments)), self._process.stdin)
            self._process.stdin.flush()

    def call(self, function: Callable[..., Result], *arguments: object, timeout: float) -> Result:
        """Run a job. While it suspects an item, it may go `timeout` seconds without progress."""
        self.send(function, *arguments)
        while True:
            message, content = self._next_reply(timeout)
            if message == "log":
                logging.getLogger("framesift").log(*content)
                continue
            if message == "usage":
                self._cpu_seconds, self._peak_memory = content
                continue
            self._unanswered -= 1
            if not self._unanswered:
                if message == "error":
                    raise content
                result: Result = content
                return result

    def take_usage(self) -> Usage:
        """Give what it has used since it was last asked."""
        spent, self._charged = self._cpu_seconds - self._charged, self._cpu_seconds
        return Usage(cpu_seconds=spent, sandbox_memory=self._peak_memory)

    def kill(self) -> None:
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):  # stuck in the kernel, as on a dead network drive
            self._process.wait(timeout=2)
        self._killed = True

    def close(self) -> None:
        """Kill it, and free its files. No call may be running."""
        self.kill()
        for file in (self._process.stdin, self._output, self._watch):
            assert file
            with suppress(OSError):
                file.close()

    def _next_reply(self, timeout: float) -> tuple[Message, Any]:
        state, looks = None, 0
        while looks < _LOOKS:
            try:
                reply = self._replies.get(timeout=min(timeout / _LOOKS, threading.TIMEOUT_MAX))
            except queue.Empty:
                state, former = read_state(self._watch.fileno()), state
                looks = looks + 1 if state.suspecting and state == former else 0
                continue
            if reply is None:
                raise self._death()
            return reply
        self.kill()
        if state and state.reading:
            raise TimeoutError(f"The storage did not answer for {timeout:g} s")
        raise SandboxDiedError(f"made no progress for {timeout:g} s", read_suspect(self._watch.fileno()))

    def _receive(self) -> None:
        assert self._process.stdout
        with self._process.stdout as replies, suppress(Exception):  # the stream ends, perhaps mid-reply
            while True:
                self._replies.put(pickle.load(replies))
        self._replies.put(None)
        self._process.wait()  # one that ends while idle leaves no zombie

    def _death(self) -> SandboxDiedError:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=2)
        self.kill()
        status, suspect = self._process.returncode or 0, read_suspect(self._watch.fileno())
        self._output.seek(0)
        last_words = self._output.read().decode(errors="replace").splitlines()[-1:]
        if status == -signal.SIGKILL:
            return SandboxDiedError("was killed, probably for lack of memory", suspect, killed=True)
        cause = signal.strsignal(-status) if status < 0 else ": ".join([f"exit status {status}", *last_words])
        return SandboxDiedError(f"crashed ({cause})", suspect)


class Pool:
    """The sandboxes of one process. They are reused, since each takes a second to load its kernels."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._all: list[Sandbox] = []
        self._idle: list[Sandbox] = []
        self._closed = False

    @property
    def started(self) -> bool:
        return bool(self._all)

    def fill(self, count: int, warm_up: Callable[[], object]) -> None:
        """Start sandboxes ahead of need, until there are `count`."""
        with self._lock:
            while len(self._all) < count:
                self._idle.append(self._start())
                self._idle[-1].send(warm_up)

    @contextmanager
    def borrow(self) -> Iterator[Sandbox]:
        with self._lock:
            self._discard([sandbox for sandbox in self._idle if not sandbox.alive])
            sandbox = self._idle.pop(0) if self._idle else self._start()
        try:
            yield sandbox
        finally:
            with self._lock:
                if self._closed:
                    sandbox.close()
                else:
                    self._idle.append(sandbox)

    def close_idle(self) -> None:
        with self._lock:
            self._discard(list(self._idle))

    def close(self) -> None:
        """Kill every sandbox, busy or not, and start no more."""
        with self._lock:
            self._closed = True
            for sandbox in self._all:
                sandbox.kill()
            self._discard(list(self._idle))

    def _discard(self, idle: list[Sandbox]) -> None:
        for sandbox in idle:
            sandbox.close()
            self._idle.remove(sandbox)
            self._all.remove(sandbox)

    def _start(self) -> Sandbox:
        if self._closed:
            raise FramesiftError("The job was stopped.")
        self._all.append(Sandbox())
        return self._all[-1]
