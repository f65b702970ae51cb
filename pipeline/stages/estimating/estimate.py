"""Foresee the time and disk that a build will take, from a small sample."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from framesift.pipeline.cluster.progress import Stage
from framesift.pipeline.cluster.retries import Culprit
from framesift.pipeline.cluster.runner import Runner
from framesift.pipeline.locations import split
from framesift.pipeline.settings import Settings
from framesift.pipeline.stages.changes import check_first_listing
from framesift.pipeline.stages.editing import Sources, arguments
from framesift.pipeline.stages.estimating.forecast import (
    Draw,
    Rates,
    Sample,
    Tally,
    cpu_seconds,
    disk_bytes,
    draw,
    total,
)
from framesift.pipeline.stages.listing import list_sources
from framesift.pipeline.stages.planning import Unit, plan_units
from framesift.pipeline.stages.preflight import check_sources
from framesift.pipeline.stages.shards import Item, prepare
from framesift.pipeline.store.sources import Source
from framesift.tasks.media.kinds import may_be_video
from framesift.tasks.media.shots import BLOCK
from framesift.tasks.vocabulary.size import sample_size, vocabulary_size

if TYPE_CHECKING:
    from distributed import Client

_STRATA, _STILLS_A_STRATUM = 6, 12
_STILL_BYTES = 1 << 20  # decoding so many costs about as much as describing any picture
_MEASURED_VIDEOS = 256
_VIDEO_SECONDS = 480  # that are tried
_LEAST_RANGES, _MOST_RANGES = 6, 48
_SHARD = 128  # keyframes, so that a sample of stills or short clips starts no cluster


class _Range(NamedTuple):
    bytes_a_second: float
    unit: Unit
    drawn: Draw


def plan(
    sources: Sources,
    client: "Client | None" = None,
    *,
    settings: Mapping[str, Any] | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> dict[str, float]:
    """Count `sources`, and estimate what a first `build` with the same arguments would take.

    `bytes` is the size of the index, and `peak_bytes` includes the work files. Times hold for the machines
    that ran the sample, and leave out waiting for storage.
    """
    chosen = Settings().changed(settings or {})
    with Runner(client, workers, progress=progress) as runner:
        runner.warm_up(partial(prepare, chosen))
        began = time.thread_time()
        listing = list_sources(arguments(sources))
        listing_seconds = time.thread_time() - began
        check_first_listing(listing)
        stills: list[Source] = []
        videos: list[Source] = []
        statuses = Counter[str]()
        for source in listing.sources.values():
            statuses[source.status] += 1
            if source.searchable:
                (videos if may_be_video(split(source.path)[1]) else stills).append(source)
        check_sources(runner, stills + videos)
        ranges, seconds, video_units = _video_ranges(runner, videos)
        tally = _try(runner, chosen, _draw_ranges(ranges, seconds) | _draw_stills(stills))
        words = chosen.words or vocabulary_size(round(tally.features))
        descriptors = min(sample_size(words), round(tally.features))
        rates = runner.call(partial(_try_indexing, chosen, words), descriptors)
        threads = runner.workers
    units = len(stills) + video_units
    busy = min(threads, units)
    shared, alone = cpu_seconds(tally, rates, units, busy)
    final, peak = disk_bytes(tally, rates, chosen, units, words, descriptors)
    return {
        "images": len(stills),
        "videos": len(videos),
        "skipped": statuses["skipped"],
        "failed": statuses["failed"],
        "source_bytes": sum(source.size for kind in (stills, videos) for source in kind),
        "video_hours": round(seconds / 3600, 4),
        "keyframes": round(tally.keyframes),
        "features": round(tally.features),
        "cpu_seconds": math.ceil(shared + alone + listing_seconds),
        "workers": threads,
        "wall_seconds": math.ceil(shared / busy + alone + listing_seconds),
        "bytes": round(final),
        "peak_bytes": round(peak),
    }


def _draw_stills(stills: list[Source]) -> Sample:
    """Cut the stills by size into strata of about equal cost, and take a few evenly from each."""
    stills.sort(key=lambda source: source.size)
    costs = np.cumsum([0, *(source.size + _STILL_BYTES for source in stills)])
    sample: Sample = {}
    for start, stop in pairwise(np.unique(costs.searchsorted(np.linspace(0, costs[-1], _STRATA + 1)))):
        count = min(math.ceil((stop - start) / 3), _STILLS_A_STRATUM)
        weight = float(stop - start) / count
        picked = [stills[start + int((number + 0.5) * weight)] for number in range(count)]
        sample |= {Unit(0, number, still.path): Draw(weight) for number, still in enumerate(picked)}
    return sample


def _video_ranges(runner: Runner, videos: list[Source]) -> tuple[list[_Range], float, int]:
    """Measure some videos. Give their ranges, and the seconds and units of all videos."""
    videos.sort(key=lambda source: source.size)
    weights = draw([source.size + _STILL_BYTES for source in videos], _MEASURED_VIDEOS)
    by_video = defaultdict(list)
    for unit in plan_units(runner, [videos[number]._replace(id=number) for number in weights]):
        by_video[unit.source].append(unit)
    ranges, seconds, units = [], 0.0, 0.0
    for number, own in by_video.items():
        video, weight, duration = videos[number], weights[number], sum(unit.keyframes for unit in own)
        seconds, units = seconds + weight * duration, units + weight * len(own)
        starts = [block * BLOCK for block in range(max(1, round(duration / BLOCK)))]
        for start, stop in pairwise([*starts, math.inf]):
            unit = own[0]._replace(
                order=0, start=start, stop=stop, keyframes=round(min(stop, duration) - start)
            )
            ranges.append(_Range(video.size / duration, unit, Draw(weight, duration)))
    return ranges, seconds, round(units)


def _draw_ranges(ranges: list[_Range], seconds: float) -> Sample:
    if not ranges:
        return {}
    ranges.sort()
    typical = seconds / sum(drawn.weight for _, _, drawn in ranges)
    count = min(max(round(min(_VIDEO_SECONDS, seconds / 3) / typical), _LEAST_RANGES), _MOST_RANGES)
    # A high bit rate means more pixels or more change, and both cost time.
    costs = [drawn.weight * unit.keyframes * math.sqrt(rate + 1) for rate, unit, drawn in ranges]
    chosen = [(ranges[place], like) for place, like in draw(costs, count).items()]
    return {unit: drawn._replace(weight=drawn.weight * like) for (_, unit, drawn), like in chosen}


def _try(runner: Runner, settings: Settings, sample: Sample) -> Tally:
    shards, keyframes = defaultdict(list), 0
    for unit in sample:
        shards[keyframes // _SHARD].append(Item(unit, None))
        keyframes += unit.keyframes
    trial = partial(_try_reading, settings, sample)
    results = runner.map_shards(trial, list(shards.values()), Stage("Trying", "samples"))
    return total(tally for tally in results if not isinstance(tally, Culprit))


def _try_reading(settings: Settings, sample: Sample, items: Sequence[Item]) -> Tally:
    from framesift.pipeline.stages.estimating.trials import try_reading

    return try_reading(settings, sample, items)


def _try_indexing(settings: Settings, words: int, descriptors: int) -> Rates:
    from framesift.pipeline.stages.estimating.trials import try_indexing

    return try_indexing(settings, words, descriptors)
