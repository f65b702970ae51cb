"""The arithmetic of a plan: which units to try, and what their trials say about the whole."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from framesift.pipeline.settings import Settings
from framesift.pipeline.stages.merging import SEGMENT_FEATURES
from framesift.pipeline.stages.planning import Unit
from framesift.pipeline.stages.sampling import KEYFRAMES_A_UNIT, LEAST_UNITS
from framesift.tasks.features.layout import DIMENSIONS

_SHARD_KEYFRAMES = 128
_ROW_BYTES = 40  # of a keyframe or a source, in Parquet
_DRIVER_SECONDS = 1e-4  # for each unit, to plan it and record its outcome


class Draw(NamedTuple):
    """What a unit of the sample stands for."""

    weight: float  # how many like it there are
    duration: float = 0.0  # of its video


Sample = dict[Unit, Draw]


class Tally(NamedTuple):
    """What decoding and describing gives."""

    seconds: float = 0.0  # of CPU, as are all here
    keyframes: float = 0.0
    features: float = 0.0
    thumbnail_bytes: float = 0.0


class Rates(NamedTuple):
    """What the other steps cost."""

    start: float  # seconds, of one process
    training: float  # seconds in all
    seconds_a_feature: float  # to quantise, write, merge and count it
    bytes_a_feature: float
    bytes_a_word: float  # in each segment in which it occurs
    bytes_a_descriptor: float  # with its geometry
    vocabulary_bytes: int


def total(tallies: Iterable[Tally]) -> Tally:
    return Tally(*map(sum, zip(*tallies, strict=True)))


def draw(sizes: Sequence[float], count: int) -> dict[int, float]:
    """Choose about `count` places at even steps of the running size, and give how many each stands for.

    A large item is the more likely to be chosen. With items sorted by kind, every kind has its share.
    """
    chosen, left = {}, np.asarray(sizes, float)
    if len(left) <= count:
        return dict.fromkeys(range(len(left)), 1.0)
    while count and left[largest := int(left.argmax())] * count >= left.sum():  # it is certain to be chosen
        chosen[largest], left[largest], count = 1.0, 0.0, count - 1
    step = left.sum() / max(count, 1)
    for place in np.cumsum(left).searchsorted((np.arange(count) + 0.5) * step):
        chosen[int(place)] = float(step / left[place])
    return chosen


def cpu_seconds(tally: Tally, rates: Rates, units: int, processes: int) -> tuple[float, float]:
    """Give the time that workers share among them, and that of the driver alone."""
    shared = tally.seconds + tally.features * rates.seconds_a_feature + rates.training
    return shared + processes * rates.start, rates.start + units * _DRIVER_SECONDS


def disk_bytes(
    tally: Tally, rates: Rates, settings: Settings, units: int, words: int, descriptors: int
) -> tuple[float, float]:
    """Give the size of the index, and the peak just before its work files are deleted."""
    features = max(tally.features, 1.0)
    pictures = tally.thumbnail_bytes + tally.keyframes * _ROW_BYTES
    described = features * rates.bytes_a_descriptor

    def segments(features_each: float) -> float:
        count = math.ceil(features / features_each)
        occurring = words * -math.expm1(-features / count / words)
        postings = features * rates.bytes_a_feature + count * occurring * rates.bytes_a_word
        return pictures + postings + described * settings.keep_descriptors

    final = segments(SEGMENT_FEATURES) + rates.vocabulary_bytes + 4 * words + units * _ROW_BYTES
    useful = min(features / units, KEYFRAMES_A_UNIT * settings.features.max_features)
    sampled = min(max(descriptors / useful, LEAST_UNITS) / units, 1)  # of the corpus, for the vocabulary
    training = sampled * (pictures + described) + 2 * descriptors * DIMENSIONS  # as gathered, and as grouped
    return final, final + training + segments(_SHARD_KEYFRAMES * features / max(tally.keyframes, 1))
