"""Recall and precision on edited copies, beside perceptual hashes."""

import json
from collections import Counter
from itertools import combinations
from pathlib import Path

import imagehash
import numpy as np
from PIL import Image

from tests.benchmarks.duplicates.collection import write_collection
from tests.benchmarks.duplicates.edits import EDITS
from tests.benchmarks.report import at_least, say, table, versions
from tests.benchmarks.scale.corpus import measure

RECALL, PRECISION = 0.97, 0.99
HASHES = imagehash.phash, imagehash.dhash


def edited_copies(data: Path, folder: Path, half: str, share: float) -> None:
    pictures, index = folder / f"{half}-{share:g}", folder / f"{half}-{share:g}.idx"
    if not index.exists():
        write_collection(data, pictures, half, share)
        measure("build", pictures, "--out", index)
    names = sorted(path.name for path in pictures.iterdir())
    true = {(a, b) for a, b in combinations(names, 2) if _original(a) == _original(b)}
    pairs = json.loads(measure("duplicates", index, "--format", "json").output)
    found = {"framesift": {(Path(pair["a"]).name, Path(pair["b"]).name) for pair in pairs}}
    found |= dict(_hashed(function, pictures, names, true) for function in HASHES)

    firsts = {pair for pair in true if "original" in map(_edit, pair)}
    kinds = {kind: {pair for pair in firsts if kind in map(_edit, pair)} for kind in EDITS}
    kinds |= {"any edit, with its original": firsts, "two edits of one original": true - firsts}
    rows = [
        [f"Recall: {kind}", *(len(wanted & each) / len(wanted) for each in found.values())]
        for kind, wanted in kinds.items()
    ]
    rows.append(["Precision", *(len(true & each) / max(len(each), 1) for each in found.values())])
    targets = [RECALL] * len(kinds) + [PRECISION]
    say(
        f"{len(names):,} pictures of the {half} half: {len(firsts) // len(EDITS)} originals, a copy of each "
        "by each edit, and others that show the same things or share a mark. "
        f"Each hash ({versions('imagehash')}) has "
        f"the widest distance that keeps its precision at {PRECISION}, or else its best."
    )
    table(
        ["", *found, "target"],
        (
            [name, *(f"{value:.3f}" for value in values), at_least(values[0], target)]
            for (name, *values), target in zip(rows, targets, strict=True)
        ),
    )
    wrong = {tuple(map(_original, pair)) for pair in found["framesift"] - true}
    say(f"The {len(found['framesift'] - true)} wrong pairs come from {len(wrong)} pairs of photos.")
    members = json.loads(measure("duplicates", index, "--groups", "--format", "json").output)
    best = Counter(_edit(Path(member["source"]).name) for member in members if member["best"])
    spare = Counter(_edit(Path(member["source"]).name) for member in members if not member["keep"])
    table(
        ["", "original", *EDITS],
        [
            [name, *(counts[kind] for kind in ["original", *EDITS])]
            for name, counts in [("Best of its group", best), ("Not to be kept", spare)]
        ],
    )


def _hashed(function, folder, names, true):
    """The hash's name and distance, and the pairs within that distance."""
    codes = np.array([int(str(function(Image.open(folder / name))), 16) for name in names], np.uint64)
    distances = np.bitwise_count(codes[:, None] ^ codes)
    choices = []
    for limit in range(17):
        pairs = {(names[a], names[b]) for a, b in np.argwhere(np.triu(distances <= limit, 1))}
        choices.append((min(len(pairs & true) / max(len(pairs), 1), PRECISION), limit, pairs))
    _, limit, pairs = max(choices)
    return f"{function.__name__} ≤ {limit}", pairs


def _original(name):
    return name.partition("+")[0]


def _edit(name):
    return Path(name).stem.partition("+")[2]
