"""SIFT features of a picture, within a budget of pixels and features."""

import math
from typing import NamedTuple

import numpy as np

from framesift.tasks.arrays import Floats, UInt8s
from framesift.tasks.errors import UsageError
from framesift.tasks.features.layout import DIMENSIONS
from framesift.tasks.features.mser import stable_regions
from framesift.tasks.features.orientation import MAX_ORIENTATIONS
from framesift.tasks.features.regions import describe_regions, round_regions
from framesift.tasks.features.scale_space import Blobs, ScaleSpace, build_scale_space, resize
from framesift.tasks.features.selection import strengths, strongest
from framesift.tasks.features.settings import PRESETS, FeatureSettings
from framesift.tasks.features.shape import adapt_shapes

MAX_ZOOM = 3.0  # more finds only the interpolation's own blobs
MIN_CONTRAST = 0.6  # grey levels; below it, blobs are noise and JPEG blocks


class Features(NamedTuple):
    """One row per feature, strongest first. The centre of the top left pixel is (0, 0)."""

    xy: Floats  # (n, 2)
    scale: Floats  # sigma, in pixels
    angle: Floats  # radians, from x towards y
    strength: Floats
    descriptors: UInt8s  # (n, 128) RootSIFT


def sift(grey: UInt8s, settings: FeatureSettings = PRESETS["default"]) -> Features:
    """The features of a (rows, columns) uint8 picture. A blank one has none."""
    grey = np.asarray(grey)
    if grey.ndim != 2 or grey.dtype != np.uint8 or not grey.size:
        raise UsageError(f"sift needs a (rows, columns) array of uint8, not {grey.shape} of {grey.dtype}")
    zoom = min(math.sqrt(settings.pixels / grey.size), MAX_ZOOM)
    resized = resize(grey, zoom)
    space, blobs = build_scale_space(resized, zoom, MIN_CONTRAST)
    regions, strength = _detect(resized, space, blobs, settings)

    most = MAX_ORIENTATIONS * len(regions)
    owners, angles = np.empty(most, np.int32), np.empty(most, np.float32)
    descriptors = np.empty((most, DIMENSIONS), np.uint8)
    count = describe_regions(space, regions, owners, angles, descriptors)
    strength = strength[owners[:count]]
    kept = strongest(strength, settings.max_features)
    regions = regions[owners[kept]]
    shrink = np.divide(grey.shape, resized.shape, dtype=np.float32)[::-1]
    xy = (regions[:, :2] + 0.5) * shrink - 0.5
    return Features(xy, regions[:, 2] / np.float32(zoom), angles[kept], strength[kept], descriptors[kept])


def _detect(
    grey: UInt8s, space: ScaleSpace, blobs: Blobs, settings: FeatureSettings
) -> tuple[Floats, Floats]:
    """The regions that fit the budget, and their strengths."""
    if settings.detector == "mser" and len(space.octaves):
        regions = stable_regions(grey)
        chosen = strongest(regions[:, 2].copy(), settings.max_features)  # OpenCV doesn't tell their stability
        return regions[chosen], regions[chosen, 2]
    strength = strengths(blobs, grey.shape)
    # Regions stay in the order of the pyramid's rows, which the cache likes.
    chosen = np.sort(strongest(strength, settings.max_features))
    regions = round_regions(blobs.xy[chosen], blobs.sigma[chosen])
    if settings.detector == "affine":
        adapt_shapes(space, regions)
    return regions, strength[chosen]
