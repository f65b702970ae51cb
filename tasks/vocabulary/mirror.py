"""Descriptors as they would be in the mirrored picture."""

from typing import Any

import numpy as np

from framesift.tasks.arrays import Int64s, UInt8s
from framesift.tasks.features.layout import DIMENSIONS, MIRROR
from framesift.tasks.kernels.compiler import frozen, kernel
from framesift.tasks.kernels.simd import instruction, load, store
from framesift.tasks.kernels.vector import shuffle


def with_mirrors(rows: UInt8s) -> UInt8s:
    """Row 2i is rows[i], and row 2i + 1 its mirror image."""
    return take_with_mirrors(rows, np.arange(2 * len(rows)))


def take_with_mirrors(rows: UInt8s, numbers: Int64s) -> UInt8s:
    """with_mirrors(rows)[numbers], without making the rest."""
    taken = np.empty((len(numbers), DIMENSIONS), np.uint8)
    _take(frozen(rows), numbers, taken)
    return taken


@instruction
def _mirror(typing: Any, descriptor: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return shuffle(builder, values[0], values[0], MIRROR.tolist())

    return descriptor(descriptor), emit


@kernel
def _take(rows: UInt8s, numbers: Int64s, taken: UInt8s) -> None:
    for at in range(len(numbers)):
        row = load(rows, (numbers[at] >> 1) * DIMENSIONS, DIMENSIONS)
        store(taken, at * DIMENSIONS, _mirror(row) if numbers[at] & 1 else row)
