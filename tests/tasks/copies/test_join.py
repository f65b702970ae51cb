import numpy as np

from framesift.tasks.copies.join import CANDIDATE, SHORTLIST, Shortlists
from framesift.tasks.copies.probes import PROBES, choose_probes
from framesift.tasks.retrieval.postings import Postings, merge, words_of


def keyframe(seed, count=400, noise=0, mirrored=False, scattered=False):
    """Random features, a word each. `noise` changes their signatures, and `scattered` their places."""
    random = np.random.default_rng(seed)
    words = random.choice(4000, count, replace=False) * 2 + mirrored
    signatures = random.integers(0, 1 << 64, (count, 2), np.uint64) ^ np.uint64((1 << noise) - 1)
    positions, poses = random.integers(0, 1 << 16, (count, 2)), random.integers(0, 256, (count, 2))
    if mirrored:
        positions[:, 0], poses[:, 1] = 65535 - positions[:, 0], 128 - poses[:, 1]
    if scattered:
        positions, poses = random.permutation(positions), random.permutation(poses)
    order = words.argsort()
    return Postings(
        words[order].astype(np.uint32),
        np.arange(count + 1, dtype=np.uint32),
        np.zeros(count, np.uint16),
        signatures[order],
        positions[order].astype(np.uint16),
        poses[order].astype(np.uint8),
        np.array([count], np.uint32),
    )


def segment(keyframes):
    return merge(keyframes, [np.ones(1, bool)] * len(keyframes))


def shortlists(keyframes, segments, shots=None):
    """Those of the first keyframe, when all are stored in `segments`, which are lists of their numbers."""
    records = np.zeros(len(keyframes), CANDIDATE)
    records["keyframe"] = records["shot"] = records["standing"] = np.arange(len(keyframes))
    records["shot"] = shots or records["shot"]
    found = Shortlists(choose_probes(keyframes[0], np.ones(1, bool)), records[:1])
    for numbers in segments:
        found.join(segment([keyframes[number] for number in numbers]), records[numbers])
    best = found.ranked()[0]
    return best["keyframe"][best["score"] > 0].tolist(), found.hubs[0]["keyframe"]


def test_probes_are_the_largest_features_of_the_wanted_keyframes():
    keyframes = [keyframe(0), keyframe(1), keyframe(2, count=30)]
    probes = choose_probes(segment(keyframes), np.array([True, False, True]))
    assert probes.starts.tolist() == [0, PROBES, PROBES, PROBES + 30]
    largest = [words_of(each)[each.poses[:, 0].argsort(kind="stable")[:PROBES]] for each in keyframes[::2]]
    assert probes.words.tolist() == np.concatenate(largest).tolist()


def test_copies_are_listed_nearest_first_and_equal_words_in_other_places_are_not():
    others = [keyframe(0, noise=12), keyframe(1), keyframe(0, scattered=True), keyframe(0, mirrored=True)]
    assert shortlists([keyframe(0), *others], [[0, 1, 2, 3, 4]])[0] == [4, 1]


def test_a_shot_takes_one_place_and_its_own_none():
    keyframes = [keyframe(0, noise=noise) for noise in (0, 1, 8, 4, 6)]
    assert shortlists(keyframes, [[0, 1, 2, 3, 4]], shots=[7, 7, 8, 8, 9])[0] == [3, 4]


def test_the_best_of_many_and_their_hub_do_not_depend_on_segments():
    keyframes = [keyframe(0, noise=number // 3) for number in range(40)]
    expected = sorted(range(1, 40), key=lambda number: (number // 3, -number))[:SHORTLIST], 39
    shuffled = np.random.default_rng(0).permutation(40)
    assert shortlists(keyframes, [list(range(40))]) == expected
    assert shortlists(keyframes, np.array_split(shuffled, 7)) == expected
