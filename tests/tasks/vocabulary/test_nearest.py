import os
import platform
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from framesift.tasks.vocabulary.nearest import MAX_GROUP, NO_KEY, nearest, nearest_keys, pack

ENCODE = """
import hashlib, numpy as np
from framesift.tasks.kernels import dot
from framesift.tasks.vocabulary.quantizer import Quantizer
from framesift.tasks.vocabulary.training import train
rows = np.random.default_rng(0).integers(0, 128, (3001, 128), np.uint8)
words, signatures = Quantizer(train([rows], 300)).encode(rows, 3)
print(dot._emit.__name__, hashlib.sha256(words.tobytes() + signatures.tobytes()).hexdigest())
"""


def plain_nearest(rows, centres, count):
    distances = ((rows[:, None].astype(int) - centres) ** 2).sum(axis=2)
    return np.argsort(distances, axis=1, kind="stable")[:, :count]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.integers(0, 40), st.integers(3, MAX_GROUP), st.integers(1, 3), st.sampled_from([(0, 127), range(128)])
)
def test_nearest_equals_the_plain_search_ties_and_extremes_included(rows, centres, count, values):
    random = np.random.default_rng(rows * centres)
    rows, centres = (random.choice(values, (n, 128)).astype(np.uint8) for n in (rows, centres))
    rows[:1], rows[1:2], centres[0], centres[-1], centres[1] = 127, 0, 127, 0, centres[2]
    assert np.array_equal(nearest(rows, centres, count), plain_nearest(rows, centres, count))


def test_each_row_is_searched_in_its_own_group():
    random = np.random.default_rng(0)
    rows, centres = random.integers(0, 128, (2, 100, 128), np.uint8)
    starts, groups = np.array([0, 1, 30, 100]), random.integers(0, 3, 50, np.int32)
    asked = random.integers(0, 100, 50)
    keys = nearest_keys(rows, asked, groups, pack(centres, starts), 2)
    for row, group, found in zip(asked, groups, keys, strict=True):
        (plain,) = plain_nearest(rows[[row]], centres[starts[group] : starts[group + 1]], 2)
        assert (found[found != NO_KEY] % MAX_GROUP).tolist() == plain.tolist()


def test_a_cpu_without_dot_instructions_gives_the_same_words_and_signatures():
    def encode(**variables):
        environment = {**os.environ, **variables}
        return subprocess.check_output([sys.executable, "-c", ENCODE], env=environment, text=True).split()

    (instruction, here), (portable, there) = encode(), encode(NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="")
    assert portable == "_portable"
    if instruction == portable:
        pytest.skip(f"this {platform.machine()} CPU has only the portable path")
    assert here == there
