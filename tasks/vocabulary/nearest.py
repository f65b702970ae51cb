"""Exact nearest centres by integer arithmetic. Rows and centres have 128 entries within 0–127."""

from typing import NamedTuple

import numpy as np

from framesift.tasks.arrays import Int8s, Int32s, Int64s, UInt8s
from framesift.tasks.features.layout import DIMENSIONS
from framesift.tasks.kernels.compiler import frozen, kernel, routine
from framesift.tasks.kernels.dot import LANES, add_dots
from framesift.tasks.kernels.simd import convert, least, load, scratch, splat, store, total
from framesift.tasks.kernels.vector import Vector

# A key is |centre|² − 2 row·centre, and below that the centre's number in its group, so the least
# key names the nearest centre and ties go to the first.
NUMBER_BITS = 10
MAX_GROUP = 1 << NUMBER_BITS
NO_KEY = 2**31 - 1
TILE = 4  # rows that share each load of centres
TILE_KEYS = TILE * MAX_GROUP


class Panels(NamedTuple):
    """Groups of centres, in blocks of LANES laid out for dot products."""

    blocks: Int32s  # (blocks, 32, LANES); an entry is four dimensions of one centre
    base_keys: Int32s  # (blocks, LANES); NO_KEY for padding
    first_block: Int64s  # (groups + 1,)


def pack(centres: UInt8s | Int8s, starts: Int64s | None = None) -> Panels:
    """Group g is centres[starts[g]:starts[g + 1]], of at most MAX_GROUP. The default is one group."""
    starts = np.array([0, len(centres)]) if starts is None else starts
    first_block = np.concatenate([[0], np.cumsum(-(-np.diff(starts) // LANES))])
    blocks = np.zeros((first_block[-1], DIMENSIONS // 4, LANES), np.int32)
    panels = Panels(blocks, np.full((len(blocks), LANES), NO_KEY, np.int32), first_block)
    _fill(frozen(centres.view(np.int8)), frozen(centres.view(np.int32)), frozen(starts), panels)
    return panels


def nearest(rows: UInt8s, centres: UInt8s, count: int = 1) -> Int32s:
    """For each row, the numbers of its `count` nearest centres, nearest first."""
    keys = nearest_keys(rows, np.arange(len(rows)), np.zeros(len(rows), np.int32), pack(centres), count)
    return keys & (MAX_GROUP - 1)


def nearest_keys(rows: UInt8s, asked: Int64s, groups: Int32s, panels: Panels, count: int) -> Int32s:
    """keys[i] are the `count` least keys of rows[asked[i]] in groups[i]; NO_KEY where the group runs out."""
    keys = np.empty((len(asked), count), np.int32)
    order = np.argsort(groups.astype(np.uint16), kind="stable")  # a radix sort, for 16 bits
    _search(frozen(rows), asked, groups, order, panels, keys)
    return keys


@kernel
def _fill(centres: Int8s, quads: Int32s, starts: Int64s, panels: Panels) -> None:
    for group in range(len(starts) - 1):
        for number in range(starts[group + 1] - starts[group]):
            centre, block, lane = (
                starts[group] + number,
                panels.first_block[group] + number // LANES,
                number % LANES,
            )
            for quad in range(DIMENSIONS // 4):
                panels.blocks[block, quad, lane] = quads[centre, quad]
            entries = convert(load(centres, centre * DIMENSIONS, DIMENSIONS), np.int32)
            panels.base_keys[block, lane] = total(entries * entries) << NUMBER_BITS | number


@routine
def tile_dots(
    rows: UInt8s, tile: tuple[int, int, int, int], blocks: Int32s, block: int
) -> tuple[Vector, Vector, Vector, Vector]:
    """The dot products of four rows with one block of centres."""
    a = b = c = d = splat(np.int32(0), LANES)
    for at in range(0, DIMENSIONS, 4):
        centres = load(blocks, (block * DIMENSIONS + at) // 4 * LANES, LANES)
        a = add_dots(a, rows, tile[0] * DIMENSIONS + at, centres)
        b = add_dots(b, rows, tile[1] * DIMENSIONS + at, centres)
        c = add_dots(c, rows, tile[2] * DIMENSIONS + at, centres)
        d = add_dots(d, rows, tile[3] * DIMENSIONS + at, centres)
    return a, b, c, d


@kernel
def _search(rows: UInt8s, asked: Int64s, groups: Int32s, order: Int64s, panels: Panels, keys: Int32s) -> None:
    tile_keys = scratch(TILE_KEYS, np.int32)
    start = 0
    while start < len(order):
        group, last = groups[order[start]], start
        while last + 1 < min(start + TILE, len(order)) and groups[order[last + 1]] == group:
            last += 1
        second, third = order[min(start + 1, last)], order[min(start + 2, last)]
        tile = asked[order[start]], asked[second], asked[third], asked[order[last]]
        width = 0
        for block in range(panels.first_block[group], panels.first_block[group + 1]):
            a, b, c, d = tile_dots(rows, tile, panels.blocks, block)
            base = load(panels.base_keys, block * LANES, LANES)
            store(tile_keys, width, base - (a << NUMBER_BITS + 1))
            store(tile_keys, width + MAX_GROUP, base - (b << NUMBER_BITS + 1))
            store(tile_keys, width + 2 * MAX_GROUP, base - (c << NUMBER_BITS + 1))
            store(tile_keys, width + 3 * MAX_GROUP, base - (d << NUMBER_BITS + 1))
            width += LANES
        for member in range(last + 1 - start):
            for rank in range(keys.shape[1]):
                lowest = splat(np.int32(NO_KEY), LANES)
                for at in range(member * MAX_GROUP, member * MAX_GROUP + width, LANES):
                    lowest = min(lowest, load(tile_keys, at, LANES))
                key = least(lowest)
                keys[order[start + member], rank] = key
                tile_keys[member * MAX_GROUP + (key & (MAX_GROUP - 1))] = NO_KEY
        start = last + 1
