"""Turn sources into units of work, and units into shards."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from framesift.pipeline.cluster.progress import Stage
from framesift.pipeline.cluster.retries import Culprit
from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.locations import split
from framesift.pipeline.stages.changes import digest
from framesift.pipeline.stages.opening import opened
from framesift.pipeline.stages.preflight import check_sources
from framesift.pipeline.store.sources import Source
from framesift.tasks.errors import UnreadableSourceError
from framesift.tasks.media.kinds import may_be_video
from framesift.tasks.media.shots import BLOCK

_RANGE = 4 * BLOCK  # seconds of video in a unit
_PROBES = 64  # videos in a shard of probes
_ONE_SHARD = 16  # keyframes that take less time than starting a cluster
_LIGHTEST, _HEAVIEST = 4, 128  # keyframes in a shard
_BYTES_A_KEYFRAME = 4 << 20  # a still of this size takes about twice as long as a small one


class Unit(NamedTuple):
    """A still or a time range of a video: the least that is recorded as done."""

    order: int  # from its name and size, so it is the same wherever the archive lies
    source: int  # its id
    path: str
    start: float = 0.0
    stop: float = math.inf
    keyframes: int = 1  # roughly how many it will give
    cost: int = 1  # in keyframes
    measured: bool = False  # so it is known to be of a video

    @property
    def key(self) -> tuple[int, float]:
        return self.source, self.start


def plan_units(runner: Runner, sources: Sequence[Source]) -> list[Unit]:
    """List the units of `sources` in a shuffled order, so that any first part of it is a fair sample."""
    check_sources(runner, sources)
    videos = [source.path for source in sources if may_be_video(split(source.path)[1])]
    shards = [videos[start : start + _PROBES] for start in range(0, len(videos), _PROBES)]
    durations: dict[str, float] = {}
    for result in runner.map_shards(_durations, shards, Stage("Measuring", "videos")):
        if not isinstance(result, Culprit):
            durations |= result
    units = [unit for source in sources for unit in _units(source, durations.get(source.path))]
    units.sort(key=attrgetter("path"))  # two passes need no key tuple for each unit
    units.sort(key=attrgetter("order"))
    return units


def cut_shards(runner: Runner, *groups: Sequence[Unit]) -> list[list[Unit]]:
    """Batch each group's units in order. Shards shrink towards its end, so that workers finish together."""
    if sum(unit.cost for units in groups for unit in units) <= _ONE_SHARD:
        return [[unit for units in groups for unit in units]] if any(groups) else []
    shards: list[list[Unit]] = []
    workers = runner.workers
    for units in groups:
        left, room = sum(unit.cost for unit in units), 0
        for unit in units:
            if unit.cost > room:
                shards.append([])
                room = min(max(left // (3 * workers), _LIGHTEST), _HEAVIEST)
            shards[-1].append(unit)
            room -= unit.cost
            left -= unit.cost
    return shards


def _units(source: Source, duration: float | None) -> Iterable[Unit]:
    name = split(source.path)[1]
    if duration is None:
        cost = 1 + source.size // _BYTES_A_KEYFRAME
        yield Unit(digest(name, source.size, 0.0), source.id, source.path, cost=cost)
        return
    # A stated duration may be wrong, so the last range runs to wherever the video ends.
    starts = [number * _RANGE for number in range(max(1, round(duration / _RANGE)))]
    for start, stop in pairwise([*starts, math.inf]):
        seconds = max(1, round((duration if stop == math.inf else stop) - start))
        order = digest(name, source.size, start)
        yield Unit(order, source.id, source.path, start, stop, seconds, seconds, measured=True)


def _durations(paths: Sequence[str]) -> dict[str, float]:
    from framesift.tasks.media.probe import probe

    durations = {}
    for path in paths:
        try:
            with opened(path, path) as file:
                if duration := probe(file).duration:
                    durations[path] = duration
        except UnreadableSourceError:
            continue  # it becomes one unit, which will record the fault
    return durations
