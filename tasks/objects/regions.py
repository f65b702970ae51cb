"""The pose and the patch of each salient region, in each view of a picture.

A view is the picture turned and perhaps mirrored: view 2t is turn t, and view 2t + 1 its mirror image.
A patch is kept as its gradients, pooled by place and direction, which forgives it for lying a little off.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from framesift.tasks.arrays import Bools, Doubles, Floats, Int8s, Int64s, UInt8s
from framesift.tasks.objects.salience import REGIONS, salient_regions, scaled

PIXELS = 40_000  # gradients are taken at about a thumbnail's size: fine detail tells categories apart
RADIUS = 4.0  # half a patch's side, in sigmas
CELLS = 4  # along each side
CELL_OVERLAP = 1.5  # a cell's side, in steps between cells
DIRECTIONS = 16  # and as many turns, so that turning a patch only renumbers its directions
FAINT_CELL = 0.6  # of the patch's mean; cells with less contrast aren't brought up to full strength
POLARITY = 0.5  # the weight of which side of an edge is the brighter


class Regions(NamedTuple):
    """Of several pictures, strongest first. Rows past a picture's count mean nothing."""

    poses: (
        Floats  # (pictures, views, regions, 3): x, y, log sigma; from the centre, the picture's area being 1
    )
    looks: NDArray[Any]  # (pictures, views, regions, dimensions): patches, or their principal components
    counts: Int64s  # (pictures,)

    def take(self, pictures: slice | Bools | Int64s) -> "Regions":
        return Regions(self.poses[pictures], self.looks[pictures], self.counts[pictures])

    @property
    def real(self) -> Bools:
        """(pictures, views, regions): which rows hold a region."""
        return np.broadcast_to(
            np.arange(self.poses.shape[2]) < self.counts[:, None, None], self.poses.shape[:3]
        )


def join(batches: Sequence[Regions]) -> Regions:
    return Regions(*map(np.concatenate, zip(*batches, strict=True)))


def find_regions(grey: UInt8s, rotation: bool = False) -> Regions:
    """The regions of one picture. A blank one has none."""
    turns = DIRECTIONS if rotation else 1
    poses = np.zeros((1, 2 * turns, REGIONS, 3), np.float32)
    looks = np.zeros((*poses.shape[:3], CELLS * CELLS * DIRECTIONS), np.int8)
    regions, sums = salient_regions(grey), _gradient_sums(scaled(grey, PIXELS))
    count = len(regions)
    poses[0, :, :count, 2] = np.log(regions[:, 2])
    for turn in range(turns):
        angle = 2 * math.pi * turn / DIRECTIONS
        axes = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
        plain = np.roll(_pool(sums, regions, axes), -turn, axis=3)
        mirrored = plain[:, :, ::-1, DIRECTIONS // 2 - np.arange(DIRECTIONS)]
        for view, side, cells in ((2 * turn, 1, plain), (2 * turn + 1, -1, mirrored)):
            poses[0, view, :count, :2] = regions[:, :2] @ axes.T * [side, 1]
            looks[0, view, :count] = _patches(cells.reshape(count, CELLS * CELLS, DIRECTIONS))
    return Regions(poses, looks, np.array([count]))


def _gradient_sums(picture: Floats) -> Doubles:
    """(rows + 1, columns + 1, DIRECTIONS): the gradients above and left of each corner, by direction."""
    dx, dy = (cv2.Sobel(picture, -1, *order, ksize=1).ravel() for order in ((1, 0), (0, 1)))
    strength = (dx * dx + dy * dy) ** 0.25  # the root keeps one hard edge from drowning the rest
    direction = np.arctan2(dy, dx) * (DIRECTIONS / 2 / math.pi)
    lower = np.floor(direction)
    starts, bins = np.arange(picture.size) * DIRECTIONS, lower.astype(np.int64)
    channels = np.zeros(picture.size * DIRECTIONS, np.float32)
    channels[starts + bins % DIRECTIONS] = strength * (1 + lower - direction)
    channels[starts + (bins + 1) % DIRECTIONS] = strength * (direction - lower)
    return np.asarray(cv2.integral(channels.reshape(*picture.shape, -1), sdepth=cv2.CV_64F), np.float64)


def _pool(sums: Doubles, regions: Doubles, axes: Doubles) -> Doubles:
    """(regions, CELLS, CELLS, DIRECTIONS), on a grid along `axes`. Beyond the picture there is nothing."""
    size = np.array(sums.shape[1::-1]) - 1
    regions = regions[:, None, None] * math.sqrt(size.prod())
    step, steps = regions[..., 2:] * 2 * RADIUS / CELLS, np.arange(CELLS) - (CELLS - 1) / 2
    centres = regions[..., :2] + size / 2 + step * (np.dstack(np.meshgrid(steps, steps)) @ axes)
    corners = np.rint([centres - step * CELL_OVERLAP / 2, centres + step * CELL_OVERLAP / 2])
    (x0, x1), (y0, y1) = np.moveaxis(np.clip(corners, 0, size).astype(np.int64), -1, 0)
    return np.asarray(np.maximum(sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0], 0))


def _patches(cells: Doubles) -> Int8s:
    contrast = cells.sum(axis=2, keepdims=True)
    cells = cells / (contrast + FAINT_CELL * contrast.mean(axis=1, keepdims=True) + 1e-6)
    forth, back = np.split(cells, 2, axis=2)
    roots = np.concatenate([np.sqrt(forth + back), POLARITY * (np.sqrt(forth) - np.sqrt(back))], axis=2)
    return np.asarray(np.rint(127 * roots), np.int8).reshape(-1, CELLS * CELLS * DIRECTIONS)
