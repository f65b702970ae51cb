import numpy as np
from scipy.ndimage import map_coordinates

from framesift.tasks.features import regions
from framesift.tasks.features.layout import LENGTH
from framesift.tasks.features.levels import SIGMA
from framesift.tasks.features.scale_space import build_scale_space
from tests.samples import grey_of, textured
from tests.tasks.features.test_scale_space import stored_level


def plain_descriptor(level, x, y, step, angle):
    v, u = (np.mgrid[:18, :18] - 8.5) * step
    cos, sin = np.cos(angle), np.sin(angle)
    patch = map_coordinates(level, [y + u * sin + v * cos, x + u * cos - v * sin], order=1, mode="nearest")
    du, dv = patch[1:-1, 2:] - patch[1:-1, :-2], patch[2:, 1:-1] - patch[:-2, 1:-1]
    place = np.arange(16) - 7.5
    cells = np.maximum(1 - np.abs(place[:, None] / 4 + 1.5 - np.arange(4)), 0)
    cells *= np.exp(-0.5 * (place[:, None] / 8) ** 2)
    bins = np.maximum(1 - np.abs((np.arctan2(dv, du)[..., None] * 4 / np.pi - np.arange(8) + 4) % 8 - 4), 0)
    histogram = np.einsum("yx,yxo,yr,xc->rco", np.hypot(du, dv), bins, cells, cells).ravel()
    histogram = np.minimum(histogram, 0.2 * np.linalg.norm(histogram))
    return np.minimum(LENGTH * np.sqrt(histogram / histogram.sum()), 127)


def describe(grey, xy, sigma):
    space, _ = build_scale_space(grey, 1, 1)
    found = regions.round_regions(xy, np.full(len(xy), sigma))
    owners, angles = np.empty(2 * len(xy), np.int32), np.empty(2 * len(xy), np.float32)
    descriptors = np.empty((2 * len(xy), 128), np.uint8)
    count = regions.describe_regions(space, found, owners, angles, descriptors)
    return space, owners[:count], angles[:count], descriptors[:count]


def test_descriptors_equal_the_plain_definition_even_at_the_border():
    xy = np.random.default_rng(0).uniform((0, 0), (319, 239), (40, 2))
    sigma = SIGMA / regions.DESCRIPTOR_BLUR  # is sampled from level 0
    space, owners, angles, descriptors = describe(grey_of(textured(1)), xy, sigma)
    level = stored_level(space, 0, 0).astype(float)
    assert len(set(owners)) == len(xy)
    for owner, angle, descriptor in zip(owners, angles, descriptors, strict=True):
        plain = plain_descriptor(level, *xy[owner], sigma * regions.DESCRIPTOR_STEP, angle)
        assert np.linalg.norm(descriptor - plain) < 0.04 * LENGTH


def test_the_angle_is_that_of_the_gradient():
    y, x = np.mgrid[-32:32, -32:32]
    for angle in np.linspace(-3, 3, 13):
        ramp = np.round(128 + 2.5 * (x * np.cos(angle) + y * np.sin(angle))).astype(np.uint8)
        _, _, angles, _ = describe(ramp, np.array([[32, 32]]), 3)
        assert np.abs(angles - angle).max() < 0.03
