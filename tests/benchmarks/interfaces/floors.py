"""The least that a piece of work can cost, measured with nothing but the library that does it."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import cache
from io import BytesIO
from itertools import islice
from pathlib import Path
from statistics import median

import av
import numpy as np
from PIL import Image

from framesift.pipeline.store.snapshot import Snapshot
from framesift.tasks import sift

CORES = len(os.sched_getaffinity(0))
_SAMPLE = 200  # files that are decoded, to stand for all
_FRAMES = 10_000  # likewise, of one video


def timed(work: Callable[[], object], repeats: int = 1) -> float:
    """The median of some runs, in seconds."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return median(seconds)


@cache
def importing(modules: str) -> float:
    return timed(lambda: subprocess.run([sys.executable, "-c", f"import {modules}"], check=True), 7)


def files_of(folder: Path) -> list[Path]:
    return sorted(Path(parent, name) for parent, _, names in os.walk(folder) for name in names)


def listing(folder: Path) -> float:
    return timed(lambda: [os.stat(f"{at}/{name}") for at, _, names in os.walk(folder) for name in names], 3)


def reading(folder: Path) -> float:
    return timed(lambda: [len(path.read_bytes()) for path in files_of(folder)], 3)


def decoding(files: list[Path]) -> float:
    """Seconds of one core for every pixel of these files."""
    sample = files[:: -(-len(files) // _SAMPLE)]
    return sum(map(_decoding, sample)) * len(files) / len(sample)


def describing(files: list[Path]) -> float:
    """Seconds of one core for `sift` of one keyframe, at the size that a build decodes it."""
    pictures = [grey for path in files[:: -(-len(files) // 20)] for grey in islice(_keyframes(path), 20)]
    sift(pictures[0])
    return timed(lambda: [sift(grey) for grey in pictures], 3) / len(pictures)


def thumbnail(snapshot: Snapshot) -> float:
    """Seconds of one core to decode one."""
    jpegs = [segment.thumbnail(number) for segment, number in map(snapshot.locate, snapshot.live[:_SAMPLE])]
    return timed(lambda: [_grey(BytesIO(jpeg)) for jpeg in jpegs], 3) / len(jpegs)


def _decoding(path: Path) -> float:
    if path.suffix == ".jpg":
        return timed(lambda: _grey(path))
    start = time.perf_counter()
    with av.open(path) as container:
        stream = container.streams.video[0]
        stream.codec_context.thread_count = 1
        decoded = sum(1 for _ in islice(container.decode(stream), _FRAMES))
        return (time.perf_counter() - start) * max(stream.frames / decoded, 1)


def _keyframes(path: Path) -> Iterator[np.ndarray]:
    if path.suffix == ".jpg":
        yield _grey(path)
        return
    with av.open(path) as container:
        for frame in islice(container.decode(video=0), 25, None, 100):
            yield frame.to_ndarray(format="gray")


def _grey(path: Path | BytesIO) -> np.ndarray:
    """As quickly as libjpeg can: luma only, and a large picture at a quarter of its width."""
    with Image.open(path) as picture:
        picture.draft("L", (1500, 1000))
        return np.asarray(picture)
