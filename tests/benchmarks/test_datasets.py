from pathlib import Path

import numpy as np
import pytest

from tests.benchmarks.datasets import Query, average_precision, correct_matches, oxford, ukbench

QUERY = Query(Path("q.jpg"), positives=frozenset({"a", "b"}), ignored=frozenset({"junk"}))


@pytest.mark.parametrize(
    ("ranked", "expected"),
    [
        ("a b x", 1.0),
        ("junk a junk b", 1.0),
        ("a x", 0.5),
        ("a x b", (1 + (1 / 2 + 2 / 3) / 2) / 2),
        ("x a b", ((0 + 1 / 2) / 2 + (1 / 2 + 2 / 3) / 2) / 2),
        ("", 0.0),
    ],
)
def test_average_precision_is_the_trapezoid_area(ranked, expected):
    paths = [f"/photos/{stem}.jpg" for stem in ranked.split()]
    assert average_precision(paths, QUERY) == pytest.approx(expected)


def test_a_correct_match_is_both_distinctive_and_in_place():
    rng = np.random.default_rng(0)
    xy, descriptors = rng.uniform(0, 500, (10, 2)), rng.integers(0, 256, (10, 128), np.uint8)
    shift = np.array([[1, 0, 20], [0, 1, -5], [0, 0, 1]], float)
    moved = xy + shift[:2, 2]
    moved[0, 0] += 2.9
    moved[1, 0] += 3.1
    twin = [*range(10), 2]
    assert correct_matches((xy, descriptors), (moved, descriptors), shift) == 9
    assert correct_matches((xy, descriptors), (moved[twin], descriptors[twin]), shift) == 8


def test_oxford_joins_good_and_ok_and_ignores_junk(tmp_path):
    truth = tmp_path / "oxford" / "gt"
    truth.mkdir(parents=True)
    for grade, text in {"query": "oxc1_a 1 2 3.5 4\n", "good": "a\n", "ok": "b\n", "junk": "c\n"}.items():
        (truth / f"tower_1_{grade}.txt").write_text(text)
    assert oxford(tmp_path).queries == [
        Query(tmp_path / "oxford/images/a.jpg", frozenset("ab"), frozenset("c"), (1, 2, 3.5, 4))
    ]


def test_ukbench_asks_with_the_first_of_each_four(tmp_path):
    (tmp_path / "ukbench").mkdir()
    for number in range(8):
        (tmp_path / "ukbench" / f"{number}.jpg").touch()
    _, second = ukbench(tmp_path).queries
    assert second == Query(tmp_path / "ukbench/4.jpg", frozenset("567"), frozenset("4"))
