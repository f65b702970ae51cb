"""Shortlist the copies of stills that are too small or dull to be found by their features."""

import numpy as np

from framesift.tasks.arrays import Int64s, UInt64s

SPARSE = 192  # a still with fewer features than this is also compared as a whole
MAX_DISTANCE = 10  # bits of 63
NEAREST = 4  # candidates for each still
_TURN = 4  # bits by which gists are turned from one sort to the next
_WINDOW = np.arange(-2, 3)


def near_gists(gists: UInt64s, seekers: Int64s, pool: Int64s) -> Int64s:
    """Rows of (seeker, one of `pool` whose gist is near its own). The order of `pool` breaks ties.

    Near gists agree in some run of bits, so they are neighbours in a sort that starts there (Charikar 2002).
    """
    if not len(pool):
        return np.empty((0, 2), np.int64)
    best = np.empty(0, np.int64)  # the bits of a seeker's row, a distance and a place in `pool`
    for shift in range(0, 64, _TURN):
        turned = gists << shift | gists >> (64 - shift) % 64
        order = turned[pool].argsort(kind="stable")
        starts = turned[pool[order]].searchsorted(turned[seekers])
        places = order.take(starts[:, None] + _WINDOW, mode="clip")
        distances = np.bitwise_count(gists[seekers, None] ^ gists[pool[places]])
        rows, columns = np.nonzero((distances <= MAX_DISTANCE) & (pool[places] != seekers[:, None]))
        best = np.union1d(best, (rows << 4 | distances[rows, columns]) << 32 | places[rows, columns])
        owners = best >> 36
        best = best[np.arange(len(best)) - owners.searchsorted(owners) < NEAREST]
    return np.column_stack([seekers[best >> 36], pool[best & 0xFFFFFFFF]])
