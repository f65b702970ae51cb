"""The array types that functions pass to each other, and ways to order and sample one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Int8s = NDArray[np.int8]
Int16s = NDArray[np.int16]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
UInt8s = NDArray[np.uint8]
UInt16s = NDArray[np.uint16]
UInt32s = NDArray[np.uint32]
UInt64s = NDArray[np.uint64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

# x0, y0, x1, y1, measured from the outer corner of the top left pixel.
Box = tuple[float, float, float, float]


def stable_order(keys: NDArray[np.integer]) -> Int64s:
    """A stable argsort of 32-bit keys. Sorting them with their indices attached is several times quicker."""
    return np.sort(keys.astype(np.int64) << 32 | np.arange(len(keys))) & 0xFFFFFFFF


def evenly(classes: NDArray[Any], most: int) -> Int64s:
    """Choose up to `most` places, ascending, from the classes in turn, so that a rare one is kept whole."""
    order = np.lexsort((np.random.default_rng(0).random(len(classes)), classes))
    turns = np.arange(len(order)) - classes[order].searchsorted(classes[order])
    return np.sort(order[np.argsort(turns, kind="stable")[:most]])
