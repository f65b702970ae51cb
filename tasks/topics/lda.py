"""Latent Dirichlet allocation by variational EM (Blei, Ng and Jordan, 2003).

As it converges, variational EM shrinks α and overfits. So it holds some words out for as long as it predicts
them ever better, and then takes only a few iterations on all words.
"""

import numpy as np

from framesift.tasks.arrays import Doubles
from framesift.tasks.kernels.compiler import frozen
from framesift.tasks.topics import dirichlet
from framesift.tasks.topics.blocks import Block, Blocks, State
from framesift.tasks.topics.expectation import Question, Statistics, expect
from framesift.tasks.topics.maximisation import log_sum, maximise
from framesift.tasks.topics.settings import TopicSettings
from framesift.tasks.topics.spectral import starting_table

_FIRST, _LAST = 10, 5  # iterations: of plain EM, and on all words
_PLAIN_PRIOR, _FIRST_PRIOR = 1.0, 0.1
_FIRST_SMOOTHING, _SMOOTHING_RANGE = 0.05, (1e-3, 2.0)
_SMOOTHING_STEPS = 5  # later ones only make up for α's shrinking, and blur the topics
_ROUNDS = 4  # few are needed, since each document goes on from where it was


def start(blocks: Blocks, words: int, settings: TopicSettings) -> State:
    """Warm up with plain EM, since variational EM soon shuts a document's lesser topics out."""
    topics = settings.topics
    table = starting_table(blocks, words, topics, settings.seed)
    for _ in range(min(_FIRST, settings.iterations)):
        found = blocks.advance(_warm_step, Question(table, np.full(topics, _PLAIN_PRIOR), rounds=2))
        table = maximise(table, found.evidence, topics, _FIRST_SMOOTHING)
    holding_out = settings.iterations > _LAST
    return State(table, np.full(topics, _FIRST_PRIOR), _FIRST_SMOOTHING, holding_out=holding_out)


def iterate(blocks: Blocks, state: State, settings: TopicSettings) -> State:
    """Take an E and an M step. The bound includes the log prior of the topics that smoothing stands for."""
    if state.holding_out:
        return _tried(blocks, state, settings)
    found = blocks.advance(_step, Question(state.table, state.prior, variational=True, rounds=_ROUNDS))
    priors = found.documents * dirichlet.log_normaliser(state.prior)
    priors += state.smoothing * log_sum(frozen(state.table))
    state = state.recorded((found.objective + priors) / (found.sizes.sum() or 1))
    return state._replace(
        table=maximise(state.table, found.evidence, settings.topics, state.smoothing),
        prior=dirichlet.estimate(state.prior, found.log_topics, found.documents),
        done=state.converged(settings.tolerance) or (settings.tempered and len(state.history) == _LAST),
    )


def _tried(blocks: Blocks, state: State, settings: TopicSettings) -> State:
    """Learn from most of the words, and move the smoothing towards what best predicts the rest."""
    found = blocks.advance(_warm_step, Question(state.table, state.prior, variational=True, rounds=2))
    table = maximise(state.table, found.evidence, settings.topics, state.smoothing)
    prior = dirichlet.estimate(state.prior, found.log_topics, found.documents)
    terms, likelihood, words = blocks.reduce(_held_out_sums, Question(table, prior))
    smoothing = state.smoothing
    if len(state.trials) < _SMOOTHING_STEPS:
        smoothing = _better(smoothing, *(terms @ (1 / (found.sizes + len(table) * smoothing))))
    trials = np.append(state.trials, likelihood / (words or 1))
    rising = len(trials) < 2 or trials[-1] - trials[-2] > settings.tolerance
    worth = rising if settings.tempered else len(trials) < _SMOOTHING_STEPS
    holding_out = bool(worth) and len(trials) < settings.iterations - _LAST
    return State(table, prior, smoothing, holding_out=holding_out, trials=trials)


def _better(smoothing: float, gain: float, loss: float) -> float:
    """A fixed-point step, from the two terms of the held-out likelihood's derivative."""
    return float(np.clip(smoothing * gain / loss, *_SMOOTHING_RANGE)) if loss else smoothing


def _held_out_sums(block: Block, question: Question) -> tuple[Doubles, float, float]:
    """Each topic's two terms for `_better`; and the held-out words' log-likelihood and number."""
    assert block.held_out
    found = expect(block.held_out, block.shares, question)[1]
    evidence = found.evidence.sum(axis=0)[: len(question.prior)]
    return np.array([evidence, len(question.table) * found.sizes]), found.objective, found.sizes.sum()


def _warm_step(block: Block, question: Question) -> tuple[Block, Statistics]:
    shares, statistics = expect(block.training, block.shares, question)
    return block._replace(shares=shares), statistics


def _step(block: Block, question: Question) -> tuple[Block, Statistics]:
    shares, statistics = expect(block.documents, block.shares, question)
    return Block(block.documents, shares, block.documents), statistics
