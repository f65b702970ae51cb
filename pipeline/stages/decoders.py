"""Decode files for a server, in sandboxes, so that one that crashes or hangs a decoder stops nothing."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from framesift.pipeline.cluster import DEFAULT_TIMEOUT
from framesift.pipeline.cluster.sandbox import Pool, SandboxDiedError
from framesift.pipeline.cluster.watch import watch
from framesift.pipeline.locations import open_file
from framesift.tasks.errors import FramesiftError, UnreadableSourceError

Result = TypeVar("Result")

_NUDGE = 10  # seconds between jobs for idle sandboxes, which would else end and be slow to start again


class Decoders:
    """Sandboxes that have run `warm_up`, as many as there have been calls at once."""

    def __init__(self, warm_up: Callable[[], object]) -> None:
        self._pool = Pool() if os.name == "posix" else None
        self._closed = threading.Event()
        if self._pool:
            self._pool.fill(1, warm_up)
            threading.Thread(target=self._keep_awake, args=(self._pool, warm_up), daemon=True).start()

    def read(self, path: str, function: Callable[..., Result], *arguments: object) -> Result:
        """Give `function(file, *arguments)` for the file at a path or URL."""
        if not self._pool:
            return _read(path, function, *arguments)
        try:
            with self._pool.borrow() as sandbox:
                result: Result = sandbox.call(_read, path, function, *arguments, timeout=DEFAULT_TIMEOUT)
                return result
        except SandboxDiedError as error:
            raise UnreadableSourceError(f"cannot be decoded: the decoder {error}") from None

    def close(self) -> None:
        self._closed.set()
        if self._pool:
            self._pool.close()

    def _keep_awake(self, pool: Pool, job: Callable[[], object]) -> None:
        while not self._closed.wait(_NUDGE):
            with suppress(FramesiftError, OSError), pool.borrow() as sandbox:  # they are lent in rotation
                sandbox.call(job, timeout=DEFAULT_TIMEOUT)


def _read(path: str, function: Callable[..., Result], *arguments: object) -> Result:
    with watch.suspecting(path), open_file(path) as file:
        return function(file, *arguments)
