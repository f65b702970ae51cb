"""Divide one picture into regions, by clustering its superpixels on colour, texture and position."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from scipy import ndimage

from framesift.tasks.arrays import Floats, Int32s, UInt8s
from framesift.tasks.errors import UsageError
from framesift.tasks.maps.clustering import by_size, group
from framesift.tasks.maps.pca import principal_axes, project
from framesift.tasks.maps.settings import ClusterMethod, ClusterSettings
from framesift.tasks.maps.vectors import Vectors
from framesift.tasks.media.contact_sheet import contact_sheet

_PIXELS, _SUPERPIXEL = 150_000, 10  # the size at which pictures are described, and a superpixel's side there
_WAVELENGTHS, _ORIENTATIONS = (4, 8), 4
# What counts like one step of CIELAB
_TEXTURE_UNIT, _POSITION_UNIT = 0.4, 1 / 60  # of amplitude in lightness; of the picture's longer side


def regions(
    picture: ArrayLike,
    k: int | Sequence[int] = (2, 4, 8),
    method: ClusterMethod = "kmeans",
    *,
    colour: float = 1,
    texture: float = 1,
    position: float = 1,
    seed: int = 0,
) -> Int32s:
    """Give labels (granularities, rows, columns) for RGB or grey bytes, with up to `k` regions in each.

    Regions are numbered from 0, the largest first. `colour`, `texture` and `position` weigh the cues.
    """
    pixels, cues = np.asarray(picture), (colour, texture, position)
    if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)) or not pixels.size:
        raise UsageError(
            "A picture is an array of bytes: (rows, columns) for grey, (rows, columns, 3) for RGB."
        )
    if not any(cues) or not all(0 <= weight < math.inf for weight in cues):
        raise UsageError("The weights of colour, texture and position are 0 or more, and not all 0.")
    counts, settings = np.ravel(k).tolist(), ClusterSettings(method=method, seed=seed)
    if not counts or "auto" in [replace(settings, k=count).k for count in counts]:
        raise UsageError("Give one number of regions, or several.")
    superpixels, features = _describe(pixels if pixels.ndim == 3 else np.dstack([pixels] * 3), *cues)
    different, owners = np.unique(features.round(2), axis=0, return_inverse=True)
    order = np.random.default_rng(seed).permutation(len(different))
    points = project(principal_axes(Vectors.of(different), different.shape[1], seed), different[order])
    places = np.argsort(order)[owners][superpixels].astype(np.float32)
    shown = cv2.resize(places, pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT).astype(np.intp)
    areas = np.bincount(shown.ravel(), minlength=len(points))
    masks = np.empty((len(counts), *shown.shape), np.int32)
    for count, mask in zip(counts, masks, strict=True):
        labels = by_size(group(points, min(count, len(points)), settings), areas)
        labels.astype(np.int32).take(shown, out=mask, mode="clip")
    return masks


def measure(picture: UInt8s, labels: Int32s, width: int, height: int) -> Iterator[dict[str, Any]]:
    """Give each region's share of the picture, its mean colour, and its box in an original of this size."""
    shares, colours = np.bincount(labels.ravel()) / labels.size, _means(picture, labels).round()
    scale = np.tile(np.divide((width, height), labels.shape[::-1]), 2)
    for region, (y, x) in enumerate(ndimage.find_objects(labels + 1)):
        yield {
            "region": region,
            "share": float(shares[region]),
            "colour": f"#{colours[region].astype(np.uint8).tobytes().hex()}",
            "box": (scale * (x.start, y.start, x.stop, y.stop)).round().astype(int).tolist(),
        }


def draw(picture: UInt8s, granularities: Int32s) -> Image.Image:
    """The picture, then its regions at each granularity: in their mean colours, with white outlines."""
    panels = [picture]
    for labels in granularities:
        panels.append((0.8 * _means(picture, labels)[labels] + 0.2 * picture).astype(np.uint8))
        panels[-1][ndimage.morphological_gradient(labels, size=3) > 0] = 255
    files = [cv2.imencode(".bmp", panel[..., ::-1])[1].tobytes() for panel in panels]
    return contact_sheet(files, ["picture", *(f"regions: {labels.max() + 1}" for labels in granularities)])


def _describe(rgb: UInt8s, colour: float, texture: float, position: float) -> tuple[Int32s, Floats]:
    """Give each pixel's superpixel at the working size, and a row of features for each superpixel."""
    scale = math.sqrt(_PIXELS / (rgb.shape[0] * rgb.shape[1]))
    size = np.clip(np.multiply(rgb.shape[1::-1], scale), 3 * _SUPERPIXEL, _PIXELS / 3 / _SUPERPIXEL).astype(
        int
    )
    small = cv2.resize(rgb, size.tolist(), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    lab = cv2.cvtColor(small.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
    slic = cv2.ximgproc.createSuperpixelSLIC(
        cv2.GaussianBlur(lab, (0, 0), 1.5), cv2.ximgproc.SLIC, _SUPERPIXEL, 20
    )
    slic.iterate(5)
    superpixels = by_size(slic.getLabels()).astype(np.int32)
    places = np.moveaxis(np.indices(superpixels.shape), 0, -1) / size.max()
    cues = colour * lab, texture / _TEXTURE_UNIT * _texture(lab[..., 0]), position / _POSITION_UNIT * places
    return superpixels, _means(np.dstack(cues), superpixels)


def _texture(lightness: Any) -> Floats:
    """The local amplitude of waves of each length and direction."""
    amplitudes = []
    for length in _WAVELENGTHS:
        for angle in np.arange(_ORIENTATIONS) * np.pi / _ORIENTATIONS:
            even, odd = (
                cv2.getGaborKernel((2 * length + 1,) * 2, 0.4 * length, angle, length, 1, phase)
                for phase in (0, np.pi / 2)
            )
            waves = (
                cv2.filter2D(lightness, -1, (wave - wave.mean()) / np.abs(wave).sum()) for wave in (even, odd)
            )
            # A lone edge is no texture: the opening removes ridges, and leaves areas.
            area = cv2.morphologyEx(
                np.hypot(*waves), cv2.MORPH_OPEN, np.ones((2 * length + 1,) * 2, np.uint8)
            )
            amplitudes.append(cv2.GaussianBlur(area, (0, 0), 2))
    return np.dstack(amplitudes).astype(np.float32)


def _means(channels: Any, labels: Int32s) -> Floats:
    sums = [np.bincount(labels.ravel(), channel.ravel()) for channel in np.moveaxis(channels, -1, 0)]
    return np.asarray(np.transpose(sums) / np.bincount(labels.ravel())[:, None], np.float32)
