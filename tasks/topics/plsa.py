"""Probabilistic latent semantic analysis by tempered EM (Hofmann, 1999).

Some words of each document are held out. EM runs until their likelihood stops rising; then the power β of
the E step is lowered, and so on for as long as that helps. Last, EM runs on all words at the best power.
"""

import numpy as np

from framesift.tasks.arrays import Doubles, Floats
from framesift.tasks.topics.blocks import Block, Blocks, State
from framesift.tasks.topics.expectation import Question, expect
from framesift.tasks.topics.layout import FLOOR
from framesift.tasks.topics.maximisation import maximise, tempered
from framesift.tasks.topics.settings import TopicSettings
from framesift.tasks.topics.spectral import starting_table

_COOLING = 0.94
_HASTE = 30  # times the tolerance: a power that may be passed by need not converge
_LAST = 15  # iterations on all words


def start(blocks: Blocks, words: int, settings: TopicSettings) -> State:
    table = starting_table(blocks, words, settings.topics, settings.seed)
    return State(table, np.full(settings.topics, FLOOR), holding_out=settings.tempered)


def iterate(blocks: Blocks, state: State, settings: TopicSettings) -> State:
    """Take an E and an M step. The objective is the log-likelihood of the words that they learn from."""
    rounds = 1 if settings.tempered else 2  # a second round converges sooner, and so overfits sooner
    question = Question(tempered(state.table, state.power), state.prior, power=state.power, rounds=rounds)
    found = blocks.advance(_step, (question, Question(state.table, state.prior), state.holding_out))
    evidence, likelihoods, words = found
    state = state.recorded(*np.divide(likelihoods, words, out=np.array([0, np.nan]), where=words > 0))
    state = state._replace(table=maximise(question.table, evidence, settings.topics, 0))
    if state.holding_out:
        return _cooled(state, settings)
    if settings.tempered:
        return state._replace(done=bool(np.isnan(state.history[-_LAST:, 1]).sum() == _LAST))
    return state._replace(done=state.converged(settings.tolerance))


def _cooled(state: State, settings: TopicSettings) -> State:
    """Choose the power of the next iteration."""
    # Likelihoods are measured before their iteration, so the first of these owes nothing to this power.
    likelihoods = state.history[state.history[:, 2] == state.power, :2]
    if np.isnan(likelihoods).any() or len(state.history) >= settings.iterations - _LAST:
        return state._replace(holding_out=False)  # too few words, or too few iterations left
    enough = settings.tolerance if state.power == 1 else _HASTE * settings.tolerance
    if len(likelihoods) < 2 or likelihoods[-1, 1] - likelihoods[-2, 1] > enough:
        return state
    # While the model overfits, it gains on the training words; at too low a power, it gains on neither.
    if state.power == 1 or (likelihoods[-1] - likelihoods[0] > (settings.tolerance, enough)).any():
        return state._replace(power=state.power * _COOLING)
    return state._replace(power=min(state.power / _COOLING, 1.0), holding_out=False)


def _step(
    block: Block, shared: tuple[Question, Question, bool]
) -> tuple[Block, tuple[Floats, Doubles, Doubles]]:
    """Give the evidence, and the log-likelihood and number of the words learnt from and held out."""
    question, plain, holding_out = shared
    documents = block.training if holding_out else block.documents
    shares, found = expect(documents, block.shares, question)
    learnt = found if question.power == 1 else expect(documents, block.shares, plain, learn=False)[1]
    likelihoods, words = np.array([learnt.objective, 0]), np.array([learnt.sizes.sum(), 0])
    if holding_out and block.held_out:
        held = expect(block.held_out, block.shares, plain, learn=False)[1]
        likelihoods[1], words[1] = held.objective, held.sizes.sum()
    return block._replace(shares=shares), (found.evidence, likelihoods, words)
