"""Time against that of the build, as the corpus grows and when it is one picture over and over."""

import json
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from tests.benchmarks.duplicates.edits import EDITS
from tests.benchmarks.report import at_most, duration, say, table, verdict
from tests.benchmarks.scale.corpus import measure

TILE = 200, 150
_SETS = "oxford/images", "ukbench", "covers", "scene15", "caltech"


def growth(data: Path, folder: Path, share: float) -> None:
    small, large = round(1_000 * share), round(10_000 * share)
    say(
        f"Tiles of {TILE[0]} × {TILE[1]} pixels that don't overlap; every tenth is an edited copy of another."
    )
    _write_tiles(data, folder / "tiles", small, large)
    timed = {}
    for count, sources in (small, folder / "tiles" / "first"), (large, folder / "tiles"):
        build = measure("build", sources, "--out", folder / f"{count}.idx")
        if count == small:
            measure("duplicates", folder / f"{count}.idx")  # compiles the kernels
        timed[count] = build, measure("duplicates", folder / f"{count}.idx", "--format", "json")
    table(
        ["pictures", "build", "duplicates", "pairs", "largest worker"],
        (
            [
                f"{count:,}",
                duration(build.seconds),
                duration(run.seconds),
                f"{len(json.loads(run.output)):,}",
                f"{run.worker_bytes >> 20} MiB",
            ]
            for count, (build, run) in timed.items()
        ),
    )
    build, run = timed[large]
    ratios = [
        ("their build", run.seconds / build.seconds, 2),
        (f"on {small:,}", run.seconds / timed[small][1].seconds, 15),
    ]
    table(
        [f"on {large:,}, against", "time", "target"],
        ([name, f"{ratio:.2f}×", at_most(ratio, most, "×")] for name, ratio, most in ratios),
    )


def crowds(data: Path, folder: Path, share: float) -> None:
    count = round(1_000 * share)
    picture = Image.open(min((data / "ukbench").iterdir()))
    kinds = {
        "identical": [(160, 90)] * count,
        "each of another size or quality": [
            (160 + number % 40, 95 - number // 40) for number in range(count)
        ],
    }

    def rows():
        for name, each in kinds.items():
            (folder / name).mkdir()
            for number, (width, quality) in enumerate(each):
                copy = picture.resize((width, width * picture.height // picture.width))
                copy.save(folder / name / f"{number}.jpg", quality=quality)
            build = measure("build", folder / name, "--out", folder / f"{name}.idx")
            run = measure("duplicates", folder / f"{name}.idx", "--groups", "--format", "json")
            largest = np.bincount([0, *(member["group"] for member in json.loads(run.output))]).max()
            yield (
                name,
                duration(build.seconds),
                duration(run.seconds),
                f"{largest:,}",
                verdict(largest == count, "all"),
            )

    table(
        [f"{count:,} copies of one picture", "build", "duplicates --groups", "largest group", "target"],
        rows(),
    )


def _write_tiles(data: Path, folder: Path, small: int, large: int) -> None:
    """The first `small` are a fair sample of all."""
    random, (width, height) = np.random.default_rng(0), TILE
    places = []
    for path in (path for name in _SETS for path in sorted((data / name).rglob("*.jpg"))):
        with Image.open(path) as photo:
            corners = product(
                range(0, photo.width - width + 1, width), range(0, photo.height - height + 1, height)
            )
        places += [(path, (x, y, x + width, y + height)) for x, y in corners]
    chosen = [places[at] for at in random.permutation(len(places))[: large * 9 // 10]]
    for name in "first", "rest":
        (folder / name).mkdir(parents=True)
    photo, edits = None, list(EDITS.values())
    for number, (path, box) in sorted(enumerate(chosen), key=lambda entry: entry[1]):
        photo = photo if photo and photo.filename == str(path) else Image.open(str(path))
        tile, target = (
            photo.crop(box).convert("RGB"),
            folder / ("first" if number < small * 9 // 10 else "rest"),
        )
        tile.save(target / f"{number}.jpg", quality=85)
        if number % 9 == 0:
            edits[number % len(edits)](tile, random).save(target / f"{number}+copy.jpg", quality=85)
