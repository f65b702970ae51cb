import numpy as np
import pytest
from scipy.ndimage import correlate1d, gaussian_filter, maximum_filter, minimum_filter
from scipy.spatial import KDTree

from framesift.tasks.features.extrema import EDGE_RATIO
from framesift.tasks.features.levels import GREY_SHIFT, INTERVALS, LEVELS, SIGMA
from framesift.tasks.features.scale_space import CAMERA_BLUR, build_scale_space
from tests.samples import grey_of, textured


def plain_levels(grey):
    sigmas = np.array([CAMERA_BLUR, *(SIGMA * 2 ** (np.arange(LEVELS) / INTERVALS))])
    levels = [grey.astype(float)]
    for step in np.sqrt(np.diff(sigmas**2)):
        levels.append(gaussian_filter(levels[-1], step, mode="nearest", radius=int(np.ceil(2.9 * step))))
    return np.array(levels[1:])


def stored_level(space, octave, level):
    rows, columns, stride, start = space.octaves[octave]
    return space.pixels[start:][: (level + 1) * rows * stride].reshape(-1, rows, stride)[level, :, :columns]


@pytest.mark.parametrize("size", [(64, 64), (65, 31), (131, 97), (13, 200)])
def test_levels_equal_plain_gaussian_blurs(size):
    grey = np.random.default_rng(0).integers(0, 256, size, np.uint8)
    space, _ = build_scale_space(grey, 1, 1)
    for level, plain in enumerate(plain_levels(grey)[: INTERVALS + 1]):
        assert np.abs(stored_level(space, 0, level) / 2**GREY_SHIFT - plain).max() < 0.1
    if len(space.octaves) > 1:
        assert (stored_level(space, 1, 0) == stored_level(space, 0, INTERVALS)[::2, ::2]).all()


def test_blobs_are_the_plain_extrema():
    grey = grey_of(textured(0))
    _, blobs = build_scale_space(grey, 1, 2)
    dog = np.diff(plain_levels(grey), axis=0)
    extreme = ((dog == maximum_filter(dog, 3)) | (dog == minimum_filter(dog, 3))) & (np.abs(dog) > 2)
    dxx, dyy = (correlate1d(dog, [1, -2, 1], axis) for axis in (2, 1))
    dxy = np.gradient(np.gradient(dog, axis=1), axis=2)
    round_enough = (dxx + dyy) ** 2 * EDGE_RATIO < (EDGE_RATIO + 1) ** 2 * (dxx * dyy - dxy**2)
    every, kept = (
        np.argwhere(mask[1:-1, 1:-1, 1:-1])[:, :0:-1] + 1 for mask in (extreme, extreme & round_enough)
    )
    # Rounding to 16 bits decides a few either way, and the fitted peak of some lies too far off to keep.
    assert np.mean(KDTree(every).query(blobs.xy[blobs.sigma < 2 * SIGMA])[0] < 1.5) > 0.95
    assert np.mean(KDTree(blobs.xy).query(kept)[0] < 1.5) > 0.85


@pytest.mark.parametrize("sigma", [3, 6.5, 15])
def test_a_gaussian_spot_is_found_at_its_centre_and_size(sigma):
    y, x = np.mgrid[:200, :260]
    grey = np.round(40 + 180 * np.exp(-((x - 120.3) ** 2 + (y - 90.6) ** 2) / (2 * sigma**2))).astype(
        np.uint8
    )
    _, blobs = build_scale_space(grey, 1, 2)
    best = blobs.contrast.argmax()
    assert np.abs(blobs.xy[best] - (120.3, 90.6)).max() < 0.05 * sigma
    # A difference of Gaussians is named after the smaller of its two.
    assert blobs.sigma[best] == pytest.approx(sigma * 2 ** (-0.5 / INTERVALS), rel=0.06)
