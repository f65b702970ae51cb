import cv2
import numpy as np
import pytest

from framesift.tasks.encoding.dense import CLIP, FLAT, dense_sift
from framesift.tasks.encoding.grid import Grid
from framesift.tasks.features.layout import LENGTH
from tests.samples import grey_of, textured


def plain_descriptor(grey, left, top):
    padded = np.pad(grey.astype(float), 3, "edge")[top : top + 22, left : left + 22]
    dx, dy = padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]
    gaps = (np.arctan2(dy, dx)[..., None] / (np.pi / 4) - np.arange(8) + 4) % 8 - 4
    bins = np.hypot(dx, dy)[..., None] * np.maximum(1 - np.abs(gaps), 0)
    cells = np.maximum(1 - np.abs((np.arange(20)[:, None] - 3.5) / 4 - np.arange(4)), 0)
    cells *= np.exp(-((np.arange(4) - 1.5) ** 2) / 8)
    histogram = np.einsum("yxo,yr,xc->rco", bins, cells, cells).ravel()
    histogram = np.minimum(histogram, CLIP * np.linalg.norm(histogram))
    return np.minimum(LENGTH * np.sqrt(histogram / (histogram.sum() + FLAT)), 127)


@pytest.mark.parametrize(("width", "height", "step"), [(48, 40, 8), (37, 29, 4), (61, 16, 12), (16, 50, 16)])
def test_it_follows_the_definition_up_to_the_edges(width, height, step):
    grey = grey_of(textured(1)[:height, :width])
    descriptors, places = dense_sift(grey, Grid(step, least_pixels=1))
    corners = [(x, y) for y in range(0, height - 15, step) for x in range(0, width - 15, step)]
    expected = np.array([plain_descriptor(grey, *corner) for corner in corners])
    np.testing.assert_allclose(places * (width, height), np.add(corners, 8), atol=1e-4)
    assert np.abs(descriptors - expected).max() < 4  # directions are rounded to a degree or so
    assert np.abs(descriptors - expected).mean() < 0.4


def test_it_agrees_with_opencv():
    grey = grey_of(textured(2))
    descriptors, places = dense_sift(grey, Grid(16))
    points = [cv2.KeyPoint(x * 320, y * 240, 16 / 6, 0) for x, y in places.tolist()]
    theirs = cv2.SIFT_create().compute(grey, points)[1].reshape(-1, 16, 8)[:, :, -np.arange(8)]  # its y is up
    theirs = np.sqrt(theirs.reshape(-1, 128) / theirs.sum(axis=(1, 2))[:, None])
    nearest = (descriptors @ theirs.T).argmax(axis=1)
    assert np.mean(nearest == np.arange(len(places))) > 0.8


@pytest.mark.parametrize("shape", [(1, 1), (1, 256), (256, 2), (15, 17), (256, 171)])
def test_any_picture_has_patches_at_every_scale(shape):
    grid = Grid(scales=4)
    descriptors, places = dense_sift(np.random.default_rng(0).integers(0, 256, shape, np.uint8), grid)
    extents = grid.extents(*shape[::-1])
    assert len(descriptors) == len(places) == len(extents) >= 4
    assert descriptors.max() <= 127
    assert (places - extents / 2).min() > -1e-6
    assert (places + extents / 2).max() < 1 + 1e-6


def test_a_blank_picture_gives_zeros():
    assert not dense_sift(np.full((90, 120), 200, np.uint8), Grid()).descriptors.any()
