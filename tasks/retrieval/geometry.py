"""A feature's place, size and direction, in six bytes."""

import numpy as np

from framesift.tasks.arrays import Floats, Int32s, UInt8s, UInt16s

POSITION_STEPS = 65535  # along the picture's longer side
SCALE_STEPS = 16  # per halving; 0 is a sigma as long as that side
ANGLE_STEPS = 256  # per turn


_TURNS = np.arange(ANGLE_STEPS) * (2 * np.pi / ANGLE_STEPS)
COSINES, SINES = np.cos(_TURNS).astype(np.float32), np.sin(_TURNS).astype(np.float32)


def pack_positions(xy: Floats) -> UInt16s:
    return np.asarray(np.clip(xy * POSITION_STEPS + 0.5, 0, POSITION_STEPS), np.uint16)


def pack_poses(scale: Floats, angle: Floats) -> UInt8s:
    """(n, 2): smallness, and angle."""
    smallness = np.clip(np.round(-SCALE_STEPS * np.log2(scale)), 0, 255)
    return np.column_stack([smallness, angle_steps(angle)]).astype(np.uint8)


def angle_steps(radians: Floats) -> Int32s:
    return np.round(radians * (ANGLE_STEPS / (2 * np.pi))).astype(np.int32) & (ANGLE_STEPS - 1)
