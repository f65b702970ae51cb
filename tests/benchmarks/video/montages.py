"""Trace generated montages back to the films that they were cut from."""

import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from framesift.pipeline.query import Index
from framesift.pipeline.query.locate import locate as trace
from tests.benchmarks.report import at_least, at_most, table, verdict
from tests.benchmarks.video.studio import Studio, duration

_RATE = 25
_TOLERANCE = 0.5  # seconds


class Cut(NamedTuple):
    source: Path
    start: float
    speed: float
    frames: int


def locate(studio: Studio) -> None:
    index = Index.open(studio.build(*studio.films, "--workers", 1)[0])
    lengths = {film: duration(studio.master(film)) for film in studio.films}
    marks, seconds = [], 0.0
    for seed in range(1000, 1000 + studio.montages):  # the first hundred seeds served in development
        clip, cuts = montage(studio, lengths, seed)
        start = time.process_time()
        marks += mark(trace(index, clip), cuts)
        seconds += time.process_time() - start
    right, wrong = (100 * marks.count(kind) / len(marks) for kind in ("right", "wrong"))
    strangers = sum(len(trace(index, video)) for video in (studio.data / "shots").glob("*.mp4"))
    rows = [
        ["Clip time traced", f"{right:.1f}%", at_least(right, 95, "%")],
        ["Clip time traced wrongly", f"{wrong:.2f}%", at_most(wrong, 1, "%")],
        ["Ranges found in footage that is not indexed", strangers, verdict(not strangers, "none")],
        ["CPU time for a second of clip", f"{seconds * _RATE / len(marks):.2f} s", ""],
    ]
    table([f"{studio.montages} montages, {len(marks) / _RATE:.0f} s", "Result", "Target"], rows)


def montage(studio, lengths, seed):
    """Three pieces of 1.5 to 5 s from anywhere in the films, each edited in its own way."""
    random = np.random.default_rng(seed)
    width, height = [(320, 180), (480, 270), (400, 300)][random.integers(3)]
    cuts, inputs, graph = [], [], ""
    for number in range(3):
        film = studio.films[random.integers(len(studio.films))]
        frames, speed = int(random.integers(38, 126)), random.choice([1, 25 / 24])
        cut = Cut(
            film, round(random.uniform(0, lengths[film] - frames / _RATE * speed - 0.3), 2), speed, frames
        )
        kept, (x, y) = random.choice([1, 0.9, 0.8, 0.7]), random.uniform(0, 1, 2)
        edits = [f"setpts=(PTS-STARTPTS)/{speed}", f"fps={_RATE}", f"trim=end_frame={frames}"]
        edits += [f"crop=iw*{kept}:ih*{kept}:(iw-ow)*{x}:(ih-oh)*{y}", *["hflip"] * random.integers(2)]
        edits += [f"scale={width}:{height}:force_original_aspect_ratio=decrease:force_divisible_by=2"]
        edits += [f"pad={width}:{height}:-1:-1", "setsar=1"]
        if random.random() < 0.5:
            place = "fontsize=h/12:x=(w-tw)/2:y=h*0.8"
            edits += [f"drawtext=text='Seen on the evening news {number}':{place}:fontcolor=white:borderw=2"]
        cuts.append(cut)
        inputs += ["-ss", cut.start, "-t", frames / _RATE * speed + 0.3, "-i", studio.master(film)]
        graph += f"[{number}:v]{','.join(edits)}[piece{number}];"
    graph += "[piece0][piece1][piece2]concat=3"
    options = "-filter_complex", graph, "-r", _RATE, "-preset", "veryfast", "-crf", random.integers(23, 33)
    return studio.ffmpeg(f"montage-{seed}.mp4", *inputs, *options), cuts


def mark(pieces, cuts):
    """Say of each frame of a montage whether it is traced rightly, wrongly or not at all."""
    truth = [
        (cut.source, cut.start + cut.speed * (n + 0.5) / _RATE) for cut in cuts for n in range(cut.frames)
    ]
    marks = ["untraced"] * len(truth)
    for frame, (source, moment) in enumerate(truth):
        at = (frame + 0.5) / _RATE
        for piece in pieces:
            if piece.clip_start <= at < piece.clip_end:
                found = np.interp(
                    at, (piece.clip_start, piece.clip_end), (piece.source_start, piece.source_end)
                )
                is_right = piece.source == str(source) and abs(found - moment) <= _TOLERANCE
                marks[frame] = "right" if is_right else "wrong"
    return marks
