import numpy as np
import pytest

from framesift.tasks.copies.grouping import group
from framesift.tasks.copies.links import WHOLE, End, Link, Role, among_twins, twin_link

NONE, MOUNT, VERSION, SUBSTITUTE = Role


def link(a, b, roles=(NONE, NONE), overlap=1.0, shared=WHOLE, mirrored=False, matched=0.6):
    return Link(
        End(a, shared, roles[0]), End(b, WHOLE, roles[1]), 50, matched, overlap, mirrored, not mirrored
    )


def test_the_best_is_the_one_that_the_others_are_made_from_whatever_their_bytes():
    crop, framed, original = 0, 1, 2
    links = [link(original, crop, (SUBSTITUTE, NONE), 0.5), link(original, framed, (NONE, MOUNT), 0.6)]
    (members,) = group(links, [200, 300, 100])
    assert next(iter(members)) == original
    assert members == {original: True, framed: True, crop: False}


def test_the_best_is_the_way_round_that_most_copies_are():
    both = SUBSTITUTE, SUBSTITUTE
    links = [link(0, 1, both, mirrored=True), link(0, 2, both, mirrored=True), link(1, 2, both)]
    assert list(group(links, [120, 100, 110])[0].items()) == [(2, True), (1, False), (0, False)]


def test_a_file_is_not_given_up_for_a_far_smaller_one_or_for_a_part_of_a_file():
    assert group([link(0, 1, (SUBSTITUTE, NONE))], [10, 100]) == [{0: True, 1: True}]
    assert group([twin_link(0, 1, 50)], [None, 100]) == [{0: True, 1: True}]


def test_of_two_that_differ_in_fine_detail_only_a_far_smaller_file_may_go():
    unlike = [link(0, 1, (SUBSTITUTE, SUBSTITUTE), matched=0.1)]
    assert group(unlike, [120, 100]) == [{0: True, 1: True}]
    assert group(unlike, [20, 100]) == [{0: False, 1: True}]


@pytest.mark.parametrize("role", Role)
def test_a_smaller_file_with_other_fine_detail_replaces_nothing(role):
    (members,) = group([link(0, 1, (SUBSTITUTE, role), matched=0.1)], [80, 100])
    assert members[1]


def test_nothing_joins_through_a_collage_or_a_chain():
    assert group([link(0, part, (MOUNT, NONE), 0.25) for part in (1, 2, 3, 4)], [9] * 5) == []
    halves = [link(0, 1, overlap=0.5, shared=(0, 0, 0.5, 1)), link(0, 2, overlap=0.5, shared=(0.5, 0, 1, 1))]
    assert [set(members) for members in group(halves, [9] * 3)] == [{0, 1}]
    chain = [link(number, number + 1, overlap=0.5) for number in range(5)]
    assert all(max(members) - min(members) <= 2 for members in group(chain, [9] * 6))


@pytest.mark.parametrize("seed", range(20))
def test_whatever_may_go_has_a_substitute_that_stays(seed):
    random = np.random.default_rng(seed)
    pairs = {tuple(sorted(random.choice(12, 2, replace=False).tolist())) for _ in range(40)}
    links = [link(a, b, random.choice([*Role, SUBSTITUTE], 2)) for a, b in pairs]
    groups = group(links, random.integers(50, 200, 12).tolist())
    ways = links + [each.reversed() for each in links]
    substitutes = {(each.a.keyframe, each.b.keyframe) for each in ways if each.a.role is SUBSTITUTE}
    assert sum(map(len, groups)) == len(set().union(*groups))
    assert not all(keep for members in groups for keep in members.values())
    for members in groups:
        for spare in (member for member, keep in members.items() if not keep):
            assert any(keep and (member, spare) in substitutes for member, keep in members.items())


@pytest.mark.parametrize(("count", "pairs"), [(3, 3), (16, 120), (17, 16), (1000, 999)])
def test_many_twins_are_paired_with_their_first_only_and_are_one_group(count, pairs):
    links = among_twins(twin_link(0, 0, 50), {0: range(count)})
    links = [each for each in links if each.a.keyframe < each.b.keyframe]
    assert len(links) == pairs
    assert group(links, [9] * count) == [{number: number == 0 for number in range(count)}]
