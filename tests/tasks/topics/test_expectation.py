import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import digamma, gammaln

from framesift.tasks.topics.dirichlet import estimate, log_normaliser
from framesift.tasks.topics.expectation import Question, expect
from framesift.tasks.topics.layout import Documents, padded
from framesift.tasks.topics.maximisation import maximise, tempered


def sample(topics, scale):
    random = np.random.default_rng(topics)
    counts = random.poisson(np.geomspace(0.02, 3, 25)[:, None], (25, 37)) * scale
    counts[:, 0] += scale
    shares = random.dirichlet(np.full(topics, 0.3), 25) * counts.sum(axis=1, keepdims=True)
    return counts, shares, random.dirichlet(np.ones(37), topics).T, random.uniform(0.05, 2, topics)


def assert_step(counts, shares, question, weights, table):
    """Compare with the posterior of every word in every document, and give that and the statistics."""
    joint = weights[:, None] * table
    posterior = joint / joint.sum(axis=2, keepdims=True)
    expected, topics = counts[..., None] * posterior, table.shape[1]
    after, found = expect(Documents.of(csr_array(counts)), padded(shares), question)
    close = {"rtol": 1e-4, "atol": 1e-6 * counts.max()}
    np.testing.assert_allclose(after[:, :topics], expected.sum(axis=1), **close)
    np.testing.assert_allclose(found.evidence[:, :topics] * table, expected.sum(axis=0), **close)
    np.testing.assert_allclose(found.sizes, expected.sum(axis=(0, 1)), **close)
    smoothed = expected.sum(axis=0) + 0.1
    result = maximise(question.table, found.evidence, topics, 0.1)
    np.testing.assert_allclose(result, padded(smoothed / smoothed.sum(axis=0)), rtol=1e-4)
    return posterior, found


@pytest.mark.parametrize("topics", [1, 5, 16, 35])
@pytest.mark.parametrize("power", [1, 0.7])
def test_the_tempered_step_is_hofmanns(topics, power):
    counts, shares, table, prior = sample(topics, 1)
    weights = ((shares + prior) / (shares + prior).sum(axis=1, keepdims=True)) ** power
    question = Question(tempered(padded(table), power), prior, power=power)
    _, found = assert_step(counts, shares, question, weights, table**power)
    assert found.objective == pytest.approx((counts * np.log(weights @ table.T**power)).sum(), rel=1e-5)


@pytest.mark.parametrize("topics", [1, 5, 16, 35])
@pytest.mark.parametrize("scale", [0.01, 1, 1e5])
def test_the_variational_step_and_bound_are_bleis(topics, scale):
    counts, shares, table, alpha = sample(topics, scale)
    gamma = shares + alpha
    logs = digamma(gamma) - digamma(gamma.sum(axis=1, keepdims=True))
    question = Question(padded(table), alpha, variational=True)
    phi, found = assert_step(counts, shares, question, np.exp(logs), table)
    bound = (
        len(counts) * log_normaliser(alpha)
        + ((alpha - gamma) * logs + gammaln(gamma)).sum()
        - gammaln(gamma.sum(axis=1)).sum()
        + (counts[..., None] * phi * (logs[:, None] + np.log(table / phi))).sum()
    )
    assert found.objective + found.documents * log_normaliser(alpha) == pytest.approx(bound, 1e-5, 2e-3)
    np.testing.assert_allclose(found.log_topics, logs.sum(axis=0), rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("start", [0.01, 30])
def test_newton_finds_a_dirichlet(start):
    alpha = np.array([0.05, 0.5, 2, 7])
    log_sums = 9 * (digamma(alpha) - digamma(alpha.sum()))
    np.testing.assert_allclose(estimate(np.full(4, start), log_sums, 9), alpha, rtol=1e-3)
