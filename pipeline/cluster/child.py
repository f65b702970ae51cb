"""Inside a sandbox: the process that computes, and that its Dask worker can kill."""

import logging
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, Literal

Message = Literal["result", "error", "log", "suspect", "reading"]

_IDLE_SECONDS = 60  # a sandbox on a user's cluster ends by itself after this long without a job
_replies: IO[bytes] | None = None


def serve() -> None:
    """Run the jobs that arrive on stdin. End as soon as it closes, which it does when the worker dies."""
    global _replies
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the driver to handle
    _replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a decoder prints must not mix with replies
    logging.getLogger("framesift").addHandler(_Forward())
    jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(jobs,), daemon=True).start()
    with suppress(queue.Empty):
        while True:
            _run(jobs.get(timeout=_IDLE_SECONDS))
    os._exit(0)


@contextmanager
def suspecting(item: object) -> Iterator[None]:
    """Have a crash or a hang inside this block put down to `item`."""
    _send("suspect", item)
    try:
        yield
    finally:
        _send("suspect", None)


@contextmanager
def reading() -> Iterator[None]:
    """Have a hang inside this block put down to the storage. Leaving it counts as progress."""
    _send("reading", True)
    try:
        yield
    finally:
        _send("reading", False)


def report_progress() -> None:
    """Put off the deadline."""
    _send("reading", False)


def _receive(jobs: queue.SimpleQueue[bytes]) -> None:
    try:
        while True:
            jobs.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _run(job: bytes) -> None:
    try:
        function, arguments = pickle.loads(job)
        _send("result", function(*arguments))
    except Exception as error:
        error.add_note(f"In the sandbox:\n{traceback.format_exc()}")
        _send("error", error)


def _send(message: Message, content: Any) -> None:
    if _replies:
        _replies.write(pickle.dumps((message, content)))
        _replies.flush()


class _Forward(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _send("log", (record.levelno, record.getMessage()))
