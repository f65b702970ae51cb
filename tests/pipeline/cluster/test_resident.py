import warnings

import numpy as np
import pytest

from framesift.pipeline.cluster.resident import BlocksLostError, Resident
from framesift.pipeline.cluster.runner import Runner
from tests.pipeline.archives import cluster

JOBS = [np.random.default_rng(seed).normal(size=50).astype(np.float32) * 10**seed for seed in range(7)]


def scaled(block, factor):
    return block * factor, 1


def doubled(block, _):
    return block * 2, block


def failing(block, _):
    raise ZeroDivisionError("in a step")


def exercise(runner):
    with Resident(runner, np.negative, JOBS) as blocks:
        total, count = blocks.reduce(scaled, np.float32(3))
        before = blocks.advance(doubled, None)
        return [total, count, before, *blocks.map(np.multiply, 1)]


def test_any_workers_give_the_same_bits(client):
    with Runner(workers=1) as one, Runner(workers=3) as three, Runner(client) as joined:
        total, count, before, *after = expected = exercise(one)
        np.testing.assert_equal(exercise(three), expected)
        np.testing.assert_equal(exercise(joined), expected)
    assert count == len(JOBS)
    np.testing.assert_allclose([total, before], np.outer([-3, -1], sum(JOBS)), rtol=1e-4)
    np.testing.assert_equal(after, [-2 * job for job in JOBS])


def test_a_steps_error_reaches_the_caller(client):
    with Resident(Runner(client), np.negative, JOBS) as blocks, pytest.raises(ZeroDivisionError):
        blocks.reduce(failing, None)


def test_arrays_stay_out_of_the_graph(client):
    large = np.ones(2_000_000)
    with warnings.catch_warnings(action="error"), Resident(Runner(client), np.sum, [large]) as blocks:
        assert blocks.reduce(np.multiply, large)[0] == len(large)


def test_lost_blocks_are_loaded_again_unless_they_had_changed():
    def lose_a_worker():
        client.sync(client.cluster.workers.pop(min(client.cluster.workers)).close)

    with cluster(3) as client, Resident(Runner(client), np.negative, JOBS) as blocks:
        expected = blocks.reduce(scaled, 1)
        lose_a_worker()
        np.testing.assert_equal(blocks.reduce(scaled, 1), expected)
        blocks.advance(doubled, None)
        lose_a_worker()
        with pytest.raises(BlocksLostError):
            blocks.reduce(scaled, 1)
