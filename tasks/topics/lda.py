"""Latent Dirichlet allocation by variational EM (Blei, Ng and Jordan, 2003)."""

import numpy as np

from framesift.tasks.arrays import Doubles
from framesift.tasks.kernels.compiler import frozen
from framesift.tasks.topics import dirichlet
from framesift.tasks.topics.blocks import Block, Blocks, State
from framesift.tasks.topics.expectation import Question, Statistics, expect
from framesift.tasks.topics.maximisation import log_sum, maximise
from framesift.tasks.topics.settings import TopicSettings
from framesift.tasks.topics.spectral import starting_table

_PLAIN, _VARIATIONAL = 10, 8  # iterations of the warm-up
_PLAIN_PRIOR, _FIRST_PRIOR = 1.0, 0.1
_FIRST_SMOOTHING, _SMOOTHING_RANGE = 0.05, (1e-3, 2.0)
_ROUNDS = 4  # few are needed, since each document goes on from where it was


def start(blocks: Blocks, words: int, settings: TopicSettings) -> State:
    """Warm up on most of the words, and choose the smoothing that best predicts the rest.

    Plain EM comes first, since variational EM soon shuts a document's lesser topics out.
    """
    topics, smoothing = settings.topics, _FIRST_SMOOTHING
    table = starting_table(blocks, words, topics, settings.seed)
    for _ in range(min(_PLAIN, settings.iterations)):
        found = blocks.advance(_warm_step, Question(table, np.full(topics, _PLAIN_PRIOR), rounds=2))
        table = maximise(table, found.evidence, topics, smoothing)
    prior = np.full(topics, _FIRST_PRIOR)
    for _ in range(min(_VARIATIONAL, settings.iterations)):
        found = blocks.advance(_warm_step, Question(table, prior, variational=True, rounds=2))
        table = maximise(table, found.evidence, topics, smoothing)
        prior = dirichlet.estimate(prior, found.log_topics, found.documents)
        sizes = found.sizes + words * smoothing
        held_out = blocks.reduce(_held_out_sums, Question(table, prior))
        smoothing = _better(smoothing, *(held_out @ (1 / sizes)))
    return State(table, prior, smoothing)


def iterate(blocks: Blocks, state: State, settings: TopicSettings) -> State:
    """Take an E and an M step. The bound includes the log prior of the topics that smoothing stands for."""
    found = blocks.advance(_step, Question(state.table, state.prior, variational=True, rounds=_ROUNDS))
    priors = found.documents * dirichlet.log_normaliser(state.prior)
    priors += state.smoothing * log_sum(frozen(state.table))
    state = state.recorded((found.objective + priors) / (found.sizes.sum() or 1))
    return state._replace(
        table=maximise(state.table, found.evidence, settings.topics, state.smoothing),
        prior=dirichlet.estimate(state.prior, found.log_topics, found.documents),
        done=state.converged(settings.tolerance),
    )


def _better(smoothing: float, gain: float, loss: float) -> float:
    """A fixed-point step, from the two terms of the held-out likelihood's derivative."""
    return float(np.clip(smoothing * gain / loss, *_SMOOTHING_RANGE)) if loss else smoothing


def _held_out_sums(block: Block, question: Question) -> Doubles:
    """For each topic, Σ evidence, and the number of words times the expected count of held-out ones."""
    assert block.held_out
    found = expect(block.held_out, block.shares, question)[1]
    evidence = found.evidence.sum(axis=0)[: len(question.prior)]
    return np.array([evidence, len(question.table) * found.sizes])


def _warm_step(block: Block, question: Question) -> tuple[Block, Statistics]:
    shares, statistics = expect(block.training, block.shares, question)
    return block._replace(shares=shares), statistics


def _step(block: Block, question: Question) -> tuple[Block, Statistics]:
    shares, statistics = expect(block.documents, block.shares, question)
    return Block(block.documents, shares, block.documents), statistics
