"""SIFT against OpenCV's, and the vocabulary against SuperKMeans."""

import numpy as np
from superkmeans import SuperKMeans

from framesift.tasks.features.sift import sift as our_sift
from framesift.tasks.vocabulary.mirror import with_mirrors
from framesift.tasks.vocabulary.training import train
from tests.benchmarks.datasets import affine_matches, read_grey
from tests.benchmarks.measure import Stopwatch
from tests.benchmarks.peers.opencv import opencv_sift, root_sift
from tests.benchmarks.peers.settings import FEATURES, WORDS
from tests.benchmarks.report import at_least, at_most, say, speed_row, table, versions
from tests.benchmarks.workbench import Workbench

PHOTO_STRIDE = 5
TRAINING = 500_000
HELD_OUT = 20_000
REPEATS = 3


def our_features(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    features = our_sift(grey)
    return features.xy, features.descriptors


def sift(bench: Workbench) -> None:
    photos = [read_grey(path) for path in bench.dataset("oxford").pictures[::PHOTO_STRIDE]]
    watch, features = Stopwatch(), {}
    for name, extract in {"ours": our_features, "theirs": opencv_sift}.items():
        extract(photos[0])
        with watch(name):
            features[name] = np.mean([len(extract(photo)[0]) for photo in photos])
    ours, theirs = (
        sum(map(sum, affine_matches(bench.data, extract).values())) for extract in (our_features, root_sift)
    )
    say("## SIFT")
    say(
        f"Every {PHOTO_STRIDE}th `oxford` photo ({len(photos)}), already decoded. The peer is "
        f"`cv2.SIFT_create({FEATURES})` ({versions('opencv-contrib-python-headless')}), matched as RootSIFT, "
        "which suits it better. A correct match on `affine` passes the ratio test (0.8) and is within 3 px."
    )
    table(
        ["figure", "framesift", "OpenCV", "ratio", "target"],
        [
            speed_row("time a photo", watch["ours"] / len(photos), watch["theirs"] / len(photos), 6),
            ["features a photo", f"{features['ours']:,.0f}", f"{features['theirs']:,.0f}", "", ""],
            [
                "correct matches",
                f"{ours:,}",
                f"{theirs:,}",
                f"{ours / theirs:.2f}×",
                at_least(ours / theirs, 1, "×"),
            ],
        ],
    )


def vocabulary(bench: Workbench) -> None:
    random = np.random.default_rng(0)
    photos = iter(random.permutation(bench.dataset("oxford").pictures))
    training = descriptors_of(photos, TRAINING)
    held_out = random.permutation(descriptors_of(photos, 5 * HELD_OUT))[:HELD_OUT]
    floats = training.astype(np.float32)
    train([training[:1000]], 16)
    watch = Stopwatch()
    for _ in range(REPEATS):
        with watch("ours"):
            tree = train([training], WORDS)
        with watch("theirs"):
            centres = SuperKMeans(WORDS, 128, hierarchical=True, n_threads=1).train(floats)
    ours, theirs = distortion(held_out, with_mirrors(tree.leaves)), distortion(held_out, centres)
    excess = 100 * (ours / theirs - 1)
    say("## Vocabulary")
    say(
        f"{TRAINING:,} `oxford` descriptors into {WORDS:,} words, mean of {REPEATS} runs. The peer "
        f"({versions('superkmeans')}) is in hierarchical mode, with its defaults. Distortion is the mean "
        f"squared distance to the exactly nearest word, for {HELD_OUT:,} descriptors of other photos."
    )
    table(
        ["figure", "framesift", "SuperKMeans", "ratio", "target"],
        [
            speed_row("training", watch["ours"] / REPEATS, watch["theirs"] / REPEATS, 2),
            ["words", f"{tree.words:,}", f"{len(centres):,}", "", ""],
            ["distortion", f"{ours:,.0f}", f"{theirs:,.0f}", f"{excess:+.1f}%", at_most(excess, 1, "%")],
        ],
    )


def descriptors_of(photos, count: int) -> np.ndarray:
    """The first `count` descriptors; no photo that they come from is left in the iterator."""
    blocks = []
    while sum(map(len, blocks)) < count:
        blocks.append(our_sift(read_grey(next(photos))).descriptors)
    return np.concatenate(blocks)[:count]


def distortion(descriptors: np.ndarray, centres: np.ndarray) -> float:
    centres = centres.astype(np.float32)
    lengths = (centres**2).sum(axis=1)
    blocks = np.array_split(descriptors.astype(np.float32), 40)
    nearest = np.concatenate([(lengths - 2 * block @ centres.T).argmin(axis=1) for block in blocks])
    return float(((descriptors - centres[nearest]) ** 2).sum(axis=1).mean())
