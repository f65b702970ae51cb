"""Inside a sandbox: the process that computes, and that its Dask worker can kill."""

import ctypes
import logging
import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from typing import IO, Any, Literal

from framesift.pipeline.cluster.usage import peak_memory
from framesift.pipeline.cluster.watch import watch

Message = Literal["result", "error", "log", "usage"]

_IDLE_SECONDS = 60  # a sandbox on a user's cluster ends by itself after this long without a job
_TRIM_SECONDS = 0.5  # of work between trims, after each of which the pages have to be faulted in again


def serve(watch_descriptor: int) -> None:
    """Run the jobs that arrive on stdin. End as soon as it closes, which it does when the worker dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the driver to handle
    watch.descriptor = watch_descriptor
    replies = _Replies(os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)  # what a decoder prints must not mix with replies
    logging.getLogger("framesift").addHandler(replies)
    jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(jobs,), daemon=True).start()
    trimmed = 0.0
    with suppress(queue.Empty):
        while True:
            reply = _run(jobs.get(timeout=_IDLE_SECONDS))
            replies.send("usage", (time.process_time(), peak_memory()))
            replies.send(*reply)
            del reply  # it may be large
            if time.process_time() > trimmed + _TRIM_SECONDS:
                trimmed = time.process_time()
                _return_free_memory()
    os._exit(0)


def _return_free_memory() -> None:
    """What glibc keeps for the next picture would otherwise lie under the files that a later stage maps."""
    with suppress(AttributeError):  # another C library
        ctypes.CDLL(None).malloc_trim(0)


def _receive(jobs: queue.SimpleQueue[bytes]) -> None:
    try:
        while True:
            jobs.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _run(job: bytes) -> tuple[Message, Any]:
    try:
        function, arguments = pickle.loads(job)
        return "result", function(*arguments)
    except Exception as error:
        error.add_note(f"In the sandbox:\n{traceback.format_exc()}")
        return "error", error


class _Replies(logging.Handler):
    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__()
        self._stream = stream

    def send(self, message: Message, content: Any) -> None:
        self._stream.write(pickle.dumps((message, content)))
        self._stream.flush()

    def emit(self, record: logging.LogRecord) -> None:
        self.send("log", (record.levelno, record.getMessage()))
