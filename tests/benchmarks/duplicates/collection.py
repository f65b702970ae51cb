"""A folder of photos, edited copies of some, and look-alikes that are no copies."""

from pathlib import Path

import numpy as np
from PIL import Image

from tests.benchmarks.duplicates.edits import EDITS, MARKS

HALVES = "development", "report"  # the thresholds were chosen on the first

# Each set's files; how many in a row show one thing; and how many of a half are edited, marked and left.
_SETS = {
    "oxford": ("oxford/images/*.jpg", 1, (30, 16, 150)),
    "ukbench": ("ukbench/*.jpg", 4, (48, 32, 160)),
    "scene15": ("scene15/test/*/*", 1, (40, 48, 100)),
    "caltech": ("caltech/*/*", 1, (32, 32, 100)),
}


def write_collection(data: Path, folder: Path, half: str, share: float) -> None:
    """Files are named `ORIGINAL+EDIT.jpg`, so two are copies if their names agree up to the plus."""
    folder.mkdir(parents=True)
    parity = HALVES.index(half)
    random = np.random.default_rng(parity)
    for name, (pattern, run, counts) in _SETS.items():
        files = sorted(data.glob(pattern))
        runs = [files[start : start + run] for start in range(parity * run, len(files), 2 * run)]
        files = [file for number in random.permutation(len(runs)) for file in runs[number]]
        edited, marked, left = (round(count * share) for count in counts)
        for number, file in enumerate(files[: edited + marked + left]):
            picture, stem = Image.open(file).convert("RGB"), f"{name}-{file.parent.name}-{file.stem}"
            if edited <= number < edited + marked:
                # One size and one seed, so that the mark is the same to the pixel.
                mark = MARKS[number % len(MARKS)]
                same = np.random.default_rng([parity, number // len(MARKS) % 2, len(name)])
                mark(picture.resize((400, 300)), same).save(folder / f"{stem}+marked.jpg", quality=90)
                continue
            (folder / f"{stem}+original.jpg").write_bytes(file.read_bytes())
            for kind, edit in EDITS.items() if number < edited else ():
                edit(picture, random).save(folder / f"{stem}+{kind}.jpg", quality=85)
