"""Turn regions into oriented, described features.

A region is a row (x, y, sigma, ux, uy, vx, vy): a centre, a scale, and the two axes of a shape of unit area.
"""

import math

import numpy as np

from framesift.tasks.arrays import Floats, Int32s, UInt8s
from framesift.tasks.features.descriptor import pool
from framesift.tasks.features.orientation import MAX_ORIENTATIONS, dominant_angles
from framesift.tasks.features.patch import GRADIENTS, SAMPLES, gaussian_window, polar_gradients, sample
from framesift.tasks.features.scale_space import ScaleSpace
from framesift.tasks.kernels.compiler import kernel
from framesift.tasks.kernels.simd import scratch

# Grid steps and blurs, in sigmas.
ORIENTATION_STEP = 0.6
ORIENTATION_BLUR = 1.0
DESCRIPTOR_STEP = 0.85
DESCRIPTOR_BLUR = 0.5  # sharper than the blob's own level; the grid's differences blur too
_ORIENTATION_WINDOW = gaussian_window(3.0, 8.0)
_DESCRIPTOR_WINDOW = gaussian_window(8.0)


def round_regions(xy: Floats, sigma: Floats) -> Floats:
    regions = np.zeros((len(xy), 7), np.float32)
    regions[:, :2], regions[:, 2], regions[:, [3, 6]] = xy, sigma, 1
    return regions


@kernel
def describe_regions(
    space: ScaleSpace, regions: Floats, owners: Int32s, angles: Floats, descriptors: UInt8s
) -> int:
    """Write each feature's region number, angle and descriptor, and count the features."""
    patch, peaks = scratch(SAMPLES, np.float32), scratch(MAX_ORIENTATIONS, np.float32)
    magnitudes, directions = scratch(GRADIENTS, np.float32), scratch(GRADIENTS, np.int32)
    count = 0
    for number in range(len(regions)):
        region = regions[number]
        x, y, sigma = float(region[0]), float(region[1]), float(region[2])
        ux, uy, vx, vy = float(region[3]), float(region[4]), float(region[5]), float(region[6])
        step = ORIENTATION_STEP * sigma
        sample(space, (x, y, ux * step, uy * step, vx * step, vy * step), ORIENTATION_BLUR * sigma, patch)
        polar_gradients(patch, _ORIENTATION_WINDOW, magnitudes, directions)
        step = DESCRIPTOR_STEP * sigma
        for peak in range(dominant_angles(magnitudes, directions, peaks)):
            cos, sin = step * math.cos(peaks[peak]), step * math.sin(peaks[peak])
            frame = x, y, ux * cos + vx * sin, uy * cos + vy * sin, vx * cos - ux * sin, vy * cos - uy * sin
            sample(space, frame, DESCRIPTOR_BLUR * sigma, patch)
            polar_gradients(patch, _DESCRIPTOR_WINDOW, magnitudes, directions)
            pool(magnitudes, directions, descriptors[count])
            owners[count], angles[count] = number, math.atan2(frame[3], frame[2])
            count += 1
    return count
