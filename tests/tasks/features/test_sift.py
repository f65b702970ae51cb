from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

from framesift.tasks import sift
from framesift.tasks.errors import UsageError
from framesift.tasks.features.layout import MIRROR
from framesift.tasks.features.settings import FeatureSettings
from tests.benchmarks.datasets import correct_matches
from tests.samples import grey_of, textured

DETECTORS = "dog", "affine", "mser"


def matches_through(matrix, extract):
    grey = grey_of(textured(2, 400, 300))
    warped = cv2.warpAffine(grey, matrix, (400, 300), flags=cv2.INTER_CUBIC)
    return correct_matches(extract(grey), extract(warped), np.vstack([matrix, [0, 0, 1]]))


def ours(detector):
    def extract(grey):
        features = sift(grey, FeatureSettings(detector))
        return features.xy, features.descriptors

    return extract


def opencv(grey):
    keypoints, descriptors = cv2.SIFT.create().detectAndCompute(grey, None)
    return cv2.KeyPoint.convert(keypoints), descriptors


@pytest.mark.parametrize(("degrees", "zoom"), [(35, 1.0), (170, 0.6), (-80, 1.7)])
def test_no_fewer_correct_matches_than_opencv(degrees, zoom):
    matrix = cv2.getRotationMatrix2D((200, 150), degrees, zoom)
    assert matches_through(matrix, ours("dog")) >= matches_through(matrix, opencv) > 50


@pytest.mark.parametrize("detector", ["affine", "mser"])
def test_affine_regions_survive_a_slant_better_than_round_ones(detector):
    slant = np.array([[0.4, 0.1, 90], [0, 1, 0]])
    assert matches_through(slant, ours(detector)) > 1.5 * matches_through(slant, ours("dog"))


def test_mirroring_permutes_descriptors():
    grey = grey_of(textured(3))
    plain, mirrored = sift(grey), sift(grey[:, ::-1])
    distances, nearest = KDTree(mirrored.descriptors).query(plain.descriptors[:100, MIRROR])
    assert np.median(distances) < 25
    assert np.median(np.abs(mirrored.xy[nearest] * (-1, 1) + (319, 0) - plain.xy[:100])) < 0.1
    assert np.median(np.cos(mirrored.angle[nearest] + plain.angle[:100])) < -0.99


def test_the_budget_keeps_the_strongest():
    grey = grey_of(textured(4))
    many, few = sift(grey), sift(grey, FeatureSettings(max_features=50))
    assert len(many.xy) > 500
    assert (np.diff(many.strength) <= 0).all()
    assert np.array_equal(few.descriptors, many.descriptors[:50])


def test_coordinates_are_those_of_the_input_whatever_the_budget():
    grey = grey_of(textured(5, 900, 500))
    large, small = sift(grey), sift(grey, FeatureSettings(pixels=100_000))
    distances, nearest = KDTree(large.xy).query(small.xy[:100])
    assert np.median(distances) < 0.5
    assert np.median(large.scale[nearest] / small.scale[:100]) == pytest.approx(1, abs=0.05)


def test_features_do_not_depend_on_earlier_or_concurrent_pictures():
    greys = [grey_of(textured(seed, 100 + 37 * seed, 250 - 21 * seed)) for seed in range(6)]
    alone = [sift(grey).descriptors for grey in greys]
    with ThreadPoolExecutor(3) as threads:
        together = list(threads.map(sift, greys[::-1]))[::-1]
    assert all(np.array_equal(a, b.descriptors) for a, b in zip(alone, together, strict=True))


@pytest.mark.parametrize("detector", DETECTORS)
def test_any_size_of_noise_gives_features_inside_the_picture(detector):
    random = np.random.default_rng(0)
    for shape in [(1, 1), (1, 500), (500, 2), (4, 4), (5, 3000), *random.integers(1, 150, (30, 2))]:
        features = sift(random.integers(0, 256, shape, np.uint8), FeatureSettings(detector))
        assert features.descriptors.shape == (len(features.xy), 128)
        assert ((features.xy >= -0.5) & (features.xy <= np.flip(shape))).all()
        assert features.descriptors.max(initial=0) <= 127


@pytest.mark.parametrize("detector", DETECTORS)
@pytest.mark.parametrize("level", [0, 131, 255])
def test_a_blank_picture_has_no_features(detector, level):
    assert sift(np.full((90, 120), level, np.uint8), FeatureSettings(detector)).xy.shape == (0, 2)


@pytest.mark.parametrize("bad", [np.zeros((9, 9, 3), np.uint8), np.zeros((9, 9)), np.zeros((0, 9), np.uint8)])
def test_other_arrays_are_refused(bad):
    with pytest.raises(UsageError, match="uint8"):
        sift(bad)
