"""What a sandbox is doing, kept in a small file that outlives its crash and wakes no other process."""

import os
import pickle
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

_LAYOUT = struct.Struct("Q??")  # a State; the pickled suspect follows


class State(NamedTuple):
    """It changes with every step of progress."""

    steps: int = 0
    suspecting: bool = False
    reading: bool = False


class Watch:
    """The sandbox's side. Outside a sandbox it records nothing."""

    def __init__(self) -> None:
        self.descriptor: int | None = None
        self._state = State()

    @contextmanager
    def suspecting(self, item: object) -> Iterator[None]:
        """Have a crash or a hang inside this block put down to `item`."""
        self._write(pickle.dumps(item), _LAYOUT.size)
        self.step(suspecting=True)
        try:
            yield
        finally:
            self.step(suspecting=False)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Have a hang inside this block put down to the storage."""
        self.step(reading=True)
        try:
            yield
        finally:
            self.step(reading=False)

    def step(self, **changes: bool) -> None:
        """Report progress, which puts off the deadline."""
        self._state = self._state._replace(steps=self._state.steps + 1, **changes)
        self._write(_LAYOUT.pack(*self._state), 0)

    def _write(self, content: bytes, offset: int) -> None:
        if self.descriptor is not None:
            os.pwrite(self.descriptor, content, offset)


watch = Watch()


def read_state(descriptor: int) -> State:
    return State(*_LAYOUT.unpack(os.pread(descriptor, _LAYOUT.size, 0).ljust(_LAYOUT.size, b"\0")))


def read_suspect(descriptor: int) -> object:
    """Give the item that a dead sandbox was decoding, if any."""
    if not read_state(descriptor).suspecting:
        return None
    return pickle.loads(os.pread(descriptor, os.fstat(descriptor).st_size, _LAYOUT.size))
