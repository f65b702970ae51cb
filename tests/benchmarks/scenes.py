"""Measure encoding and classification on scene15. Needs the benchmarks extra."""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from framesift.tasks.encoding.grid import CELL
from framesift.tasks.encoding.pyramid import encode_pictures, level_weights
from framesift.tasks.encoding.settings import EncodingSettings
from framesift.tasks.encoding.words import dense_words, learn_centres, sample_descriptors
from tests.benchmarks.measure import Stopwatch
from tests.benchmarks.report import at_least, duration, say, speed_row, table, versions

_FRAMESIFT = [sys.executable, "-c", "from framesift.pipeline.cli import main; main()"]
_REPEATS = 3


def run(*arguments):
    """A command's result, and its seconds."""
    start = time.perf_counter()
    command = [*_FRAMESIFT, *map(str, arguments), "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout), time.perf_counter() - start


def classified(scenes, flags):
    result, seconds = run("classify", scenes / "train", scenes / "test", *flags.split())
    return 100 * result["accuracy"], seconds


def default(scenes, scratch):
    say("The default method, as whole commands on all cores.")
    model, index = scratch / "model.npz", scratch / "test.idx"
    steps = {
        "`classify train test`": ("classify", scenes / "train", scenes / "test", "--save", model),
        "`build test`": ("build", scenes / "test", "--out", index),
        "`encode INDEX`": ("encode", index),
        "`classify MODEL INDEX`": ("classify", model, index),
    }
    rows = []
    for name, arguments in steps.items():
        result, seconds = run(*arguments)
        percent = 100 * result.get("accuracy", 0)
        scored = [f"{percent:.1f}%", at_least(percent, 85, "%")] if "accuracy" in result else ["", ""]
        rows.append([name, duration(seconds), *scored])
    table(["Command", "Time", "Accuracy", "Target"], rows)


def paper(scenes, _):
    say("The paper's setting: 400 words, and an SVM on the pyramid match kernel.")
    rows = []
    for name, scales in ("Five patch sizes (the default)", 5), ("One patch size, as in the paper", 1):
        flat, pyramid = (
            classified(scenes, f"--words 400 --levels {levels} --scales {scales}")[0] for levels in (0, 2)
        )
        goals = at_least(pyramid, 80, "%"), at_least(pyramid - flat, 4, " points above L=0")
        rows.append([name, f"{flat:.1f}%", f"{pyramid:.1f}%", "; ".join(goals)])
    table(["Patches", "L=0", "L=2", "Targets"], rows)


def methods(scenes, _):
    flags = "--method knn", "--method naive-bayes", "--method gaussian-bayes", "--over topics"
    say("The other methods, with their defaults.")
    table(["Options", "Accuracy"], ([f"`{own}`", f"{classified(scenes, own)[0]:.1f}%"] for own in flags))


def speed(scenes, _):
    paths = sorted(scenes.glob("train/*/*"))
    pictures = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths[:: -(-len(paths) // 150)]]
    settings, sift = EncodingSettings(), cv2.SIFT_create()
    say(
        f"Dense SIFT and pyramids of {len(pictures)} decoded pictures, on one thread, best of {_REPEATS}. "
        "Both sides describe the same 16-pixel patches, 8 pixels apart, with 400 words and L=2; "
        f"{versions('opencv-contrib-python-headless', 'scikit-learn')}."
    )
    sample = np.concatenate([sample_descriptors(grey, settings.grid, 100) for grey in pictures])
    centres = learn_centres(sample, settings.words)
    places = [settings.grid.places(*grey.shape[::-1]) for grey in pictures]
    points = [  # OpenCV's cells are one and a half sizes wide
        [cv2.KeyPoint(x, y, CELL / 1.5, 0) for x, y in (own * grey.shape[::-1]).tolist()]
        for own, grey in zip(places, pictures, strict=True)
    ]
    runs = [Stopwatch() for _ in range(_REPEATS)]
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        their_sample = np.concatenate(
            [sift.compute(*pair)[1] for pair in zip(pictures[:10], points, strict=False)]
        )
        kmeans = KMeans(settings.words, init="random", max_iter=3, n_init=1, random_state=0).fit(their_sample)
        for watch in runs:
            with watch("ours"):
                encode_pictures(dense_words(pictures, settings.grid, centres), settings)
            with watch("theirs"):
                for grey, own_points, own_places in zip(pictures, points, places, strict=True):
                    plain_pyramid(kmeans.predict(sift.compute(grey, own_points)[1]), own_places, settings)
    ours, theirs = (min(watch[side] for watch in runs) / len(pictures) for side in ("ours", "theirs"))
    row = speed_row("One picture", ours, theirs, 10)
    table(["Figure", "framesift", "`SIFT.compute` and `predict`", "Ratio", "Target"], [row])


def plain_pyramid(words, places, settings):
    parts = []
    for level, weight in enumerate(level_weights(settings.levels)):
        cells = (places * 2**level).astype(int) @ [1, 2**level]
        parts.append(
            weight * np.bincount(cells * settings.words + words, minlength=settings.words * 4**level)
        )
    return np.concatenate(parts) / len(words)


ITEMS = {"speed": speed, "default": default, "paper": paper, "methods": methods}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.scenes", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with scene15/train and scene15/test")
    parser.add_argument("--only", nargs="+", choices=ITEMS, default=list(ITEMS), help="the items to run")
    arguments = parser.parse_args()
    with TemporaryDirectory(prefix="framesift-scenes-") as scratch:
        for item in arguments.only:
            ITEMS[item](arguments.data.resolve() / "scene15", Path(scratch))


if __name__ == "__main__":
    main()
