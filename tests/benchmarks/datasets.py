"""The evaluation sets and their measures. Each loader takes the folder that holds all the sets."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

RATIO = 0.8
TOLERANCE_PIXELS = 3.0


@dataclass(frozen=True)
class Query:
    """Positives and ignored pictures are named by their file's stem."""

    path: Path
    positives: frozenset[str]
    ignored: frozenset[str] = frozenset()
    box: tuple[float, float, float, float] | None = None


@dataclass(frozen=True)
class Dataset:
    name: str
    folder: Path  # holds the pictures to index, and nothing else
    queries: list[Query]

    @property
    def pictures(self) -> list[Path]:
        return sorted(self.folder.glob("*.jpg"))


def oxford(data: Path) -> Dataset:
    """Box queries of landmarks. As in the published protocol, a query's own photo is a positive."""
    images, truth = data / "oxford" / "images", data / "oxford" / "gt"
    queries = []
    for file in sorted(truth.glob("*_query.txt")):
        name, *box = file.read_text().split()
        good, ok, junk = (
            frozenset(file.with_name(file.name.replace("query", grade)).read_text().split())
            for grade in ("good", "ok", "junk")
        )
        path = images / f"{name.removeprefix('oxc1_')}.jpg"
        queries.append(Query(path, good | ok, junk, tuple(map(float, box))))
    return Dataset("oxford", images, queries)


def ukbench(data: Path) -> Dataset:
    """Groups of four views of an object; the first asks for the other three."""
    folder = data / "ukbench"
    pictures = sorted(folder.glob("*.jpg"))
    groups = [pictures[start : start + 4] for start in range(0, len(pictures), 4)]
    queries = [
        Query(first, frozenset(path.stem for path in others), frozenset({first.stem}))
        for first, *others in groups
    ]
    return Dataset("ukbench", folder, queries)


def covers(data: Path) -> Dataset:
    """Phone photos of DVD covers; the reference with the same number is the answer."""
    photos = sorted((data / "covers" / "query").glob("*.jpg"))
    queries = [Query(path, frozenset({path.stem})) for path in photos]
    return Dataset("covers", data / "covers" / "reference", queries)


LOADERS = {"oxford": oxford, "ukbench": ukbench, "covers": covers}


def average_precision(ranked: Iterable[str | Path], query: Query) -> float:
    """Trapezoid area under the precision-recall curve of pictures ranked best first.

    A positive that is missing from the ranking adds nothing.
    """
    stems = [stem for path in ranked if (stem := Path(path).stem) not in query.ignored]
    ranks = [rank for rank, stem in enumerate(stems) if stem in query.positives]
    area = 0.0
    for found, rank in enumerate(ranks):
        before = found / rank if rank else 1.0
        area += (before + (found + 1) / (rank + 1)) / 2
    return area / len(query.positives)


def mean_average_precision(rankings: Iterable[Iterable[str | Path]], queries: Sequence[Query]) -> float:
    return float(np.mean([average_precision(*pair) for pair in zip(rankings, queries, strict=True)]))


def read_grey(path: Path, box: tuple[float, float, float, float] | None = None) -> np.ndarray:
    grey = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if box is None:
        return grey
    x0, y0, x1, y1 = map(round, box)
    return np.ascontiguousarray(grey[y0:y1, x0:x1])


def correct_matches(first: tuple, second: tuple, homography: np.ndarray) -> int:
    """Count the ratio-test matches between two `(xy, descriptors)` that `homography` confirms."""
    (first_xy, first_descriptors), (second_xy, second_descriptors) = first, second
    if len(first_xy) == 0 or len(second_xy) < 2:
        return 0
    a, b = np.asarray(first_descriptors, np.float32), np.asarray(second_descriptors, np.float32)
    squared = a @ (-2 * b.T)
    squared += (a * a).sum(axis=1)[:, None]
    squared += (b * b).sum(axis=1)
    rows, nearest = np.arange(len(a)), squared.argmin(axis=1)
    best = squared[rows, nearest]
    squared[rows, nearest] = np.inf
    distinctive = best < RATIO**2 * squared.min(axis=1)
    mapped = cv2.perspectiveTransform(np.asarray(first_xy, np.float64)[None], homography)[0]
    close = np.linalg.norm(mapped - np.asarray(second_xy)[nearest], axis=1) <= TOLERANCE_PIXELS
    return int(np.count_nonzero(distinctive & close))


def affine_matches(data: Path, extract: Callable[[np.ndarray], tuple]) -> dict[str, list[int]]:
    """Correct matches from picture 1 to pictures 2-6 of each `affine` sequence.

    `extract` maps a grey picture to `(xy, descriptors)`.
    """
    counts = {}
    for sequence in sorted((data / "affine").iterdir()):
        features = {number: extract(read_grey(sequence / f"img{number}.jpg")) for number in range(1, 7)}
        counts[sequence.name] = [
            correct_matches(features[1], features[number], np.loadtxt(sequence / f"H1to{number}p"))
            for number in range(2, 7)
        ]
    return counts
