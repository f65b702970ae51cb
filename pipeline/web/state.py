"""The published state of the index that a request is answered from."""

import logging
import time
import zlib
from functools import cached_property
from typing import Annotated

import anyio
from fastapi import Depends, Request

from framesift.pipeline.locations import Location
from framesift.pipeline.query import Index
from framesift.pipeline.query.map import Map
from framesift.pipeline.secrets import redacted
from framesift.pipeline.store.directory import Directory
from framesift.pipeline.store.manifest import read_manifest
from framesift.pipeline.store.snapshot import Snapshot

_PAUSE = 0.2  # seconds between looks at the manifest
_SLOWNESS = 10  # or this many times what a look took, as in a bucket


def state_name(snapshot: Snapshot) -> str:
    return f"{zlib.crc32(snapshot.manifest.encode()):08x}"


class State:
    """One published state, with its sources sorted and its kernels loaded."""

    def __init__(self, location: Location) -> None:
        self.index = Index.open(location)
        self.snapshot = self.index.snapshot
        self.name = state_name(self.snapshot)
        self.counts = self.snapshot.summary()
        self.directory = Directory(self.snapshot)
        self.index.warm_up()

    @cached_property
    def map(self) -> Map:
        return Map(self.snapshot)


class Follower:
    """Gives each request the latest state. A request keeps its state, whatever is published meanwhile."""

    def __init__(self, location: Location) -> None:
        self._location, self._state = location, State(location)
        self._lock, self._due = anyio.Lock(), 0.0

    async def latest(self) -> State:
        if time.monotonic() >= self._due:
            async with self._lock:
                if time.monotonic() >= self._due:
                    await anyio.to_thread.run_sync(self._follow)
        return self._state

    def _follow(self) -> None:
        snapshot, start = self._state.snapshot, time.monotonic()
        try:
            changed = read_manifest(snapshot.folder) != snapshot.manifest
            pause = _SLOWNESS * (time.monotonic() - start)
            if changed:
                self._state = State(self._location)
        except Exception as error:  # each fsspec back end has errors of its own
            logging.getLogger("framesift").warning(
                "Still serving the index as it was. %s", redacted(str(error))
            )
            pause = _SLOWNESS * (time.monotonic() - start)
        self._due = time.monotonic() + max(pause, _PAUSE)


async def _latest(request: Request) -> State:
    follower: Follower = request.app.state.follower
    return await follower.latest()


Current = Annotated[State, Depends(_latest)]
