import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from framesift.tasks.encoding.dense import dense_sift
from framesift.tasks.encoding.grid import Grid
from framesift.tasks.encoding.residuals import BANDS, Pooler, learn_mixture
from tests.samples import grey_of, textured


@pytest.fixture(scope="module")
def mixture():
    return learn_mixture(np.concatenate([patches(seed).descriptors for seed in range(4)]))


def patches(seed):
    return dense_sift(grey_of(textured(seed)), Grid())


def standardised(mixture, descriptors):
    """(patches, words, axes), and each patch's log-likelihood under each word."""
    gaps = ((descriptors @ mixture.axes - mixture.origin)[:, None] - mixture.means) / np.sqrt(
        mixture.variances
    )
    return gaps, np.log(mixture.priors.T) - 0.5 * (gaps**2 + np.log(mixture.variances)).sum(axis=2)


def test_a_vector_is_the_rooted_fisher_vector_of_each_region(mixture):
    own = patches(9)
    gaps, logs = standardised(mixture, own.descriptors)
    terms = softmax(logs, axis=1)[..., None] * np.concatenate([gaps, (gaps**2 - 1) / np.sqrt(2)], axis=2)
    bands = (own.places[:, 1] * BANDS).astype(int)
    vector = Pooler(mixture).vector(own).reshape(1 + BANDS, -1).astype(float)
    for found, inside in zip(vector, [bands >= 0, *(bands == band for band in range(BANDS))], strict=True):
        fisher = (terms[inside].sum(axis=0) / np.sqrt(mixture.priors)).ravel()
        expected = np.sign(fisher) * np.sqrt(np.abs(fisher) / np.abs(fisher).sum())
        assert found @ expected / np.linalg.norm(found) > 0.995
        assert np.sqrt(np.mean(found**2)) == pytest.approx(16, abs=0.2)


def test_the_mixture_explains_new_patches_better_than_one_gaussian(mixture):
    descriptors = patches(9).descriptors
    points = descriptors @ mixture.axes
    single = -0.5 * (1 + np.log(points.var(axis=0))).sum()
    assert logsumexp(standardised(mixture, descriptors)[1], axis=1).mean() > single


@pytest.mark.filterwarnings("error")
def test_a_mixture_from_blank_patches_still_tells_pictures_apart():
    pooler = Pooler(learn_mixture(np.zeros((3, 128), np.uint8)))
    assert (pooler.vector(patches(0)) != pooler.vector(patches(1))).any()
