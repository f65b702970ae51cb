"""Singular vectors of the counts: LSA itself, and the topics from which EM starts."""

import numpy as np
from scipy.linalg import qr

from framesift.tasks.arrays import Doubles, Floats
from framesift.tasks.kernels.compiler import frozen, kernel
from framesift.tasks.kernels.simd import load, store
from framesift.tasks.topics.blocks import HELD_OUT, Block, Blocks
from framesift.tasks.topics.layout import FLOOR, LANES, Documents, padded, zeros

_SPARE = 16  # vectors beyond those wanted, which speed up the last of those
_START_PASSES, _LSA_PASSES = 5, 12
_NOISE = 0.2  # EM can't raise a probability from zero, nor part equal topics
_REAL = 0.2  # the least part of a vector's variance that held-out words must bear out
_NEGLIGIBLE = 1e-12  # of the greatest eigenvalue of a Gram matrix


def singular_vectors(blocks: Blocks, words: int, count: int, seed: int) -> Floats:
    """LSA's basis, a column a vector. Columns beyond the rank of the counts are zero."""
    basis = _leading(blocks, np.ones((words, 1), np.float32), False, count, _LSA_PASSES, seed)
    return np.where(
        basis.max(axis=0) < -basis.min(axis=0), -basis, basis
    )  # the top word counts for, not against


def starting_table(blocks: Blocks, words: int, topics: int, seed: int) -> Floats:
    """Guess P(word | topic). From a random start, EM often merges two topics and splits a third.

    The topics span the leading singular vectors of the scaled counts. Pivoted QR picks a word for each that
    is both frequent and unlike the others picked, and the basis is turned so that it has only one of them.
    A vector that held-out words don't bear out is chance, and gives way to a random topic.
    """
    frequencies = blocks.reduce(_frequencies, words)[:, None]
    frequencies = (frequencies / (frequencies.mean() or 1)).astype(np.float32)
    roots = np.sqrt(frequencies + 1)  # without the 1, rare words would lead
    basis = _leading(blocks, 1 / roots, True, topics, _START_PASSES, seed)
    repeated, seen = blocks.reduce(_agreement, padded(basis / roots))[:, :topics]
    basis = basis[:, (repeated > _REAL * seen) | (np.arange(topics) == 0)]
    anchors = qr(basis.T, mode="r", pivoting=True, check_finite=False)[1][: basis.shape[1]]
    guess = np.zeros((words, topics), np.float32)
    guess[:, : len(anchors)] = np.maximum(basis @ np.linalg.pinv(basis[anchors], 1e-4), 0) * roots
    noise = np.random.default_rng(seed).standard_exponential(guess.shape, np.float32) * frequencies
    return padded(_normalised((1 - _NOISE) * _normalised(guess) + _NOISE * _normalised(noise) + FLOOR))


def project(documents: Documents, table: Floats) -> Floats:
    """counts @ table."""
    projections = zeros(len(documents.lengths), table.shape[1])
    _multiply(documents.frozen(), frozen(table), False, projections, zeros(0, table.shape[1]))
    return projections


def _leading(blocks: Blocks, scales: Floats, by_length: bool, count: int, passes: int, seed: int) -> Floats:
    """Subspace iteration on the counts, times `scales` by word and, if asked, over √length by document."""
    basis = np.random.default_rng(seed).random((len(scales), count + _SPARE), np.float32) - 0.5
    for _ in range(passes):
        product = blocks.reduce(_product, (padded(basis * scales), by_length))[:, : count + _SPARE]
        product = np.multiply(product, scales, dtype=np.float64)
        values, vectors = np.linalg.eigh(product.T @ product)
        lengths = np.sqrt(np.where(values > _NEGLIGIBLE * values[-1], values, np.inf))
        basis = (product @ (vectors / lengths)[:, ::-1].copy()).astype(np.float32)
    return basis[:, :count]


def _normalised(columns: np.ndarray) -> Floats:
    """A column of zeros stays so."""
    result: Floats = columns / np.maximum(columns.sum(axis=0, dtype=np.float64), FLOOR).astype(np.float32)
    return result


def _frequencies(block: Block, words: int) -> Doubles:
    return np.bincount(block.training.words, block.training.counts, words).astype(np.float64)


def _agreement(block: Block, table: Floats) -> Doubles:
    """For each vector, its covariance between training and held-out words, and its variance in the former."""
    seen = project(block.training, table)
    unseen = project(block.held_out, table) * ((1 - HELD_OUT) / HELD_OUT) if block.held_out else seen
    weighted = seen / np.maximum(block.documents.lengths, FLOOR)[:, None]
    return np.array([(weighted * other).sum(axis=0, dtype=np.float64) for other in (unseen, seen)])


def _product(block: Block, shared: tuple[Floats, bool]) -> Floats:
    table, by_length = shared
    product = zeros(*table.shape)
    _multiply(block.training.frozen(), frozen(table), by_length, zeros(1, table.shape[1]), product)
    return product


@kernel
def _multiply(
    documents: Documents, table: Floats, by_length: bool, projections: Floats, product: Floats
) -> None:
    """Fill `projections` with counts @ table, and add counts.T @ projections to `product`, if it has rows.

    `projections` may have just one row, which then serves every document.
    """
    width = table.shape[1]
    for document, length in enumerate(documents.lengths):
        entries = range(documents.starts[document], documents.starts[document + 1])
        own = projections[min(document, len(projections) - 1)]
        own[:] = 0
        for at in entries:
            row, count = documents.words[at] * width, documents.counts[at]
            for k in range(0, width, LANES):
                store(own, k, load(own, k, LANES) + load(table, row + k, LANES) * count)
        if not (length and len(product)):
            continue
        for at in entries:
            row, count = documents.words[at] * width, documents.counts[at] / (length if by_length else 1)
            for k in range(0, width, LANES):
                store(product, row + k, load(product, row + k, LANES) + load(own, k, LANES) * count)
