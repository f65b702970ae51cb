import numpy as np
import pytest

from framesift.tasks.errors import UsageError
from framesift.tasks.maps import regions as dividing
from framesift.tasks.maps.clustering import purity
from framesift.tasks.maps.regions import measure, regions
from framesift.tasks.maps.settings import ClusterMethod


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(dividing, "_PIXELS", 160 * 120)


def patchwork():
    """Two colours of one lightness, a plain grey, and stripes that average that grey."""
    truth = np.repeat(np.repeat([[0, 1], [2, 3]], [50, 70], axis=0), [100, 60], axis=1)
    picture = np.array([(200, 60, 60), (40, 130, 60), (128,) * 3, (128,) * 3])[truth]
    picture[50:, 100:] += np.tile([70, 0, -70, 0], 15)[:, None]
    return picture.astype(np.uint8), truth


@pytest.mark.parametrize("method", ClusterMethod.__args__)
def test_colours_and_textures_are_told_apart(method):
    picture, truth = patchwork()
    (labels,) = regions(picture, 4, method)
    assert labels.max() < 8 and purity(labels.ravel(), truth.ravel()) > 0.93


def test_each_cue_can_be_switched_off():
    picture, truth = patchwork()
    (labels,) = regions(picture, 3, texture=0, position=0)
    assert purity(labels.ravel(), truth.clip(max=2).ravel()) > 0.95
    (labels,) = regions(picture, 2, colour=0, position=0)
    assert purity(labels.ravel(), truth.ravel() == 3) > 0.95


def test_agglomerative_granularities_nest():
    coarse, fine = regions(patchwork()[0], [2, 9], "agglomerative")
    assert (coarse.max(), fine.max()) == (1, 8) and purity(fine.ravel(), coarse.ravel()) == 1


@pytest.mark.parametrize("shape", [(1, 1), (1, 500, 3), (40, 30)])
def test_a_blank_picture_of_any_size_is_one_region(shape):
    labels = regions(np.full(shape, 9, np.uint8), position=0)
    assert labels.shape == (3, *shape[:2]) and not labels.any()


def test_regions_are_measured_in_the_originals_pixels():
    picture, truth = patchwork()
    second = list(measure(picture, truth, 1600, 1200))[1]
    assert second == {"region": 1, "share": 0.15625, "colour": "#28823c", "box": [1000, 0, 1600, 500]}


@pytest.mark.parametrize(
    "wrong", [{"k": 0}, {"k": []}, {"k": "auto"}, {"colour": -1}, {"picture": np.ones((9, 9))}]
)
def test_wrong_input_is_refused(wrong):
    with pytest.raises(UsageError):
        regions(**{"picture": patchwork()[0], **wrong})
