"""Shot boundaries against labels, and against transitions generated between real shots."""

import csv
import json
from collections import Counter
from itertools import islice

import av
import cv2
import numpy as np

from tests.benchmarks.report import at_least, table
from tests.benchmarks.video.studio import Studio, run
from tests.samples import dissolve, fade, write_video

# Model-labelled: frames, first and last, that lie within one shot. No two show the same scene.
_SHOTS = {
    "bunny_720p": [(0, 250), (255, 384), (482, 647), (834, 962), (966, 1250), (1554, 1675), (1679, 1855)],
    "bunny_captioned": [(20, 164), (168, 257), (261, 432), (690, 955)],
    "sintel_trailer": [(140, 210), (880, 960)],
    "tears_battle": [(54, 120), (223, 307), (311, 713), (717, 786), (790, 870), (903, 985)],
}
_TOLERANCE = 2  # frames


def labelled(studio: Studio) -> None:
    rows, total = [], np.zeros(3, int)
    for video in sorted((studio.data / "shots").glob("*.mp4")):
        with video.with_suffix(".csv").open() as file:
            truth = [(int(row["first"]), int(row["last"])) for row in csv.DictReader(file)]
        false, missed = _compare(video, truth)
        total += (counts := (len(truth), len(missed), false))
        rows.append([video.name, *counts, f"{_f1(*counts):.3f}", ""])
    rows.append(["all", *total, f"{_f1(*total):.3f}", at_least(_f1(*total), 0.88)])
    table(["Video", "Boundaries", "Missed", "False", "F1", "Target"], rows)


def generated(studio: Studio) -> None:
    shots = []
    for film in studio.films:
        if film.stem in _SHOTS:
            with av.open(film) as container:
                decoded = islice(container.decode(video=0), _SHOTS[film.stem][-1][1])
                frames = [frame.to_ndarray(width=256, height=144, format="rgb24") for frame in decoded]
            shots += [frames[first:last] for first, last in _SHOTS[film.stem]]
    made, missed, false, flashes = Counter(), Counter(), 0, 0
    for seed in range(10):
        frames, truth, flashed = _edit(shots, np.random.default_rng(seed))
        wrong, unmatched = _compare(write_video(studio.scratch / "edit.mp4", frames), list(truth))
        made.update(truth.values())
        missed.update(truth[span] for span in unmatched)
        false, flashes = false + wrong, flashes + flashed
    rows = [[kind, made[kind], missed[kind], "", ""] for kind in sorted(made)]
    counts = made.total(), missed.total(), false
    rows.append([f"all, amid {flashes} flashes", *counts, f"{_f1(*counts):.3f}"])
    table(["Generated transition", "Boundaries", "Missed", "False", "F1"], rows)


def _edit(shots, random):
    """Join the shots in a random order, with a flash in every third."""
    frames, truth, clear = [], {}, 0
    for number, choice in enumerate(random.permutation(len(shots))):
        start = random.integers(len(shots[choice]) - 64)
        shot = shots[choice][start : start + 130]
        if number % 3 == 0:
            for at in range(len(shot) // 2, len(shot) // 2 + random.integers(1, 4)):
                shot[at] = cv2.add(shot[at], (150,) * 3)
        room, clear = clear, len(shot) // 2 - 10  # frames at each end that keep away from the flash
        if not frames:
            frames = shot
            continue
        kind = random.choice(["cut", "dissolve", "fade through black", "fade through white"])
        length, joint = min(random.integers(6, 40), room, clear), len(frames)
        if kind == "cut":
            frames, span = frames + shot, (joint, joint)
        elif kind == "dissolve":
            frames, span = dissolve(frames, shot, length), (joint - length, joint)
        else:
            frames = fade(frames, shot, length // 2, 2, 255 * ("white" in kind))
            span = joint - length // 2, joint + length // 2 + 2
        truth[span] = str(kind)
    return frames, truth, (len(shots) + 2) // 3


def _compare(video, truth):
    """Count the false boundaries that `framesift shots` finds, and list the true ones that it misses."""
    missed, false = list(truth), 0
    for shot in json.loads(run("framesift", "shots", video, "--format", "json").output)[1:]:
        near = [
            span for span in missed if span[0] - _TOLERANCE <= shot["first_frame"] <= span[1] + _TOLERANCE
        ]
        if near:
            missed.remove(near[0])
        else:
            false += 1
    return false, missed


def _f1(boundaries, missed, false):
    return 2 * (boundaries - missed) / (2 * boundaries - missed + false)
