"""The E step of pLSA and LDA, one document at a time.

In both, a word w of a document falls to topic k in proportion to weights[k] × table[w, k]. That posterior
is never stored. It is added at once to the document's `shares`, the expected count of each topic, and to
the `evidence`, which times the table is the expected count of each word in each topic.
"""

import math
from typing import NamedTuple

import numpy as np

from framesift.tasks.arrays import Doubles, Floats
from framesift.tasks.kernels.compiler import frozen, kernel, routine
from framesift.tasks.kernels.simd import absolute, load, splat, store, total, where
from framesift.tasks.topics.elementary import digamma, exp, greatest, log, log_gamma
from framesift.tasks.topics.layout import FLOOR, LANES, Documents, padded, zeros

_LOG_FLOOR = math.log(FLOOR)
_ZERO = np.float32(0)
_SETTLED = 1e-3  # a document's rounds end once less than this part of its words changes topic


class Question(NamedTuple):
    """What an E step asks of every document. With γ = shares + prior, the weights are either of these:

    - variational: exp E[log θ] for θ ~ Dirichlet(γ);
    - otherwise: (γ / Σγ)^power.
    """

    table: Floats
    prior: Doubles  # (topics,)
    variational: bool = False
    power: float = 1.0
    rounds: int = 1  # the most times that a document's shares are updated


class Statistics(NamedTuple):
    """Sums over documents that have words."""

    evidence: Floats
    objective: float  # Σ count × log Σ weights × table; if variational, the bound less the prior's normaliser
    log_topics: Doubles  # Σ E[log θ], if variational
    sizes: Doubles  # Σ shares
    documents: int


def expect(
    documents: Documents, shares: Floats, question: Question, learn: bool = True
) -> tuple[Floats, Statistics]:
    """Give the shares that follow `shares`, and statistics, which hold evidence only if `learn`."""
    table, prior, variational, power, rounds = question
    after, evidence = padded(shares), zeros(len(table) * learn, len(prior))
    totals = np.zeros((2, table.shape[1]))
    settings = frozen(padded(prior[None])[0]), bool(variational), np.float32(power), int(rounds)
    room, fits = zeros(3, len(prior)), np.empty((2, len(table) + LANES), np.float32)
    objective = _expect(
        documents.frozen(), frozen(table), *settings, after, evidence, totals[0], totals[1], room, fits
    )
    log_topics, sizes = totals[:, : len(prior)]
    return after, Statistics(evidence, objective, log_topics, sizes, int(np.count_nonzero(documents.lengths)))


@kernel
def _expect(
    documents: Documents,
    table: Floats,
    prior: Floats,
    variational: bool,
    power: np.float32,
    rounds: int,
    shares: Floats,
    evidence: Floats,
    log_topics: Doubles,
    sizes: Doubles,
    room: Floats,
    fits: Floats,
) -> float:
    logs, weights, sums = room[0], room[1], room[2]
    objective = 0.0
    for document, length in enumerate(documents.lengths):
        own, left = shares[document], rounds if length else 0
        while left:
            left -= 1
            peak, strength = _weigh(own, prior, variational, power, logs, weights)
            used = _assign(documents, document, table, weights, sums, fits, evidence, not left)
            if not left:
                objective += _log_fit(fits, used)
                if variational:
                    objective += _dirichlet_terms(own, prior, strength, logs, peak, log_topics)
                else:
                    objective += length * (peak - power * math.log(strength))
            if _move(weights, sums, own) < _SETTLED * length:
                left = min(left, 1)
        for k in range(len(sizes) if length else 0):
            sizes[k] += own[k]
    return objective


@routine
def _weigh(
    shares: Floats, prior: Floats, variational: bool, power: np.float32, logs: Floats, weights: Floats
) -> tuple[float, float]:
    """Fill `logs`, unnormalised, and `weights`, scaled to a peak of 1. Give the greatest log, and Σγ."""
    peaks, strengths = splat(np.float32(-np.inf), LANES), splat(_ZERO, LANES)
    for k in range(0, len(prior), LANES):
        gamma = load(shares, k, LANES) + load(prior, k, LANES)
        value = digamma(max(gamma, FLOOR)) if variational else log(max(gamma, FLOOR)) * power
        store(logs, k, value)
        peaks, strengths = max(peaks, value), strengths + gamma
    peak = greatest(peaks)
    for k in range(0, len(prior), LANES):
        store(weights, k, exp(max(load(logs, k, LANES) - peak, _LOG_FLOOR)))
    return peak, total(strengths)


@routine
def _assign(
    documents: Documents,
    document: int,
    table: Floats,
    weights: Floats,
    sums: Floats,
    fits: Floats,
    evidence: Floats,
    last: bool,
) -> int:
    """Fill `sums` with Σ count × table[word] / fit, where fit = weights · table[word].

    Note each word's fit and count in the rows of `fits`, and give how many are noted.
    """
    width, start, stop = len(weights), documents.starts[document], documents.starts[document + 1]
    for k in range(0, width, LANES):
        store(sums, k, splat(_ZERO, LANES))
    # Four words at a time hide each other's latency, and share the loads of the weights and sums.
    for at in range(start, stop, 4):
        a, count_a = _entry(documents, at, stop, width)
        b, count_b = _entry(documents, at + 1, stop, width)
        c, count_c = _entry(documents, at + 2, stop, width)
        d, count_d = _entry(documents, at + 3, stop, width)
        fit_a = fit_b = fit_c = fit_d = splat(_ZERO, LANES)
        for k in range(0, width, LANES):
            weight = load(weights, k, LANES)
            fit_a += weight * load(table, a + k, LANES)
            fit_b += weight * load(table, b + k, LANES)
            fit_c += weight * load(table, c + k, LANES)
            fit_d += weight * load(table, d + k, LANES)
        ratio_a = _note(fits, at - start, total(fit_a), count_a)
        ratio_b = _note(fits, at - start + 1, total(fit_b), count_b)
        ratio_c = _note(fits, at - start + 2, total(fit_c), count_c)
        ratio_d = _note(fits, at - start + 3, total(fit_d), count_d)
        for k in range(0, width, LANES):
            first = load(table, a + k, LANES) * ratio_a + load(table, b + k, LANES) * ratio_b
            second = load(table, c + k, LANES) * ratio_c + load(table, d + k, LANES) * ratio_d
            store(sums, k, load(sums, k, LANES) + (first + second))
        if last and len(evidence):
            for k in range(0, width, LANES):
                weight = load(weights, k, LANES)
                store(evidence, a + k, load(evidence, a + k, LANES) + weight * ratio_a)
                store(evidence, b + k, load(evidence, b + k, LANES) + weight * ratio_b)
                store(evidence, c + k, load(evidence, c + k, LANES) + weight * ratio_c)
                store(evidence, d + k, load(evidence, d + k, LANES) + weight * ratio_d)
    return int(stop - start)


@routine
def _entry(documents: Documents, at: int, stop: int, width: int) -> tuple[int, np.float32]:
    """Where a word's row of a table starts, and its count. Past the end, it is the last word, 0 times."""
    place = np.uint64(min(at, stop - 1))
    return documents.words[place] * width, documents.counts[place] if at < stop else _ZERO


@routine
def _note(fits: Floats, at: int, fit: np.float32, count: np.float32) -> np.float32:
    fits[0, np.uint64(at)], fits[1, np.uint64(at)] = fit, count
    return count / fit


@routine
def _log_fit(fits: Floats, used: int) -> float:
    store(fits[0], used, splat(np.float32(1), LANES))
    store(fits[1], used, splat(_ZERO, LANES))
    sums = splat(_ZERO, LANES)
    for at in range(0, used, LANES):
        sums += log(load(fits[0], at, LANES)) * load(fits[1], at, LANES)
    result: float = total(sums)
    return result


@routine
def _dirichlet_terms(
    shares: Floats, prior: Floats, strength: float, logs: Floats, peak: float, log_topics: Doubles
) -> float:
    """The terms in γ of the bound (Blei et al., equation 15), with the scale that the weights lost."""
    whole = greatest(digamma(splat(strength, LANES)))
    terms = splat(_ZERO, LANES)
    for k in range(0, len(prior), LANES):
        share, alpha, value = load(shares, k, LANES), load(prior, k, LANES), load(logs, k, LANES)
        terms += where(alpha > 0, log_gamma(share + alpha) - share * (value - peak), 0)
    for k in range(len(prior)):
        log_topics[k] += logs[k] - whole
    result: float = total(terms) - math.lgamma(np.float64(strength))
    return result


@routine
def _move(weights: Floats, sums: Floats, shares: Floats) -> float:
    """Replace the shares, and give how many words changed topic."""
    moved = splat(_ZERO, LANES)
    for k in range(0, len(weights), LANES):
        share = load(weights, k, LANES) * load(sums, k, LANES)
        moved += absolute(share - load(shares, k, LANES))
        store(shares, k, share)
    result: float = total(moved) / 2
    return result
