from itertools import product

import numpy as np
import pytest

from framesift.tasks.tracing.pieces import Piece, _cheapest_path, join_pieces


@pytest.mark.parametrize("seed", range(10))
def test_the_cheapest_path_is_the_best_of_all(seed):
    costs, switches = np.random.default_rng(seed).random((2, 6, 3))

    def total(path):
        leaving = [switches[i, path[i - 1]] for i in range(1, 6) if path[i] != path[i - 1]]
        return costs[range(6), path].sum() + sum(leaving)

    assert tuple(_cheapest_path(costs, switches)) == min(product(range(3), repeat=6), key=total)


def test_pieces_join_across_a_glitch_but_not_across_a_jump():
    pieces = [
        Piece("a", 10, 12, 0, 2),
        Piece("b", 5, 5.1, 2, 2.1),
        Piece("a", 12.1, 14, 2.1, 4),
        Piece("a", 20, 21, 4, 5),
    ]
    assert join_pieces(pieces) == [Piece("a", 10, 14, 0, 4), Piece("a", 20, 21, 4, 5)]
