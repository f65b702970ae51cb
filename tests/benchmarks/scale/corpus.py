"""Large corpora of small, distinct frames, and their indexes. Each is made once in a folder, and kept."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import psutil

SIZE = 160, 120
_BATCH = 500  # frames in a folder
_SETS = "ukbench", "covers", "scene15", "caltech", "affine"  # anything but oxford


class Measured(NamedTuple):
    """A command's run. Memory is the peak resident size, mapped files included."""

    output: str
    messages: str
    seconds: float
    driver_bytes: int
    worker_bytes: int  # of the largest


class Built(NamedTuple):
    index: Path
    seconds: float
    driver_bytes: int
    worker_bytes: int
    summary: dict[str, int]


def frames(data: Path, folder: Path, count: int) -> list[Path]:
    """Give folders of `count` crops, each turned, sheared, scaled and lit at random. Crops may overlap."""
    batches = [folder / "frames" / f"{number:04}" for number in range(count // _BATCH)]
    for number, batch in enumerate(batches):
        if batch.exists():
            continue
        draft, random = batch.with_name("draft"), np.random.default_rng(number)
        draft.mkdir(parents=True, exist_ok=True)
        for frame in range(number * _BATCH, (number + 1) * _BATCH):
            original = _originals(data)[random.integers(len(_originals(data)))]
            cv2.imwrite(
                str(draft / f"{frame:06}.jpg"), _warp(original, random), [cv2.IMWRITE_JPEG_QUALITY, 85]
            )
        draft.rename(batch)
    return batches


def built(data: Path, folder: Path, count: int, with_oxford: bool = False) -> Built:
    """Give the index of `count` frames, built on all cores. Oxford's photos replace as many."""
    index = folder / f"{count}{'-oxford' * with_oxford}.idx"
    record = index.with_suffix(".json")
    if not record.exists():
        sources = frames(data, folder, count)
        if with_oxford:
            photos = data / "oxford" / "images"
            sources = [photos, *sources[1:], *sorted(sources[0].iterdir())[len(list(photos.iterdir())) :]]
        run = measure("build", *sources, "--out", index, "--format", "json")
        index.with_suffix(".log").write_text(run.messages)
        record.write_text(
            json.dumps([run.seconds, run.driver_bytes, run.worker_bytes, json.loads(run.output)])
        )
    return Built(index, *json.loads(record.read_text()))


def measure(*arguments: object, until: str | None = None) -> Measured:
    """Run a command, or stop it once it says `until`, and watch the memory of its process and each child."""
    start, peaks, stopped = time.perf_counter(), {}, False
    command = [Path(sys.executable).with_name("framesift"), *map(str, arguments)]
    process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    while True:
        try:
            output, messages = process.communicate(timeout=0.25)
            break
        except subprocess.TimeoutExpired as waiting:
            said = (waiting.stderr or b"").decode()
        with suppress(psutil.Error, OSError, IndexError):  # one has just ended
            for member in (process, *process.children(recursive=True)):
                status = Path(f"/proc/{member.pid}/status").read_text()
                peaks[member.pid] = int(status.split("VmHWM:")[1].split()[0]) << 10
        if until and until in said and not stopped:
            process.terminate()
            stopped = True
    seconds = time.perf_counter() - start
    if process.returncode and not stopped:
        raise RuntimeError(f"{arguments[0]} failed: {messages.decode()}")
    driver = peaks.pop(process.pid, 0)
    return Measured(output.decode(), messages.decode(), seconds, driver, max(peaks.values(), default=0))


@cache
def _originals(data: Path) -> list[np.ndarray]:
    pictures = [cv2.imread(str(path)) for name in _SETS for path in sorted((data / name).rglob("*.jpg"))]
    return [cv2.pyrDown(picture) if max(picture.shape) > 700 else picture for picture in pictures]


def _warp(original: np.ndarray, random: np.random.Generator) -> np.ndarray:
    size = np.array(original.shape[1::-1])
    step = random.uniform(0.35, 0.7) * (size / SIZE).min()  # the original's pixels to one of the frame's
    turn = random.normal(0, 0.25)
    linear = step * np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    linear = linear @ (np.eye(2) + random.normal(0, 0.1, (2, 2)))
    reach = np.minimum(np.abs(linear) @ SIZE / 2, size / 2)
    shift = random.uniform(reach, size - reach) - linear @ SIZE / 2
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    frame = cv2.warpAffine(original, np.c_[linear, shift], SIZE, flags=flags, borderMode=cv2.BORDER_REFLECT)
    return cv2.convertScaleAbs(frame, alpha=random.uniform(0.8, 1.2), beta=random.uniform(0, 20))
