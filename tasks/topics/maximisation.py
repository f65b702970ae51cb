"""The M step's work on tables."""

import numpy as np

from framesift.tasks.arrays import Doubles, Floats
from framesift.tasks.kernels.compiler import frozen, kernel
from framesift.tasks.kernels.simd import load, store, total, where
from framesift.tasks.topics.elementary import exp, log
from framesift.tasks.topics.layout import FLOOR, LANES, zeros


def maximise(table: Floats, evidence: Floats, topics: int, smoothing: float) -> Floats:
    """P(word | topic) from the expected counts, with `smoothing` added to each."""
    result = zeros(len(table), topics)
    room = np.zeros(result.shape[1]), np.zeros(result.shape[1], np.float32)
    _maximise(frozen(table), frozen(evidence), topics, np.float32(max(smoothing, FLOOR)), *room, result)
    return result


def tempered(table: Floats, power: float) -> Floats:
    """Each probability to a power of 1 or less."""
    if power == 1:
        return table
    result = zeros(*table.shape)
    _raise(frozen(table), np.float32(power), result)
    return result


@kernel
def _maximise(
    table: Floats,
    evidence: Floats,
    topics: int,
    smoothing: np.float32,
    totals: Doubles,
    scales: Floats,
    result: Floats,
) -> None:
    words, width = table.shape
    for word in range(words):
        for k in range(width):
            totals[k] += table[word, k] * evidence[word, k] + smoothing
    for k in range(topics):
        scales[k] = 1 / totals[k]
    for row in range(0, words * width, width):
        for k in range(0, width, LANES):
            count = load(table, row + k, LANES) * load(evidence, row + k, LANES) + smoothing
            scale = load(scales, k, LANES)
            store(result, row + k, where(scale > 0, max(count * scale, FLOOR), 0))


@kernel
def _raise(table: Floats, power: np.float32, result: Floats) -> None:
    for at in range(0, table.size, LANES):
        value = load(table, at, LANES)
        store(result, at, where(value > 0, exp(log(value) * power), 0))


@kernel
def log_sum(table: Floats) -> float:
    """Σ log P(word | topic)."""
    result = 0.0
    for at in range(0, table.size, LANES):
        value = load(table, at, LANES)
        result += total(where(value > 0, log(value), 0))
    return result
