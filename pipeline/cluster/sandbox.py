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
from framesift.tasks.errors import FramesiftError

Result = TypeVar("Result")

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
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 - closed by `kill`
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", "from framesift.pipeline.cluster.child import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._output,
            env={**os.environ, **_ENVIRONMENT, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )
        self._replies: queue.SimpleQueue[tuple[Message, Any] | None] = queue.SimpleQueue()
        self._unanswered = 0
        threading.Thread(target=self._receive, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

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
        suspect, reading = None, False
        while True:
            try:
                reply = self._replies.get(timeout=None if suspect is None else timeout)
            except queue.Empty:
                self.kill()
                if reading:
                    raise TimeoutError(f"the storage did not answer for {timeout:g} s") from None
                raise SandboxDiedError(f"made no progress for {timeout:g} s", suspect) from None
            if reply is None:
                raise self._death(suspect)
            message, content = reply
            if message == "suspect":
                suspect = content
            elif message == "reading":
                reading = content
            elif message == "log":
                logging.getLogger("framesift").log(*content)
            else:
                self._unanswered -= 1
                if self._unanswered:
                    continue
                if message == "error":
                    raise content
                result: Result = content
                return result

    def kill(self) -> None:
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):  # stuck in the kernel, as on a dead network drive
            self._process.wait(timeout=2)
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        self._output.close()

    def _receive(self) -> None:
        assert self._process.stdout
        with self._process.stdout as replies, suppress(Exception):  # the stream ends, perhaps mid-reply
            while True:
                self._replies.put(pickle.load(replies))
        self._replies.put(None)

    def _death(self, suspect: object) -> SandboxDiedError:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=2)
        status, last_words = self._process.returncode or 0, []
        with suppress(ValueError):  # closed, if it was we who killed it
            self._output.seek(0)
            last_words = self._output.read().decode(errors="replace").splitlines()[-1:]
        self.kill()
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

    def fill(self, count: int, warm_up: Callable[[], object]) -> None:
        """Start sandboxes ahead of need, until there are `count`."""
        with self._lock:
            while len(self._all) < count:
                self._idle.append(self._start())
                self._idle[-1].send(warm_up)

    @contextmanager
    def borrow(self) -> Iterator[Sandbox]:
        with self._lock:
            for dead in [sandbox for sandbox in self._idle if not sandbox.alive]:
                dead.kill()
                self._idle.remove(dead)
                self._all.remove(dead)
            sandbox = self._idle.pop(0) if self._idle else self._start()
        try:
            yield sandbox
        finally:
            with self._lock:
                self._idle.append(sandbox)

    def close(self) -> None:
        """Kill every sandbox, busy or not, and start no more."""
        with self._lock:
            self._closed = True
            for sandbox in self._all:
                sandbox.kill()

    def _start(self) -> Sandbox:
        if self._closed:
            raise FramesiftError("The job was stopped.")
        self._all.append(Sandbox())
        return self._all[-1]
