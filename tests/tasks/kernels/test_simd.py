import numba
import numpy as np

from framesift.tasks.kernels.simd import (
    bitmask,
    convert,
    gather_pairs,
    least,
    load,
    sqrt,
    store,
    total,
    where,
)


def test_float_lanes_agree_with_numpy():
    @numba.njit
    def run(a, b, out):
        x, y = load(a, 3, 16), load(b, 0, 16)
        store(out, 0, where(x < y, sqrt(max(x, 0)) / y, 2) - min(x * 3, y))
        return total(x), bitmask(x >= y)

    a, b = np.random.default_rng(0).normal(size=(2, 19)).astype(np.float32)
    out = np.empty(16, np.float32)
    summed, mask = run(a, b, out)
    x, y = a[3:], b[:16]
    assert np.allclose(out, np.where(x < y, np.sqrt(np.maximum(x, 0)) / y, 2) - np.minimum(x * 3, y))
    assert np.isclose(summed, x.sum(), atol=1e-5)
    assert mask == ((x >= y) << np.arange(16)).sum()


def test_integer_lanes_keep_their_sign():
    @numba.njit
    def run(values, out):
        lanes = load(values, 0, 8)
        store(out, 0, convert(lanes >> 1, np.int32))
        return least(lanes)

    for dtype in np.int16, np.uint16:
        values, out = np.array([5, -3, 7, -32768, 1, 2, 3, 4]).astype(dtype), np.empty(8, np.int64)
        assert run(values, out) == values.min()
        assert (out == values >> 1).all()


def test_gather_reads_neighbouring_pixels():
    @numba.njit
    def run(pixels, offsets, out):
        store(out, 0, gather_pairs(pixels, offsets, 1, 4))

    out = np.empty(4, np.int32)
    run(np.arange(100, 120, dtype=np.uint16), np.array([9, 0, 3, 18, 3], np.uint32), out)
    assert out.view(np.uint16).tolist() == [100, 101, 103, 104, 118, 119, 103, 104]
