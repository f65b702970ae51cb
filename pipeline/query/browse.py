"""The whole of an index at a glance: its topics and its map."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from framesift.pipeline.query.map import Map
from framesift.pipeline.store.snapshot import Snapshot
from framesift.tasks.arrays import Int64s

_CANDIDATES = 1000  # keyframes of a topic


class Topic(NamedTuple):
    number: int
    share: float
    keyframes: Int64s  # those with most of it, one a still or shot


class Overview:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    @cached_property
    def topics(self) -> list[Topic]:
        """The largest first."""
        snapshot, found = self._snapshot, []
        for number, shares in enumerate(snapshot.rows("topics", "topics").T):
            best = snapshot.live[np.argsort(-shares)[:_CANDIDATES]]
            _, firsts = np.unique(snapshot.groups[best], return_index=True)
            found.append(Topic(number, float(shares.mean()), best[np.sort(firsts)]))
        return sorted(found, key=lambda topic: -topic.share)

    @cached_property
    def map(self) -> Map:
        return Map(self._snapshot)
